//! `[approval]` and `[secrets.*]`.

use std::collections::HashSet;

use url::Url;

use super::Context;
use super::addresses::origin_of;
use super::tool_names::{Origin, ToolNames};
use crate::catalog::Family;
use crate::check::tree::Place;
use crate::check::words::code;
use crate::{SecretConfig, codes};

impl<'a> Context<'a> {
    pub(super) fn approval(&mut self, tools: &ToolNames<'a>) {
        let list = self.root.path("approval.require");
        for (place, name) in list.items(&self.definition.approval.require) {
            self.tool(place, name, tools);
        }
    }

    pub(super) fn secrets(&mut self, tools: &ToolNames<'a>) {
        let loadable = self.loadable_origins();
        for (name, secret) in &self.definition.secrets {
            let table = self.root.get("secrets").get(name);
            self.variable_name(table.get("env"));
            if secret.origins.is_empty() && secret.tools.is_empty() {
                let message = format!("the secret {} has no destination", code(name));
                let help = "add `origins = [\"https://app.example.com\"]` for the pages that it \
                    may be typed into, or `tools = [\"...\"]`";
                let finding = codes::SECRET_WITHOUT_DESTINATION
                    .at(table.value(), message)
                    .given(&table.get("origins"))
                    .given(&table.get("tools"));
                self.add(finding.help(help));
            }
            for (place, tool) in table.get("tools").items(&secret.tools) {
                self.secret_tool(place, tool, tools);
            }
            for (place, text) in table.get("origins").items(&secret.origins) {
                if let Some(origin) = self.origin(place, text, false)
                    && let Some((list, loadable)) = &loadable
                    && !loadable.contains(&origin)
                {
                    let message = format!(
                        "{} can never be typed here: this origin may not load",
                        code(name)
                    );
                    let finding = codes::NO_EFFECT.at(place.value(), message);
                    let help = "add the origin to `allowed_origins`, or remove it here";
                    self.add(finding.and(list, "only these may").help(help));
                }
            }
            if self.definition.tools.browser.is_none() && !secret.origins.is_empty() {
                self.origins_without_browser(table, name, secret);
            }
        }
    }

    fn secret_tool(&mut self, place: Place<'_>, tool: &str, tools: &ToolNames<'a>) {
        // What these tools are given goes to a model.
        let help = match self.tool(place, tool, tools) {
            Some(Origin::Agent(_)) => {
                "remove it, and declare the secret in that agent's definition"
            }
            Some(Origin::Builtin(_)) if Family::of(tool) == Some(Family::Core) => "remove it",
            _ => return,
        };
        let message = format!("no secret is ever filled in for {}", code(tool));
        self.add(codes::NO_EFFECT.at(place.value(), message).help(help));
    }

    /// The `allowed_origins` of the page that the tools act on, if it has a well-formed list.
    fn loadable_origins(&self) -> Option<(Place<'a>, HashSet<String>)> {
        let page = &self.definition.tools.browser.as_ref()?.web_page;
        let list = self.definition.web_page(page)?.allowed_origins.as_ref()?;
        let origin = |text: &String| Url::parse(text).ok().map(|url| origin_of(&url));
        let place = self.root.get("perception").get(page).get("allowed_origins");
        Some((place, list.iter().map(origin).collect::<Option<_>>()?))
    }

    fn origins_without_browser(&mut self, table: Place<'_>, name: &str, secret: &SecretConfig) {
        let finding = if secret.tools.is_empty() {
            let message = format!(
                "the secret {} is never used: nothing can type it into a page",
                code(name)
            );
            codes::UNUSED_SECRET.at(table.key(), message)
        } else {
            let message = "`origins` has no effect: nothing can type into a page";
            codes::NO_EFFECT.at(table.get("origins").key(), message)
        };
        let finding = finding.given(&self.root.path("tools.browser"));
        self.add(finding.help("add `[tools.browser]`, or remove this"));
    }
}
