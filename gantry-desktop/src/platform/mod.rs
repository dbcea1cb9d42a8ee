//! One module for each platform. Each exports the same four types.
//!
//! - `Display`: windows, monitors, capture and pointer input. Its methods block.
//! - `Keyboard`: key input, borrowed from a `Display`.
//! - `Accessibility`: trees, and edits made through them.
//! - `Handle`: the way back to a node.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub(crate) use linux::{Accessibility, Display, Handle, Keyboard};

#[cfg(any(target_os = "macos", windows))]
mod portable;
#[cfg(any(target_os = "macos", windows))]
pub(crate) use portable::{Accessibility, Display, Handle, Keyboard};

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
compile_error!("the `desktop` feature supports Linux, macOS and Windows");
