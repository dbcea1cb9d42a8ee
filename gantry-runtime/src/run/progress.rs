//! Notices a model that is getting nowhere.

use gantry_spec::catalog::core::WAIT;
use serde::{Deserialize, Serialize};

use crate::text::{clip, fingerprint};
use crate::{Content, Turn, Unfinished};

const REPEATS_TO_WARN: u32 = 3;
const REPEATS_TO_STOP: u32 = 5;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Progress {
    errors: u32,
    last_error: String,
    /// The last turn's calls and results, and how many turns in a row had just those.
    last_turn: u64,
    last_tool: String,
    repeats: u32,
}

impl Progress {
    /// Counts a turn that has all its results. Gives a warning for the model, if it is due one.
    pub fn count(&mut self, turn: &Turn, view_changed: bool) -> Option<String> {
        let failure = turn
            .results
            .iter()
            .find(|result| result.is_error)
            .map(|result| &result.content);
        match failure.or(turn.results.is_empty().then_some(&turn.followup)) {
            Some(content) => {
                self.errors += 1;
                self.last_error = clip(&Content::text_of(content), 300);
            }
            None => self.errors = 0,
        }

        let calls = turn.reply.calls.iter().map(|call| call.summary(None));
        let results = turn
            .results
            .iter()
            .map(|result| Content::text_of(&result.content));
        let this_turn = fingerprint(&calls.chain(results).collect::<String>());
        let exempt =
            turn.reply.calls.is_empty() || turn.reply.calls.iter().any(|call| call.name == WAIT);
        let same = std::mem::replace(&mut self.last_turn, this_turn) == this_turn;
        self.repeats = match (view_changed || exempt, same) {
            (true, _) => 0,
            (false, true) => self.repeats + 1,
            (false, false) => 1,
        };
        self.last_tool = turn
            .reply
            .calls
            .first()
            .map(|call| clip(&call.name, 64))
            .unwrap_or_default();
        (self.repeats >= REPEATS_TO_WARN).then(|| {
            format!("You have repeated this {} times and nothing changed. Do something else, or give_up.", self.repeats)
        })
    }

    pub fn verdict(&self, max_errors: u32) -> Option<Unfinished> {
        if self.errors >= max_errors {
            return Some(Unfinished::TooManyErrors(self.last_error.clone()));
        }
        (self.repeats >= REPEATS_TO_STOP && self.errors == 0)
            .then(|| Unfinished::Stuck(self.last_tool.clone()))
    }
}
