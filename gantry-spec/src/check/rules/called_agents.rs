//! `[tools.agents.*]`: what a called agent takes over from its caller.

use super::Context;
use crate::check::words::code;
use crate::{Definition, PerceptionMode, SourceConfig, codes};

impl Context<'_> {
    pub(super) fn called_agents(&mut self) {
        let (definition, root) = (self.definition, self.root);
        // A called agent that was refused is not as its author means it.
        if self.report.has_error_after(root.value().file) {
            return;
        }
        // Only the outermost agent can be given a model by the program or the command line.
        let has_none_to_lend = self.program.is_some_and(|program| program.is_called)
            && !root.get("model").is_given()
            && !borrows_model(definition);
        let is_text_only = definition.model.as_ref().is_some_and(|model| !model.vision);
        for (name, callee) in definition.callees() {
            let (table, name) = (root.path("tools.agents").get(name).value(), code(name));
            if has_none_to_lend && borrows_model(callee) {
                let message = format!("{name} has no model, and this agent has none to lend it");
                let help = "add `[model]` to one of the two";
                self.add(codes::MISSING_KEY.at(table.clone(), message).help(help));
            }
            if is_text_only && borrows_model_for_images(callee) {
                let message = format!("{name} needs images, and borrows a model that is text-only");
                let finding = codes::TEXT_ONLY_MODEL
                    .at(table.clone(), message)
                    .and(&root.path("model.vision"), "declared text-only here");
                self.add(finding.help("give that agent a `[model]` that sees"));
            }
            if definition.budget.max_dollars.is_some()
                && let Some(unpriced) = with_unpriced_model(callee)
            {
                let agent = code(&unpriced.agent.name);
                let message = format!(
                    "the agent {agent} draws on `max_dollars`, but its model has no prices"
                );
                let finding = codes::NO_PRICES
                    .at(table, message)
                    .and(&root.path("budget.max_dollars"), "the budget");
                self.add(finding.help("add `prices` to that agent's `[model]`"));
            }
        }
    }
}

fn borrows_model(agent: &Definition) -> bool {
    agent.model.is_none() && agent.agent.flow.is_none()
}

/// Whether the agent, or one that it lends the model on to, is blind without images.
fn borrows_model_for_images(agent: &Definition) -> bool {
    let is_screen = |source: &SourceConfig| matches!(source, SourceConfig::DesktopScreen(_));
    borrows_model(agent)
        && (agent.agent.perception_mode == PerceptionMode::Vision
            || agent.perception.values().any(is_screen)
            || agent
                .callees()
                .any(|(_, callee)| borrows_model_for_images(callee)))
}

/// This agent or one that it calls, if its model has no prices.
fn with_unpriced_model(agent: &Definition) -> Option<&Definition> {
    if agent
        .model
        .as_ref()
        .is_some_and(|model| model.prices.is_none())
    {
        return Some(agent);
    }
    agent
        .callees()
        .find_map(|(_, callee)| with_unpriced_model(callee))
}
