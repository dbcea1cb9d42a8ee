//! Waiting for the navigations, frames, tabs and downloads that an action caused. Each document
//! waits for its own timers and requests, in settle.js.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use super::View;
use super::action::{Action, unless_interrupted};
use super::call::NAVIGATION_LIMIT;
use crate::scene::{Navigation, Note, State, Tab, World};
use crate::text::{quote, quote_short};
use crate::{Error, Result};

/// For something that a page has announced, and that Chromium has yet to confirm.
const ANNOUNCED_LIMIT: Duration = Duration::from_millis(500);
/// For a navigation that ended without a document to turn out to be a download.
const ABORTED_LIMIT: Duration = Duration::from_millis(150);
/// For frames, scripts and new tabs.
const SIDE_LIMIT: Duration = Duration::from_secs(4);
pub(super) const DOWNLOAD_LIMIT: Duration = Duration::from_secs(10);
/// For an application that starts from an empty document, and loads script after script.
const BOOT_LIMIT: Duration = Duration::from_secs(15);
/// Redirects by script, and frames that load frames, are followed this many times.
const MOST_ROUNDS: usize = 8;

#[derive(Default, Deserialize)]
struct Settled {
    download: bool,
    unfinished: bool,
    /// That of a script's request which was answered with an error, or zero.
    status: u16,
    printing: bool,
    /// An address for another program, which the page was kept from opening.
    program: String,
    /// A new document has nothing to show yet.
    blank: bool,
    /// Notices that came and went during the wait.
    missed: Vec<String>,
}

impl Action<'_> {
    /// Waits for what the action caused. Returns remarks for its result.
    pub async fn settle(&self) -> Result<Vec<String>> {
        let (page, tab) = (self.page, &self.world.tab);
        let mut settled: Vec<Arc<World>> = Vec::new();
        let mut outcome = Settled::default();
        for _ in 0..MOST_ROUNDS {
            if page
                .scene
                .while_busy(|state| self.loading_until(state))
                .await
            {
                settled.clear();
            }
            let due: Vec<_> = {
                let state = page.scene.state();
                let Some(tab) = state.tab(tab).filter(|tab| tab.dialog.is_none()) else {
                    break;
                };
                if tab
                    .main()
                    .and_then(|main| main.navigation)
                    .is_some_and(|navigation| navigation.started)
                {
                    drop(state);
                    return Err(page.overdue(&self.world.tab));
                }
                tab.worlds()
                    .filter(|world| !settled.iter().any(|done| Arc::ptr_eq(done, world)))
                    .cloned()
                    .collect()
            };
            if due.is_empty() {
                break;
            }
            for result in join_all(due.iter().map(|world| self.settle_boot(world))).await {
                let frame = result?;
                outcome.download |= frame.download;
                outcome.unfinished |= frame.unfinished;
                outcome.status = frame.status.max(outcome.status);
                outcome.printing |= frame.printing;
                outcome.missed.extend(frame.missed);
                outcome.program = frame.program.max(outcome.program);
            }
            settled.extend(due);
        }
        if page.shows_pdf() && page.scene.state().frame_of(&self.world).is_none() {
            _ = timeout(SIDE_LIMIT, Box::pin(self.settle_pdf())).await;
        }
        self.settle_beside(outcome.download).await;
        self.remarks(&outcome)
    }

    /// Chromium's viewer starts well after its document has loaded, and says so only by what it shows.
    async fn settle_pdf(&self) {
        let is_starting =
            |view: View| !view.text.contains(" embed") || view.text.contains("progressbar");
        while self.page.observe(false).await.is_ok_and(is_starting) {
            sleep(Duration::from_millis(40)).await;
        }
    }

    /// Settles a frame, and the main one again for as long as it is blank and scripts keep coming.
    async fn settle_boot(&self, world: &Arc<World>) -> Result<Settled> {
        let (scene, limit) = (&self.page.scene, world.created + BOOT_LIMIT);
        loop {
            let asked = Instant::now();
            let mut settled = self.settle_frame(world).await?;
            if !settled.blank || world.frame != world.tab {
                return Ok(settled);
            }
            let fetching = |state: &State| {
                let tab = state.tab(&world.tab)?;
                (!tab.fetching.is_empty() && state.obstacle(&tab.id).is_none()).then_some(limit)
            };
            scene.while_busy(fetching).await;
            settled.unfinished |= Instant::now() >= limit;
            let fetched = scene.state().tab(&world.tab).and_then(|tab| tab.fetched);
            if settled.unfinished || fetched.is_none_or(|at| at < asked) {
                return Ok(settled);
            }
        }
    }

    async fn settle_frame(&self, world: &Arc<World>) -> Result<Settled> {
        let settled = self.page.answer(
            world,
            self.page.tell(world, "settle", json!([self.stirred])),
        );
        if world.frame == world.tab || Arc::ptr_eq(world, &self.world) {
            return Ok(unless_interrupted(settled.await)?.unwrap_or_default());
        }
        Ok(timeout(SIDE_LIMIT, settled)
            .await
            .ok()
            .and_then(Result::ok)
            .unwrap_or_default())
    }

    /// Until when the documents and scripts that the action asked for are worth waiting for.
    fn loading_until(&self, state: &State) -> Option<Instant> {
        let tab = state
            .tab(&self.world.tab)
            .filter(|_| state.obstacle(&self.world.tab).is_none())?;
        let frames = tab.frames.iter().filter_map(|(id, frame)| {
            let is_main = *id == tab.id;
            match frame.navigation {
                Some(Navigation {
                    since,
                    started: true,
                    ..
                }) if is_main => Some(since + NAVIGATION_LIMIT),
                Some(Navigation { since, .. }) if since < self.began => None,
                Some(Navigation {
                    since,
                    started: false,
                    ..
                }) => Some(since + ANNOUNCED_LIMIT),
                Some(_) => Some(self.document_began(tab) + SIDE_LIMIT),
                None if is_main => frame.world.is_none().then(|| self.began + NAVIGATION_LIMIT),
                None => frame.moved.map(|at| at + ANNOUNCED_LIMIT * 2),
            }
        });
        // While a document loads, its own load event speaks for its scripts.
        let stays = tab.world().is_some_and(|world| world.created < self.began);
        let scripts = tab
            .fetching
            .values()
            .filter(|since| stays && **since >= self.began)
            .map(|_| self.began + SIDE_LIMIT);
        frames.chain(scripts).max()
    }

    fn document_began(&self, tab: &Tab) -> Instant {
        tab.world()
            .map_or(self.began, |world| world.created.max(self.began))
    }

    /// Waits for the tabs and downloads that the action started.
    async fn settle_beside(&self, download_announced: bool) {
        let (scene, now) = (&self.page.scene, Instant::now());
        let opened = |state: &State| -> Vec<String> {
            let ids = state.notes.iter().filter_map(|note| {
                if let Note::Opened(id) = note {
                    Some(id.clone())
                } else {
                    None
                }
            });
            ids.collect()
        };
        scene
            .while_busy(|state| {
                let ours = |at: Option<Instant>| at.filter(|at| *at >= self.began);
                let undecided = ours(state.last_download).is_none();
                let popups = opened(state).into_iter().filter_map(|id| {
                    match state.tab(&id)?.main()?.navigation? {
                        Navigation {
                            since,
                            started: false,
                            ..
                        } => Some(since + ANNOUNCED_LIMIT),
                        Navigation { since, .. } => Some(since + SIDE_LIMIT),
                    }
                });
                let waits = [
                    ours(state.popup_due).map(|at| at + ANNOUNCED_LIMIT * 2),
                    ours(state.download_due)
                        .filter(|_| undecided)
                        .map(|at| at + ABORTED_LIMIT),
                    (download_announced && undecided).then_some(now + SIDE_LIMIT),
                    (!undecided && !state.downloads.is_empty()).then_some(now + DOWNLOAD_LIMIT),
                ];
                popups
                    .chain(waits.into_iter().flatten())
                    .max()
                    .filter(|_| state.obstacle(&self.world.tab).is_none())
            })
            .await;
        let tabs = opened(&scene.state());
        for tab in tabs {
            _ = timeout(SIDE_LIMIT, self.page.let_load(&tab)).await;
        }
    }

    fn remarks(&self, outcome: &Settled) -> Result<Vec<String>> {
        let mut state = self.page.scene.state();
        let stopped = state.notes.iter().position(
            |note| matches!(note, Note::Blocked { whole_tab: true, at, .. } if *at >= self.began),
        );
        if let Some(Note::Blocked { url, .. }) = stopped.map(|at| state.notes.remove(at)) {
            return Err(Error::Failed(format!(
                "The navigation was blocked: {}",
                self.page.scene.origins.refusal(&url)
            )));
        }
        let mut remarks: Vec<_> = state
            .downloads
            .values()
            .map(|name| format!("Still downloading {}.", quote(name)))
            .collect();
        remarks.extend(
            outcome
                .missed
                .iter()
                .map(|text| format!("It briefly showed {}.", quote(text))),
        );
        if !outcome.program.is_empty() {
            let address = quote_short(&outcome.program, 200);
            remarks.push(format!(
                "It was kept from opening {address} in another program."
            ));
        }
        if outcome.printing {
            remarks.push("It was kept from printing.".into());
        }
        if outcome.status > 0 {
            remarks.push(format!("A request was answered {}.", outcome.status));
        }
        if outcome.unfinished {
            remarks.push("The page is still loading.".into());
        }
        if let Some(tab) = state.tab_mut(&self.world.tab) {
            let status = tab.status.take().filter(|status| *status >= 400);
            if let Some(url) = tab.load_error.take() {
                let cause = status.map_or(String::new(), |status| {
                    format!(": the server answered {status}")
                });
                return Err(Error::Failed(format!(
                    "{} could not be loaded{cause}.",
                    quote_short(&url, 200)
                )));
            }
            remarks.extend(status.map(|status| format!("The server answered {status}.")));
            remarks.extend(
                tab.chooser
                    .take()
                    .map(|_| "It asks for a file: use browser_upload on it.".into()),
            );
            remarks.extend(tab.dialog.as_ref().map(|_| "A dialog opened.".into()));
        }
        Ok(remarks)
    }
}
