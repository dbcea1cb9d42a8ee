//! The macros of Gantry; use them through `gantry-runtime`.
//!
//! They parse Rust, ask `gantry-spec` about the definition, and expand. No rule lives here.

mod agent;
mod conditional;
mod failure;
mod function;
mod host;
mod literal;
mod options;
mod plan;
mod runtime_path;
#[cfg(test)]
mod tests;
mod tool;

use std::path::PathBuf;

use proc_macro::TokenStream;

/// Checks an agent's definition while compiling, and generates its typed plan.
///
/// It goes on a struct, or on an `impl` block whose `#[tool]` and `#[perception]` methods join the
/// agent. It adds the method `agent(self)`, which gives an `Agent`, and a struct `{Name}Inputs` if
/// the definition has `[inputs]`.
///
/// | Argument | Meaning |
/// |---|---|
/// | `"agents/x.toml"` | The definition, relative to the crate's `Cargo.toml` |
/// | `toml = "..."` | The definition itself, instead of a path |
/// | `output = T` | The type of the answer, which must be `Deserialize` and `JsonSchema` |
/// | `tools = [a, b]` | `#[gantry_tool]` functions that the agent may call |
/// | `crate = path` | Where `gantry-runtime` is, if another crate re-exports it |
#[proc_macro_attribute]
pub fn gantry_agent(arguments: TokenStream, item: TokenStream) -> TokenStream {
    agent::expand(arguments.into(), item.into(), &manifest_folder()).into()
}

/// Makes a free function a tool, to be listed in `#[gantry_agent(.., tools = [..])]`.
///
/// Its doc comment is what the model is told, and its arguments' types give the schema. With
/// `#[gantry_tool(destructive)]`, every call waits for approval. The function stays callable, and
/// its name also becomes a type.
#[proc_macro_attribute]
pub fn gantry_tool(arguments: TokenStream, item: TokenStream) -> TokenStream {
    tool::expand(arguments.into(), item.into(), &manifest_folder()).into()
}

fn manifest_folder() -> PathBuf {
    std::env::var_os("CARGO_MANIFEST_DIR")
        .unwrap_or_default()
        .into()
}
