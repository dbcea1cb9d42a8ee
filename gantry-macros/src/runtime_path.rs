//! The name under which the calling crate knows `gantry-runtime`.
//!
//! The `proc-macro-crate` library answers this too, but starts `cargo` to do so, which takes longer
//! than all the rest of an expansion.

use std::path::Path;

use proc_macro2::TokenStream;
use quote::quote;
use toml::{Table, Value};

const PACKAGE: &str = "gantry-runtime";

pub fn find(folder: &Path) -> TokenStream {
    let name = dependency_key(folder)
        .and_then(|key| syn::parse_str::<syn::Ident>(&key.replace('-', "_")).ok());
    name.map_or_else(|| quote!(::gantry_runtime), |name| quote!(::#name))
}

fn dependency_key(folder: &Path) -> Option<String> {
    let own = manifest(folder)?;
    let targets = own
        .get("target")
        .and_then(Value::as_table)
        .into_iter()
        .flat_map(Table::values)
        .filter_map(Value::as_table);
    let tables = std::iter::once(&own)
        .chain(targets)
        .flat_map(|table| ["dependencies", "dev-dependencies"].map(|kind| table.get(kind)));
    let dependencies: Vec<_> = tables
        .flatten()
        .filter_map(Value::as_table)
        .flatten()
        .collect();
    let is_renamed = |entry: &Value| entry.get("package").and_then(Value::as_str) == Some(PACKAGE);
    let direct = dependencies
        .iter()
        .find(|(key, entry)| *key == PACKAGE || is_renamed(entry));
    let inherited = || {
        let workspace = folder
            .ancestors()
            .find_map(|folder| manifest(folder)?.remove("workspace"))?;
        let shared = workspace.get("dependencies")?;
        dependencies
            .iter()
            .find(|(key, _)| shared.get(key).is_some_and(is_renamed))
    };
    direct.or_else(inherited).map(|(key, _)| (*key).clone())
}

fn manifest(folder: &Path) -> Option<Table> {
    std::fs::read_to_string(folder.join("Cargo.toml"))
        .ok()?
        .parse()
        .ok()
}
