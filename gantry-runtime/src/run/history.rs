//! The conversation: whole turns, only appended to between rare cuts.

use serde::{Deserialize, Serialize};

use super::digest::Digest;
use crate::{Content, Model, ModelError, Reply, ToolCall, ToolResult, Turn};

/// Under the providers' limits of 100 images and 32 MB of base64 in a request.
const MAX_IMAGES: usize = 80;
const MAX_IMAGE_BYTES: usize = 20_000_000;
/// The share of the context at which history is cut.
const NEARLY_FULL: f64 = 0.8;
/// A cut leaves this share of each limit in use, so that many requests pass before the next.
const AFTER_CUT: f64 = 0.3;

/// How much a request may hold.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Capacity {
    pub messages: Option<usize>,
    pub tokens: usize,
}

/// What part of a request takes up.
#[derive(Debug, Clone, Copy, Default)]
struct Weight {
    messages: usize,
    tokens: usize,
    images: usize,
    image_bytes: usize,
}

impl Weight {
    /// Tokens are overestimated, since a cut too early costs less than a refused request.
    fn add_content<'a>(&mut self, contents: impl IntoIterator<Item = &'a Content>) {
        for content in contents {
            match content {
                Content::Text(text) => self.tokens += text.len().div_ceil(3),
                Content::Image(image) => {
                    self.tokens += image.tokens();
                    self.images += 1;
                    self.image_bytes += image.data().len();
                }
            }
        }
    }

    fn add_turn(&mut self, turn: &Turn, model: &dyn Model) {
        let said = turn.reply.text.len()
            + turn
                .reply
                .calls
                .iter()
                .map(|call| call.arguments.len() + 60)
                .sum::<usize>();
        self.messages += model.message_count(turn);
        self.tokens += said
            .div_ceil(3)
            .max(turn.reply.usage.output_tokens as usize);
        self.add_content(
            turn.results
                .iter()
                .flat_map(|result| &result.content)
                .chain(&turn.followup),
        );
    }

    /// The largest share of any limit that this takes.
    fn share_of(&self, capacity: Capacity) -> f64 {
        let share = |used: usize, limit: usize| used as f64 / limit as f64;
        let window = capacity
            .messages
            .map_or(0.0, |limit| share(self.messages, limit));
        window
            .max(share(self.tokens, capacity.tokens) / NEARLY_FULL)
            .max(share(self.images, MAX_IMAGES))
            .max(share(self.image_bytes, MAX_IMAGE_BYTES))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct History {
    /// The task first, always.
    opening: Vec<Content>,
    turns: Vec<Turn>,
    /// For each turn, the lines that stand for it once it is cut.
    summaries: Vec<Vec<String>>,
    pub(super) digest: Digest,
    /// How many pieces at the end are an observation that no reply has answered yet.
    unsent: usize,
}

impl History {
    pub fn new(task: String) -> Self {
        Self {
            opening: vec![Content::Text(task)],
            ..Self::default()
        }
    }

    pub fn opening(&self) -> &[Content] {
        &self.opening
    }

    pub fn turns(&self) -> &[Turn] {
        &self.turns
    }

    /// The first call of the last turn that has no result yet.
    pub fn pending_call(&self) -> Option<&ToolCall> {
        self.turns
            .last()
            .and_then(|turn| turn.reply.calls.get(turn.results.len()))
    }

    pub fn add_reply(&mut self, reply: Reply) {
        self.unsent = 0;
        self.turns.push(Turn {
            reply,
            results: Vec::new(),
            followup: Vec::new(),
            history_edited: false,
        });
        self.summaries.push(Vec::new());
    }

    pub fn add_result(&mut self, summary: &str, mut result: ToolResult) {
        if let (Some(turn), Some(lines)) = (self.turns.last_mut(), self.summaries.last_mut()) {
            lines.push(Digest::line(summary, &result));
            if result.content.is_empty() {
                result.content.push(Content::Text(
                    if result.is_error { "failed" } else { "ok" }.into(),
                ));
            }
            turn.results.push(result);
        }
    }

    /// Adds a word from the loop to the model.
    pub fn tell(&mut self, text: String) {
        self.drop_unsent();
        self.end().push(Content::Text(text));
    }

    /// Ends the conversation with `observation`, in place of one that was never answered.
    pub fn show(&mut self, observation: Vec<Content>) {
        self.drop_unsent();
        self.unsent = observation.len();
        self.end().extend(observation);
    }

    /// How many turns to keep, if the next request would hold too much.
    pub fn cut_needed(
        &self,
        capacity: Capacity,
        fixed_tokens: usize,
        model: &dyn Model,
    ) -> Option<usize> {
        let last = self.turns.last()?;
        let mut whole = Weight {
            tokens: fixed_tokens,
            ..Weight::default()
        };
        whole.add_content(&self.opening);
        self.turns
            .iter()
            .for_each(|turn| whole.add_turn(turn, model));
        // The provider's count of the last request beats an estimate, while that request still stands.
        if last.reply.usage.input_tokens > 0 && !last.history_edited {
            let mut newest = Weight::default();
            newest.add_turn(last, model);
            whole.tokens = newest
                .tokens
                .saturating_add(last.reply.usage.input_tokens as usize);
        }
        if whole.share_of(capacity) <= 1.0 {
            return None;
        }
        let mut kept = Weight::default();
        let fits = |(index, turn): &(usize, &Turn)| {
            kept.add_turn(turn, model);
            // The model has not read the newest turn's results, so that one may take all the room.
            kept.share_of(capacity) <= if *index == 0 { 1.0 } else { AFTER_CUT }
        };
        let keep = self.turns.iter().rev().enumerate().take_while(fits).count();
        match self.turns.len() {
            // Only the provider can say whether the fixed part and one turn really are too long.
            1 if keep == 1
                && whole.images <= MAX_IMAGES
                && whole.image_bytes <= MAX_IMAGE_BYTES =>
            {
                None
            }
            turns => Some(keep.min(turns - 1)),
        }
    }

    /// How many turns to keep, if a cut may get past the model's `error`.
    pub fn cut_after(&self, error: &ModelError) -> Option<usize> {
        let turns = self.turns.len();
        let has_thinking = self.turns.iter().any(|turn| !turn.history_edited);
        match error {
            ModelError::TooLong(_) if turns > 0 => Some(turns.div_ceil(3).min(turns - 1)),
            ModelError::StaleThinking(_) if has_thinking => Some(turns),
            _ => None,
        }
    }

    /// Drops all but the last `keep` turns, and all thinking.
    pub fn cut(&mut self, keep: usize) {
        self.drop_unsent();
        let dropped = self.turns.len().saturating_sub(keep);
        let newest = self.turns.last().filter(|_| keep == 0);
        let unread = newest.iter().flat_map(|turn| {
            turn.results
                .iter()
                .map(|result| &result.content)
                .chain([&turn.followup])
        });
        let unread: Vec<_> = unread
            .map(|content| Content::text_of(content))
            .filter(|text| !text.is_empty())
            .collect();
        self.turns.drain(..dropped);
        for line in self.summaries.drain(..dropped).flatten() {
            self.digest.add_action(line);
        }
        self.opening.truncate(1);
        self.opening
            .extend(self.digest.text(&unread).map(Content::Text));
        self.mark_edited();
    }

    /// Leaves all thinking so far out of later requests.
    pub fn mark_edited(&mut self) {
        self.turns
            .iter_mut()
            .for_each(|turn| turn.history_edited = true);
    }

    fn drop_unsent(&mut self) {
        let unsent = std::mem::take(&mut self.unsent);
        let end = self.end();
        end.truncate(end.len().saturating_sub(unsent));
    }

    /// Where the conversation ends. Page text belongs in a tool result wherever there is one.
    fn end(&mut self) -> &mut Vec<Content> {
        match self.turns.last_mut() {
            Some(Turn {
                results, followup, ..
            }) => results
                .last_mut()
                .map_or(followup, |result| &mut result.content),
            None => &mut self.opening,
        }
    }
}
