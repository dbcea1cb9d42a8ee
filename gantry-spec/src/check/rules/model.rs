//! `[agent]`, `[model]` and `[budget]`.

use serde_json::Value;

use super::Context;
use super::addresses::WEB;
use crate::check::words::clip;
use crate::{Effort, Provider, RustItem, codes};

impl Context<'_> {
    pub(super) fn agent(&mut self) {
        let agent = self.root.get("agent");
        self.exclusive(agent, "instructions_file", "instructions");
        let place = agent.get("output_schema");
        if place.is_given() && self.program.is_some_and(|program| program.has_output) {
            let finding = codes::CONFLICTING_KEYS.at(
                place.key(),
                "`output = ...` cannot be used with `output_schema`",
            );
            self.add(
                finding
                    .label("the other one")
                    .in_rust(RustItem::Output)
                    .help("remove one of the two"),
            );
        }
        if let Some(Err(cause)) = self
            .definition
            .agent
            .output_schema
            .as_ref()
            .map(validate_schema)
        {
            let finding = codes::OUTPUT_SCHEMA.at(
                place.value(),
                format!("`output_schema` is not a JSON Schema: {cause}"),
            );
            if !place.has_broken_entry() {
                self.add(finding.help("write a schema such as `{ type = \"object\", properties = { total = { type = \"number\" } } }`"));
            }
        }
    }

    pub fn model(&mut self) {
        let Self {
            definition, root, ..
        } = *self;
        let table = root.get("model");
        if definition.budget.max_dollars.is_some()
            && definition
                .model
                .as_ref()
                .is_none_or(|model| model.prices.is_none())
        {
            let finding = codes::NO_PRICES.at(
                root.path("budget.max_dollars").key(),
                "`max_dollars` is set, but the model has no prices",
            );
            self.add(finding.given(&table.get("prices")).help("give this model's dollars per million tokens in `[model]`: `prices = { input = 2, output = 10 }`"));
        }
        let Some(model) = &definition.model else {
            return;
        };
        let (provider, base_url) = (table.get("provider"), table.get("base_url"));
        self.variable_name(table.get("api_key_env"));
        match &model.base_url {
            Some(text) => {
                let url = self
                    .url(base_url, text, WEB)
                    .filter(|_| !provider.is_broken());
                if let (Some(url), Some(variable)) = (url, model.key_env()) {
                    self.key_in_transit(&url, base_url, variable, table.get("api_key_env"));
                }
            }
            None if model.url().is_none() => {
                let finding = codes::MISSING_KEY.at(
                    provider.value(),
                    "`openai_compatible` needs the address of its server",
                );
                let help = if provider.is_given() {
                    "add `base_url = \"http://localhost:11434/v1\"`"
                } else {
                    "write `openai_compatible:NAME@http://localhost:11434/v1`"
                };
                self.add(finding.given(&base_url).help(help));
            }
            None => {}
        }
        if model.provider != Provider::Anthropic {
            let reason = format!("`{}` has no cache to steer", model.provider.name());
            self.no_effect(root.get("agent"), "enable_caching", provider, &reason);
        } else if matches!(model.effort, Some(Effort::None | Effort::Minimal)) {
            let finding = codes::UNKNOWN_VALUE.at(
                table.get("effort").value(),
                "`anthropic` has no effort this low",
            );
            self.add(finding.and(&provider, "the provider").help("use `\"low\"`"));
        }
        if model
            .max_tokens
            .is_some_and(|reply| reply >= model.context_window)
        {
            let message = format!(
                "`max_tokens` must be less than the context window of {}",
                model.context_window
            );
            let finding = codes::OUT_OF_RANGE.at(table.get("max_tokens").value(), message);
            self.add(
                finding
                    .and(&table.get("context_window"), "the window")
                    .help("lower `max_tokens`, or raise `context_window`"),
            );
        }
    }
}

fn validate_schema(schema: &Value) -> Result<(), String> {
    const LOCATION: &str = "gantry:///output_schema";
    let mut compiler = boon::Compiler::new();
    // A schema must mean the same on every machine, so it cannot refer to other files.
    compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
    let compiled = match compiler.add_resource(LOCATION, schema.clone()) {
        Ok(()) => compiler.compile(LOCATION, &mut boon::Schemas::new()),
        Err(error) => Err(error),
    };
    match compiled {
        Ok(_) => Ok(()),
        Err(boon::CompileError::ValidationError { src, .. }) => {
            let mut innermost = &src;
            while let Some(cause) = innermost.causes.first() {
                innermost = cause;
            }
            Err(format!(
                "at `{}`, {}",
                clip(&innermost.instance_location.to_string()),
                innermost.kind
            ))
        }
        Err(error) => Err(clip(&error.to_string())),
    }
}
