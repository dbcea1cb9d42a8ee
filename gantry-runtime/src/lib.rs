//! LLM agents that see and operate browsers, desktops and shells, checked at compile time.
//!
//! An agent is a TOML file. [`gantry_agent`] checks it during `cargo build` and gives a typed
//! [`Agent`]; [`GantryEngine::load`] checks it at run time. Either way a run ends in an [`Outcome`].
//!
//! | To | Use |
//! |---|---|
//! | Give the model a Rust function | [`gantry_tool`], or a [`Toolset`] |
//! | Show it something of your own | [`Perception`] |
//! | Use a model that has no client here | [`Model`] |
//! | Decide which calls may run | [`Approver`] |
//! | Call the tools yourself | [`Session`] |
//! | Resume a run, or run many | [`journal`], [`batch`] |
//! | Test without a provider | [`testing`] |
//!
//! The features are `browser` (default), `desktop`, `mcp` and `report`.

mod approval;
pub mod batch;
#[cfg(feature = "browser")]
mod browser;
mod content;
#[cfg(feature = "desktop")]
mod desktop;
mod engine;
mod environment;
mod error;
mod event;
mod files;
mod flow;
mod http;
mod job;
pub mod journal;
mod lens;
#[cfg(feature = "mcp")]
mod mcp;
mod model;
mod outcome;
mod perception;
mod plan;
mod process;
mod protection;
pub mod providers;
#[cfg(feature = "report")]
pub mod report;
mod run;
mod secrets;
mod session;
mod shell;
mod spans;
pub mod testing;
mod text;
mod tool;
mod typed;

pub use async_trait::async_trait;
pub use gantry_macros::{gantry_agent, gantry_tool};
pub use gantry_spec as spec;
pub use tokio_util::sync::CancellationToken;

pub use approval::{Approval, ApprovalRequest, Approver};
#[cfg(feature = "browser")]
pub use browser::{BrowserTools, TabInfo, WebPage};
pub use content::{Content, Image, ImageError};
#[cfg(feature = "desktop")]
pub use desktop::{DesktopAXTree, DesktopScreen, DesktopTools};
pub use engine::{GantryEngine, OnChange, Preview};
pub use environment::{Environment, Shared};
pub use error::{BoxError, StartError};
pub use event::{Brief, Event, EventKind};
pub use files::FileTools;
pub use job::Job;
pub use lens::LensTools;
#[cfg(feature = "mcp")]
pub use mcp::McpTools;
pub use model::{
    Model, ModelError, ModelId, OnText, Reply, Request, Spend, Stop, ToolCall, ToolResult, Turn,
    Usage,
};
pub use outcome::{Outcome, Unfinished};
pub use perception::{MultiPerception, Perception, PerceptionResult};
pub use plan::{Plan, PlanFactory};
pub use protection::Protected;
pub use secrets::{CallSecrets, RedactingStream, Redactor, SecretUse, Secrets};
pub use session::Session;
pub use shell::ShellTools;
pub use text::escape_controls;
pub use tool::{ToolContext, ToolError, ToolOutput, ToolSpec, Toolset, parse_arguments};
pub use typed::*;

/// Locks state that stays valid when a holder panics.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
