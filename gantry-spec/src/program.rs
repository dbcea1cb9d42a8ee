//! What the Rust code around a definition supplies.

use crate::InputType;

/// The Rust side of an agent. Without it, the checker cannot verify names that Rust might supply.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The tools written in Rust.
    pub tools: Vec<RustTool>,
    /// The names of the `#[perception]` methods.
    pub sources: Vec<String>,
    /// Whether `output = T` gives the answer a type.
    pub has_output: bool,
    /// Whether the agent is another's tool, and so can have no Rust side at all.
    pub is_called: bool,
}

/// A tool written in Rust.
#[derive(Clone, Debug)]
pub struct RustTool {
    /// The name that the model calls.
    pub name: String,
    /// Its arguments, where they are known.
    pub params: Option<Vec<RustParam>>,
}

/// An argument of a tool written in Rust.
#[derive(Clone, Debug)]
pub struct RustParam {
    /// Its key.
    pub name: String,
    /// Whether a call must give it.
    pub required: bool,
    /// Its type, if that is a plain one.
    pub ty: Option<InputType>,
}

/// The part of a [`Program`] that a diagnostic is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RustItem {
    /// The tool at this index.
    Tool(usize),
    /// The source at this index.
    Source(usize),
    /// `output = T`.
    Output,
}
