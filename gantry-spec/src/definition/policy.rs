//! `[secrets.NAME]` and `[approval]`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A value that the model writes as `{{name}}` and never sees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretConfig {
    /// The name of the environment variable that holds the value.
    pub env: String,
    /// The origins of the pages and frames that it may be typed into.
    #[serde(default)]
    pub origins: Vec<String>,
    /// The tools in whose arguments it is filled in.
    #[serde(default)]
    pub tools: Vec<String>,
}

/// Tools that wait for a person.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApprovalConfig {
    /// The tools whose every call must be approved. Rust tools marked `destructive` always are.
    #[serde(default)]
    pub require: Vec<String>,
}
