//! Gantry's end-to-end tests, and the servers and helpers that they share.

pub mod counter;
#[cfg(target_os = "linux")]
pub mod desktop;
pub mod mcp;
pub mod oracle;
pub mod orders;
pub mod site;
pub mod stand_in;
mod waiting;
pub mod workbench;

pub use waiting::eventually;
