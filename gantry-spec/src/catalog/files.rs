//! The tools of `[tools.files]`.

use super::{Effect, Param, Tool, Type};
use crate::Definition;

/// Every tool of the family.
pub const ALL: &[Tool] = &[
    Tool::new(
        "file_read",
        "Read a text file, a page at a time, or a PNG or JPEG image.",
        &[
            Param::required("path", Type::String, ""),
            Param::optional("offset", Type::Integer, "First line, from 1"),
            Param::optional("limit", Type::Integer, "Most lines"),
            Param::optional("skip", Type::Integer, "Bytes to skip in a long first line"),
        ],
    )
    .with(Effect::Reads)
    .capping_itself(),
    Tool::new(
        "file_list",
        "List a folder.",
        &[
            Param::optional("path", Type::String, "Default: the workspace"),
            Param::optional("offset", Type::Integer, "First entry, from 1"),
        ],
    )
    .with(Effect::Reads)
    .capping_itself(),
    Tool::new(
        "file_write",
        "Create or replace a file, and any folders above it.",
        &[
            Param::required("path", Type::String, ""),
            Param::required("content", Type::String, ""),
        ],
    ),
    Tool::new(
        "file_edit",
        "Replace `old`, which must occur exactly once in the file, with `new`.",
        &[
            Param::required("path", Type::String, ""),
            Param::required("old", Type::String, ""),
            Param::required("new", Type::String, ""),
        ],
    ),
    Tool::new(
        "file_delete",
        "Delete a file or an empty folder.",
        &[Param::required("path", Type::String, "")],
    ),
];

pub(super) fn is_offered(tool: &Tool, definition: &Definition) -> bool {
    let config = definition.tools.files.as_ref();
    tool.effect.is_read_only() || config.is_some_and(|config| !config.read_only)
}
