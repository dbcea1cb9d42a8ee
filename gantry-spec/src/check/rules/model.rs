//! `[model]` and `[budget]`.

use super::Context;
use super::addresses::WEB;
use crate::check::tree::Place;
use crate::{Effort, ModelConfig, Provider, codes};

impl Context<'_> {
    pub fn model(&mut self) {
        let table = self.root.get("model");
        self.prices(table);
        if let Some(model) = &self.definition.model {
            self.variable_name(table.get("api_key_env"));
            self.server(table, model);
            self.provider_settings(table, model);
            self.reply_size(table, model);
        }
    }

    fn prices(&mut self, table: Place<'_>) {
        let model = self.definition.model.as_ref();
        let is_priced = model.is_some_and(|model| model.prices.is_some());
        if self.definition.budget.max_dollars.is_some() && !is_priced {
            let finding = codes::NO_PRICES.at(
                self.root.path("budget.max_dollars").key(),
                "`max_dollars` is set, but the model has no prices",
            );
            let help = "give this model's dollars per million tokens in `[model]`: \
                `prices = { input = 2, output = 10 }`";
            self.add(finding.given(&table.get("prices")).help(help));
        }
    }

    fn server(&mut self, table: Place<'_>, model: &ModelConfig) {
        let (provider, base_url) = (table.get("provider"), table.get("base_url"));
        if let Some(text) = &model.base_url
            && let Some(url) = self.url(base_url, text, WEB)
            && let Some(variable) = model.key_env()
            && !provider.is_broken()
        {
            self.key_in_transit(&url, base_url, variable, table.get("api_key_env"));
        }
        if model.url().is_none() {
            let message = "`openai_compatible` needs the address of its server";
            let finding = codes::MISSING_KEY.at(provider.value(), message);
            let help = if provider.is_given() {
                "add `base_url = \"http://localhost:11434/v1\"`"
            } else {
                "write `openai_compatible:NAME@http://localhost:11434/v1`"
            };
            self.add(finding.given(&base_url).help(help));
        }
    }

    fn provider_settings(&mut self, table: Place<'_>, model: &ModelConfig) {
        let provider = table.get("provider");
        if model.provider != Provider::Anthropic {
            let reason = format!("`{}` has no cache to steer", model.provider.name());
            self.no_effect(self.root.get("agent"), "enable_caching", provider, &reason);
        } else if matches!(model.effort, Some(Effort::None | Effort::Minimal)) {
            let message = "`anthropic` has no effort this low";
            let finding = codes::UNKNOWN_VALUE.at(table.get("effort").value(), message);
            self.add(finding.and(&provider, "the provider").help("use `\"low\"`"));
        }
    }

    fn reply_size(&mut self, table: Place<'_>, model: &ModelConfig) {
        let window = model.context_window;
        if model.max_tokens.is_some_and(|reply| reply >= window) {
            let message = format!("`max_tokens` must be less than the context window of {window}");
            let finding = codes::OUT_OF_RANGE
                .at(table.get("max_tokens").value(), message)
                .and(&table.get("context_window"), "the window");
            self.add(finding.help("lower `max_tokens`, or raise `context_window`"));
        }
    }
}
