//! The tools of `[tools.browser]`.

use super::{Effect, Param, Tool, Type};
use crate::{Definition, PerceptionMode};

/// Every tool of the family.
pub const ALL: &[Tool] = &[
    Tool::new(
        "browser_navigate",
        "Open a URL, or go back, forward or reload.",
        &[Param::required("url", Type::String, "")],
    )
    .with(Effect::Opens)
    .guarded(),
    Tool::new("browser_observe", "Show the whole view.", &[]).with(Effect::Orients),
    Tool::new(
        "browser_find",
        "Search the whole page by name or text; gives refs.",
        &[
            Param::required("name", Type::String, ""),
            Param::optional("within", Type::String, "Text of the enclosing row or card"),
        ],
    )
    .with(Effect::Orients),
    Tool::new(
        "browser_read",
        "Read the page's or an element's text as Markdown.",
        &[
            Param::optional("ref", Type::String, ""),
            Param::optional("page", Type::Integer, ""),
        ],
    )
    .with(Effect::Reads)
    .capping_itself(),
    Tool::new(
        "browser_screenshot",
        "Take a screenshot.",
        &[Param::optional("ref", Type::String, "")],
    )
    .with(Effect::Orients),
    Tool::new(
        "browser_click",
        "Click an element, or a point of the screenshot.",
        &[
            Param::optional("ref", Type::String, ""),
            Param::optional("x", Type::Integer, ""),
            Param::optional("y", Type::Integer, ""),
            Param::optional(
                "kind",
                Type::OneOf(&["single", "double", "right", "ctrl", "shift"]),
                "",
            ),
        ],
    )
    .guarded(),
    Tool::new(
        "browser_hover",
        "Move the pointer over an element.",
        &[Param::required("ref", Type::String, "")],
    )
    .with(Effect::Points)
    .guarded(),
    Tool::new(
        "browser_type",
        "Replace a field's text. Dates are ISO.",
        &[
            Param::required("ref", Type::String, ""),
            Param::required("text", Type::String, ""),
        ],
    )
    .with(Effect::Fills)
    .filling_secrets()
    .guarded(),
    Tool::new(
        "browser_select",
        "Choose an option.",
        &[
            Param::required("ref", Type::String, ""),
            Param::required("option", Type::String, ""),
        ],
    )
    .with(Effect::Fills)
    .guarded(),
    Tool::new(
        "browser_press",
        "Press a key, such as Enter or ctrl+s, in the element last acted on.",
        &[
            Param::required("key", Type::String, ""),
            Param::optional("ref", Type::String, ""),
        ],
    )
    .guarded(),
    Tool::new(
        "browser_scroll",
        "Scroll one screen, or until some text shows.",
        &[
            Param::optional("ref", Type::String, ""),
            Param::optional(
                "direction",
                Type::OneOf(&["up", "down", "left", "right", "top", "bottom"]),
                "",
            ),
            Param::optional("until", Type::String, ""),
        ],
    )
    .with(Effect::Points)
    .guarded(),
    Tool::new(
        "browser_drag",
        "Drag from one ref, or screenshot point x,y, to another, or by signed pixels: +40,-10.",
        &[
            Param::required("ref", Type::String, ""),
            Param::required("to", Type::String, ""),
        ],
    )
    .guarded(),
    Tool::new(
        "browser_highlight",
        "Select some text, to format or copy it.",
        &[
            Param::required("text", Type::String, ""),
            Param::optional("ref", Type::String, ""),
        ],
    )
    .with(Effect::Fills)
    .guarded(),
    Tool::new(
        "browser_upload",
        "Upload files.",
        &[
            Param::required("ref", Type::String, ""),
            Param::required("paths", Type::List(&Type::String), ""),
        ],
    )
    .guarded(),
    Tool::new(
        "browser_dialog",
        "Answer a native alert, confirm or prompt.",
        &[
            Param::required("accept", Type::Boolean, ""),
            Param::optional("text", Type::String, ""),
        ],
    ),
    Tool::new(
        "browser_tab",
        "List the tabs, or switch to or close one.",
        &[
            Param::optional("title", Type::String, ""),
            Param::optional("close", Type::Boolean, ""),
        ],
    )
    .with(Effect::Watches),
    Tool::new(
        "browser_wait",
        "Wait for text to appear.",
        &[
            Param::required("text", Type::String, ""),
            Param::optional("seconds", Type::Integer, ""),
        ],
    )
    .with(Effect::Watches),
    Tool::new(
        "browser_evaluate",
        "Run JavaScript in the page.",
        &[Param::required("script", Type::String, "")],
    )
    .guarded(),
];

pub(super) fn is_offered(tool: &Tool, definition: &Definition) -> bool {
    let config = definition.tools.browser.as_ref();
    match tool.name {
        "browser_upload" => config.is_some_and(|config| config.files.is_some()),
        "browser_evaluate" => config.is_some_and(|config| config.evaluate),
        "browser_screenshot" => definition.agent.perception_mode != PerceptionMode::Axtree,
        _ => true,
    }
}
