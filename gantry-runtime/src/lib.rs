//! LLM agents that see and operate browsers, desktops and shells, checked at compile time.
#![allow(dead_code, unused_imports)]

mod approval;
mod content;
#[cfg(feature = "desktop")]
mod desktop;
mod error;
mod http;
mod lens;
mod model;
mod perception;
mod plan;
pub mod providers;
mod secrets;
mod tool;

pub use async_trait::async_trait;
pub use gantry_spec as spec;

pub use approval::{Approval, ApprovalRequest, Approver, escape_controls};
pub use content::{Content, Image, ImageError};
#[cfg(feature = "desktop")]
pub use desktop::{DesktopAXTree, DesktopScreen, DesktopTools};
pub use error::{BoxError, StartError};
pub use lens::LensTools;
pub use model::{
    Model, ModelError, ModelId, OnText, Reply, Request, Stop, ToolCall, ToolResult, Turn, Usage,
};
pub use perception::{MultiPerception, Perception, PerceptionResult};
pub use plan::{Environment, Plan, PlanFactory, Protected, Shared};
pub use secrets::{CallSecrets, RedactingStream, Redactor, SecretUse, Secrets};
pub use tool::{ToolContext, ToolError, ToolOutput, ToolSpec, Toolset, parse_arguments};
