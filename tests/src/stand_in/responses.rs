//! OpenAI Responses.

use axum::http::HeaderMap;
use serde_json::{Value, json};

use super::prompt::{
    Checked, OpenCalls, Outgoing, Prompt, THOUGHT, Wire, ensure, hash, items, only_keys, parts,
    pieces, string,
};
use super::{Ending, Entry};

pub struct Responses;

impl Wire for Responses {
    fn path(&self) -> &'static str {
        "/v1/responses"
    }

    fn read(&self, _: &HeaderMap, body: &Value, prompt: &mut Prompt) -> Checked {
        only_keys(
            body,
            "model stream store include instructions tools input max_output_tokens reasoning",
        )?;
        ensure(body["store"] == false, "this server stores nothing")?;
        ensure(
            body["include"] == json!(["reasoning.encrypted_content"]),
            "reasoning would be lost",
        )?;
        for tool in items(body, "tools")? {
            only_keys(tool, "type name description parameters strict")?;
            ensure(
                tool["strict"] == false,
                "a strict schema must require every property",
            )?;
            prompt.tool(tool, "parameters")?;
            prompt.end_block("tool", tool);
        }
        prompt.instructions(body["instructions"].as_str().unwrap_or_default());
        prompt.end_block("system", &body["instructions"]);

        let input = items(body, "input")?;
        prompt.conversation.messages = input.len();
        let mut open = OpenCalls::default();
        for (position, item) in input.iter().enumerate() {
            check_reasoning(input, position, prompt.thinking)?;
            match item["type"].as_str().unwrap_or("message") {
                "reasoning" => prompt.count(THOUGHT),
                "function_call" => {
                    open.open(string(item, "call_id")?)?;
                    prompt.function_call(item)?;
                }
                "function_call_output" => {
                    only_keys(item, "type call_id output")?;
                    open.answer(string(item, "call_id")?)?;
                    read_input(
                        &parts(item, "output", "input_text")?,
                        prompt,
                        Prompt::unflagged_result,
                    )?;
                }
                "message" if item["role"] == "user" => {
                    open.all_answered()?;
                    let content = parts(item, "content", "input_text")?;
                    read_input(&content, prompt, |prompt, text| {
                        prompt.entry(Entry::User(text))
                    })?;
                }
                "message" if item["role"] == "assistant" => {
                    ensure(
                        item.get("id").is_none() || item["phase"].is_string(),
                        "a message lost its phase",
                    )?;
                    for part in parts(item, "content", "output_text")? {
                        ensure(
                            part["type"] != "input_text",
                            "an assistant message takes output_text",
                        )?;
                        let text = string(
                            &part,
                            if part["type"] == "refusal" {
                                "refusal"
                            } else {
                                "text"
                            },
                        )?;
                        prompt.entry(Entry::Assistant(text.to_owned()));
                    }
                }
                kind => return Err(format!("unknown item: {kind}")),
            }
            prompt.end_block("item", item);
        }
        open.all_answered()
    }

    fn events(&self, reply: &Outgoing) -> Vec<Value> {
        let (number, answer) = (reply.number, reply.answer);
        let mut events =
            vec![json!({"type": "response.created", "response": {"status": "in_progress"}})];
        let mut output = Vec::new();
        let mut stream = |item: Value, delta_kind: &str, text: &str| {
            let index = output.len();
            let added = json!({"type": item["type"], "id": item["id"]});
            events.push(
                json!({"type": "response.output_item.added", "output_index": index, "item": added}),
            );
            let kind = format!("response.{delta_kind}.delta");
            events.extend(
                pieces(text)
                    .iter()
                    .map(|p| json!({"type": kind, "output_index": index, "delta": p})),
            );
            events.push(
                json!({"type": "response.output_item.done", "output_index": index, "item": item}),
            );
            output.push(item);
        };
        if reply.prompt.thinking {
            let id = format!("rs_{number}");
            let item = json!({"type": "reasoning", "id": id, "summary": [], "encrypted_content": encrypt(&id)});
            stream(item, "reasoning_summary_text", THOUGHT);
        }
        if !answer.text.is_empty() || answer.ending == Ending::Refused {
            let (kind, part) = match answer.ending {
                Ending::Refused => (
                    "refusal",
                    json!({"type": "refusal", "refusal": answer.text}),
                ),
                _ => (
                    "output_text",
                    json!({"type": "output_text", "text": answer.text, "annotations": []}),
                ),
            };
            let item = json!({
                "type": "message", "id": format!("msg_{number}"), "role": "assistant", "status": "completed",
                "phase": if answer.calls.is_empty() { "final_answer" } else { "commentary" }, "content": [part],
            });
            stream(item, kind, &answer.text);
        }
        for (id, name, arguments) in reply.calls() {
            let item = json!({
                "type": "function_call", "id": id.replace("call", "fc"), "call_id": id, "name": name,
                "arguments": arguments, "status": "completed",
            });
            stream(item, "function_call_arguments", arguments);
        }
        let (status, details) = match answer.ending {
            Ending::CutOff => ("incomplete", json!({"reason": "max_output_tokens"})),
            _ => ("completed", Value::Null),
        };
        let usage = json!({
            "input_tokens": reply.usage.input_tokens,
            "input_tokens_details": {
                "cached_tokens": reply.usage.cached_tokens, "cache_write_tokens": reply.usage.cache_write_tokens,
            },
            "output_tokens": reply.usage.output_tokens,
        });
        let response = json!({"status": status, "incomplete_details": details, "output": output, "usage": usage});
        events.push(json!({"type": "keepalive"}));
        events.push(json!({"type": format!("response.{status}"), "response": response}));
        events
    }

    fn too_long(&self, _: u64, _: u64) -> String {
        "Your input exceeds the context window of this model.".into()
    }
}

fn encrypt(id: &str) -> String {
    format!("{:016x}", hash(id))
}

/// The number of the reply that an item came from, if it kept its id.
fn reply_of(item: &Value) -> Option<&str> {
    item["id"].as_str()?.split('_').nth(1)
}

/// A reasoning item and the items that it led to come back together or not at all.
fn check_reasoning(input: &[Value], position: usize, thinking: bool) -> Checked {
    let item = &input[position];
    if item["type"] == "reasoning" {
        ensure(
            item["encrypted_content"] == encrypt(string(item, "id")?),
            "invalid encrypted content",
        )?;
        let followed = input
            .get(position + 1)
            .is_some_and(|next| reply_of(next) == reply_of(item));
        return ensure(
            followed,
            "a reasoning item was provided without its required following item",
        );
    }
    let preceded = input[..position]
        .last()
        .is_some_and(|before| reply_of(before) == reply_of(item));
    ensure(
        !thinking || reply_of(item).is_none() || preceded,
        "an item was provided without its reasoning item",
    )
}

fn read_input<'a>(
    parts: &[Value],
    prompt: &mut Prompt<'a>,
    add_text: fn(&mut Prompt<'a>, String),
) -> Checked {
    let (images, texts): (Vec<_>, Vec<_>) =
        parts.iter().partition(|part| part["type"] == "input_image");
    ensure(
        texts.iter().all(|part| part["type"] == "input_text"),
        "input takes input_text or input_image",
    )?;
    let texts = texts
        .into_iter()
        .map(|part| string(part, "text"))
        .collect::<Checked<Vec<_>>>()?;
    add_text(prompt, texts.join("\n"));
    images
        .into_iter()
        .try_for_each(|image| prompt.image_url(string(image, "image_url")?))
}
