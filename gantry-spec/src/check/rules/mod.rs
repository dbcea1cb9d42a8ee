//! The rules that relate one part of a definition to another. Each is a method of [`Context`].

mod addresses;
pub mod credentials;
pub mod features;
mod flow;
mod lenses;
mod model;
mod names;
mod perception;
mod placeholders;
mod policy;
mod tools;

use super::includes::Included;
use super::report::{Finding, Report};
use super::tree::Place;
use crate::{Definition, Program, codes};

pub struct Context<'a> {
    pub definition: &'a Definition,
    pub root: Place<'a>,
    pub program: Option<&'a Program>,
    pub report: &'a mut Report,
}

impl Context<'_> {
    pub fn check(&mut self, included: &Included) {
        self.agent();
        self.model();
        self.sources();
        self.perception_mode();
        self.tools();
        self.lenses();
        self.names();
        let tools = self.tool_names();
        self.approval(&tools);
        self.secrets(&tools);
        self.exposed_shell();
        if let Some(document) = &included.flow {
            self.flow(document, &tools);
        }
        self.placeholders(included);
    }

    fn add(&mut self, finding: Finding) {
        self.report.add(finding);
    }

    /// Warns that `key` of `table`, if it is set, is cancelled by `cause`.
    fn no_effect(&mut self, table: Place<'_>, key: &str, cause: Place<'_>, reason: &str) {
        if table.get(key).is_given() {
            let finding = codes::NO_EFFECT.at(
                table.get(key).key(),
                format!("`{key}` has no effect: {reason}"),
            );
            self.add(
                finding
                    .and(&cause, "because of this")
                    .help(format!("remove `{key}`")),
            );
        }
    }

    /// Refuses `key` and `other` together in one table.
    fn exclusive(&mut self, table: Place<'_>, key: &str, other: &str) {
        if table.get(key).is_given() && table.get(other).is_given() {
            let finding = codes::CONFLICTING_KEYS.at(
                table.get(key).key(),
                format!("`{key}` cannot be used with `{other}`"),
            );
            self.add(
                finding
                    .and(&table.get(other), "the other one")
                    .help(format!("remove `{key}` or `{other}`")),
            );
        }
    }
}
