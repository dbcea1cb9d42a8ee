//! Lenses: a pinned window or tab, facts about it, and guards that are run over them before each action.
//!
//! Each driver supplies a [`Finder`], and sends its actions through [`Guarded`].

#![cfg_attr(
    not(all(feature = "browser", feature = "desktop")),
    allow(
        dead_code,
        unused_imports,
        reason = "each driver uses its own part of the guard path"
    )
)]

mod envelope;
mod facts;
mod guarded;
mod guards;
mod registry;
#[cfg(test)]
mod tests;
mod tools;

use std::time::Instant;

use async_trait::async_trait;
use gantry_spec::{Fluent, LensConfig, LensMatch, Salience, TargetKind};
use serde_json::Value;

pub(crate) use facts::{Fact, Marks};
pub(crate) use guarded::{Failure, Guarded};
pub(crate) use guards::{Action, Destination, Readiness};
pub(crate) use registry::Lenses;
pub use tools::LensTools;

use facts::Facts;

/// Chooses the target of a new lens.
#[async_trait]
pub(crate) trait Finder: Send + Sync {
    /// The best match, or why there is none.
    async fn find(&self, wanted: &LensMatch) -> Result<Target, String>;
}

/// Reads one window or tab.
#[async_trait]
pub(crate) trait Probe: Send + Sync {
    /// Reads the fluents. One that is left out keeps its earlier value, and ages.
    async fn read(&self, with_focused_element: bool) -> Vec<(Fluent, Fact)>;

    /// When the system last announced changes.
    fn marks(&self) -> Marks {
        Marks::default()
    }
}

/// What a lens is bound to.
pub(crate) struct Target {
    /// Equal to the identity of an action's [`Destination`] if that is this target.
    pub(crate) identity: Value,
    /// `<kind>:<id> (<title when bound>)`.
    pub(crate) label: String,
    pub(crate) probe: Box<dyn Probe>,
}

/// A lens that has its target.
struct Lens {
    id: String,
    config: LensConfig,
    /// Whether it comes from the definition, and so cannot be forgotten.
    declared: bool,
    target: Target,
    facts: Facts,
    /// The number of its latest reading.
    seq: u64,
}

impl Lens {
    /// How often a reading that an event overtook is begun again.
    const READS: usize = 3;

    async fn read(&mut self, seq: u64) {
        let with_focused_element = self
            .maintained()
            .any(|fluent| fluent == Fluent::FocusedElement);
        for _ in 0..Self::READS {
            let reading = self.target.probe.read(with_focused_element).await;
            self.facts
                .update(reading, self.target.probe.marks(), Instant::now());
            if !self.maintained().any(|fluent| self.facts.is_dirty(fluent)) {
                break;
            }
        }
        self.seq = seq;
    }

    fn kind(&self) -> TargetKind {
        self.config.target.kind
    }

    fn maintained(&self) -> impl Iterator<Item = Fluent> {
        maintained(&self.config)
    }
}

/// The fluents that a lens reports.
fn maintained(config: &LensConfig) -> impl Iterator<Item = Fluent> {
    let listed = |fluent: &Fluent| {
        config
            .maintain
            .as_ref()
            .is_none_or(|listed| listed.contains(fluent))
    };
    let affordable = |fluent: &Fluent| {
        *fluent != Fluent::FocusedElement || config.salience == Salience::Critical
    };
    Fluent::ALL.iter().copied().filter(move |fluent| {
        fluent.suits(config.target.kind) && listed(fluent) && affordable(fluent)
    })
}
