//! What a wire format must provide, and the pieces that the formats share.

use std::ops::ControlFlow;

use gantry_spec::ModelConfig;
use reqwest::header::HeaderName;
use serde_json::{Map, Value, json};

use super::failure::Failure;
use crate::tool::plain_name;
use crate::{Content, OnText, Reply, Request, ToolCall, ToolResult, ToolSpec, Turn, Usage};

/// Stands for a reply with nothing in it, which no provider takes back.
pub(super) const EMPTY_REPLY: &str = "(no reply)";

/// One wire format. A body depends only on the request, so that prefixes stay byte for byte.
pub(super) trait Codec: Send + Sync {
    /// The endpoint, below the base URL.
    fn path(&self) -> &'static str;

    /// Headers besides `Authorization`.
    fn headers(&self, _key: Option<&str>) -> Vec<(HeaderName, String)> {
        Vec::new()
    }

    fn body(&self, request: &Request<'_>) -> Value;

    fn message_count(&self, turn: &Turn) -> usize;

    fn decoder(&self) -> Box<dyn Decoder + '_>;

    /// Whether the server's `complaint` changed how later bodies are written. True at most once.
    fn adapt_to(&self, _complaint: &str) -> bool {
        false
    }
}

/// Builds a reply from a stream's events.
pub(super) trait Decoder: Send {
    /// Breaks at the final event.
    fn take(&mut self, event: Value, on_text: &OnText<'_>) -> Result<ControlFlow<()>, Failure>;

    /// `None` if the stream ended early.
    fn finish(self: Box<Self>) -> Option<Reply>;
}

/// `output` as a [`Reply::replay`]. Signed and encrypted thinking means nothing to another model.
pub(super) fn keep(config: &ModelConfig, output: Value) -> Value {
    object([
        ("provider", config.provider.name().into()),
        ("model", config.name.clone().into()),
        ("output", output),
    ])
}

/// What [`keep`] was given, if this model wrote `reply`.
pub(super) fn kept<'r>(config: &ModelConfig, reply: &'r Reply) -> Option<&'r Value> {
    let replay = reply.replay.as_ref()?;
    (replay["provider"] == config.provider.name() && replay["model"] == config.name)
        .then(|| &replay["output"])
}

/// An object without its null fields. Unlike `json!`, it does not copy the values.
pub(super) fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    fields
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .collect()
}

/// An array, or null for no items, since providers refuse empty ones.
pub(super) fn array(items: impl IntoIterator<Item = Value>) -> Value {
    Some(Vec::from_iter(items))
        .filter(|items| !items.is_empty())
        .into()
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

pub(super) fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

/// Adds `piece` to the string under `key`.
pub(super) fn append(object: &mut Map<String, Value>, key: &str, piece: &str) {
    match object.get_mut(key) {
        Some(Value::String(text)) => text.push_str(piece),
        _ => drop(object.insert(key.to_owned(), piece.into())),
    }
}

/// Adds a call, with an id of our own where the server gave none or gave one twice.
pub(super) fn push_call<'c>(
    calls: &'c mut Vec<ToolCall>,
    id: &str,
    name: &str,
    arguments: &str,
) -> &'c ToolCall {
    let id = match id.is_empty() || calls.iter().any(|call| call.id == id) {
        true => std::iter::repeat_with(fastrand::alphanumeric)
            .take(9)
            .collect(),
        false => id.to_owned(),
    };
    let arguments = if is_blank(arguments) { "{}" } else { arguments };
    calls.push(ToolCall {
        id,
        name: name.to_owned(),
        arguments: arguments.to_owned(),
    });
    &calls[calls.len() - 1]
}

/// A call's name and arguments as a provider takes them back, however malformed they came.
pub(super) fn acceptable(call: &ToolCall) -> (String, &str) {
    let is_object = call.arguments.trim_start().starts_with('{')
        && serde_json::from_str::<Value>(&call.arguments).is_ok();
    (
        plain_name(&call.name),
        if is_object { &call.arguments } else { "{}" },
    )
}

/// A result's text, for the formats that have no flag for failure.
pub(super) fn marked_text(result: &ToolResult) -> String {
    let text = Content::text_of(&result.content);
    if result.is_error {
        format!("Error: {text}")
    } else {
        text
    }
}

/// A tool's schema with a plain object at the root, as providers demand. Alternatives there become
/// optional properties; the tool still checks its arguments.
pub(super) fn plain_schema(tool: &ToolSpec) -> Value {
    let mut schema = tool.input_schema.as_object().cloned().unwrap_or_default();
    schema.shift_remove("$schema");
    schema.insert("type".into(), "object".into());
    let combinators = ["allOf", "anyOf", "oneOf"].map(|key| schema.shift_remove(key));
    let branches = combinators
        .iter()
        .flatten()
        .filter_map(Value::as_array)
        .flatten();
    if let Value::Object(properties) = schema.entry("properties").or_insert(json!({})) {
        for (name, property) in branches
            .filter_map(|branch| branch["properties"].as_object())
            .flatten()
        {
            let known = properties.entry(name).or_insert_with(|| property.clone());
            if known != property && property.get("type").is_some() {
                *known = json!({"anyOf": [known, property]});
            }
        }
    }
    schema.into()
}

/// Usage as OpenAI reports it, where cached tokens are part of the input.
pub(super) fn openai_usage(usage: &Value, input: &str, output: &str) -> Usage {
    let details = &usage[format!("{input}_details")];
    let input_tokens = count(&usage[input]);
    Usage {
        input_tokens,
        cached_tokens: count(&details["cached_tokens"]),
        cache_write_tokens: count(&details["cache_write_tokens"]),
        // Gemini counts thinking in the total alone.
        output_tokens: count(&usage[output])
            .max(count(&usage["total_tokens"]).saturating_sub(input_tokens)),
    }
}

/// `reply`, with an estimate if the server reported no usage, so that budgets and cuts still work.
pub(super) fn with_usage(mut reply: Reply, request: &Request<'_>) -> Reply {
    const BYTES_PER_TOKEN: u64 = 4;
    if reply.usage.input_tokens > 0 {
        return reply;
    }
    let said = |reply: &Reply| {
        reply.text.len() + reply.calls.iter().map(|c| c.arguments.len()).sum::<usize>()
    };
    let shown = request.turns.iter().flat_map(|turn| {
        turn.results
            .iter()
            .flat_map(|r| &r.content)
            .chain(&turn.followup)
    });
    let shown = shown.chain(request.opening).map(|content| match content {
        Content::Text(text) => text.len() as u64,
        Content::Image(image) => image.tokens() as u64 * BYTES_PER_TOKEN,
    });
    let preamble = request.instructions.len() + json!(request.tools).to_string().len();
    let replies: usize = request.turns.iter().map(|turn| said(&turn.reply)).sum();
    reply.usage.input_tokens =
        (shown.sum::<u64>() + (preamble + replies) as u64).div_ceil(BYTES_PER_TOKEN);
    reply.usage.output_tokens = (said(&reply) as u64).div_ceil(BYTES_PER_TOKEN);
    reply
}
