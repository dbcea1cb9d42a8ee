//! How far a flow has got.

use gantry_spec::catalog::{Effect, Family};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cursor {
    /// The tool of each step.
    tools: Vec<String>,
    /// The step in hand, from 0.
    step: usize,
    /// Whether its call has succeeded, so that only its check remains.
    ran: bool,
    /// The first step that was taken on the page that is open now.
    first_on_page: usize,
    /// The text of the last result.
    pub result: String,
    /// Why the step in hand failed.
    failure: Option<String>,
}

/// What a flow needs next.
pub(crate) enum Move {
    Run(usize),
    Check(usize),
    ReadAnswer,
    Break(String),
}

impl Cursor {
    pub fn new(tools: Vec<String>) -> Self {
        Self {
            tools,
            ..Self::default()
        }
    }

    pub fn next(&self) -> Move {
        match &self.failure {
            Some(cause) => Move::Break(self.blame(cause)),
            None if self.ran => Move::Check(self.step),
            None if self.step < self.tools.len() => Move::Run(self.step),
            None => Move::ReadAnswer,
        }
    }

    /// `cause`, said of the step in hand.
    pub fn blame(&self, cause: &str) -> String {
        match self.tools.get(self.step) {
            Some(tool) => format!("flow step {} ({tool}) failed: {cause}", self.step + 1),
            None => format!("the flow's answer could not be read: {cause}"),
        }
    }

    pub fn called(&mut self, result: String, is_error: bool) {
        self.ran = !is_error;
        self.failure = is_error.then(|| result.clone());
        self.result = result;
    }

    pub fn passed(&mut self) {
        self.step += 1;
        self.ran = false;
    }

    pub fn page_changed(&mut self) {
        self.first_on_page = self.step + usize::from(self.ran);
    }

    /// The page was opened afresh. Fields that were only filled are filled again; a flow that did
    /// more there stops, rather than act twice or go on with half a form. Says whether a call that
    /// was `in_flight` may be forgotten.
    pub fn reopened(&mut self, in_flight: bool) -> bool {
        let done = self.step + usize::from(self.ran);
        let on_page = self
            .tools
            .get(self.first_on_page..done + usize::from(in_flight))
            .unwrap_or_default();
        let on_a_page =
            |tool: &str| (Family::of(tool) == Some(Family::Browser)).then(|| Effect::of(tool));
        let first_change = on_page
            .iter()
            .position(|tool| matches!(on_a_page(tool), Some(Effect::Fills | Effect::Acts)));
        let Some(first_change) = first_change.filter(|_| done < self.tools.len()) else {
            return false;
        };
        let only_filled = on_page[first_change..]
            .iter()
            .all(|tool| on_a_page(tool) == Some(Effect::Fills));
        if only_filled {
            (self.step, self.ran, self.failure) = (self.first_on_page + first_change, false, None);
        } else {
            (self.step, self.ran) = (done, false);
            self.failure.get_or_insert_with(|| {
                "what earlier steps did to the page was lost when the run stopped".into()
            });
        }
        only_filled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What follows a resume after `done` of the steps, all on one page.
    fn resumed(tools: &[&str], done: usize) -> Result<Option<usize>, String> {
        let mut cursor = Cursor::new(tools.iter().map(|tool| format!("browser_{tool}")).collect());
        (0..done).for_each(|_| cursor.passed());
        cursor.reopened(false);
        match cursor.next() {
            Move::Run(step) => Ok(Some(step)),
            Move::Break(cause) => Err(cause),
            Move::Check(_) | Move::ReadAnswer => Ok(None),
        }
    }

    #[test]
    fn a_reopened_page_is_refilled_only_if_filling_is_all_that_was_done() {
        assert_eq!(
            resumed(&["wait", "type", "select", "click"], 3),
            Ok(Some(1))
        );
        assert_eq!(resumed(&["type", "click"], 2), Ok(None));
        assert!(
            resumed(&["click", "type", "click"], 2)
                .unwrap_err()
                .starts_with("flow step 3")
        );
        assert!(
            resumed(&["click", "click"], 1)
                .unwrap_err()
                .starts_with("flow step 2")
        );
    }
}
