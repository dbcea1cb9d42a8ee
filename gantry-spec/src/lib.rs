//! Checks Gantry agent definitions: text in, a checked definition or diagnostics out.
//!
//! Every key, default and rule of a definition lives here, with the catalog of built-in tools.
//! The macro, `gantry check` and loading at run time all go through [`check_file`] or
//! [`check_text`].

pub mod catalog;
mod check;
mod checked;
mod definition;
mod diagnostic;
pub mod flow;
mod inherit;
pub mod template;

pub use check::{Accepted, check_file, check_text};
pub use checked::Checked;
pub use definition::*;
pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub use flow::Flow;
pub use indexmap::IndexMap;
