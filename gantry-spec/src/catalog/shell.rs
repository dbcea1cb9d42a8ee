//! The tool of `[tools.shell]`.

use super::{Param, Tool, Type};

/// Runs a command.
pub const RUN: &str = "shell_run";

/// Every tool of the family.
pub const ALL: &[Tool] = &[Tool::new(
    RUN,
    "Run a POSIX sh command. Each call starts afresh in the workspace, with no input, and its \
     background processes end with it.",
    &[Param::required("command", Type::String, "")],
)
.filling_secrets()
.capping_itself()];
