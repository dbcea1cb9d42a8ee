//! The check on an answer that must fit a schema.

use std::sync::Arc;

use serde_json::Value;

use crate::StartError;
use crate::text::clip;

/// A further check on an answer that fits its schema, such as reading it into a Rust type.
pub(crate) type ExtraCheck = Arc<dyn Fn(&Value) -> Result<(), String> + Send + Sync>;

const SCHEMA_URL: &str = "urn:gantry:output";

pub(crate) struct Output {
    pub schema: Value,
    compiled: (boon::Schemas, boon::SchemaIndex),
    extra: Option<ExtraCheck>,
}

impl Output {
    pub fn new(schema: Value, extra: Option<ExtraCheck>) -> Result<Self, StartError> {
        let refuse = |error: boon::CompileError| {
            StartError::setup(format!("the output schema is not valid: {error:#}"))
        };
        let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
        // With no loaders, a `$ref` cannot reach outside the schema.
        compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
        compiler
            .add_resource(SCHEMA_URL, schema.clone())
            .map_err(refuse)?;
        let index = compiler.compile(SCHEMA_URL, &mut schemas).map_err(refuse)?;
        Ok(Self {
            schema,
            compiled: (schemas, index),
            extra,
        })
    }

    /// The answer that `text` spells: JSON, fenced or not, or plain text if the schema takes a string.
    pub fn read(&self, text: &str) -> Result<Value, String> {
        let text = text.trim();
        let fenced = text
            .split_once("```")
            .and_then(|(_, rest)| rest.rsplit_once("```"));
        let unfenced = fenced.map_or(text, |(inside, _)| inside.trim_start_matches("json"));
        let parsed = serde_json::from_str(text).or_else(|_| serde_json::from_str(unfenced));
        let parsed = parsed.map_err(|error| format!("it is not JSON ({error})"));
        parsed
            .and_then(|value| self.check(value))
            .or_else(|problem| {
                let takes_text = self.schema["type"] == "string" && !text.starts_with('"');
                if takes_text {
                    self.check(text.into())
                } else {
                    Err(problem)
                }
            })
    }

    fn check(&self, value: Value) -> Result<Value, String> {
        let (schemas, index) = &self.compiled;
        if let Err(error) = schemas.validate(&value, *index) {
            let causes: Vec<_> = error.causes.iter().map(ToString::to_string).collect();
            return Err(clip(&causes.join("; "), 1000));
        }
        self.extra.iter().try_for_each(|check| check(&value))?;
        Ok(value)
    }
}
