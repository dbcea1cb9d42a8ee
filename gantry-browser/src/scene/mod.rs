//! What is known of one page's tabs and frames, kept current from Chromium's events.

mod downloads;
mod events;
mod requests;
mod targets;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use crate::cdp::{Connection, lock};
use crate::text::quote_short;
use crate::{Error, Origins, Result};

/// One document's isolated world, where our script runs. It never outlives its document.
#[derive(Debug)]
pub(crate) struct World {
    pub tab: String,
    pub frame: String,
    pub session: String,
    pub unique_id: String,
    pub context_id: i64,
    pub created: Instant,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Navigation {
    pub since: Instant,
    /// A navigation that was only asked for may never start.
    pub started: bool,
    /// It has been waited for long enough, and goes on by itself.
    pub overdue: bool,
}

impl Navigation {
    pub fn new(started: bool) -> Self {
        Self {
            since: Instant::now(),
            started,
            overdue: false,
        }
    }
}

#[derive(Default)]
pub(crate) struct Frame {
    /// When it got a process of its own, until our script has started there.
    pub moved: Option<Instant>,
    pub world: Option<Arc<World>>,
    pub url: String,
    /// As Chromium reports it, not the page.
    pub origin: String,
    /// The parent's world, and the ref of this frame's element there.
    pub owner: Option<(Arc<World>, u64)>,
    pub navigation: Option<Navigation>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Health {
    #[default]
    Sound,
    /// Its script had to be ended once.
    Shaken,
    /// It crashed, and no call has been told yet.
    Crashed,
    /// To be replaced by the next call.
    Dead,
}

/// What a tab's main frame holds.
#[derive(Default)]
pub(crate) struct Document {
    /// It is the answer to a POST.
    pub posted: bool,
    pub is_pdf: bool,
}

#[derive(Default)]
pub(crate) struct Tab {
    /// Also the id of its main frame.
    pub id: String,
    /// Counts up from 1 as tabs open, so that it never comes to mean another.
    pub number: usize,
    pub session: String,
    pub title: String,
    pub frames: HashMap<String, Frame>,
    /// The open native dialog, as its line in an observation.
    pub dialog: Option<String>,
    /// What a prompt answers when given no text.
    pub dialog_default: String,
    pub health: Health,
    /// The scripts and style sheets on their way, with when each was asked for.
    pub fetching: HashMap<String, Instant>,
    /// When the last of them arrived.
    pub fetched: Option<Instant>,
    /// Why the last navigation of the main frame failed.
    pub load_error: Option<String>,
    pub status: Option<u64>,
    /// Whether the last request for the main frame's document was a POST.
    pub posting: bool,
    pub document: Document,
    /// In an attached browser: a person's tab, until it is worked in. No origin is barred there.
    pub theirs: bool,
    /// The frame and node of a file chooser that the page has opened.
    pub chooser: Option<(String, i64)>,
    pub drag: Option<Value>,
}

impl Tab {
    pub fn main(&self) -> Option<&Frame> {
        self.frames.get(&self.id)
    }

    pub fn url(&self) -> &str {
        self.main().map_or("", |frame| &frame.url)
    }

    pub fn world(&self) -> Option<Arc<World>> {
        self.main()?.world.clone()
    }

    pub fn worlds(&self) -> impl Iterator<Item = &Arc<World>> {
        self.frames
            .values()
            .filter_map(|frame| frame.world.as_ref())
    }

    /// What keeps the tab from answering calls.
    pub fn obstacle(&self) -> Option<Error> {
        match self.health {
            Health::Crashed | Health::Dead => Some(Error::Crashed),
            _ if self.dialog.is_none() && self.is_overdue() => Some(Error::Overdue),
            _ => self.dialog.clone().map(Error::Dialog),
        }
    }

    pub fn is_overdue(&self) -> bool {
        let navigation = self.main().and_then(|main| main.navigation);
        navigation.is_some_and(|navigation| navigation.overdue)
    }
}

/// Something that happened beside the page, for the next result to tell.
pub(crate) enum Note {
    Opened(String),
    /// A navigation that `allowed_origins` stopped, and whether it was a whole tab's.
    Blocked {
        url: String,
        whole_tab: bool,
        at: Instant,
    },
    Plain(String),
}

#[derive(Default)]
pub(crate) struct State {
    /// The most recently active first.
    pub tabs: Vec<Tab>,
    pub tabs_opened: usize,
    /// The tab that each session belongs to.
    pub sessions: HashMap<String, String>,
    pub notes: Vec<Note>,
    /// The suggested names of the downloads under way.
    pub downloads: HashMap<String, String>,
    /// The same, for those of a person's tabs.
    pub their_downloads: HashMap<String, String>,
    pub last_download: Option<Instant>,
    /// When a page said that it was opening a tab that has not appeared yet.
    pub popup_due: Option<Instant>,
    /// When a navigation ended without a document, as one does that turns into a download.
    pub download_due: Option<Instant>,
    /// Tabs that `allowed_origins` left empty, which are closed without a word.
    pub discarded: HashSet<String>,
    /// Whether tabs that appear now were there before us.
    pub adopting: bool,
    /// Whether requests are answered with an empty document, to reach an origin's storage.
    pub standing_in: bool,
    pub disconnected: bool,
}

impl State {
    pub fn tab(&self, id: &str) -> Option<&Tab> {
        self.tabs.iter().find(|tab| tab.id == id)
    }

    pub fn tab_mut(&mut self, id: &str) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.id == id)
    }

    /// The frame of a world whose document is still there.
    pub fn frame_of(&self, world: &Arc<World>) -> Option<&Frame> {
        let frame = self.tab(&world.tab)?.frames.get(&world.frame)?;
        frame
            .world
            .as_ref()
            .is_some_and(|own| Arc::ptr_eq(own, world))
            .then_some(frame)
    }

    pub fn obstacle(&self, tab: &str) -> Option<Error> {
        if self.disconnected {
            return Some(Error::Disconnected);
        }
        self.tab(tab).map_or(Some(Error::Navigated), Tab::obstacle)
    }

    /// The tab that actions go to.
    pub fn current(&self) -> Option<&Tab> {
        let is_ours = |tab: &&Tab| !tab.theirs && !self.discarded.contains(&tab.id);
        self.tabs.iter().find(is_ours)
    }

    pub fn note(&mut self, note: Note) {
        const MOST_NOTES: usize = 20;
        if self.notes.len() < MOST_NOTES {
            self.notes.push(note);
        }
    }
}

pub(crate) struct Scene {
    pub me: Weak<Self>,
    pub connection: Connection,
    /// The browser context, or `None` for the profile's own.
    pub context: Option<String>,
    /// Whether the browser is ours alone. An attached one keeps its own sizes and file choosers.
    pub launched: bool,
    pub viewport: (u32, u32),
    pub origins: Origins,
    /// The `files` folder, and where downloads wait until they are whole.
    pub downloads: Option<(PathBuf, TempDir)>,
    pub state: Mutex<State>,
    pub changed: Notify,
}

impl Scene {
    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Waits until `check` gives something.
    pub async fn when<T>(&self, mut check: impl FnMut(&mut State) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = check(&mut self.state()) {
                return found;
            }
            changed.await;
        }
    }

    /// As [`Scene::when`], for at most `limit`.
    pub async fn within<T>(
        &self,
        limit: Duration,
        check: impl FnMut(&mut State) -> Option<T>,
    ) -> Option<T> {
        tokio::time::timeout(limit, self.when(check)).await.ok()
    }

    /// Waits for as long as `busy_until` names a time still to come. Returns whether it waited.
    pub async fn while_busy(&self, mut busy_until: impl FnMut(&State) -> Option<Instant>) -> bool {
        let mut waited = false;
        loop {
            let changed = self.changed.notified();
            let until = busy_until(&self.state()).filter(|until| *until > Instant::now());
            let Some(until) = until else {
                return waited;
            };
            waited = true;
            _ = timeout_at(until, changed).await;
        }
    }

    /// Refuses a document that got past the check of requests, as a service worker's can.
    pub fn check_origin(&self, world: &Arc<World>) -> Result<()> {
        let state = self.state();
        let url = &state.frame_of(world).ok_or(Error::Navigated)?.url;
        let is_pdf_viewer = url.starts_with("chrome-extension:") && world.frame != world.tab;
        if self.origins.shows(url) || is_pdf_viewer {
            return Ok(());
        }
        Err(Error::refused(format!(
            "{} Navigate elsewhere.",
            self.origins.refusal(url)
        )))
    }
}

/// A tab's title, or its address while it has none.
pub(crate) fn tab_name(tab: &Tab) -> String {
    quote_short(
        if tab.title.is_empty() {
            tab.url()
        } else {
            &tab.title
        },
        100,
    )
}
