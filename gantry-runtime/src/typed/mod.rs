//! The typed layer over [`GantryEngine`](crate::GantryEngine): what `#[gantry_agent]` and
//! `#[gantry_tool]` expand to calls this, so that they generate little.

mod agent;
mod features;
mod needs;
mod returned;
mod source;
mod tools;

pub use agent::{Agent, Inputs};
pub use needs::{HasApprover, HasModel, HasTask, Supplied};
pub use returned::{Observation, ToolFailure, ToolReturn};
pub use tools::{FreeTool, RustTools, Structured};

/// For the macros' expansions. Not public API.
#[doc(hidden)]
pub mod __private {
    pub use serde_json::{Map, Value};

    pub use super::agent::answer;
    pub use super::returned::{Infallible, Plain, Returned, observed};
    pub use super::source::RustSource;
    pub use super::tools::{RustTool, Signature, blocking};

    /// A long list, built one item to a stack frame.
    pub fn list<T>(items: &[fn() -> T]) -> Vec<T> {
        items.iter().map(|item| item()).collect()
    }

    /// The agent's own value, which its tools share across threads.
    pub fn share<T: Send + Sync + 'static>(agent: T) -> std::sync::Arc<T> {
        std::sync::Arc::new(agent)
    }
}
