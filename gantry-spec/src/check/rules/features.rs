//! The cargo features that a definition needs.

use super::Context;
use crate::check::report::Finding;
use crate::{SourceConfig, TargetKind, codes};

/// A cargo feature of `gantry-runtime`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// Web pages.
    Browser,
    /// Screens, windows, mouse and keyboard.
    Desktop,
    /// MCP servers.
    Mcp,
}

impl Feature {
    /// The feature as `Cargo.toml` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Browser => "browser",
            Self::Desktop => "desktop",
            Self::Mcp => "mcp",
        }
    }
}

impl Context<'_> {
    /// Each feature that is needed, with the error to give if it is off.
    pub fn features(&self) -> Vec<(Feature, Finding)> {
        let Self {
            definition, root, ..
        } = *self;
        let source = |wanted: fn(&SourceConfig) -> bool| {
            let (name, _) = definition
                .perception
                .iter()
                .find(|(_, source)| wanted(source))?;
            Some(root.get("perception").get(name).get("kind"))
        };
        let window_lens = definition
            .lenses
            .iter()
            .find(|(_, lens)| lens.target.kind == TargetKind::Window);
        let window_lens = window_lens.map(|(name, _)| root.get("lenses").get(name));
        let uses = [
            (
                Feature::Browser,
                source(|source| matches!(source, SourceConfig::WebPage(_))),
            ),
            (
                Feature::Desktop,
                source(SourceConfig::is_desktop).or(window_lens),
            ),
            (
                Feature::Mcp,
                definition
                    .tools
                    .mcp
                    .keys()
                    .next()
                    .map(|name| root.path("tools.mcp").get(name)),
            ),
        ];
        let needed = uses.into_iter().filter_map(|(feature, place)| {
            let (name, version) = (feature.name(), env!("CARGO_PKG_VERSION"));
            let finding = codes::MISSING_FEATURE.at(place?.value(), format!("this needs the `{name}` feature of `gantry-runtime`, which is off"));
            let help = format!("turn it on in Cargo.toml:\ngantry-runtime = {{ version = \"{version}\", features = [\"{name}\"] }}\nor, for the `gantry` command, install it with `--features {name}`");
            Some((feature, finding.help(help)))
        });
        needed.collect()
    }
}
