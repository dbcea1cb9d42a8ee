//! `[agent]` and `[inputs]`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{count, whole, yes};

/// The agent's name, instructions and limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentConfig {
    /// The name shown in progress, journals and reports.
    #[schemars(length(min = 1))]
    pub name: String,
    /// Standing instructions for the model. May hold `{input}` placeholders.
    pub instructions: Option<String>,
    /// A file to read `instructions` from, relative to the definition.
    #[schemars(length(min = 1))]
    pub instructions_file: Option<PathBuf>,
    /// What to do when a run is given no task. May hold `{input}` placeholders.
    #[schemars(length(min = 1))]
    pub task: Option<String>,
    /// The most model replies in one run. A flow's steps do not count.
    #[serde(default = "whole::<50>")]
    #[schemars(range(min = 1))]
    pub max_steps: u32,
    /// How many steps in a row may fail before the run stops.
    #[serde(default = "whole::<5>")]
    #[schemars(range(min = 1))]
    pub max_consecutive_errors: u32,
    /// Whether the model is sent text, images or both.
    #[serde(default)]
    pub perception_mode: PerceptionMode,
    /// The most messages in a request, besides the instructions and the task. Without it, history
    /// is cut only when the context is nearly full.
    #[schemars(range(min = 2))]
    pub message_window: Option<usize>,
    /// Whether to place prompt cache breakpoints, where the provider has a cache to steer.
    #[serde(default = "yes")]
    pub enable_caching: bool,
    /// A file of known steps, followed before a model is asked. Relative to the definition.
    #[schemars(length(min = 1))]
    pub flow: Option<PathBuf>,
    /// A JSON Schema that the answer must fit: a table, or the path of a JSON file relative to the
    /// definition.
    #[serde(default)]
    #[schemars(extend("type" = ["object", "string"]))]
    pub output_schema: Option<Value>,
    /// The most characters of any one tool result that the model is sent at once.
    #[serde(default = "count::<20_000>")]
    #[schemars(range(min = 100))]
    pub max_result_chars: usize,
}

/// Whether the model is sent text, images or both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PerceptionMode {
    /// Text, and an image only where text cannot serve.
    #[default]
    Auto,
    /// Text only, never an image.
    Axtree,
    /// The screenshot together with the text.
    Vision,
}

/// The type of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum InputType {
    /// Text: `String` in Rust.
    String,
    /// A whole number: `i64` in Rust.
    Integer,
    /// Any finite number: `f64` in Rust.
    Number,
    /// `true` or `false`: `bool` in Rust.
    Boolean,
}

impl InputType {
    /// The type as a definition spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
        }
    }

    /// Reads a value as a person types it, or gives `None` if it is not of this type.
    pub fn parse(self, text: &str) -> Option<Value> {
        let word = text.trim();
        match self {
            Self::String => Some(text.into()),
            Self::Integer => word.parse::<i64>().ok().map(Value::from),
            Self::Number => serde_json::Number::from_f64(word.parse().ok()?).map(Value::Number),
            Self::Boolean => word.to_lowercase().parse::<bool>().ok().map(Value::from),
        }
    }

    /// Whether a JSON value is of this type.
    pub fn admits(self, value: &Value) -> bool {
        match self {
            Self::String => value.is_string(),
            Self::Integer => value.is_i64(),
            Self::Number => value.is_number(),
            Self::Boolean => value.is_boolean(),
        }
    }
}
