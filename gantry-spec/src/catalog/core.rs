//! The loop's own tools.

use super::{Param, Tool, Type};
use crate::Definition;

/// Every tool of the family.
pub const ALL: &[Tool] = &[
    Tool::new(
        "note",
        "Keep a note that survives cuts to the history.",
        &[Param::required("text", Type::String, "")],
    ),
    Tool::new(
        "give_up",
        "Stop, because the task cannot be done.",
        &[Param::required("reason", Type::String, "")],
    ),
    Tool::new(
        "wait",
        "Sleep, or wait for the view to change.",
        &[
            Param::required("seconds", Type::Number, ""),
            Param::optional("until_change", Type::Boolean, ""),
        ],
    ),
    Tool::new(
        "read_more",
        "Read on in a result that was cut.",
        &[
            Param::required("id", Type::String, ""),
            Param::required("offset", Type::Integer, ""),
        ],
    ),
];

pub(super) fn offered(definition: &Definition) -> Vec<Tool> {
    let _ = definition;
    ALL.to_vec()
}
