//! Gantry's end-to-end tests, and the servers and helpers that they share.

pub mod counter;
#[cfg(target_os = "linux")]
pub mod desktop;
pub mod loopback;
pub mod mcp;
pub mod oracle;
pub mod orders;
pub mod processes;
pub mod site;
pub mod stand_in;
pub mod terminal;
mod waiting;
pub mod workbench;

pub use waiting::eventually;

/// The pages of the manual that have Rust samples, as doctests. A test sees that none is missing.
#[cfg(doctest)]
#[doc = include_str!("../../docs/perception.md")]
#[doc = include_str!("../../docs/rust-api.md")]
struct Manual;
