//! How a run ended.

use gantry_spec::Flow;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Usage;

/// The end of a run. `T` is the answer's type: a JSON string unless there is an output schema.
#[derive(Debug, Clone, PartialEq)]
#[must_use = "a run that did not finish is an `Outcome` too: look at `answer`"]
#[non_exhaustive]
pub struct Outcome<T = Value> {
    /// The answer, or why there is none.
    pub answer: Result<T, Unfinished>,
    /// Model replies and flow steps, together.
    pub steps: u32,
    /// Tokens used, by agents called as tools too.
    pub usage: Usage,
    /// What they cost, if the definition gives prices.
    pub dollars: Option<f64>,
    /// The run's id, if it has a journal.
    pub run: Option<String>,
    /// For a finished run that was [recorded](crate::Job::record): its flow, or why it has none.
    pub flow: Option<Result<Flow, String>>,
}

impl<T> Outcome<T> {
    /// `done`, or one word for why the run did not finish.
    pub fn status(&self) -> &'static str {
        self.answer
            .as_ref()
            .map_or_else(Unfinished::status, |_| "done")
    }

    /// Converts the answer. If that fails, the run counts as unfinished.
    pub fn try_map<U, E: ToString>(self, convert: impl FnOnce(T) -> Result<U, E>) -> Outcome<U> {
        let Self {
            answer,
            steps,
            usage,
            dollars,
            run,
            flow,
        } = self;
        let convert =
            |answer| convert(answer).map_err(|cause| Unfinished::BadAnswer(cause.to_string()));
        Outcome {
            answer: answer.and_then(convert),
            steps,
            usage,
            dollars,
            run,
            flow,
        }
    }
}

impl<T: Serialize> Outcome<T> {
    /// What `gantry run --json` prints.
    pub fn to_json(&self) -> Value {
        let mut usage = json!(self.usage);
        usage["dollars"] = json!(self.dollars);
        json!({
            "status": self.status(),
            "answer": self.answer.as_ref().ok(),
            "error": self.answer.as_ref().err().map(ToString::to_string),
            "steps": self.steps,
            "usage": usage,
            "run": self.run,
        })
    }
}

/// Why a run has no answer.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unfinished {
    /// The model said that the task cannot be done.
    #[error("the model gave up: {0}")]
    GaveUp(String),
    /// The model, or a content filter, refused.
    #[error("the model refused: {0}")]
    Refused(String),
    /// `max_steps` was reached.
    #[error("no answer within max_steps = {0}")]
    MaxSteps(u32),
    /// `max_consecutive_errors` was reached. Holds the last error.
    #[error("too many steps in a row failed; the last: {0}")]
    TooManyErrors(String),
    /// The model kept repeating an action that changed nothing.
    #[error("the model kept repeating {0}, to no effect")]
    Stuck(String),
    /// A limit in `[budget]` was reached. Holds its key and value.
    #[error("the budget is spent: {0}")]
    Budget(String),
    /// The run was cancelled.
    #[error("the run was cancelled")]
    Cancelled,
    /// The model could not be asked.
    #[error("{0}")]
    Model(String),
    /// A flow's step no longer fits, and there is no model to take over. Names the step.
    #[error("{0}")]
    Flow(String),
    /// The answer is not of the wanted type.
    #[error("the answer does not fit: {0}")]
    BadAnswer(String),
    /// The journal could not be written, so no further action was taken.
    #[error("the journal could not be written: {0}")]
    Journal(String),
}

impl Unfinished {
    /// One word for the cause.
    pub fn status(&self) -> &'static str {
        match self {
            Self::GaveUp(_) => "gave_up",
            Self::Refused(_) => "refused",
            Self::MaxSteps(_) => "max_steps",
            Self::TooManyErrors(_) => "too_many_errors",
            Self::Stuck(_) => "stuck",
            Self::Budget(_) => "budget",
            Self::Cancelled => "cancelled",
            Self::Model(_) => "model_error",
            Self::Flow(_) => "flow_failed",
            Self::BadAnswer(_) => "bad_answer",
            Self::Journal(_) => "journal_error",
        }
    }
}
