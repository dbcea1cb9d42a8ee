//! `[approval]`, `[secrets.*]`, and what a web page could make a shell do.

use std::collections::HashSet;

use url::Url;

use super::Context;
use super::addresses::origin_of;
use super::credentials::names_a_credential;
use super::names::ToolNames;
use crate::catalog::shell::RUN as SHELL;
use crate::check::words::{clip, code};
use crate::{Definition, Sandbox, SourceConfig, codes};

impl<'a> Context<'a> {
    pub(super) fn approval(&mut self, tools: &ToolNames<'a>) {
        for (place, name) in self
            .root
            .path("approval.require")
            .items(&self.definition.approval.require)
        {
            self.tool(place, name, tools);
        }
    }

    pub(super) fn secrets(&mut self, tools: &ToolNames<'a>) {
        let Self {
            definition, root, ..
        } = *self;
        let page = definition
            .tools
            .browser
            .as_ref()
            .map(|browser| browser.web_page.as_str());
        let allowed = page.and_then(|name| definition.web_page(name)?.allowed_origins.as_ref());
        let allowed: Option<HashSet<String>> = allowed.and_then(|list| {
            list.iter()
                .map(|text| Url::parse(text).ok().map(|url| origin_of(&url)))
                .collect()
        });
        for (name, secret) in &definition.secrets {
            let table = root.get("secrets").get(name);
            self.variable_name(table.get("env"));
            if !table.get("origins").is_broken()
                && !table.get("tools").is_broken()
                && secret.origins.is_empty()
                && secret.tools.is_empty()
            {
                let finding = codes::SECRET_WITHOUT_DESTINATION.at(
                    table.value(),
                    format!("the secret {} has no destination", code(name)),
                );
                self.add(finding.help("add `origins = [\"https://app.example.com\"]` for the pages that it may be typed into, or `tools = [\"...\"]`"));
            }
            for (place, tool) in table.get("tools").items(&secret.tools) {
                self.tool(place, tool, tools);
            }
            for (place, text) in table.get("origins").items(&secret.origins) {
                let origin = self.origin(place, text, false);
                if origin
                    .zip(allowed.as_ref())
                    .is_some_and(|(origin, allowed)| !allowed.contains(&origin))
                {
                    let finding = codes::NO_EFFECT.at(
                        place.value(),
                        format!(
                            "{} can never be typed here: this origin may not load",
                            code(name)
                        ),
                    );
                    let list = root
                        .get("perception")
                        .get(page.unwrap_or_default())
                        .get("allowed_origins");
                    self.add(
                        finding
                            .and(&list, "only these may")
                            .help("add the origin to `allowed_origins`, or remove it here"),
                    );
                }
            }
            if page.is_none() && !secret.origins.is_empty() {
                let finding = if secret.tools.is_empty() {
                    codes::UNUSED_SECRET.at(
                        table.key(),
                        format!(
                            "the secret {} is never used: nothing can type it into a page",
                            code(name)
                        ),
                    )
                } else {
                    codes::NO_EFFECT.at(
                        table.get("origins").key(),
                        "`origins` has no effect: nothing can type into a page",
                    )
                };
                self.add(
                    finding
                        .given(&root.path("tools.browser"))
                        .help("add `[tools.browser]`, or remove this"),
                );
            }
        }
    }

    /// Page text can steer a model, so a shell that could do harm beyond its workspace must ask.
    pub(super) fn exposed_shell(&mut self) {
        let Self {
            definition, root, ..
        } = *self;
        let page = definition
            .perception
            .iter()
            .find(|(_, source)| matches!(source, SourceConfig::WebPage(_)));
        let reader = page
            .map(|(name, _)| root.get("perception").get(name).get("kind"))
            .or_else(|| {
                let (name, _) = definition.callees().find(|(_, callee)| reads_web(callee))?;
                Some(root.path("tools.agents").get(name))
            });
        let Some(reader) = reader else { return };
        let require = root.path("approval.require");
        // An entry that was refused may be the approval that is needed.
        if require.has_broken_entry()
            || (require.is_given() && self.report.has_error_within(&require.value()))
        {
            return;
        }
        let mut exposures = Vec::new();
        if let Some((path, danger)) = own_danger(definition) {
            let place = path.iter().fold(root, |place, key| place.get(key));
            exposures.push((place, danger, SHELL));
        }
        // An agent that both reads the web and has such a shell was refused on its own.
        for (name, callee) in definition
            .callees()
            .filter(|(name, callee)| !is_approved(definition, name) && !reads_web(callee))
        {
            exposures.extend(
                danger(callee)
                    .map(|danger| (root.path("tools.agents").get(name), danger, name.as_str())),
            );
        }
        for (place, danger, tool) in exposures {
            let finding = codes::EXPOSED_SHELL.at(
                place.value(),
                format!(
                    "this agent reads web pages, and can use without approval a shell that {danger}"
                ),
            );
            let help = format!(
                "take that away from the shell, or have a person approve each call:\n[approval]\nrequire = [\"{}\"]",
                clip(tool)
            );
            self.add(
                finding
                    .label(format!("the shell {danger}"))
                    .and(&reader, "reads web pages")
                    .help(help),
            );
        }
    }
}

fn is_approved(definition: &Definition, tool: &str) -> bool {
    definition.approval.require.iter().any(|name| name == tool)
}

fn reads_web(definition: &Definition) -> bool {
    definition
        .perception
        .values()
        .any(|source| matches!(source, SourceConfig::WebPage(_)))
        || definition.callees().any(|(_, callee)| reads_web(callee))
}

/// What makes the agent's own unapproved shell dangerous, and the path of the key that says so.
fn own_danger(definition: &Definition) -> Option<([&str; 3], &'static str)> {
    let shell = definition
        .tools
        .shell
        .as_ref()
        .filter(|_| !is_approved(definition, SHELL))?;
    if shell.sandbox == Sandbox::None {
        Some((["tools", "shell", "sandbox"], "is unconfined"))
    } else if shell.network {
        Some((["tools", "shell", "network"], "has the network"))
    } else if shell.pass_env.iter().any(|name| {
        names_a_credential(name)
            || definition
                .secrets
                .values()
                .any(|secret| secret.env == *name)
    }) {
        Some((["tools", "shell", "pass_env"], "receives a secret"))
    } else {
        let (name, _) = definition
            .secrets
            .iter()
            .find(|(_, secret)| secret.tools.iter().any(|tool| tool == SHELL))?;
        Some((["secrets", name, "tools"], "receives a secret"))
    }
}

/// The same, for any shell that the agent can reach without approval.
fn danger(definition: &Definition) -> Option<&'static str> {
    let unapproved = || {
        definition
            .callees()
            .filter(|(name, _)| !is_approved(definition, name))
    };
    own_danger(definition)
        .map(|(_, danger)| danger)
        .or_else(|| unapproved().find_map(|(_, callee)| danger(callee)))
}
