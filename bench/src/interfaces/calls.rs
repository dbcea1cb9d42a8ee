//! What one call of each tool takes, through each interface.

use std::process::Command;

use anyhow::Result;

use super::{page, rust_side, workspace};
use crate::copy;

const SERVER: &str = "server";

pub fn run() -> Result<()> {
    if copy::role().is_some_and(|role| role == SERVER) {
        return rust_side::serve();
    }
    copy::in_scratch("calls", || {
        page::time_calls()?;
        workspace::time_calls()?;
        rust_side::time_calls()
    })
}

/// This program as an MCP server, for the agent whose tools and source are Rust.
pub(super) fn server() -> Result<Command> {
    copy::command("calls", SERVER)
}
