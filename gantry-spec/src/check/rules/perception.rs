//! `[perception.*]`.

use std::collections::HashMap;
use std::path::{Component, PathBuf};

use super::Context;
use super::addresses::{LOCAL, WEB, origin_of};
use crate::check::tree::Place;
use crate::check::words::{clip, code, typo_of};
use crate::{DesktopScreenConfig, RustItem, SourceConfig, VisionMode, WebPageConfig, codes};

impl Context<'_> {
    pub(super) fn sources(&mut self) {
        for (name, source) in &self.definition.perception {
            let table = self.root.get("perception").get(name);
            match source {
                SourceConfig::WebPage(page) => {
                    self.attached_browser(table, page);
                    self.page_addresses(table, page);
                }
                SourceConfig::DesktopScreen(screen) => self.screen(table, screen),
                SourceConfig::DesktopAxTree(_) | SourceConfig::Custom(_) => {}
            }
        }
        self.profiles();
        self.custom_sources();
    }

    fn screen(&mut self, table: Place<'_>, screen: &DesktopScreenConfig) {
        let [low_width, low_height] = VisionMode::LOW_RESOLUTION;
        let exceeds_low = |[width, height]: [u32; 2]| width >= low_width && height >= low_height;
        if screen.vision_mode == VisionMode::Low && screen.max_resolution.is_some_and(exceeds_low) {
            let reason =
                format!("`vision_mode = \"low\"` already caps images at {low_width}x{low_height}");
            self.no_effect(table, "max_resolution", table.get("vision_mode"), &reason);
        }
    }

    fn profiles(&mut self) {
        let (definition, tables) = (self.definition, self.root.get("perception"));
        let mut owners: HashMap<PathBuf, &str> = HashMap::new();
        for name in definition.perception.keys() {
            let page = definition.web_page(name);
            let Some(folder) = page.and_then(|page| page.profile_dir.as_ref()) else {
                continue;
            };
            let parts = folder
                .components()
                .filter(|part| *part != Component::CurDir);
            let first = *owners.entry(parts.collect()).or_insert(name);
            if first != name {
                let message = format!(
                    "the pages {} and {} share one `profile_dir`",
                    code(first),
                    code(name)
                );
                let finding = codes::SHARED_PROFILE
                    .at(tables.get(name).get("profile_dir").value(), message)
                    .and(&tables.get(first).get("profile_dir"), "first used here");
                self.add(finding.help("give each page a folder of its own"));
            }
        }
    }

    fn attached_browser(&mut self, table: Place<'_>, page: &WebPageConfig) {
        let Some(address) = &page.cdp_url else { return };
        let attaches = table.get("cdp_url");
        self.url(attaches, address, &["http", "ws", "https", "wss"]);
        for key in ["headless", "profile_dir", "executable", "args"] {
            if table.get(key).is_given() {
                let message = format!(
                    "`{key}` is a launch option, but this page attaches to a running browser"
                );
                let help = format!("remove `{key}`, or remove `cdp_url` to launch a browser");
                let finding = codes::ATTACHED_AND_LAUNCHED.at(table.get(key).key(), message);
                self.add(finding.and(&attaches, "attaches").help(help));
            }
        }
    }

    fn page_addresses(&mut self, table: Place<'_>, page: &WebPageConfig) {
        let (place, list) = (table.get("url"), table.get("allowed_origins"));
        let schemes = [WEB, LOCAL].concat();
        let start = page
            .url
            .as_ref()
            .and_then(|url| self.url(place, url, &schemes));
        let Some(allowed) = &page.allowed_origins else {
            return;
        };
        let allowed: Vec<Option<String>> = list
            .items(allowed)
            .map(|(place, text)| self.origin(place, text, true))
            .collect();
        // The browser opens a local start address whatever the list says.
        let start = start.filter(|url| WEB.contains(&url.scheme()));
        let Some(start) = start.as_ref().map(origin_of) else {
            return;
        };
        // An entry that was refused may be the one that is needed.
        if allowed
            .iter()
            .all(|origin| origin.as_ref().is_some_and(|origin| *origin != start))
        {
            let message = "the start URL is outside `allowed_origins`";
            let help = format!("add `\"{}\"` to `allowed_origins`", clip(&start));
            let finding = codes::START_NOT_ALLOWED.at(place.value(), message);
            self.add(finding.and(&list, "only these may load").help(help));
        }
    }

    fn custom_sources(&mut self) {
        let (definition, root, program) = (self.definition, self.root, self.program);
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
                None if program.is_some_and(|program| program.is_called) => {
                    "an agent that is called as a tool has no Rust side; \
                    give the source to its caller"
                        .into()
                }
                None => format!(
                    "add this method to the agent's `impl` block:\n#[perception]\n\
                    async fn {}(&self) -> anyhow::Result<PerceptionResult>",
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
}
