//! Checks Gantry agent definitions: text in, a checked definition or diagnostics out.
//!
//! Every key, default and rule of a definition lives here, with the catalog of built-in tools.
//! The macro, `gantry check` and loading at run time all go through one [`Checker`].
//!
//! ```
//! let text = "[agent]\nname = \"demo\"\n\n[tools.browser]\n";
//! let refusal = gantry_spec::check_text(text, "demo.toml").unwrap_err();
//! assert_eq!((refusal.0[0].code, refusal.0[0].line), ("G101", 4));
//! ```

pub mod catalog;
mod check;
mod checked;
pub mod codes;
mod definition;
mod diagnostic;
pub mod flow;
pub mod manual;
mod program;
pub mod schema;
mod shape;
pub mod template;

pub use check::{
    Accepted, Checker, Feature, MAX_FILE_BYTES, Verdict, check_file, check_text, is_loopback,
};
pub use checked::Checked;
pub use definition::*;
pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub use flow::Flow;
pub use indexmap::IndexMap;
pub use program::{Program, RustItem, RustParam, RustTool};
