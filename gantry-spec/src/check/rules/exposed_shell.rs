//! What a web page could make a shell do.

use super::Context;
use super::credentials::names_a_credential;
use crate::catalog::shell::RUN as SHELL;
use crate::check::words::clip;
use crate::{Definition, ModelConfig, Sandbox, SourceConfig, codes};

impl Context<'_> {
    /// Page text can steer a model, so a shell that could do harm beyond its workspace must ask.
    pub(super) fn exposed_shell(&mut self) {
        let (definition, root) = (self.definition, self.root);
        let reader = self.first_source(SourceConfig::is_web_page).or_else(|| {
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
                "take that away from the shell, or have a person approve each call:\n\
                    [approval]\nrequire = [\"{}\"]",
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
        .any(SourceConfig::is_web_page)
        || definition.callees().any(|(_, callee)| reads_web(callee))
}

/// Whether the variable's name says so, or the agent or one that it calls reads a credential from it.
fn holds_credential(definition: &Definition, variable: &str) -> bool {
    let secrets = definition
        .secrets
        .values()
        .map(|secret| secret.env.as_str());
    let key = definition.model.as_ref().and_then(ModelConfig::key_env);
    let servers = definition.tools.mcp.values();
    let tokens = servers.filter_map(|server| server.bearer_token_env.as_deref());
    names_a_credential(variable)
        || secrets
            .chain(key)
            .chain(tokens)
            .any(|name| name == variable)
        || definition
            .callees()
            .any(|(_, callee)| holds_credential(callee, variable))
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
    } else if shell
        .pass_env
        .iter()
        .any(|name| holds_credential(definition, name))
    {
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
