//! The rules that relate one part of a definition to another. Each is a method of [`Context`].

pub mod addresses;
mod called_agents;
pub mod credentials;
mod exposed_shell;
pub mod features;
mod flow;
mod lenses;
mod model;
mod names;
mod output_schema;
mod perception;
mod perception_mode;
mod placeholders;
mod policy;
mod tool_names;
mod tools;

use super::includes::Included;
use super::report::{Finding, Report};
use super::tree::Place;
use crate::{Definition, Program, SourceConfig, codes};

pub struct Context<'a> {
    pub definition: &'a Definition,
    pub root: Place<'a>,
    pub program: Option<&'a Program>,
    pub report: &'a mut Report,
}

impl<'a> Context<'a> {
    pub fn check(&mut self, included: &Included) {
        self.exclusive(self.root.get("agent"), "instructions_file", "instructions");
        self.output_schema();
        self.model();
        self.sources();
        self.perception_mode();
        self.tools();
        self.called_agents();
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

    /// The `kind` of the first source that is `wanted`.
    fn first_source(&self, wanted: fn(&SourceConfig) -> bool) -> Option<Place<'a>> {
        let mut sources = self.definition.perception.iter();
        let (name, _) = sources.find(|(_, source)| wanted(source))?;
        Some(self.root.get("perception").get(name).get("kind"))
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
