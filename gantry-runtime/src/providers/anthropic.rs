//! Anthropic Messages.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use gantry_spec::ModelConfig;
use reqwest::header::HeaderName;
use serde_json::{Map, Value, json};

use super::codec::{
    self, Codec, Decoder, EMPTY_REPLY, append, array, count, is_blank, object, text,
};
use super::failure::Failure;
use crate::{Content, OnText, Reply, Request, Stop, ToolCall, Turn, Usage};

const VERSION: &str = "2026-10-21";

pub(super) struct Messages(pub ModelConfig);

impl Codec for Messages {
    fn path(&self) -> &'static str {
        "v1/messages"
    }

    fn headers(&self, key: Option<&str>) -> Vec<(HeaderName, String)> {
        // Some gateways know only the older header for the key.
        let older = key
            .filter(|_| self.0.base_url.is_some())
            .map(|key| ("x-api-key", key));
        let headers = [("anthropic-version", VERSION)].into_iter().chain(older);
        headers
            .map(|(name, value)| (HeaderName::from_static(name), value.to_owned()))
            .collect()
    }

    fn body(&self, request: &Request<'_>) -> Value {
        let mut tools = array(request.tools.iter().map(|tool| {
            json!({"name": tool.name, "description": tool.description, "input_schema": codec::plain_schema(tool)})
        }));
        let mut system = array(text_block(request.instructions));
        let mut messages = vec![("user", array(request.opening.iter().filter_map(block)))];
        for turn in request.turns {
            messages.push(("assistant", self.said(turn).into()));
            messages.push(("user", array(answered(turn))));
        }
        messages.retain(|(_, content)| !content.is_null());
        if request.caching {
            // The last two user messages: where this request ends, and where the one before it
            // did, so that its entry is found however many blocks the latest turn has.
            let ends = messages
                .iter_mut()
                .rev()
                .filter(|(role, _)| *role == "user")
                .take(2);
            for blocks in ends
                .map(|(_, content)| content)
                .chain([&mut tools, &mut system])
            {
                if let Some(last) = blocks.as_array_mut().and_then(|blocks| blocks.last_mut()) {
                    last["cache_control"] = json!({"type": "ephemeral"});
                }
            }
        }
        let messages = messages
            .into_iter()
            .map(|(role, content)| object([("role", role.into()), ("content", content)]));
        object([
            ("model", json!(self.0.name)),
            (
                "max_tokens",
                json!(self.0.max_tokens.unwrap_or(ModelConfig::DEFAULT_MAX_TOKENS)),
            ),
            (
                "output_config",
                self.0.effort.map(|effort| json!({"effort": effort})).into(),
            ),
            ("stream", json!(true)),
            ("tools", tools),
            ("system", system),
            ("messages", array(messages)),
        ])
    }

    fn message_count(&self, turn: &Turn) -> usize {
        1 + usize::from(turn.is_answered())
    }

    fn decoder(&self) -> Box<dyn Decoder + '_> {
        Box::new(Stream {
            config: &self.0,
            blocks: BTreeMap::new(),
            usage: Map::new(),
            stop: None,
            ended: false,
        })
    }
}

impl Messages {
    /// The assistant's blocks: as they came, but for those that the API would refuse.
    fn said(&self, turn: &Turn) -> Vec<Value> {
        let reply = &turn.reply;
        let mut blocks = match codec::kept(&self.0, reply).and_then(Value::as_array) {
            Some(blocks) => blocks.clone(),
            None => text_block(&reply.text)
                .into_iter()
                .chain(reply.calls.iter().map(tool_use))
                .collect(),
        };
        blocks.retain(|block| !(turn.history_edited && is_thinking(block)));
        if blocks.last().is_none_or(is_thinking) {
            blocks.extend(text_block(EMPTY_REPLY));
        }
        blocks
    }
}

fn is_thinking(block: &Value) -> bool {
    matches!(text(&block["type"]), "thinking" | "redacted_thinking")
}

fn tool_use(call: &ToolCall) -> Value {
    let (name, arguments) = codec::acceptable(call);
    let input: Value = serde_json::from_str(arguments).unwrap_or_default();
    json!({"type": "tool_use", "id": call.id, "name": name, "input": input})
}

/// The user's blocks: every result first, as the API demands.
fn answered(turn: &Turn) -> Vec<Value> {
    let (mut blocks, mut after) = (Vec::new(), Vec::new());
    for result in &turn.results {
        // A failed result may hold only text.
        let (inside, outside): (Vec<_>, Vec<_>) = result
            .content
            .iter()
            .partition(|content| !result.is_error || content.as_image().is_none());
        after.extend(outside);
        blocks.push(object([
            ("type", json!("tool_result")),
            ("tool_use_id", json!(result.call_id)),
            ("is_error", result.is_error.then_some(true).into()),
            ("content", array(inside.into_iter().filter_map(block))),
        ]));
    }
    blocks.extend(after.into_iter().chain(&turn.followup).filter_map(block));
    blocks
}

fn block(content: &Content) -> Option<Value> {
    match content {
        Content::Text(text) => text_block(text),
        Content::Image(image) => {
            let data = ("data", image.to_base64().into());
            let source = object([
                ("type", json!("base64")),
                ("media_type", json!(image.media_type())),
                data,
            ]);
            Some(object([("type", json!("image")), ("source", source)]))
        }
    }
}

fn text_block(text: &str) -> Option<Value> {
    (!is_blank(text)).then(|| json!({"type": "text", "text": text}))
}

struct Stream<'a> {
    config: &'a ModelConfig,
    /// Each block by its index, with the JSON text of its input so far.
    blocks: BTreeMap<u64, (Map<String, Value>, String)>,
    usage: Map<String, Value>,
    stop: Option<Stop>,
    ended: bool,
}

impl Stream<'_> {
    /// Counts are cumulative, and a later event may leave some out.
    fn note_usage(&mut self, usage: &Value) {
        let counts = usage
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, n)| count(n) > 0);
        self.usage
            .extend(counts.map(|(name, n)| (name.clone(), n.clone())));
    }
}

impl Decoder for Stream<'_> {
    fn take(&mut self, event: Value, on_text: &OnText<'_>) -> Result<ControlFlow<()>, Failure> {
        let (index, delta) = (count(&event["index"]), &event["delta"]);
        match text(&event["type"]) {
            "message_start" => self.note_usage(&event["message"]["usage"]),
            "content_block_start" => {
                let block = event["content_block"].as_object().cloned();
                self.blocks
                    .extend(block.map(|block| (index, (block, String::new()))));
            }
            "content_block_delta" => {
                let unknown =
                    || Failure::passing("the reply added to a block that it never began".into());
                let (block, input) = self.blocks.get_mut(&index).ok_or_else(unknown)?;
                input.push_str(text(&delta["partial_json"]));
                for key in ["text", "thinking", "signature"] {
                    delta[key]
                        .as_str()
                        .inspect(|piece| append(block, key, piece));
                }
                delta["text"].as_str().inspect(|piece| on_text(piece));
            }
            "message_delta" => {
                self.note_usage(&event["usage"]);
                self.stop =
                    self.stop
                        .or(delta["stop_reason"].as_str().map(|reason| match reason {
                            "end_turn" | "tool_use" | "stop_sequence" => Stop::Complete,
                            "pause_turn" => Stop::Paused,
                            "refusal" => Stop::Refused,
                            _ => Stop::CutOff,
                        }));
            }
            "message_stop" => {
                self.ended = true;
                return Ok(ControlFlow::Break(()));
            }
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    fn finish(self: Box<Self>) -> Option<Reply> {
        let mut reply = Reply {
            stop: self.stop.filter(|_| self.ended)?,
            ..Reply::default()
        };
        let mut output = Vec::new();
        for (block, input) in self.blocks.into_values() {
            let mut block = Value::Object(block);
            match text(&block["type"]) {
                "text" => {
                    reply.text.push_str(text(&block["text"]));
                    if is_blank(text(&block["text"])) {
                        continue;
                    }
                }
                "thinking"
                    if reply.stop != Stop::Complete && text(&block["signature"]).is_empty() =>
                {
                    continue;
                }
                "tool_use" => {
                    let given = block["input"].as_object().filter(|_| input.is_empty());
                    let input = given.map_or(input, |given| json!(given).to_string());
                    let call = codec::push_call(
                        &mut reply.calls,
                        text(&block["id"]),
                        text(&block["name"]),
                        &input,
                    );
                    let mut acceptable = tool_use(call);
                    for key in ["id", "name", "input"] {
                        block[key] = acceptable[key].take();
                    }
                }
                _ => {}
            }
            output.push(block);
        }
        let tokens = |name: &str| self.usage.get(name).map_or(0, count);
        let (read, written) = (
            tokens("cache_read_input_tokens"),
            tokens("cache_creation_input_tokens"),
        );
        reply.usage = Usage {
            input_tokens: tokens("input_tokens")
                .saturating_add(read)
                .saturating_add(written),
            cached_tokens: read,
            cache_write_tokens: written,
            output_tokens: tokens("output_tokens"),
        };
        reply.replay = Some(codec::keep(self.config, output.into()));
        Some(reply)
    }
}
