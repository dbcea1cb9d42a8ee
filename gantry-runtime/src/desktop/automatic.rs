//! The answer of the automatic guard, which checks every action whether or not it has a lens.

use gantry_desktop::Error;
use serde::Serialize;
use serde_json::{Value, json};

use crate::lens::Failure;

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    Ok,
    AmbiguousTarget,
    TargetNotFound,
    IdentityChanged,
    BlockedByModal,
    UnsafeCoordinates,
    NeedsEscalation,
    DestinationRequired,
}

impl Status {
    fn next(self) -> &'static str {
        match self {
            Self::Ok => "",
            Self::AmbiguousTarget => "Give more of the title, or a ref.",
            Self::TargetNotFound => "Observe or use window_list, and name something that is there.",
            Self::IdentityChanged => {
                "Look at the new view, and make sure of the target before you act."
            }
            Self::BlockedByModal => "Answer or close the dialog first.",
            Self::UnsafeCoordinates => {
                "Aim again from the new view; window_focus brings a window to the front."
            }
            Self::NeedsEscalation => {
                "Look at the new view first; Escape closes a menu, window_focus restores the focus."
            }
            Self::DestinationRequired => "Give ref or windowTitle.",
        }
    }

    pub(super) fn answer(self, target: Option<&str>) -> Value {
        let mut answer =
            json!({ "kind": "auto", "status": self, "canContinue": matches!(self, Self::Ok) });
        if let Some(target) = target {
            answer["target"] = target.into();
        }
        answer["next"] = self.next().into();
        answer
    }
}

/// Why an action did not run, or did not finish.
pub(super) struct Refusal {
    /// Absent when the automatic guard had no part in it.
    pub(super) status: Option<Status>,
    pub(super) failure: Failure,
}

impl Refusal {
    pub(super) fn new(status: Status, reason: impl ToString) -> Self {
        Self {
            status: Some(status),
            failure: Failure::new("AutoGuardBlocked", reason),
        }
    }

    pub(super) fn invalid(problem: impl ToString) -> Self {
        Failure::new("InvalidArguments", problem).into()
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self {
            status: None,
            failure,
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match (status_of(&error), &error) {
            (Some(status), _) => Self::new(status, error),
            (None, Error::BadInput(_)) => Self::invalid(error),
            (None, Error::Rejected(_) | Error::Unconfirmed(_) | Error::Disabled(_)) => {
                Failure::new(
                    "ActionFailed",
                    format!("{error}; look at the new view before you try again"),
                )
                .into()
            }
            (None, _) => Failure::new("ActionFailed", error).into(),
        }
    }
}

fn status_of(error: &Error) -> Option<Status> {
    Some(match error {
        Error::Interrupted { cause, .. } => return status_of(cause),
        Error::UnknownRef(_) => Status::TargetNotFound,
        Error::Stale { .. } | Error::Closed(_) => Status::IdentityChanged,
        Error::Modal { .. } => Status::BlockedByModal,
        Error::Moved(_) | Error::Covered { .. } | Error::Outside { .. } | Error::OffScreen(_) => {
            Status::UnsafeCoordinates
        }
        Error::NotFocused { .. } | Error::Grabbed(_) | Error::ModifierHeld | Error::Raced(_) => {
            Status::NeedsEscalation
        }
        _ => return None,
    })
}
