//! `perception_mode`, against what the sources give and what the model sees.

use super::Context;
use crate::check::tree::Place;
use crate::check::words::{clip, code};
use crate::{PerceptionMode, SourceConfig, codes};

impl Context<'_> {
    pub(super) fn perception_mode(&mut self) {
        let (definition, root) = (self.definition, self.root);
        let (mode, vision) = (
            root.path("agent.perception_mode"),
            root.path("model.vision"),
        );
        let is_text_only = definition.model.as_ref().is_some_and(|model| !model.vision);
        match definition.agent.perception_mode {
            PerceptionMode::Vision => self.needs_images(mode, is_text_only.then_some(vision)),
            PerceptionMode::Axtree
                if definition.perception.is_empty() && !root.get("perception").is_given() =>
            {
                self.no_effect(
                    root.get("agent"),
                    "perception_mode",
                    root.get("perception"),
                    "the agent has no sources",
                );
            }
            PerceptionMode::Axtree => self.sends_no_images(mode, "`perception_mode = \"axtree\"`"),
            PerceptionMode::Auto if is_text_only => {
                self.sends_no_images(vision, "a text-only model")
            }
            PerceptionMode::Auto => {}
        }
    }

    fn needs_images(&mut self, mode: Place<'_>, text_only: Option<Place<'_>>) {
        if let Some(vision) = text_only {
            let finding = codes::TEXT_ONLY_MODEL.at(
                mode.value(),
                "`vision` mode sends images to a model that is text-only",
            );
            self.add(
                finding
                    .and(&vision, "declared text-only here")
                    .help("use `perception_mode = \"axtree\"`, or a model that sees"),
            );
        }
        let is_blind = |source: &SourceConfig| match source {
            SourceConfig::DesktopAxTree(tree) => !tree.include_screenshot,
            _ => false,
        };
        let (sources, tables) = (&self.definition.perception, self.root.get("perception"));
        if sources.values().all(is_blind) {
            let finding = codes::NO_IMAGE_SOURCE.at(
                mode.value(),
                "`vision` mode needs a source that gives an image",
            );
            let finding = match sources.keys().next() {
                Some(name) => finding
                    .and(&tables.get(name), "gives only text")
                    .help(format!(
                        "add `include_screenshot = true` to `[perception.{}]`",
                        clip(name)
                    )),
                None => finding.given(&tables).help(
                    "add a `web_page` or `desktop_screen` source, or remove `perception_mode`",
                ),
            };
            self.add(sources.keys().fold(finding, |finding, name| {
                finding.given(&tables.get(name).get("include_screenshot"))
            }));
        }
    }

    fn sends_no_images(&mut self, cause: Place<'_>, setting: &str) {
        let (definition, root) = (self.definition, self.root);
        let reason = format!("no image is sent with {setting}");
        for (name, source) in &definition.perception {
            let table = root.get("perception").get(name);
            match source {
                SourceConfig::DesktopScreen(_) => {
                    let finding = codes::NO_TREE.at(
                        table.get("kind").value(),
                        format!("{} gives only an image, and {reason}", code(name)),
                    );
                    self.add(
                        finding
                            .label("has no tree")
                            .and(&cause, "text only")
                            .help("use `kind = \"desktop_ax_tree\"`, or allow images"),
                    );
                }
                SourceConfig::WebPage(_) => self.no_effect(table, "vision_mode", cause, &reason),
                SourceConfig::DesktopAxTree(tree) if tree.include_screenshot => {
                    self.no_effect(table, "include_screenshot", cause, &reason)
                }
                _ => {}
            }
        }
    }
}
