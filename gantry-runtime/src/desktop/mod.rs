//! The desktop as sources and tools.

mod arguments;
mod automatic;
mod destination;
mod probe;
mod sources;
mod tools;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gantry_desktop::{Desktop, Screenshot, Stack, Window};
use gantry_spec::TargetKind;

pub use sources::{DesktopAXTree, DesktopScreen};
pub use tools::DesktopTools;

use crate::Environment;
use crate::lens::Lenses;

/// Added to the number of a desktop ref. A page's ref given to a desktop tool, or the reverse, is then refused
/// instead of being taken for another element.
const REF_OFFSET: u64 = 90_000;

/// What the model of one run has been shown. Actions are checked against it.
#[derive(Default)]
struct Seen {
    /// The latest image of each source.
    screenshots: HashMap<String, Screenshot>,
    windows: Stack,
    /// The window that each `windowTitle` last stood for.
    named: HashMap<String, Window>,
}

/// The desktop, as one run knows it.
#[derive(Clone)]
struct View {
    desktop: Desktop,
    seen: Arc<Mutex<Seen>>,
}

impl View {
    fn of(env: &Environment) -> Self {
        let desktop = Desktop::shared();
        desktop.start_refs_at(env.first_ref + REF_OFFSET);
        Lenses::of(env).offer(TargetKind::Window, probe::WindowFinder(desktop.clone()));
        Self {
            desktop,
            seen: env.shared.get(),
        }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
