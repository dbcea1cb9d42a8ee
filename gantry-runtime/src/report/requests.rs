//! Holds every request of a run, in time and space that grow only as the run does.
//!
//! Between cuts a request differs from the one before only at its end. So each is stored as its
//! last few turns, with a reference to the messages before them, and equal parts are kept once.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};

use crate::providers::ModelClient;
use crate::text::fingerprint;
use crate::{Content, Model as _, Request, Turn};

/// The key under which each format lists its messages.
const MESSAGES: [&str; 3] = ["messages", "input", "turns"];
/// Cache breakpoints stand on this many of the last user messages, and move on with each request.
const MARKED_TURNS: usize = 2;

/// JSON values whose arrays and objects hold indexes in place of their members. A member of an
/// array may also be `[LIST, COUNT]`, for the first `COUNT` indexes of one of the lists. An image
/// that the page shows is not kept again: it is `{"picture": [NAME, WHETHER_A_URL]}`.
#[derive(Default)]
pub(super) struct Requests {
    indexes: HashMap<String, usize>,
    pictures: HashSet<String>,
    /// For each stretch between cuts, the messages that will not change any more.
    lists: Vec<Vec<usize>>,
    /// How many turns the last list stands for.
    settled_turns: usize,
    /// `None` for a model of the program's own, whose wire format is unknown.
    pub client: Option<ModelClient>,
}

/// The name by which the script finds an image in the page.
pub(super) fn picture_name(base64: &str) -> String {
    format!("{:x}", fingerprint(base64))
}

impl Requests {
    /// Notes that the page shows `contents`.
    pub fn shown(&mut self, contents: &[Content]) {
        let images = contents.iter().filter_map(Content::as_image);
        self.pictures
            .extend(images.map(|image| picture_name(&image.to_base64())));
    }

    /// Notes that earlier turns were dropped or changed.
    pub fn history_changed(&mut self) {
        self.settled_turns = 0;
    }

    /// Stores a request, and gives its index.
    pub fn add(&mut self, request: Request<'_>) -> usize {
        let answered = (0..request.turns.len()).filter(|at| request.turns[*at].is_answered());
        let first_marked = answered.rev().nth(MARKED_TURNS - 1).unwrap_or(0);
        let (settled, turns) = request.turns.split_at(first_marked);
        self.settle(settled);

        let body = self.body(&Request { turns, ..request });
        let mut fields = Map::new();
        for (key, field) in body.as_object().into_iter().flatten() {
            let mut entry = self.entry(field);
            if let Value::Array(members) = &mut entry
                && MESSAGES.contains(&key.as_str())
                && let Some(list) = self.lists.last()
            {
                let earlier = json!([self.lists.len() - 1, list.len()]);
                let latest = turns.iter().map(|turn| self.message_count(turn)).sum();
                members.insert(members.len().saturating_sub(latest), earlier);
            }
            fields.insert(key.clone(), self.index(&entry).into());
        }
        self.index(&fields.into())
    }

    /// Everything as JSON that cannot end the script element which holds it.
    pub fn to_script(&self) -> String {
        let mut entries = vec![""; self.indexes.len()];
        for (entry, index) in &self.indexes {
            entries[*index] = entry;
        }
        let (entries, lists) = (entries.join(","), json!(self.lists));
        format!(r#"{{"entries":[{entries}],"lists":{lists}}}"#).replace('<', "\\u003c")
    }

    fn settle(&mut self, turns: &[Turn]) {
        let known = std::mem::replace(&mut self.settled_turns, turns.len());
        let messages = self.messages(&turns[known..]);
        let mut indexes = messages.iter().map(|message| self.store(message)).collect();
        match self.lists.last_mut().filter(|_| known > 0) {
            Some(list) => list.append(&mut indexes),
            None => self.lists.push(indexes),
        }
    }

    fn body(&self, request: &Request<'_>) -> Value {
        let client = self.client.as_ref();
        client.map_or_else(|| json!(request), |client| client.wire_body(request))
    }

    fn message_count(&self, turn: &Turn) -> usize {
        let client = self.client.as_ref();
        client.map_or(1, |client| client.message_count(turn))
    }

    /// The messages of these turns alone, without breakpoints.
    fn messages(&self, turns: &[Turn]) -> Vec<Value> {
        let mut body = self.body(&Request {
            instructions: "",
            tools: &[],
            opening: &[],
            turns,
            caching: false,
        });
        let list = MESSAGES
            .iter()
            .find_map(|key| body.get_mut(key)?.as_array_mut().map(std::mem::take));
        list.unwrap_or_default()
    }

    fn store(&mut self, value: &Value) -> usize {
        let entry = self.entry(value);
        self.index(&entry)
    }

    /// `value` with its members stored.
    fn entry(&mut self, value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(|item| self.store(item)).collect(),
            Value::Object(fields) => fields
                .iter()
                .map(|(key, field)| (key, self.store(field)))
                .collect(),
            Value::String(text) => {
                let in_url = text
                    .strip_prefix("data:")
                    .and_then(|url| url.split_once(','));
                let name = picture_name(in_url.map_or(text, |(_, base64)| base64));
                if self.pictures.contains(&name) {
                    json!({ "picture": [name, in_url.is_some()] })
                } else {
                    value.clone()
                }
            }
            plain => plain.clone(),
        }
    }

    fn index(&mut self, entry: &Value) -> usize {
        let next = self.indexes.len();
        *self.indexes.entry(entry.to_string()).or_insert(next)
    }
}
