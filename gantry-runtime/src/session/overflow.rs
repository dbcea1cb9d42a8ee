//! The cap on tool results, and the way to the rest.

use std::collections::VecDeque;

use crate::ToolError;
use crate::text::{fingerprint, split_at_char};

/// Older results are forgotten once those that were cut hold more than this.
const MAX_KEPT_BYTES: usize = 8 << 20;

pub(super) struct Overflow {
    page_chars: usize,
    /// Ids come from the text, so one from before a resume can never name other text.
    kept: VecDeque<(String, String)>,
}

impl Overflow {
    pub fn new(page_chars: usize) -> Self {
        Self {
            page_chars,
            kept: VecDeque::new(),
        }
    }

    /// `text`, or its first page and how to read on.
    pub fn cap(&mut self, text: String) -> String {
        if split_at_char(&text, self.page_chars).1.is_empty() {
            return text;
        }
        let id = format!("{:08x}", fingerprint(&text) >> 32);
        let page = self.page(&id, &text, 0);
        self.kept.push_front((id, text));
        while self.kept.len() > 1
            && self.kept.iter().map(|(_, text)| text.len()).sum::<usize>() > MAX_KEPT_BYTES
        {
            self.kept.pop_back();
        }
        page
    }

    pub fn read(&self, id: &str, offset: usize) -> Result<String, ToolError> {
        let gone = || {
            ToolError::new(format!(
                "no result has the id {id:?} any more: call the tool again"
            ))
        };
        let (_, text) = self
            .kept
            .iter()
            .find(|(kept, _)| kept == id)
            .ok_or_else(gone)?;
        match self.page(id, text, offset) {
            page if page.is_empty() => Err(ToolError::new(format!(
                "the result has only {} characters",
                text.chars().count()
            ))),
            page => Ok(page),
        }
    }

    fn page(&self, id: &str, text: &str, offset: usize) -> String {
        match split_at_char(split_at_char(text, offset).1, self.page_chars) {
            (page, "") => page.to_owned(),
            (page, rest) => format!(
                "{page}\n[{} more characters: read_more id=\"{id}\" offset={}]",
                rest.chars().count(),
                offset + self.page_chars
            ),
        }
    }
}
