//! Every kind of diagnostic. Error messages, `gantry explain` and the manual all read from here.
//!
//! A code is stable: it is never renumbered or given to another rule.

mod lenses;
mod references;
mod safety;
mod shape;
mod warnings;
mod wiring;

pub(crate) use self::{lenses::*, references::*, safety::*, shape::*, warnings::*, wiring::*};
use crate::Severity;

/// One kind of diagnostic.
#[derive(Debug)]
pub struct Code {
    /// The stable code, such as `G101`.
    pub id: &'static str,
    /// Whether it fails the check.
    pub severity: Severity,
    /// The mistake, in a few words.
    pub title: &'static str,
    /// Why it matters.
    pub why: &'static str,
    /// What follows [`EXAMPLE_START`]. A line that starts with `-` is only in the failing version,
    /// one with `+` only in the fixed one, and `=== NAME` starts another file.
    example: &'static str,
}

const EXAMPLE_START: &str = "=== agent.toml\n[agent]\nname = \"demo\"";

/// The codes by family, each with its heading.
pub const FAMILIES: &[(&str, &[&Code])] = &[
    ("Shape", shape::FAMILY),
    ("Wiring", wiring::FAMILY),
    ("Lenses", lenses::FAMILY),
    ("References", references::FAMILY),
    ("Safety", safety::FAMILY),
    ("Warnings", warnings::FAMILY),
];

/// Every code, in order.
pub fn all() -> impl Iterator<Item = &'static Code> {
    FAMILIES.iter().flat_map(|(_, codes)| codes.iter().copied())
}

/// The code written as `G101`, `g101` or `101`.
pub fn find(id: &str) -> Option<&'static Code> {
    let number: u16 = id.trim().trim_start_matches(['G', 'g']).parse().ok()?;
    all().find(|code| code.id[1..].parse() == Ok(number))
}

impl Code {
    /// The example's files, each with the difference between its failing and fixed text.
    pub fn changes(&self) -> Vec<(String, String)> {
        let example = format!("{EXAMPLE_START}{}", self.example);
        let files = example
            .split("=== ")
            .filter_map(|file| file.split_once('\n'));
        let as_diff = |line: &str| {
            if line.is_empty() || line.starts_with(['-', '+']) {
                format!("{line}\n")
            } else {
                format!(" {line}\n")
            }
        };
        files
            .map(|(name, text)| (name.to_owned(), text.lines().map(as_diff).collect()))
            .collect()
    }

    /// The names and texts of files that give this diagnostic. The definition is `agent.toml`.
    pub fn failing(&self) -> Vec<(String, String)> {
        self.without('+')
    }

    /// The same files, put right.
    pub fn fixed(&self) -> Vec<(String, String)> {
        self.without('-')
    }

    fn without(&self, mark: char) -> Vec<(String, String)> {
        let version = |diff: String| -> String {
            let kept = diff.lines().filter(|line| !line.starts_with(mark));
            kept.flat_map(|line| [line.get(1..).unwrap_or_default(), "\n"])
                .collect()
        };
        let files = self
            .changes()
            .into_iter()
            .map(|(name, diff)| (name, version(diff)));
        files.filter(|(_, text)| !text.is_empty()).collect()
    }
}

macro_rules! codes {
    ($severity:ident; $($name:ident = $id:literal $title:literal why $why:literal example $example:literal)*) => {
        $(pub const $name: super::Code = super::Code {
            id: $id,
            severity: crate::Severity::$severity,
            title: $title,
            why: $why,
            example: $example,
        };)*

        pub(super) const FAMILY: &[&super::Code] = &[$(&$name),*];
    };
}
use codes;
