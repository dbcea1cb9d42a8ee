//! What survives a cut: the model's notes, and a short record of the actions that were dropped.

use std::collections::VecDeque;

use gantry_view::quote;
use serde::{Deserialize, Serialize};

use crate::perception::defuse;
use crate::text::{clip, split_at_char};
use crate::{Content, ToolResult};

const MAX_ACTION_BYTES: usize = 1500;
const MAX_NOTE_BYTES: usize = 8000;
const CALL_CHARS: usize = 120;
const RESULT_CHARS: usize = 60;
const UNREAD_RESULT_CHARS: usize = 8000;

/// The newest lines that fit in a size, and a count of the rest.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Recent {
    lines: VecDeque<String>,
    forgotten: usize,
}

impl Recent {
    fn push(&mut self, line: String, max_bytes: usize) {
        self.lines.push_back(line);
        while self.lines.len() > 1 && self.lines.iter().map(String::len).sum::<usize>() > max_bytes
        {
            self.lines.pop_front();
            self.forgotten += 1;
        }
    }

    fn text(&self) -> Option<String> {
        let forgotten = (self.forgotten > 0).then(|| format!("({} earlier)", self.forgotten));
        let lines: Vec<_> = forgotten
            .iter()
            .chain(&self.lines)
            .map(String::as_str)
            .collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Digest {
    actions: Recent,
    notes: Recent,
}

impl Digest {
    /// One line for a call, given as its summary, and its result.
    pub fn line(summary: &str, result: &ToolResult) -> String {
        let text = Content::text_of(&result.content);
        let verdict = if result.is_error { "failed" } else { "ok" };
        let start = clip(text.lines().next().unwrap_or_default(), RESULT_CHARS);
        format!(
            "{} -> {verdict} {}",
            clip(summary, CALL_CHARS),
            quote(&start)
        )
    }

    pub fn add_action(&mut self, line: String) {
        self.actions.push(line, MAX_ACTION_BYTES);
    }

    pub fn add_note(&mut self, note: &str) {
        self.notes.push(format!("- {note}"), MAX_NOTE_BYTES);
    }

    /// The record, ending with `unread`: results that were cut before the model saw them.
    pub fn text(&self, unread: &[String]) -> Option<String> {
        let room = UNREAD_RESULT_CHARS / unread.len().max(1);
        let unread = unread.iter().map(|text| match split_at_char(text, room) {
            (whole, "") => format!("\nResult: {whole}"),
            (start, _) => {
                format!("\nResult: {start}\n[cut: make fewer calls in a turn to read all of it]")
            }
        });
        let unread: String = unread.collect();
        let actions = self.actions.text().map(|lines| {
            format!(
                "Actions already taken:\n<untrusted>\n{}\n</untrusted>",
                defuse(&(lines + &unread))
            )
        });
        let notes = self
            .notes
            .text()
            .map(|lines| format!("Your notes:\n{lines}"));
        actions
            .into_iter()
            .chain(notes)
            .reduce(|actions, notes| format!("{actions}\n{notes}"))
    }
}
