//! The cargo features that a definition needs.

use super::Context;
use crate::check::report::Finding;
use crate::check::tree::Place;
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
        let (definition, root) = (self.definition, self.root);
        let mut lenses = definition.lenses.iter();
        let window_lens = lenses
            .find(|(_, lens)| lens.target.kind == TargetKind::Window)
            .map(|(name, _)| root.get("lenses").get(name));
        let page = self.first_source(SourceConfig::is_web_page);
        let desktop = self.first_source(SourceConfig::is_desktop).or(window_lens);
        let server = root.path("tools.mcp").children().first().copied();
        [
            (Feature::Browser, page),
            (Feature::Desktop, desktop),
            (Feature::Mcp, server),
        ]
        .into_iter()
        .filter_map(|(feature, place)| Some((feature, if_off(feature, place?))))
        .collect()
    }
}

fn if_off(feature: Feature, place: Place<'_>) -> Finding {
    let (name, version) = (feature.name(), env!("CARGO_PKG_VERSION"));
    let message = format!("this needs the `{name}` feature of `gantry-runtime`, which is off");
    let finding = codes::MISSING_FEATURE.at(place.value(), message);
    finding.help(format!(
        "turn it on in Cargo.toml:\n\
         gantry-runtime = {{ version = \"{version}\", features = [\"{name}\"] }}\n\
         or, for the `gantry` command, install it with `--features {name}`"
    ))
}
