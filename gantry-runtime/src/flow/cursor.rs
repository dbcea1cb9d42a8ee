//! How far a flow has got.

use serde::{Deserialize, Serialize};

/// Steps whose only effect is on a page's unsaved state, which a resumed run has lost.
const FILLS: [&str; 2] = ["browser_type", "browser_select"];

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

    /// The page was opened afresh. Fields that were only filled are filled again; a flow that also
    /// acted on them stops, rather than act twice or go on with an empty form. Says whether a call
    /// that was `in_flight` may be forgotten.
    pub fn reopened(&mut self, in_flight: bool) -> bool {
        let end = (self.step + usize::from(self.ran || in_flight)).min(self.tools.len());
        let on_page = self.tools.get(self.first_on_page..end).unwrap_or_default();
        let Some(first_fill) = on_page
            .iter()
            .position(|tool| FILLS.contains(&tool.as_str()))
        else {
            return false;
        };
        let only_filled = on_page[first_fill..]
            .iter()
            .all(|tool| FILLS.contains(&tool.as_str()));
        if only_filled {
            (self.step, self.ran, self.failure) = (self.first_on_page + first_fill, false, None);
        } else {
            self.failure.get_or_insert_with(|| {
                "the page's unsaved input was lost when the run stopped".into()
            });
        }
        only_filled
    }
}
