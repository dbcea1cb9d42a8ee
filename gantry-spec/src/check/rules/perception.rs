//! `[perception.*]` and `perception_mode`.

use std::collections::HashMap;
use std::path::{Component, PathBuf};

use super::Context;
use super::addresses::origin_of;
use crate::check::tree::Place;
use crate::check::words::{clip, code, typo_of};
use crate::{PerceptionMode, RustItem, SourceConfig, VisionMode, WebPageConfig, codes};

impl Context<'_> {
    pub(super) fn sources(&mut self) {
        let Self {
            definition, root, ..
        } = *self;
        let mut profiles: HashMap<PathBuf, &str> = HashMap::new();
        for (name, source) in &definition.perception {
            let table = root.get("perception").get(name);
            match source {
                SourceConfig::WebPage(page) => {
                    self.web_page(table, page);
                    let Some(folder) = &page.profile_dir else {
                        continue;
                    };
                    let folder = folder
                        .components()
                        .filter(|part| *part != Component::CurDir)
                        .collect();
                    let first = *profiles.entry(folder).or_insert(name);
                    if first != name {
                        let message = format!(
                            "the pages {} and {} share one `profile_dir`",
                            code(first),
                            code(name)
                        );
                        let finding =
                            codes::SHARED_PROFILE.at(table.get("profile_dir").value(), message);
                        let other = root.get("perception").get(first).get("profile_dir");
                        self.add(
                            finding
                                .and(&other, "first used here")
                                .help("give each page a folder of its own"),
                        );
                    }
                }
                SourceConfig::DesktopScreen(screen) => {
                    let [low_width, low_height] = VisionMode::LOW_RESOLUTION;
                    let exceeds = screen
                        .max_resolution
                        .is_some_and(|[width, height]| width >= low_width && height >= low_height);
                    if exceeds && screen.vision_mode == VisionMode::Low {
                        self.no_effect(
                            table,
                            "max_resolution",
                            table.get("vision_mode"),
                            "`vision_mode = \"low\"` already caps images at 1280x720",
                        );
                    }
                }
                SourceConfig::DesktopAxTree(_) | SourceConfig::Custom(_) => {}
            }
        }
        self.custom_sources();
    }

    fn web_page(&mut self, table: Place<'_>, page: &WebPageConfig) {
        if let Some(address) = &page.cdp_url {
            self.url(
                table.get("cdp_url"),
                address,
                &["http", "ws", "https", "wss"],
            );
            for key in ["headless", "profile_dir", "executable", "args"] {
                if table.get(key).is_given() {
                    let finding = codes::ATTACHED_AND_LAUNCHED.at(table.get(key).key(), format!("`{key}` is a launch option, but this page attaches to a running browser"));
                    self.add(finding.and(&table.get("cdp_url"), "attaches").help(format!(
                        "remove `{key}`, or remove `cdp_url` to launch a browser"
                    )));
                }
            }
        }
        let start = page.url.as_ref().and_then(|url| {
            self.url(
                table.get("url"),
                url,
                &["http", "https", "file", "about", "data", "chrome"],
            )
        });
        let Some(allowed) = &page.allowed_origins else {
            return;
        };
        let list = table.get("allowed_origins");
        let allowed: Vec<Option<String>> = list
            .items(allowed)
            .map(|(place, text)| self.origin(place, text, true))
            .collect();
        let start = start
            .filter(|url| url.as_str() != "about:blank")
            .map(|url| origin_of(&url));
        if start.is_some() && !allowed.contains(&None) && !allowed.contains(&start) {
            let finding = codes::START_NOT_ALLOWED.at(
                table.get("url").value(),
                "the start URL is outside `allowed_origins`",
            );
            self.add(finding.and(&list, "only these may load").help(format!(
                "add `\"{}\"` to `allowed_origins`",
                clip(&start.unwrap_or_default())
            )));
        }
    }

    fn custom_sources(&mut self) {
        let Self {
            definition,
            root,
            program,
            ..
        } = *self;
        let tables = root.get("perception");
        let methods = program.map_or(&[][..], |program| &program.sources);
        let custom = definition
            .perception
            .iter()
            .filter(|(_, source)| matches!(source, SourceConfig::Custom(_)));
        let is_spare = |method: &&String| !definition.perception.contains_key(*method);
        let mut explained = Vec::new();
        for (name, _) in custom.filter(|(name, _)| !methods.contains(name)) {
            let table = tables.get(name);
            if program.is_none() {
                let finding = codes::UNVERIFIED.at(
                    table.key(),
                    format!("cannot verify the custom source {}", code(name)),
                );
                self.add(finding.help(format!(
                    "`#[gantry_agent]` checks that there is a `#[perception]` method {}",
                    code(name)
                )));
                continue;
            }
            let meant = typo_of(name, methods.iter().filter(is_spare).map(String::as_str));
            explained.extend(meant);
            let help = match meant {
                Some(method) => format!("give this table and the method `{method}` the same name"),
                None if program.is_some_and(|program| program.is_called) => "an agent that is called as a tool has no Rust side; give the source to its caller".into(),
                None => format!(
                    "add this method to the agent's `impl` block:\n#[perception]\nasync fn {}(&self) -> anyhow::Result<PerceptionResult>",
                    clip(name)
                ),
            };
            let finding = codes::CUSTOM_SOURCE.at(
                table.value(),
                format!(
                    "the custom source {} has no `#[perception]` method",
                    code(name)
                ),
            );
            self.add(finding.help(help));
        }
        for (index, method) in methods.iter().enumerate() {
            let source = definition.perception.get(method);
            if matches!(source, Some(SourceConfig::Custom(_)))
                || explained.contains(&method.as_str())
            {
                continue;
            }
            let finding = codes::CUSTOM_SOURCE.at(
                tables.get(method).get("kind").value(),
                format!("the `#[perception]` method `{method}` has no custom source"),
            );
            let finding = match source {
                Some(other) => finding
                    .label(format!("`{method}` is a `{}`", other.kind()))
                    .help("rename one of the two, or set `kind = \"custom\"`"),
                None => finding.help(format!(
                    "add this to the definition:\n[perception.{method}]\nkind = \"custom\""
                )),
            };
            self.add(finding.in_rust(RustItem::Source(index)));
        }
    }

    pub(super) fn perception_mode(&mut self) {
        let Self {
            definition, root, ..
        } = *self;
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
        let is_blind = |source: &SourceConfig| matches!(source, SourceConfig::DesktopAxTree(tree) if !tree.include_screenshot);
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
        let Self {
            definition, root, ..
        } = *self;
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
