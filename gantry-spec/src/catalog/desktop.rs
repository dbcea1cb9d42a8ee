//! The tools of `[tools.desktop]`.

use super::{Param, Tool, Type};
use crate::Definition;

/// Every tool of the family.
pub const ALL: &[Tool] = &[
    Tool::new("desktop_observe", "Show the whole view.", &[]),
    Tool::new("window_list", "List the open windows.", &[]),
    Tool::new(
        "window_focus",
        "Bring a window to the front.",
        &[Param::required("windowTitle", Type::String, "")],
    ),
    Tool::new(
        "mouse_click",
        "Click an element, or a point of the screenshot.",
        &[
            Param::optional("ref", Type::String, ""),
            Param::optional("x", Type::Integer, ""),
            Param::optional("y", Type::Integer, ""),
        ],
    )
    .guarded(),
    Tool::new(
        "mouse_move",
        "Move the pointer.",
        &[
            Param::optional("ref", Type::String, ""),
            Param::optional("x", Type::Integer, ""),
            Param::optional("y", Type::Integer, ""),
        ],
    )
    .guarded(),
    Tool::new(
        "mouse_drag",
        "Drag to an element or a point.",
        &[
            Param::optional("ref", Type::String, ""),
            Param::optional("x", Type::Integer, ""),
            Param::optional("y", Type::Integer, ""),
            Param::optional("to", Type::String, ""),
            Param::optional("toX", Type::Integer, ""),
            Param::optional("toY", Type::Integer, ""),
        ],
    )
    .guarded(),
    Tool::new(
        "mouse_scroll",
        "Turn the wheel.",
        &[
            Param::optional("ref", Type::String, ""),
            Param::optional("x", Type::Integer, ""),
            Param::optional("y", Type::Integer, ""),
            Param::required(
                "direction",
                Type::OneOf(&["up", "down", "left", "right"]),
                "",
            ),
            Param::optional("amount", Type::Integer, ""),
        ],
    )
    .guarded(),
    Tool::new(
        "keyboard_type",
        "Type text.",
        &[
            Param::required("text", Type::String, ""),
            Param::optional("ref", Type::String, ""),
            Param::optional("windowTitle", Type::String, ""),
        ],
    )
    .guarded(),
    Tool::new(
        "keyboard_press",
        "Press a key, such as Enter or ctrl+s.",
        &[
            Param::required("key", Type::String, ""),
            Param::optional("ref", Type::String, ""),
            Param::optional("windowTitle", Type::String, ""),
        ],
    )
    .guarded(),
];

pub(super) fn offered(definition: &Definition) -> Vec<Tool> {
    definition
        .tools
        .desktop
        .as_ref()
        .map_or_else(Vec::new, |_| ALL.to_vec())
}
