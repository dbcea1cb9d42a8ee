//! The desktop as sources and tools.

mod arguments;
mod automatic;
mod destination;
mod probe;
mod sources;
mod tools;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use gantry_desktop::{Desktop, Screenshot, Stack, Window};
use gantry_spec::TargetKind;
use tokio::sync::OnceCell;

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
    /// The secrets that may be typed, which an earlier run may have left on the screen.
    secrets: Arc<[String]>,
    recalled: OnceCell<()>,
}

impl View {
    fn of(env: &Environment) -> Self {
        let desktop = Desktop::shared();
        desktop.start_refs_at(env.first_ref + REF_OFFSET);
        Lenses::of(env).offer(TargetKind::Window, probe::WindowFinder(desktop.clone()));
        let secrets = env.secrets.allowed_for("keyboard_type", None);
        Self {
            desktop,
            seen: env.shared.get(),
            secrets: secrets.map(|(_, value)| value.to_owned()).collect(),
            recalled: OnceCell::new(),
        }
    }

    /// Takes over the masks of earlier runs, before anything is first shown.
    async fn recall_masks(&self) -> gantry_desktop::Result<()> {
        if !self.secrets.is_empty() {
            self.recalled
                .get_or_try_init(|| self.desktop.mask_marked(&self.secrets))
                .await?;
        }
        Ok(())
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        crate::lock(&self.seen)
    }
}
