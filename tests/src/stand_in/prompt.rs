//! A request as the sequence of blocks that is counted, cached and signed.

use std::hash::{DefaultHasher, Hash, Hasher};

use axum::http::HeaderMap;
use gantry_runtime::{Image, Usage};
use serde_json::{Value, json};

use super::{Answer, Conversation, Entry, TokenCounter};

/// What a block costs beyond its content: its role and delimiters.
const FRAMING_TOKENS: u64 = 3;

/// What every stand-in thinks.
pub const THOUGHT: &str = "Next step.";

/// A rule that a request broke.
pub type Checked<T = ()> = Result<T, String>;

/// One wire format, from the server's side.
pub trait Wire: Sync {
    fn path(&self) -> &'static str;

    /// Checks `body` and reads it into `prompt`.
    fn read(&self, headers: &HeaderMap, body: &Value, prompt: &mut Prompt) -> Checked;

    /// The events of a reply.
    fn events(&self, reply: &Outgoing) -> Vec<Value>;

    fn error(&self, status: u16, message: &str) -> Value {
        let kind = if status < 500 {
            "invalid_request_error"
        } else {
            "server_error"
        };
        json!({"error": {"type": kind, "message": message, "code": null}})
    }

    fn too_long(&self, tokens: u64, limit: u64) -> String;
}

/// A reply about to be streamed.
pub struct Outgoing<'a> {
    /// The request's position among all that the server has had, from which ids are made.
    pub number: usize,
    pub answer: &'a Answer,
    pub prompt: &'a Prompt<'a>,
    pub usage: Usage,
}

impl Outgoing<'_> {
    /// Each call's id, tool and arguments.
    pub fn calls(&self) -> impl Iterator<Item = (String, &str, &str)> {
        let calls = self.answer.calls.iter().enumerate();
        calls.map(|(i, (name, arguments))| {
            (format!("call_{}_{i}", self.number), &**name, &**arguments)
        })
    }
}

/// The prompt up to the end of one block.
#[derive(Clone, Copy, Default)]
pub struct Prefix {
    pub hash: u64,
    pub tokens: u64,
    pub breakpoint: bool,
}

pub struct Prompt<'a> {
    pub conversation: Conversation,
    pub prefixes: Vec<Prefix>,
    /// Whether this server's replies carry thinking.
    pub thinking: bool,
    /// The hash of every block so far except thinking, which is what a signature covers.
    pub signed: u64,
    /// The signature of the latest thinking so far.
    pub last_signature: Option<String>,
    count_tokens: &'a TokenCounter,
    uncounted: u64,
}

impl<'a> Prompt<'a> {
    pub fn new(count_tokens: &'a TokenCounter, thinking: bool) -> Self {
        Self {
            conversation: Conversation::default(),
            prefixes: Vec::new(),
            thinking,
            signed: 0,
            last_signature: None,
            count_tokens,
            uncounted: 0,
        }
    }

    pub fn tokens(&self) -> u64 {
        self.prefixes.last().map_or(0, |prefix| prefix.tokens)
    }

    /// Charges `text` to the current block.
    pub fn count(&mut self, text: &str) {
        self.uncounted += (self.count_tokens)(text);
    }

    /// Adds a tool to the current block.
    pub fn tool(&mut self, tool: &Value, schema_key: &str) -> Checked {
        let name = tool_name(tool)?;
        ensure(
            !self.conversation.tools.iter().any(|t| t == name),
            "tool names must be unique",
        )?;
        ensure(
            tool[schema_key]["type"] == "object",
            "a tool's schema must have the type object",
        )?;
        self.count(&json!([name, tool["description"], tool[schema_key]]).to_string());
        self.conversation.tools.push(name.to_owned());
        Ok(())
    }

    /// Adds the system prompt to the current block.
    pub fn instructions(&mut self, text: &str) {
        self.count(text);
        self.conversation.instructions.push_str(text);
    }

    /// Adds text, a call or a result to the current block.
    pub fn entry(&mut self, entry: Entry) {
        match &entry {
            Entry::User(text) | Entry::Assistant(text) | Entry::Result { text, .. } => {
                self.count(text)
            }
            Entry::Call { name, arguments } => self.count(&format!("{name}{arguments}")),
            Entry::Image(..) => {}
        }
        self.conversation.entries.push(entry);
    }

    /// Adds a call in OpenAI's shape, whose arguments are JSON text.
    pub fn function_call(&mut self, function: &Value) -> Checked {
        let arguments = serde_json::from_str(string(function, "arguments")?);
        let arguments = arguments.map_err(|_| "a call's arguments must be JSON")?;
        self.entry(Entry::Call {
            name: tool_name(function)?.to_owned(),
            arguments,
        });
        Ok(())
    }

    /// Adds a result in a format that has no flag for failure.
    pub fn unflagged_result(&mut self, text: String) {
        self.entry(Entry::Result {
            is_error: text.starts_with("Error: "),
            text,
        });
    }

    /// Adds an image, billed in square patches of `patch` pixels.
    pub fn image(&mut self, media_type: &str, base64: &str, patch: u32) -> Checked {
        ensure(base64.len() <= 10_000_000, "an image exceeds 10 MB")?;
        let image = Image::from_base64(base64).map_err(|error| error.to_string())?;
        ensure(
            image.media_type() == media_type,
            "an image does not match its media type",
        )?;
        let (width, height) = image.size();
        self.uncounted += u64::from(width.div_ceil(patch) * height.div_ceil(patch));
        self.entry(Entry::Image(width, height));
        Ok(())
    }

    /// Adds an image given as a `data:` URL.
    pub fn image_url(&mut self, url: &str) -> Checked {
        let parts = url
            .strip_prefix("data:")
            .and_then(|rest| rest.split_once(";base64,"));
        let (media_type, base64) = parts.ok_or("an image must be a data URL")?;
        self.image(media_type, base64, 32)
    }

    /// Ends the current block. Neither key order nor `cache_control` is part of what it is.
    pub fn end_block(&mut self, role: &str, block: &Value) {
        let mut content = block.clone();
        let breakpoint = content
            .as_object_mut()
            .and_then(|b| b.remove("cache_control"))
            .is_some();
        content.sort_all_objects();
        let content = hash((role, content.to_string()));
        if block["type"] != "thinking" {
            self.signed = hash((self.signed, content));
        }
        let before = self.prefixes.last().copied().unwrap_or_default();
        let tokens = before.tokens + FRAMING_TOKENS + std::mem::take(&mut self.uncounted);
        self.prefixes.push(Prefix {
            hash: hash((before.hash, content)),
            tokens,
            breakpoint,
        });
    }
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn ensure(holds: bool, rule: &str) -> Checked {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

pub fn string<'v>(object: &'v Value, key: &str) -> Checked<&'v str> {
    object[key]
        .as_str()
        .ok_or_else(|| format!("{key}: a string is required"))
}

/// The items under `key`, which may be absent but not empty.
pub fn items<'v>(object: &'v Value, key: &str) -> Checked<&'v [Value]> {
    match object.get(key) {
        None => Ok(&[]),
        Some(Value::Array(items)) if !items.is_empty() => Ok(items),
        Some(_) => Err(format!("{key}: a non-empty array is required")),
    }
}

/// The content under `key` as parts, where a plain string stands for one part of type `text_type`.
pub fn parts(object: &Value, key: &str, text_type: &str) -> Checked<Vec<Value>> {
    match &object[key] {
        Value::String(text) => Ok(vec![json!({"type": text_type, "text": text})]),
        Value::Null => Err(format!("{key}: field required")),
        _ => items(object, key).map(<[_]>::to_vec),
    }
}

/// Refuses any key that is not among the space-separated `known`.
pub fn only_keys(object: &Value, known: &str) -> Checked {
    let mut keys = object.as_object().ok_or("an object is required")?.keys();
    match keys.find(|key| !known.split(' ').any(|known| known == *key)) {
        Some(key) => Err(format!("{key}: extra inputs are not permitted")),
        None => Ok(()),
    }
}

pub fn tool_name(object: &Value) -> Checked<&str> {
    let name = string(object, "name")?;
    let plain = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    ensure(
        plain && (1..=64).contains(&name.len()),
        "name: must match ^[a-zA-Z0-9_-]{1,64}$",
    )?;
    Ok(name)
}

/// `text` in small pieces, as a stream delivers it.
pub fn pieces(text: &str) -> Vec<String> {
    text.chars()
        .collect::<Vec<_>>()
        .chunks(16)
        .map(String::from_iter)
        .collect()
}

/// Calls that still await their results.
#[derive(Default)]
pub struct OpenCalls(Vec<String>);

impl OpenCalls {
    pub fn open(&mut self, id: &str) -> Checked {
        ensure(
            !id.is_empty() && !self.0.iter().any(|open| open == id),
            "call ids must be unique",
        )?;
        self.0.push(id.to_owned());
        Ok(())
    }

    pub fn answer(&mut self, id: &str) -> Checked {
        let position = self.0.iter().position(|open| open == id);
        self.0
            .remove(position.ok_or_else(|| format!("no call found for the result {id}"))?);
        Ok(())
    }

    pub fn all_answered(&self) -> Checked {
        self.0.first().map_or(Ok(()), |id| {
            Err(format!("no result found right after the call {id}"))
        })
    }
}
