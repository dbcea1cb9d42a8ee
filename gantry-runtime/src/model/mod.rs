//! What a model is asked and what it answers, the same for every provider.

mod usage;

use std::sync::Arc;

use async_trait::async_trait;
use gantry_spec::flow::Target;
use gantry_view::quote;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Content, ToolSpec};
pub use usage::{Spend, Usage};

/// A language model. Implement it to use one that Gantry has no client for.
#[async_trait]
pub trait Model: Send + Sync {
    /// Answers one request, retrying what is worth retrying. Text is passed to `on_text` as it
    /// arrives. The future is dropped when the run is cancelled.
    async fn reply(&self, request: &Request<'_>, on_text: &OnText<'_>)
    -> Result<Reply, ModelError>;

    /// The provider and the model, for reports and traces.
    fn id(&self) -> ModelId {
        ModelId {
            provider: "custom".into(),
            name: "custom".into(),
        }
    }

    /// How many messages `turn` takes on the wire, which is what `message_window` counts.
    fn message_count(&self, turn: &Turn) -> usize {
        1 + turn.results.len() + usize::from(!turn.followup.is_empty())
    }

    /// The body that `reply` would send, for reports and `gantry observe`.
    fn wire_body(&self, request: &Request<'_>) -> Value {
        serde_json::json!(request)
    }
}

/// Receives a reply's text piece by piece.
pub type OnText<'a> = dyn Fn(&str) + Send + Sync + 'a;

#[async_trait]
impl<M: Model + ?Sized> Model for Arc<M> {
    async fn reply(
        &self,
        request: &Request<'_>,
        on_text: &OnText<'_>,
    ) -> Result<Reply, ModelError> {
        (**self).reply(request, on_text).await
    }

    fn id(&self) -> ModelId {
        (**self).id()
    }

    fn message_count(&self, turn: &Turn) -> usize {
        (**self).message_count(turn)
    }

    fn wire_body(&self, request: &Request<'_>) -> Value {
        (**self).wire_body(request)
    }
}

/// Which model answers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelId {
    /// Such as `anthropic`.
    pub provider: String,
    /// The provider's name for the model.
    pub name: String,
}

/// A conversation. Between cuts, each request extends the previous one and changes nothing in it.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Request<'a> {
    /// The system prompt.
    pub instructions: &'a str,
    /// The tools on offer, in an order that never changes.
    pub tools: &'a [ToolSpec],
    /// The first user message: the task, then the first observation or the record of a cut.
    pub opening: &'a [Content],
    /// Everything since, oldest first.
    pub turns: &'a [Turn],
    /// Whether to steer the provider's prompt cache, where it can be steered.
    pub caching: bool,
}

/// A reply with everything that answers it, so that no call can lose its result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// What the model said. Its text and calls may both be empty.
    pub reply: Reply,
    /// One result for each of the reply's calls, in order. The last ends with the observation.
    pub results: Vec<ToolResult>,
    /// A user message, after a reply that made no call. Empty if that reply was only paused.
    pub followup: Vec<Content>,
    /// Earlier history changed after this reply, so thinking that is signed over it must be left out.
    pub history_edited: bool,
}

impl Turn {
    /// Whether anything follows the reply, as nothing does one that was only paused.
    pub(crate) fn is_answered(&self) -> bool {
        !self.results.is_empty() || !self.followup.is_empty()
    }
}

/// What the model said.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// Its text, without thinking.
    pub text: String,
    /// The tools that it wants called, in order.
    pub calls: Vec<ToolCall>,
    /// Why it stopped.
    pub stop: Stop,
    /// What the request cost.
    pub usage: Usage,
    /// The reply as the provider sent it, for the same client to send back exactly. With none, or
    /// with another provider's, a client builds the message from `text` and `calls`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<Value>,
}

/// Why a reply ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// The reply is whole.
    #[default]
    Complete,
    /// It was cut off by a token limit or broke its schema: no call is run, and no text is an answer.
    CutOff,
    /// The provider paused; sending the reply back continues it.
    Paused,
    /// The model or a content filter refused.
    Refused,
}

/// A model's request to call a tool.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Pairs the call with its result. Never empty, and unique in a reply.
    pub id: String,
    /// The tool, which may not exist.
    pub name: String,
    /// JSON text as the model wrote it, which may be malformed.
    pub arguments: String,
}

impl ToolCall {
    /// The call on one line for people, naming its `target` rather than its ref.
    pub fn summary(&self, target: Option<&Target>) -> String {
        let Ok(Value::Object(mut arguments)) = serde_json::from_str(&self.arguments) else {
            return format!("{} {}", self.name, self.arguments);
        };
        let mut words = vec![self.name.clone()];
        if let Some(Target { role, name, within }) = target {
            arguments.shift_remove("ref");
            words.extend(role.clone());
            words.extend(name.as_ref().map(|name| quote(name)));
            words.extend(within.as_ref().map(|row| format!("in {}", quote(row))));
        }
        words.extend(
            arguments
                .iter()
                .map(|(key, value)| format!("{key}={value}")),
        );
        words.join(" ")
    }
}

/// What came of a call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    /// The [`ToolCall::id`] that this answers.
    pub call_id: String,
    /// Never empty, and no text in it is empty.
    pub content: Vec<Content>,
    /// The call was refused or failed.
    pub is_error: bool,
}

/// Why there is no reply.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The request exceeds the model's context or size limits. The run cuts history and asks again.
    #[error("the request is too long for the model: {0}")]
    TooLong(String),
    /// A thinking signature no longer fits the history. The run leaves thinking out and asks again.
    #[error("the provider refused earlier thinking: {0}")]
    StaleThinking(String),
    /// The provider refused the request, and would again: a bad key, model name or body.
    #[error("the provider refused the request: {0}")]
    Rejected(String),
    /// The provider could not be reached or kept failing, after every retry.
    #[error("the provider is unavailable: {0}")]
    Unavailable(String),
}
