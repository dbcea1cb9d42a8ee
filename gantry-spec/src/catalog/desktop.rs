//! The tools of `[tools.desktop]`.

use super::{Effect, Param, Tool, Type};

/// The most notches that one `mouse_scroll` turns the wheel.
pub const MAX_NOTCHES: u8 = 50;

const REF: Param = Param::optional("ref", Type::String, "");
const X: Param = Param::optional("x", Type::Integer, "");
const Y: Param = Param::optional("y", Type::Integer, "");
const WINDOW: Param = Param::optional("windowTitle", Type::String, "");

/// Every tool of the family.
pub const ALL: &[Tool] = &[
    Tool::new(
        "desktop_observe",
        "Show the whole view of the desktop.",
        &[],
    )
    .with(Effect::Orients),
    Tool::new(
        "window_list",
        "List the open windows, frontmost first.",
        &[],
    )
    .with(Effect::Reads),
    Tool::new(
        "window_focus",
        "Bring a window to the front. windowTitle is any part of its title.",
        &[Param::required("windowTitle", Type::String, "")],
    )
    .guarded(),
    Tool::new(
        "mouse_click",
        "Click a desktop element by ref, or at x and y in the pixels of the desktop screenshot. \
         With windowTitle, only if that window is there.",
        &[
            REF,
            X,
            Y,
            Param::optional("button", Type::OneOf(&["left", "middle", "right"]), ""),
            Param::optional("count", Type::Between(1, 3), "2 for a double click"),
            WINDOW,
        ],
    )
    .guarded(),
    Tool::new(
        "mouse_move",
        "Move the pointer to a ref, or to x and y.",
        &[REF, X, Y, WINDOW],
    )
    .with(Effect::Points)
    .guarded(),
    Tool::new(
        "mouse_drag",
        "Drag from a ref, or x and y, to the ref `to`, or toX and toY.",
        &[
            REF,
            X,
            Y,
            Param::optional("to", Type::String, ""),
            Param::optional("toX", Type::Integer, ""),
            Param::optional("toY", Type::Integer, ""),
            WINDOW,
        ],
    )
    .guarded(),
    Tool::new(
        "mouse_scroll",
        "Turn the wheel over a ref, over x and y, or over the middle of a window.",
        &[
            REF,
            X,
            Y,
            Param::required(
                "direction",
                Type::OneOf(&["up", "down", "left", "right"]),
                "",
            ),
            Param::optional(
                "amount",
                Type::Between(1, MAX_NOTCHES as i64),
                "Notches; default 3",
            ),
            WINDOW,
        ],
    )
    .with(Effect::Points)
    .guarded(),
    Tool::new(
        "keyboard_type",
        "Type at the caret, replacing any selection. Name the destination with ref or windowTitle.",
        &[Param::required("text", Type::String, ""), REF, WINDOW],
    )
    .filling_secrets()
    .guarded(),
    Tool::new(
        "keyboard_press",
        "Press a key, such as Enter or ctrl+s. Name the destination with ref or windowTitle.",
        &[Param::required("key", Type::String, ""), REF, WINDOW],
    )
    .guarded(),
];
