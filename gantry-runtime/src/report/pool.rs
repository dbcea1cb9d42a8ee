//! Holds every request of a run in about the size of the last, by keeping each repeated part once.

use std::collections::HashMap;

use serde_json::{Value, json};

/// JSON values whose arrays and objects hold indexes into the pool in place of their members.
#[derive(Default)]
pub(super) struct Pool {
    indexes: HashMap<String, usize>,
}

impl Pool {
    pub fn add(&mut self, value: &Value) -> usize {
        let entry = match value {
            Value::Array(items) => items.iter().map(|item| json!(self.add(item))).collect(),
            Value::Object(fields) => Value::Object(
                fields
                    .iter()
                    .map(|(key, field)| (key.clone(), json!(self.add(field))))
                    .collect(),
            ),
            plain => plain.clone(),
        };
        let next = self.indexes.len();
        *self.indexes.entry(entry.to_string()).or_insert(next)
    }

    /// The pool as a JSON array that cannot end the script element which holds it.
    pub fn to_script(&self) -> String {
        let mut entries = vec![""; self.indexes.len()];
        for (entry, index) in &self.indexes {
            entries[*index] = entry;
        }
        format!("[{}]", entries.join(",")).replace('<', "\\u003c")
    }
}
