//! The loop's own tools.

use super::{Effect, Param, Tool, Type};
use crate::Definition;

/// Keeps a note across cuts to the history.
pub const NOTE: &str = "note";
/// Ends the run without an answer.
pub const GIVE_UP: &str = "give_up";
/// Sleeps, or watches the sources.
pub const WAIT: &str = "wait";
/// Pages through a result that was cut.
pub const READ_MORE: &str = "read_more";

/// Every tool of the family.
pub const ALL: &[Tool] = &[
    Tool::new(
        NOTE,
        "Keep a fact for later; old turns get dropped.",
        &[Param::required("text", Type::String, "")],
    )
    .with(Effect::Orients)
    .filling_secrets()
    .capping_itself(),
    Tool::new(
        GIVE_UP,
        "Stop: the task cannot be done.",
        &[Param::required("reason", Type::String, "")],
    )
    .with(Effect::Reads)
    .filling_secrets()
    .capping_itself(),
    Tool::new(
        WAIT,
        "Sleep, or watch for a change.",
        &[
            Param::required("seconds", Type::Number, ""),
            Param::optional("until_change", Type::Boolean, ""),
        ],
    )
    .with(Effect::Watches)
    .filling_secrets()
    .capping_itself(),
    Tool::new(
        READ_MORE,
        "Read on in a cut result.",
        &[
            Param::required("id", Type::String, ""),
            Param::required("offset", Type::Integer, ""),
        ],
    )
    .with(Effect::Orients)
    .filling_secrets()
    .capping_itself(),
];

pub(super) fn is_offered(tool: &Tool, definition: &Definition) -> bool {
    tool.name != WAIT || !definition.perception.is_empty()
}
