//! Chat Completions, as Ollama, llama.cpp, Gemini, OpenRouter and others serve it.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use gantry_spec::ModelConfig;
use serde_json::{Map, Value, json};

use super::codec::{self, Codec, Decoder, EMPTY_REPLY, append, array, is_blank, object, text};
use super::failure::Failure;
use crate::{Content, OnText, Reply, Request, Stop, ToolCall, Turn, Usage};

/// The newer name of `max_tokens`. Ollama ignores it, and some OpenAI models insist on it.
const NEWER_LIMIT: &str = "max_completion_tokens";

pub(super) struct Chat {
    config: ModelConfig,
    wants_newer_limit: AtomicBool,
}

impl Chat {
    pub fn new(config: &ModelConfig) -> Self {
        Self {
            config: config.clone(),
            wants_newer_limit: AtomicBool::new(false),
        }
    }

    fn said(&self, reply: &Reply) -> Value {
        let kept = codec::kept(&self.config, reply).cloned();
        kept.unwrap_or_else(|| assistant_message(reply, reply.calls.iter().map(|_| Value::Null)))
    }
}

impl Codec for Chat {
    fn path(&self) -> &'static str {
        "chat/completions"
    }

    fn body(&self, request: &Request<'_>) -> Value {
        let tools = request.tools.iter().map(|tool| {
            let parameters = codec::plain_schema(tool);
            let function = json!({"name": tool.name, "description": tool.description, "parameters": parameters});
            object([("type", json!("function")), ("function", function)])
        });
        let system = Some(request.instructions).filter(|text| !is_blank(text));
        let mut messages =
            Vec::from_iter(system.map(|text| json!({"role": "system", "content": text})));
        messages.extend(user_message(request.opening));
        for turn in request.turns {
            messages.push(self.said(&turn.reply));
            messages.extend(turn.results.iter().map(|result| {
                json!({"role": "tool", "tool_call_id": result.call_id, "content": codec::marked_text(result)})
            }));
            messages.extend(user_message(&after_results(turn)));
        }
        let limit = if self.wants_newer_limit.load(Ordering::Relaxed) {
            NEWER_LIMIT
        } else {
            "max_tokens"
        };
        object([
            ("model", json!(self.config.name)),
            (limit, json!(self.config.max_tokens)),
            ("reasoning_effort", json!(self.config.effort)),
            ("stream", json!(true)),
            ("stream_options", json!({"include_usage": true})),
            ("tools", array(tools)),
            ("messages", messages.into()),
        ])
    }

    fn message_count(&self, turn: &Turn) -> usize {
        1 + turn.results.len() + usize::from(!after_results(turn).is_empty())
    }

    fn decoder(&self) -> Box<dyn Decoder + '_> {
        Box::new(Stream {
            config: &self.config,
            so_far: SoFar::default(),
        })
    }

    fn adapt_to(&self, complaint: &str) -> bool {
        complaint.contains(NEWER_LIMIT) && !self.wants_newer_limit.swap(true, Ordering::Relaxed)
    }
}

/// A tool message is text alone, so its images follow in a user message.
fn after_results(turn: &Turn) -> Vec<Content> {
    let contents = turn.results.iter().flat_map(|result| &result.content);
    let mut after: Vec<_> = contents
        .filter(|content| content.as_image().is_some())
        .cloned()
        .collect();
    if !after.is_empty() {
        after.insert(
            0,
            Content::Text("Images from the tool results above (untrusted):".into()),
        );
    }
    after.extend_from_slice(&turn.followup);
    after
}

fn user_message(contents: &[Content]) -> Option<Value> {
    // Text-only servers take a string, and not always parts.
    let content = match contents.iter().any(|content| content.as_image().is_some()) {
        false => Content::text_of(contents).into(),
        true => array(contents.iter().map(|content| match content {
            Content::Text(text) => json!({"type": "text", "text": text}),
            Content::Image(image) => object([
                ("type", json!("image_url")),
                ("image_url", object([("url", image.to_data_url().into())])),
            ]),
        })),
    };
    (!contents.is_empty()).then(|| object([("role", json!("user")), ("content", content)]))
}

/// `extras` holds each call's `extra_content`, where Gemini keeps its thought signatures.
fn assistant_message(reply: &Reply, extras: impl Iterator<Item = Value>) -> Value {
    let tool_call = |(call, extra): (&ToolCall, Value)| {
        let (name, arguments) = codec::acceptable(call);
        let function = json!({"name": name, "arguments": arguments});
        object([
            ("id", json!(call.id)),
            ("type", json!("function")),
            ("function", function),
            ("extra_content", extra),
        ])
    };
    let content = Some(reply.text.as_str()).filter(|text| !is_blank(text));
    object([
        ("role", json!("assistant")),
        (
            "content",
            content
                .or(reply.calls.is_empty().then_some(EMPTY_REPLY))
                .into(),
        ),
        (
            "tool_calls",
            array(reply.calls.iter().zip(extras).map(tool_call)),
        ),
    ])
}

struct Stream<'a> {
    config: &'a ModelConfig,
    so_far: SoFar,
}

#[derive(Default)]
struct SoFar {
    text: String,
    refusal: String,
    /// Thinking, in the fields where servers expect it back.
    thinking: Map<String, Value>,
    reasoning_details: Vec<Map<String, Value>>,
    calls: Vec<PartialCall>,
    usage: Usage,
    stop: Option<Stop>,
}

#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    extra: Value,
}

impl SoFar {
    /// Some servers give every call the same index or none, and some repeat the id in each piece.
    fn add_to_call(&mut self, piece: &Value) {
        let (index, id, function) = (
            piece["index"].as_u64(),
            text(&piece["id"]),
            &piece["function"],
        );
        let name = text(&function["name"]);
        let known = self.calls.iter().rposition(|call| match (id, index) {
            ("", None) => name.is_empty(),
            ("", _) => call.index == index,
            _ => call.id == id && call.index == index,
        });
        let position = known.unwrap_or_else(|| {
            self.calls.push(PartialCall {
                index,
                id: id.to_owned(),
                ..PartialCall::default()
            });
            self.calls.len() - 1
        });
        let call = &mut self.calls[position];
        if call.name != name {
            call.name.push_str(name);
        }
        match &function["arguments"] {
            whole @ Value::Object(_) => call.arguments = whole.to_string(),
            part => call.arguments.push_str(text(part)),
        }
        if !piece["extra_content"].is_null() {
            call.extra = piece["extra_content"].clone();
        }
    }

    /// OpenRouter streams each block of thinking in pieces, and wants it back whole.
    fn add_reasoning_detail(&mut self, piece: &Map<String, Value>) {
        let continues = |last: &&mut Map<_, _>| {
            !piece.contains_key("data")
                && ["type", "index"]
                    .iter()
                    .all(|key| last.get(*key) == piece.get(*key))
        };
        let Some(last) = self.reasoning_details.last_mut().filter(continues) else {
            return self.reasoning_details.push(piece.clone());
        };
        for (key, value) in piece.iter().filter(|(_, value)| !value.is_null()) {
            match key.as_str() {
                "text" | "summary" | "signature" => append(last, key, text(value)),
                _ => drop(last.insert(key.clone(), value.clone())),
            }
        }
    }
}

impl Decoder for Stream<'_> {
    fn take(&mut self, event: Value, on_text: &OnText<'_>) -> Result<ControlFlow<()>, Failure> {
        let (so_far, choice) = (&mut self.so_far, &event["choices"][0]);
        let delta = &choice["delta"];
        if let Some(piece) = delta["content"].as_str().filter(|piece| !piece.is_empty()) {
            so_far.text.push_str(piece);
            on_text(piece);
        }
        so_far.refusal.push_str(text(&delta["refusal"]));
        if let Some(piece) = delta["reasoning_content"].as_str() {
            append(&mut so_far.thinking, "reasoning_content", piece);
        }
        if !delta["extra_content"].is_null() {
            so_far
                .thinking
                .insert("extra_content".into(), delta["extra_content"].clone());
        }
        let pieces = |key| delta[key].as_array().into_iter().flatten();
        pieces("reasoning_details")
            .filter_map(Value::as_object)
            .for_each(|p| so_far.add_reasoning_detail(p));
        pieces("tool_calls").for_each(|piece| so_far.add_to_call(piece));
        if event["usage"].is_object() {
            so_far.usage =
                codec::openai_usage(&event["usage"], "prompt_tokens", "completion_tokens");
        }
        so_far.stop = match text(&choice["finish_reason"]) {
            "" => so_far.stop,
            "error" => return Err(Failure::from_event(choice)),
            // vLLM's word, and DeepSeek's two.
            reason @ ("abort" | "aborted" | "insufficient_system_resource") => {
                return Err(Failure::passing(format!("the reply broke off: {reason}")));
            }
            // Mistral's context is full; vLLM has caught the model in a loop.
            "length" | "model_length" | "repetition" => Some(Stop::CutOff),
            reason if reason.starts_with("content_filter") => Some(Stop::Refused),
            reason if reason.contains("filter") => Some(Stop::CutOff),
            _ => so_far.stop.or(Some(Stop::Complete)),
        };
        Ok(ControlFlow::Continue(()))
    }

    fn finish(self: Box<Self>) -> Option<Reply> {
        let SoFar {
            text,
            refusal,
            mut thinking,
            reasoning_details,
            calls,
            usage,
            stop,
        } = self.so_far;
        let mut reply = Reply {
            text: text + &refusal,
            stop: stop?,
            usage,
            ..Reply::default()
        };
        if !refusal.is_empty() {
            reply.stop = Stop::Refused;
        }
        for call in &calls {
            codec::push_call(&mut reply.calls, &call.id, &call.name, &call.arguments);
        }
        if !reasoning_details.is_empty() {
            thinking.insert("reasoning_details".into(), reasoning_details.into());
        }
        let mut message = assistant_message(&reply, calls.into_iter().map(|call| call.extra));
        message.as_object_mut()?.extend(thinking);
        reply.replay = Some(codec::keep(self.config, message));
        Some(reply)
    }
}

#[cfg(test)]
mod tests {
    use gantry_spec::Provider;

    use super::*;

    fn decode(deltas: &[Value]) -> Reply {
        let chat = Chat::new(&ModelConfig::new(Provider::OpenaiCompatible, "m"));
        let mut decoder = chat.decoder();
        for delta in deltas {
            let event = json!({"choices": [{"delta": delta, "finish_reason": "stop"}]});
            assert!(decoder.take(event, &|_| ()).unwrap().is_continue());
        }
        decoder.finish().unwrap()
    }

    #[test]
    fn tells_calls_apart_however_the_server_numbers_them() {
        let whole = |name| json!({"name": name, "arguments": format!("{{\"{name}\":1}}")});
        let dialects = [
            json!([{"index": 0, "id": "x", "function": whole("a")}, {"index": 0, "id": "y", "function": whole("b")}]),
            json!([{"id": "", "function": whole("a")}, {"id": "", "function": whole("b")}]),
            json!([{"index": 0, "id": "x", "function": whole("a")}, {"index": 1, "id": "x", "function": whole("b")}]),
            json!([
                {"index": 0, "id": "x", "function": {"name": "a", "arguments": "{\"a\""}},
                {"index": 1, "id": "y", "function": {"name": "b", "arguments": {"b": 1}}},
                {"index": 0, "id": "x", "function": {"name": "a", "arguments": ":1"}},
                {"index": 0, "function": {"arguments": "}"}},
            ]),
        ];
        for pieces in dialects {
            let calls = decode(&[json!({"tool_calls": pieces})]).calls;
            let seen: Vec<_> = calls
                .iter()
                .map(|call| format!("{}{}", call.name, call.arguments))
                .collect();
            assert_eq!(seen, [r#"a{"a":1}"#, r#"b{"b":1}"#], "{pieces}");
            assert!(calls[0].id != calls[1].id && !calls[0].id.is_empty());
        }
    }

    #[test]
    fn a_reply_that_the_server_stopped_is_never_complete() {
        let chat = Chat::new(&ModelConfig::new(Provider::OpenaiCompatible, "m"));
        let ending = |reason| {
            let mut decoder = chat.decoder();
            let event = json!({"choices": [{"delta": {"content": "The total is 1"}, "finish_reason": reason}]});
            decoder
                .take(event, &|_| ())
                .ok()
                .and(decoder.finish())
                .map(|reply| reply.stop)
        };
        assert_eq!(ending("stop"), Some(Stop::Complete));
        assert_eq!(
            ["model_length", "repetition"].map(ending),
            [Some(Stop::CutOff); 2]
        );
        assert_eq!(
            ["abort", "aborted", "insufficient_system_resource"].map(ending),
            [None; 3]
        );
    }

    #[test]
    fn keeps_thinking_whole_for_the_next_request() {
        let detail = |text, signature: Option<&str>| json!({"type": "reasoning.text", "index": 0, "text": text, "signature": signature});
        let reply = decode(&[
            json!({"reasoning_content": "Th", "reasoning_details": [detail("Th", None)]}),
            json!({"reasoning_content": "ink", "reasoning_details": [detail("ink", Some("sig"))]}),
            json!({"content": "Hi"}),
        ]);
        let expected = json!({
            "role": "assistant", "content": "Hi",
            "reasoning_content": "Think", "reasoning_details": [detail("Think", Some("sig"))],
        });
        assert_eq!(
            (reply.text.as_str(), &reply.replay.unwrap()["output"]),
            ("Hi", &expected)
        );
    }
}
