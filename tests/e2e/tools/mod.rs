//! The shell, file and MCP tools, and attempts to get past what they promise. Everything that is
//! reached for is planted by the test itself.
#![cfg(target_os = "linux")]

mod coder;
mod files;
mod leaks;
mod mcp;
mod protected;
mod sandbox;
mod shell;

use std::sync::atomic::{AtomicU32, Ordering};

use crate::command::workbench as bench;

/// A number of seconds that no other process has among its arguments.
fn unique_seconds() -> String {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    format!(
        "300.{}{:03}",
        std::process::id(),
        COUNT.fetch_add(1, Ordering::Relaxed)
    )
}

#[track_caller]
fn succeeds(result: Result<String, String>, expected: &str) {
    assert!(
        result.as_ref().is_ok_and(|text| text.contains(expected)),
        "no success with {expected:?}: {result:?}"
    );
}

#[track_caller]
fn fails(result: Result<String, String>, expected: &str) {
    assert!(
        result.as_ref().is_err_and(|text| text.contains(expected)),
        "no failure with {expected:?}: {result:?}"
    );
}
