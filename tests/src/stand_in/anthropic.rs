//! Anthropic Messages.

use std::collections::HashSet;

use axum::http::HeaderMap;
use serde_json::{Value, json};

use super::prompt::{
    Checked, OpenCalls, Outgoing, Prompt, THOUGHT, Wire, ensure, hash, items, only_keys, parts,
    pieces, string, tool_name,
};
use super::{Ending, Entry};

pub struct Messages;

impl Wire for Messages {
    fn path(&self) -> &'static str {
        "/v1/messages"
    }

    fn read(&self, headers: &HeaderMap, body: &Value, prompt: &mut Prompt) -> Checked {
        let version = headers.get("anthropic-version");
        ensure(
            version.is_some_and(|v| v == "2026-10-21"),
            "anthropic-version: unknown version",
        )?;
        only_keys(
            body,
            "model max_tokens stream system tools messages output_config",
        )?;
        ensure(
            body["max_tokens"].as_u64().is_some_and(|n| n > 0),
            "max_tokens: field required",
        )?;
        for tool in items(body, "tools")? {
            only_keys(tool, "name description input_schema cache_control")?;
            let combined = ["oneOf", "anyOf", "allOf"]
                .iter()
                .any(|k| tool["input_schema"].get(k).is_some());
            ensure(
                !combined,
                "input_schema does not support oneOf, allOf, or anyOf at the top level",
            )?;
            prompt.tool(tool, "input_schema")?;
            prompt.end_block("tool", tool);
        }
        if body.get("system").is_some() {
            for block in parts(body, "system", "text")? {
                prompt.instructions(text(&block)?);
                prompt.end_block("system", &block);
            }
        }
        read_messages(items(body, "messages")?, prompt)?;
        let breakpoints = prompt
            .prefixes
            .iter()
            .filter(|prefix| prefix.breakpoint)
            .count();
        ensure(
            breakpoints <= 4,
            "a maximum of 4 blocks with cache_control may be provided",
        )
    }

    fn events(&self, reply: &Outgoing) -> Vec<Value> {
        let deltas = |kind: &str, key: &str, text: &str| -> Vec<Value> {
            pieces(text)
                .iter()
                .map(|piece| json!({"type": kind, key: piece}))
                .collect()
        };
        let mut blocks = Vec::new();
        if reply.prompt.thinking {
            let signature = sign(reply.prompt.signed, reply.prompt.last_signature.as_deref());
            let mut thought = deltas("thinking_delta", "thinking", THOUGHT);
            thought.push(json!({"type": "signature_delta", "signature": signature}));
            blocks.push((
                json!({"type": "thinking", "thinking": "", "signature": ""}),
                thought,
            ));
        }
        if !reply.answer.text.is_empty() {
            blocks.push((
                json!({"type": "text", "text": ""}),
                deltas("text_delta", "text", &reply.answer.text),
            ));
        }
        for (id, name, arguments) in reply.calls() {
            let start = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
            blocks.push((start, deltas("input_json_delta", "partial_json", arguments)));
        }

        let usage = json!({
            "input_tokens": reply.usage.uncached_tokens(),
            "cache_creation_input_tokens": reply.usage.cache_write_tokens,
            "cache_read_input_tokens": reply.usage.cached_tokens,
            "output_tokens": 1,
        });
        let message = json!({"id": format!("msg_{}", reply.number), "role": "assistant", "content": [], "usage": usage});
        let mut events = vec![
            json!({"type": "message_start", "message": message}),
            json!({"type": "ping"}),
        ];
        for (index, (start, deltas)) in blocks.into_iter().enumerate() {
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": start}),
            );
            events.extend(
                deltas
                    .iter()
                    .map(|d| json!({"type": "content_block_delta", "index": index, "delta": d})),
            );
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        let stop_reason = match reply.answer.ending {
            Ending::Complete if reply.answer.calls.is_empty() => "end_turn",
            Ending::Complete => "tool_use",
            Ending::CutOff => "max_tokens",
            Ending::Refused => "refusal",
        };
        let usage =
            json!({"output_tokens": reply.usage.output_tokens, "cache_read_input_tokens": null});
        events.push(
            json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        );
        events.push(json!({"type": "message_stop"}));
        events
    }

    fn error(&self, status: u16, message: &str) -> Value {
        let kind = match status {
            401 => "authentication_error",
            429 => "rate_limit_error",
            529 => "overloaded_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        json!({"type": "error", "error": {"type": kind, "message": message}})
    }

    fn too_long(&self, tokens: u64, limit: u64) -> String {
        format!("prompt is too long: {tokens} tokens > {limit} maximum")
    }
}

fn read_messages(messages: &[Value], prompt: &mut Prompt) -> Checked {
    for end in [messages.first(), messages.last()] {
        ensure(
            end.is_some_and(|m| m["role"] == "user"),
            "messages must start and end with the user",
        )?;
    }
    prompt.conversation.messages = messages.len();
    let (mut open, mut ids) = (OpenCalls::default(), HashSet::new());
    for message in messages {
        only_keys(message, "role content")?;
        let (role, blocks) = (string(message, "role")?, parts(message, "content", "text")?);
        let last = blocks.last().map(|block| &block["type"]);
        ensure(
            last.is_some_and(|kind| kind != "thinking"),
            "the final block of a message cannot be thinking",
        )?;
        if role == "assistant" {
            open.all_answered()?;
        }
        for block in &blocks {
            let kind = string(block, "type")?;
            if role == "user" && kind != "tool_result" {
                open.all_answered()?;
            }
            match (role, kind) {
                ("user", "text") => prompt.entry(Entry::User(text(block)?.to_owned())),
                ("user", "image") => read_image(block, prompt)?,
                ("user", "tool_result") => {
                    open.answer(string(block, "tool_use_id")?)?;
                    read_result(block, prompt)?;
                }
                ("assistant", "text") => prompt.entry(Entry::Assistant(text(block)?.to_owned())),
                ("assistant", "thinking") => read_thinking(block, prompt)?,
                ("assistant", "tool_use") => {
                    only_keys(block, "type id name input cache_control")?;
                    ensure(
                        block["input"].is_object(),
                        "tool_use.input: an object is required",
                    )?;
                    ensure(
                        ids.insert(block["id"].to_string()),
                        "tool_use ids must be unique",
                    )?;
                    open.open(string(block, "id")?)?;
                    let name = tool_name(block)?.to_owned();
                    prompt.entry(Entry::Call {
                        name,
                        arguments: block["input"].clone(),
                    });
                }
                _ => return Err(format!("a {role} message cannot hold a {kind} block")),
            }
            prompt.end_block(role, block);
        }
        if role == "user" {
            open.all_answered()?;
        }
    }
    Ok(())
}

fn text(block: &Value) -> Checked<&str> {
    let text = string(block, "text")?;
    ensure(
        !text.trim().is_empty(),
        "text content blocks must contain non-whitespace text",
    )?;
    Ok(text)
}

fn read_image(block: &Value, prompt: &mut Prompt) -> Checked {
    prompt.image(
        string(&block["source"], "media_type")?,
        string(&block["source"], "data")?,
        28,
    )
}

fn read_result(block: &Value, prompt: &mut Prompt) -> Checked {
    only_keys(block, "type tool_use_id content is_error cache_control")?;
    let is_error = block["is_error"] == true;
    let content = parts(block, "content", "text")?;
    let (images, texts): (Vec<_>, Vec<_>) =
        content.iter().partition(|part| part["type"] == "image");
    ensure(
        !is_error || images.is_empty(),
        "all content must be type `text` if `is_error` is true",
    )?;
    let text = texts
        .into_iter()
        .map(text)
        .collect::<Checked<Vec<_>>>()?
        .join("\n");
    prompt.entry(Entry::Result { text, is_error });
    images
        .into_iter()
        .try_for_each(|image| read_image(image, prompt))
}

/// A signature names what came before it and the thinking that preceded it, so that thinking can
/// be left out from either end, but not from the middle.
fn sign(history: u64, previous: Option<&str>) -> String {
    format!("{history:016x}.{:016x}", hash(previous))
}

fn read_thinking(block: &Value, prompt: &mut Prompt) -> Checked {
    only_keys(block, "type thinking signature")?;
    ensure(
        block["thinking"] == THOUGHT,
        "thinking blocks cannot be modified",
    )?;
    let signature = string(block, "signature")?;
    let expected = sign(prompt.signed, prompt.last_signature.as_deref());
    let fits = match prompt.last_signature {
        Some(_) => signature == expected,
        None => signature.split('.').next() == expected.split('.').next(),
    };
    ensure(
        fits,
        "Invalid `signature` in `thinking` block: it is bound to a different conversation",
    )?;
    prompt.count(THOUGHT);
    prompt.last_signature = Some(signature.to_owned());
    Ok(())
}
