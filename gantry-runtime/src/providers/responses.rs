//! OpenAI Responses, with nothing stored on the server.

use std::ops::ControlFlow;

use gantry_spec::ModelConfig;
use serde_json::{Value, json};

use super::codec::{self, Codec, Decoder, array, is_blank, object, text};
use super::failure::Failure;
use crate::{Content, Image, OnText, Reply, Request, Stop, ToolCall, ToolResult, Turn};

pub(super) struct Responses(pub ModelConfig);

impl Codec for Responses {
    fn path(&self) -> &'static str {
        "responses"
    }

    fn body(&self, request: &Request<'_>) -> Value {
        let tools = request.tools.iter().map(|tool| {
            json!({
                "type": "function", "name": tool.name, "description": tool.description,
                "parameters": codec::plain_schema(tool), "strict": false,
            })
        });
        let mut input = Vec::from_iter(user_message(request.opening));
        for turn in request.turns {
            input.extend(self.said(&turn.reply));
            input.extend(turn.results.iter().map(output));
            input.extend(user_message(&turn.followup));
        }
        object([
            ("model", json!(self.0.name)),
            ("max_output_tokens", json!(self.0.max_tokens)),
            (
                "reasoning",
                self.0.effort.map(|effort| json!({"effort": effort})).into(),
            ),
            ("stream", json!(true)),
            ("store", json!(false)),
            ("include", json!(["reasoning.encrypted_content"])),
            ("tools", array(tools)),
            (
                "instructions",
                Some(request.instructions)
                    .filter(|text| !is_blank(text))
                    .into(),
            ),
            ("input", input.into()),
        ])
    }

    fn message_count(&self, turn: &Turn) -> usize {
        self.said(&turn.reply).len() + turn.results.len() + usize::from(!turn.followup.is_empty())
    }

    fn decoder(&self) -> Box<dyn Decoder + '_> {
        Box::new(Stream {
            config: &self.0,
            items: Vec::new(),
            response: None,
        })
    }
}

impl Responses {
    /// Reasoning is not bound to earlier history, and a call is refused without it, so it stays
    /// after a cut.
    fn said(&self, reply: &Reply) -> Vec<Value> {
        if let Some(Value::Array(items)) = codec::kept(&self.0, reply) {
            return items.clone();
        }
        let part = json!({"type": "output_text", "text": reply.text});
        let message = json!({"type": "message", "role": "assistant", "content": [part]});
        let message = Some(message).filter(|_| !is_blank(&reply.text));
        message
            .into_iter()
            .chain(reply.calls.iter().map(function_call))
            .collect()
    }
}

fn function_call(call: &ToolCall) -> Value {
    let (name, arguments) = codec::acceptable(call);
    json!({"type": "function_call", "call_id": call.id, "name": name, "arguments": arguments})
}

fn output(result: &ToolResult) -> Value {
    let text = codec::marked_text(result);
    let mut images = result
        .content
        .iter()
        .filter_map(Content::as_image)
        .peekable();
    let output = match images.peek() {
        None => text.into(),
        Some(_) => array([text_part(&text)].into_iter().chain(images.map(image_part))),
    };
    object([
        ("type", json!("function_call_output")),
        ("call_id", json!(result.call_id)),
        ("output", output),
    ])
}

fn user_message(content: &[Content]) -> Option<Value> {
    let parts = content.iter().map(|content| match content {
        Content::Text(text) => text_part(text),
        Content::Image(image) => image_part(image),
    });
    (!content.is_empty()).then(|| object([("role", json!("user")), ("content", array(parts))]))
}

fn text_part(text: &str) -> Value {
    json!({"type": "input_text", "text": text})
}

fn image_part(image: &Image) -> Value {
    object([
        ("type", json!("input_image")),
        ("image_url", image.to_data_url().into()),
        ("detail", json!("auto")),
    ])
}

struct Stream<'a> {
    config: &'a ModelConfig,
    items: Vec<Value>,
    response: Option<Value>,
}

impl Decoder for Stream<'_> {
    fn take(&mut self, mut event: Value, on_text: &OnText<'_>) -> Result<ControlFlow<()>, Failure> {
        match text(&event["type"]) {
            "response.output_text.delta" => on_text(text(&event["delta"])),
            "response.output_item.done" => self.items.push(event["item"].take()),
            "response.completed" | "response.incomplete" => {
                self.response = Some(event["response"].take());
                return Ok(ControlFlow::Break(()));
            }
            "response.failed" | "response.cancelled" => {
                return Err(Failure::from_event(&event["response"]));
            }
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    fn finish(self: Box<Self>) -> Option<Reply> {
        let Self {
            config,
            mut items,
            response,
        } = *self;
        let response = response?;
        if items.is_empty() {
            items = response["output"].as_array().cloned().unwrap_or_default();
        }
        let mut reply = Reply {
            stop: match (
                text(&response["status"]),
                text(&response["incomplete_details"]["reason"]),
            ) {
                (_, "content_filter") => Stop::Refused,
                ("completed" | "", "") => Stop::Complete,
                _ => Stop::CutOff,
            },
            usage: codec::openai_usage(&response["usage"], "input_tokens", "output_tokens"),
            ..Reply::default()
        };
        // llama.cpp calls a reply complete even when it ran into the limit.
        let at_limit = config
            .max_tokens
            .is_some_and(|limit| reply.usage.output_tokens >= limit.into());
        if at_limit && reply.stop == Stop::Complete {
            reply.stop = Stop::CutOff;
        }
        for item in &mut items {
            match text(&item["type"]) {
                "message" => read_message(item, &mut reply),
                "function_call" => {
                    let [id, name, arguments] =
                        ["call_id", "name", "arguments"].map(|key| text(&item[key]));
                    let mut acceptable =
                        function_call(codec::push_call(&mut reply.calls, id, name, arguments));
                    for key in ["call_id", "name", "arguments"] {
                        item[key] = acceptable[key].take();
                    }
                }
                _ => {}
            }
        }
        // Reasoning that led to nothing is refused.
        while items.pop_if(|item| item["type"] == "reasoning").is_some() {}
        reply.replay = Some(codec::keep(config, items.into()));
        Some(reply)
    }
}

fn read_message(item: &Value, reply: &mut Reply) {
    if !reply.text.is_empty() {
        reply.text.push('\n');
    }
    for part in item["content"].as_array().into_iter().flatten() {
        reply
            .text
            .extend([text(&part["text"]), text(&part["refusal"])]);
        if part["type"] == "refusal" {
            reply.stop = Stop::Refused;
        }
    }
}
