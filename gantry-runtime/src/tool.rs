//! How an agent acts.

use std::sync::Arc;

use async_trait::async_trait;
use gantry_spec::catalog;
use gantry_spec::flow::Target;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::secrets::CallSecrets;
use crate::{BoxError, Content, Image};

/// A family of tools that share what they act on.
///
/// Approval, secrets, redaction and the cap on results are applied around [`Toolset::call`], and
/// the runtime observes afterwards: a tool only says, briefly, what it did.
#[async_trait]
pub trait Toolset: Send + Sync {
    /// The tools, in a fixed order. Asked once, before the first step; an error stops the run.
    async fn tools(&self) -> Result<Vec<ToolSpec>, BoxError>;

    /// Runs one of the tools. `arguments` is an object, not yet checked against the tool's schema.
    /// The future is dropped when the run is cancelled or out of time.
    async fn call(
        &self,
        name: &str,
        arguments: Value,
        context: &ToolContext<'_>,
    ) -> Result<ToolOutput, ToolError>;

    /// The ref of the one thing that a flow's `target` names. Never a guess.
    async fn locate(&self, _target: &Target) -> Result<String, ToolError> {
        Err(ToolError::new("this tool takes no target"))
    }

    /// What `reference` stands for: a target by which [`Toolset::locate`] would find it again, in
    /// another run. Asked before the call, to record a flow or to show to an approver.
    async fn describe(&self, _reference: &str) -> Option<Target> {
        None
    }

    /// Releases what the tools hold. Called on every exit.
    async fn close(&self) {}
}

#[async_trait]
impl<T: Toolset + ?Sized> Toolset for Arc<T> {
    async fn tools(&self) -> Result<Vec<ToolSpec>, BoxError> {
        (**self).tools().await
    }

    async fn call(
        &self,
        name: &str,
        arguments: Value,
        context: &ToolContext<'_>,
    ) -> Result<ToolOutput, ToolError> {
        (**self).call(name, arguments, context).await
    }

    async fn locate(&self, target: &Target) -> Result<String, ToolError> {
        (**self).locate(target).await
    }

    async fn describe(&self, reference: &str) -> Option<Target> {
        (**self).describe(reference).await
    }

    async fn close(&self) {
        (**self).close().await;
    }
}

/// A tool, as the model and the call path know it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    /// Letters, digits, `_` and `-`; at most 64.
    pub name: String,
    /// What the model is told that it does.
    pub description: String,
    /// A JSON Schema whose root is an object.
    pub input_schema: Value,
    /// Every call waits for approval.
    #[serde(skip)]
    pub destructive: bool,
    /// It changes nothing, so no observation follows it over MCP.
    #[serde(skip)]
    pub read_only: bool,
    /// It gets `{{name}}` as written, and asks [`ToolContext::secrets`] itself. Otherwise the call
    /// path fills in the secrets that are declared for the tool, and refuses any other.
    #[serde(skip)]
    pub fills_secrets: bool,
    /// It keeps its results to a size of its own, so `max_result_chars` does not apply.
    #[serde(skip)]
    pub caps_itself: bool,
}

impl ToolSpec {
    /// A tool with every flag off.
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        input_schema: Value,
    ) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            input_schema,
            destructive: false,
            read_only: false,
            fills_secrets: false,
            caps_itself: false,
        }
    }

    /// Refuses an argument that the schema does not list, which would otherwise be ignored.
    pub(crate) fn check_names(&self, arguments: &Value) -> Result<(), ToolError> {
        let listed = self.input_schema["properties"]
            .as_object()
            .into_iter()
            .flatten();
        let known: Vec<_> = listed.map(|(name, _)| name.as_str()).collect();
        let mut given = arguments.as_object().into_iter().flatten();
        // Models fill arguments that they have no use for with null.
        let Some((unknown, _)) =
            given.find(|(name, value)| !known.contains(&name.as_str()) && !value.is_null())
        else {
            return Ok(());
        };
        let takes = if known.is_empty() {
            "none".into()
        } else {
            known.join(", ")
        };
        Err(ToolError(format!(
            "bad arguments: {} has no {unknown:?}; it takes {takes}",
            self.name
        )))
    }
}

impl From<&catalog::Tool> for ToolSpec {
    fn from(tool: &catalog::Tool) -> Self {
        Self {
            read_only: tool.effect.is_read_only(),
            fills_secrets: tool.fills_secrets,
            caps_itself: tool.caps_itself,
            ..Self::new(tool.name, tool.description, tool.schema())
        }
    }
}

/// The nearest tool name that every provider takes.
pub(crate) fn plain_name(name: &str) -> String {
    let name = if name.is_empty() { "unnamed" } else { name };
    let plain = |c: char| {
        if c.is_ascii_alphanumeric() || c == '-' {
            c
        } else {
            '_'
        }
    };
    name.chars().map(plain).take(64).collect()
}

/// What a tool may use during one call.
#[non_exhaustive]
pub struct ToolContext<'a> {
    /// The secrets, as far as this tool may have them.
    pub secrets: CallSecrets<'a>,
}

/// What a successful call gives back.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ToolOutput {
    /// What the model reads.
    pub content: Vec<Content>,
    /// Sources whose next observation is to be whole, not a change.
    pub whole_views: Vec<String>,
}

impl ToolOutput {
    /// A result that is text alone.
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            content: vec![Content::Text(text.into())],
            ..Self::default()
        }
    }

    /// A result that is nothing but the whole view of the named sources.
    pub fn whole_view_of(sources: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            whole_views: sources.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }

    /// Adds an image.
    #[must_use]
    pub fn with_image(mut self, image: Image) -> Self {
        self.content.push(Content::Image(image));
        self
    }
}

/// A refused or failed call. The model reads the message, so name the cause and the next move.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ToolError(String);

impl ToolError {
    /// An error with this message.
    pub fn new(message: impl ToString) -> Self {
        Self(message.to_string())
    }

    /// For a toolset that is called by a name which it does not list.
    pub(crate) fn unknown(tool: &str) -> Self {
        Self(format!("there is no tool {tool:?}"))
    }
}

/// Reads a call's arguments, with an error that tells the model which one to correct.
pub fn parse_arguments<T: DeserializeOwned>(arguments: Value) -> Result<T, ToolError> {
    serde_path_to_error::deserialize(arguments)
        .map_err(|error| ToolError(format!("bad arguments: {error}")))
}
