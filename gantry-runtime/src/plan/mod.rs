//! An agent's parts, wired together: by `#[gantry_agent]` while compiling, or here when loaded.

mod loaded;

use std::sync::Arc;

use crate::{Environment, MultiPerception, StartError, Toolset};
pub(crate) use loaded::LoadedPlan;

/// The sources and tools of one run. Building a plan starts nothing: each part starts on first use.
///
/// The loop's own tools and `[tools.agents]` are added by the engine, not by a plan.
pub trait Plan: Send + Sync {
    /// The sources, in file order.
    fn perception(&self) -> MultiPerception;

    /// The toolsets, in the order browser, desktop, lenses, shell, files, MCP servers, Rust tools.
    fn toolsets(&self) -> Vec<&dyn Toolset>;

    /// The toolset that runs `tool`, where that is known while compiling. Any other tool goes to
    /// the toolset that lists it.
    fn dispatch(&self, _tool: &str) -> Option<&dyn Toolset> {
        None
    }
}

/// Builds a fresh plan for each run.
pub type PlanFactory = Arc<dyn Fn(&Environment) -> Result<Box<dyn Plan>, StartError> + Send + Sync>;
