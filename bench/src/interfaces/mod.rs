//! The same work through each interface, at a usual size and at ten times that.

pub mod calls;
pub mod jobs;
mod page;
pub mod pages;
mod player;
mod puppet;
mod rust_side;
pub mod starts;
pub mod steps;
mod subject;
mod times;
mod traces;
mod workspace;

pub use subject::Subject;
pub use times::Times;

/// The usual size, and ten times that.
const SCALES: [usize; 2] = [1, 10];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interface {
    Macro,
    Library,
    Command,
    Mcp,
    /// A Rust program that serves its compiled agent over MCP.
    McpProgram,
    Playwright,
}

impl Interface {
    pub const GANTRY: [Self; 4] = [Self::Macro, Self::Library, Self::Command, Self::Mcp];
    /// Those in which Gantry runs the loop.
    const RUNS: [Self; 3] = [Self::Macro, Self::Library, Self::Command];

    fn name(self) -> &'static str {
        match self {
            Self::Macro => "Macro",
            Self::Library => "Library",
            Self::Command => "CLI",
            Self::Mcp => "`gantry mcp`",
            Self::McpProgram => "`serve_mcp`",
            Self::Playwright => "Playwright MCP",
        }
    }
}
