//! `output_schema`.

use serde_json::Value;

use super::Context;
use crate::check::words::clip;
use crate::{RustItem, codes};

impl Context<'_> {
    pub(super) fn output_schema(&mut self) {
        let place = self.root.path("agent.output_schema");
        if place.is_given() && self.program.is_some_and(|program| program.has_output) {
            let message = "`output = ...` cannot be used with `output_schema`";
            let finding = codes::CONFLICTING_KEYS.at(place.key(), message);
            let finding = finding.label("the other one").in_rust(RustItem::Output);
            self.add(finding.help("remove one of the two"));
        }
        if let Some(schema) = &self.definition.agent.output_schema
            && let Err(cause) = validate(schema)
            && !place.has_broken_entry()
        {
            let message = format!("`output_schema` is not a JSON Schema: {cause}");
            let help = "write a schema such as \
                `{ type = \"object\", properties = { total = { type = \"number\" } } }`";
            self.add(codes::OUTPUT_SCHEMA.at(place.value(), message).help(help));
        }
    }
}

fn validate(schema: &Value) -> Result<(), String> {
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
