//! Chat Completions, as strict as OpenAI, Gemini and llama.cpp together.

use axum::http::HeaderMap;
use serde_json::{Value, json};

use super::prompt::{
    Checked, OpenCalls, Outgoing, Prompt, Wire, ensure, hash, items, only_keys, parts, pieces,
    string,
};
use super::{Ending, Entry};

pub struct Chat;

impl Wire for Chat {
    fn path(&self) -> &'static str {
        "/v1/chat/completions"
    }

    fn read(&self, _: &HeaderMap, body: &Value, prompt: &mut Prompt) -> Checked {
        only_keys(
            body,
            "model stream stream_options tools messages max_tokens max_completion_tokens reasoning_effort",
        )?;
        ensure(
            body["stream_options"]["include_usage"] == true,
            "usage would go unreported",
        )?;
        for tool in items(body, "tools")? {
            ensure(
                tool["type"] == "function",
                "a tool must have the type function",
            )?;
            prompt.tool(&tool["function"], "parameters")?;
            prompt.end_block("tool", tool);
        }
        let mut open = OpenCalls::default();
        for message in items(body, "messages")? {
            let role = string(message, "role")?;
            if role != "tool" {
                open.all_answered()?;
            }
            match role {
                "system" => prompt.instructions(string(message, "content")?),
                "user" => read_user(message, prompt)?,
                "assistant" => read_assistant(message, prompt, &mut open)?,
                "tool" => {
                    only_keys(message, "role tool_call_id content")?;
                    open.answer(string(message, "tool_call_id")?)?;
                    prompt.unflagged_result(string(message, "content")?.to_owned());
                }
                _ => return Err(format!("unknown role: {role}")),
            }
            prompt.conversation.messages += usize::from(role != "system");
            prompt.end_block(role, message);
        }
        open.all_answered()
    }

    fn events(&self, reply: &Outgoing) -> Vec<Value> {
        let mut deltas = vec![json!({"role": "assistant", "content": null})];
        deltas.extend(
            pieces(&reply.answer.text)
                .iter()
                .map(|piece| json!({"content": piece})),
        );
        for (index, (id, name, arguments)) in reply.calls().enumerate() {
            let function = json!({"name": name, "arguments": ""});
            let mut start =
                json!({"index": index, "id": id, "type": "function", "function": function});
            if reply.prompt.thinking && index == 0 {
                start["extra_content"] = signature(&id);
            }
            let rest = pieces(arguments)
                .into_iter()
                .map(|p| json!({"index": index, "function": {"arguments": p}}));
            deltas.extend(
                [start]
                    .into_iter()
                    .chain(rest)
                    .map(|call| json!({"tool_calls": [call]})),
            );
        }
        let finish_reason = match reply.answer.ending {
            Ending::Complete if reply.answer.calls.is_empty() => "stop",
            Ending::Complete => "tool_calls",
            Ending::CutOff => "length",
            Ending::Refused => "content_filter",
        };
        let chunk = |delta, finish| json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]});
        let mut events: Vec<_> = deltas.into_iter().map(|delta| chunk(delta, None)).collect();
        events.push(chunk(json!({}), Some(finish_reason)));
        events.push(json!({"choices": [], "usage": {
            "prompt_tokens": reply.usage.input_tokens,
            "prompt_tokens_details": {
                "cached_tokens": reply.usage.cached_tokens, "cache_write_tokens": reply.usage.cache_write_tokens,
            },
            "completion_tokens": reply.usage.output_tokens,
        }}));
        events.push(json!("[DONE]"));
        events
    }

    fn too_long(&self, tokens: u64, limit: u64) -> String {
        format!(
            "This model's maximum context length is {limit} tokens. However, your messages resulted in {tokens}."
        )
    }
}

fn signature(call_id: &str) -> Value {
    json!({"google": {"thought_signature": format!("{:016x}", hash(call_id))}})
}

fn read_user(message: &Value, prompt: &mut Prompt) -> Checked {
    only_keys(message, "role content")?;
    parts(message, "content", "text")?
        .iter()
        .try_for_each(|part| match string(part, "type")? {
            "text" => string(part, "text").map(|text| prompt.entry(Entry::User(text.to_owned()))),
            "image_url" => prompt.image_url(string(&part["image_url"], "url")?),
            kind => Err(format!("unknown content: {kind}")),
        })
}

fn read_assistant(message: &Value, prompt: &mut Prompt, open: &mut OpenCalls) -> Checked {
    only_keys(message, "role content tool_calls")?;
    let calls = items(message, "tool_calls")?;
    match message["content"].as_str().filter(|text| !text.is_empty()) {
        Some(text) => prompt.entry(Entry::Assistant(text.to_owned())),
        None => ensure(
            !calls.is_empty(),
            "an assistant message needs content or tool_calls",
        )?,
    }
    for (index, call) in calls.iter().enumerate() {
        only_keys(call, "id type function extra_content")?;
        let id = string(call, "id")?;
        let signed = !prompt.thinking || index > 0 || call["extra_content"] == signature(id);
        ensure(signed, "a function call is missing its thought_signature")?;
        open.open(id)?;
        prompt.function_call(&call["function"])?;
    }
    Ok(())
}
