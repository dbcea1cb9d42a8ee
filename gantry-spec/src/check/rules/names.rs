//! The names that a definition gives to its inputs, secrets, sources and lenses.

use super::Context;
use crate::check::words::code;
use crate::{codes, template};

/// The most that every provider accepts.
pub const MAX_TOOL_NAME: usize = 64;
const MAX_LENS_NAME: usize = 80;

impl Context<'_> {
    pub(super) fn names(&mut self) {
        let definition = self.definition;
        let is_lens_name = |name: &str| is_plain(name) && name.len() <= MAX_LENS_NAME;
        self.keys_of(
            "inputs",
            definition.inputs.keys(),
            "an input",
            is_field_name,
        );
        self.keys_of(
            "secrets",
            definition.secrets.keys(),
            "a secret",
            template::is_name,
        );
        self.keys_of(
            "perception",
            definition.perception.keys(),
            "a source",
            is_plain,
        );
        self.keys_of("lenses", definition.lenses.keys(), "a lens", is_lens_name);
    }

    fn keys_of<'n>(
        &mut self,
        table: &str,
        names: impl Iterator<Item = &'n String>,
        what: &str,
        is_legal: fn(&str) -> bool,
    ) {
        for name in names.filter(|name| !is_legal(name)) {
            let message = format!("{} cannot be the name of {what}", code(name));
            let help = format!("use letters, digits and `_`, as in `{}`", legal(name));
            let key = self.root.get(table).get(name).key();
            self.add(codes::ILLEGAL_NAME.at(key, message).help(help));
        }
    }
}

/// Whether a name has only ASCII letters, digits, `_` and `-`.
pub fn is_plain(name: &str) -> bool {
    !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
}

/// The nearest name that is legal everywhere.
pub fn legal(name: &str) -> String {
    let name: String = name
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .take(MAX_TOOL_NAME - 2)
        .collect();
    if is_field_name(&name) {
        name
    } else {
        format!("x_{name}")
    }
}

/// Whether a name can be a placeholder and a Rust field, as a raw identifier if need be.
fn is_field_name(name: &str) -> bool {
    template::is_name(name) && !matches!(name, "_" | "self" | "Self" | "super" | "crate")
}
