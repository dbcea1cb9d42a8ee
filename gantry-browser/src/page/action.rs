//! What every action shares: watching, guarding, waiting for its effects, and telling of them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::call::{FRAME_LIMIT, NAVIGATION_LIMIT};
use super::{Page, Ref};
use crate::cdp::Reply;
use crate::scene::{Navigation, Note, State, Tab, World, tab_name};
use crate::text::{quote, quote_short};
use crate::{Error, Result};

/// For something that a page has announced, and that Chromium has yet to confirm.
const ANNOUNCED_LIMIT: Duration = Duration::from_millis(500);
/// For a navigation that ended without a document to turn out to be a download.
const ABORTED_LIMIT: Duration = Duration::from_millis(150);
/// For frames, scripts and new tabs.
const SIDE_LIMIT: Duration = Duration::from_secs(4);
pub(super) const DOWNLOAD_LIMIT: Duration = Duration::from_secs(10);
/// Redirects by script, and frames that load frames, are followed this many times.
const MOST_ROUNDS: usize = 8;

/// Tries again while the cause of a refusal may pass. Nothing has been done when it does.
pub(super) struct Patience {
    since: Instant,
    pub attempt: u32,
}

impl Patience {
    pub fn new() -> Self {
        Self {
            since: Instant::now(),
            attempt: 0,
        }
    }

    /// Gives `outcome`'s value, or `None` after a pause if it is worth another try.
    pub async fn bear<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(Error::Refused { patience, .. })
                if self.since.elapsed() < patience || (self.attempt < 2 && !patience.is_zero()) =>
            {
                tokio::time::sleep(Duration::from_millis(10 * u64::from(self.attempt.min(5))))
                    .await;
                self.attempt += 1;
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }
}

#[derive(Deserialize)]
struct Verdict {
    state: String,
    cause: Option<String>,
}

#[derive(Default, Deserialize)]
struct Settled {
    download: bool,
    unfinished: bool,
    /// Notices that came and went during the wait.
    missed: Vec<String>,
}

/// One attempt at an action. Every frame of the tab watches from its start until it is dropped.
pub(super) struct Action<'a> {
    page: &'a Page,
    /// Where the input goes.
    pub world: Arc<World>,
    began: Instant,
    watched: Vec<Arc<World>>,
    /// Whether the action scrolled, so that the next frame has to be waited for.
    pub stirred: bool,
}

impl Page {
    pub(super) fn begin(&self, world: &Arc<World>) -> Action<'_> {
        let action = self.resume(world);
        action.broadcast("watch", &json!([]));
        action
    }

    /// Carries on watching for an action that a dialog interrupted.
    pub(super) fn resume(&self, world: &Arc<World>) -> Action<'_> {
        let watched = self
            .scene
            .state()
            .tab(&world.tab)
            .map(|tab| tab.worlds().cloned().collect());
        Action {
            page: self,
            world: world.clone(),
            began: Instant::now(),
            watched: watched.unwrap_or_default(),
            stirred: false,
        }
    }

    /// The world that `target` is in, if that is still there to act on.
    pub(super) async fn world_of(&self, target: Ref) -> Result<Arc<World>> {
        let current = self.main_world().await?;
        if target.0 >= self.refs.next() {
            return Err(Error::refused(format!(
                "There is no {target} on this page. Use a ref from the latest view, or browser_find."
            )));
        }
        let world = self
            .refs
            .world_of(target)
            .filter(|world| self.scene.state().frame_of(world).is_some());
        let Some(world) = world else {
            return Err(Error::refused(format!(
                "{target} was on a page that is gone. Nothing was done. Observe again."
            )));
        };
        let elsewhere = {
            let state = self.scene.state();
            state
                .tab(&world.tab)
                .filter(|tab| tab.id != current.tab)
                .map(tab_name)
        };
        match elsewhere {
            Some(name) => Err(Error::refused(format!(
                "{target} is in the tab {name}. Nothing was done. Switch to it with browser_tab."
            ))),
            None => self.scene.check_origin(&world).map(|()| world),
        }
    }

    /// What has happened beside the page since it was last told: new tabs, downloads, blocked frames.
    pub fn take_notes(&self) -> Vec<String> {
        let mut state = self.scene.state();
        let notes = std::mem::take(&mut state.notes);
        let mut lines: Vec<_> = notes
            .into_iter()
            .filter_map(|note| match note {
                Note::Opened(tab) if state.discarded.contains(&tab) => None,
                Note::Opened(tab) => state.tab(&tab).map(|tab| {
                    format!("New tab {}: switch to it with browser_tab.", tab_name(tab))
                }),
                Note::Blocked { url, .. } => {
                    Some(format!("Blocked: {}", self.scene.origins.refusal(&url)))
                }
                Note::Plain(text) => Some(text),
            })
            .collect();
        lines.dedup();
        lines
    }
}

impl Action<'_> {
    fn broadcast(&self, method: &str, args: &Value) {
        for world in &self.watched {
            drop(self.page.tell(world, method, args.clone()));
        }
    }

    /// Makes every other frame swallow input of this kind, should it stray there.
    pub fn bar_others(&self, input: &str) {
        for world in self
            .watched
            .iter()
            .filter(|world| !Arc::ptr_eq(world, &self.world))
        {
            drop(self.page.tell(world, "barInput", json!([input])));
        }
    }

    /// Sends input to the tab. It is not awaited, so that a sequence costs one round trip.
    pub fn input<C: chromiumoxide_types::Command>(&self, event: C) -> Reply {
        let session = self
            .page
            .scene
            .state()
            .tab(&self.world.tab)
            .map(|tab| tab.session.clone());
        self.page.scene.connection.send(
            &session.unwrap_or_else(|| self.world.session.clone()),
            event,
        )
    }

    /// Waits until the page has handled input, or a dialog or a navigation shows that it has.
    pub async fn delivered(&self, input: Reply) -> Result<()> {
        unless_interrupted(self.page.wait(&self.world, input).await).map(drop)
    }

    /// Asks the guards what became of the input. If it reached nothing, the error invites a retry.
    pub async fn landed(&self, unseen_is_fine: bool) -> Result<()> {
        let ask = |world| {
            self.page
                .answer::<Verdict>(world, self.page.tell(world, "verdict", json!([])))
        };
        let others: Vec<_> = self
            .watched
            .iter()
            .filter(|world| !Arc::ptr_eq(world, &self.world))
            .map(|world| ask(world))
            .collect();
        let Some(mut verdict) = unless_interrupted(ask(&self.world).await)? else {
            return Ok(());
        };
        if verdict.state == "waiting" {
            let verdicts =
                join_all(others.into_iter().map(|other| timeout(FRAME_LIMIT, other))).await;
            verdict = verdicts
                .into_iter()
                .flatten()
                .flatten()
                .find(|other| other.state == "blocked")
                .unwrap_or(verdict);
        }
        let cause = verdict.cause.unwrap_or_default();
        match verdict.state.as_str() {
            "blocked" => Err(Error::Refused {
                message: format!("Nothing was done: {cause}. Observe again."),
                patience: Duration::from_secs(1),
            }),
            "spoiled" => Err(Error::Failed(format!(
                "The action was stopped halfway: {cause}. Observe again."
            ))),
            "waiting" if !unseen_is_fine => Err(Error::Failed(
                "The input did not reach its target. Observe again.".into(),
            )),
            _ => Ok(()),
        }
    }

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
                    return Err(page.stop_loading(&self.world.tab));
                }
                tab.worlds()
                    .filter(|world| !settled.iter().any(|done| Arc::ptr_eq(done, world)))
                    .cloned()
                    .collect()
            };
            if due.is_empty() {
                break;
            }
            for result in join_all(due.iter().map(|world| self.settle_frame(world))).await {
                let frame = result?;
                outcome.download |= frame.download;
                outcome.unfinished |= frame.unfinished;
                outcome.missed.extend(frame.missed);
            }
            settled.extend(due);
        }
        self.settle_beside(outcome.download).await;
        self.remarks(&outcome)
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
                }) if is_main => Some(since + NAVIGATION_LIMIT),
                Some(Navigation { since, .. }) if since < self.began => None,
                Some(Navigation {
                    since,
                    started: false,
                }) => Some(since + ANNOUNCED_LIMIT),
                Some(_) => Some(self.document_began(tab) + SIDE_LIMIT),
                None => (is_main && frame.world.is_none()).then(|| self.began + NAVIGATION_LIMIT),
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
        let stopped = state.notes.iter().position(|note| {
            matches!(
                note,
                Note::Blocked {
                    whole_tab: true,
                    ..
                }
            )
        });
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
        if outcome.unfinished {
            remarks.push("The page is still loading.".into());
        }
        if let Some(tab) = state.tab_mut(&self.world.tab) {
            if let Some(url) = tab.load_error.take() {
                return Err(Error::Failed(format!(
                    "{} could not be loaded.",
                    quote_short(&url, 200)
                )));
            }
            remarks.extend(
                tab.status
                    .take()
                    .filter(|status| *status >= 400)
                    .map(|status| format!("The server answered {status}.")),
            );
            remarks.extend(
                tab.chooser
                    .take()
                    .map(|_| "It asks for a file: use browser_upload on it.".into()),
            );
            remarks.extend(tab.dialog.as_ref().map(|_| "A dialog opened.".into()));
        }
        Ok(remarks)
    }

    /// Settles, and gives the action's result.
    pub async fn finish(self, done: String) -> Result<String> {
        let remarks = self.settle().await?;
        Ok(told(done, remarks))
    }

    /// Makes `target` the element that the next key press is meant for.
    pub fn leave_focus(&self, target: Option<Ref>, follow: bool) {
        *crate::cdp::lock(&self.page.last_target) = target;
        drop(self.page.tell(&self.world, "noteFocus", json!([follow])));
    }
}

impl Drop for Action<'_> {
    fn drop(&mut self) {
        let state = self.page.scene.state();
        let Some(tab) = state.tab(&self.world.tab) else {
            return;
        };
        // What the page does once its dialog is answered is still this action's doing.
        let method = if tab.dialog.is_some() {
            "verdict"
        } else {
            "rest"
        };
        for world in tab.worlds() {
            drop(self.page.tell(world, method, json!([])));
        }
    }
}

pub(super) fn told(done: String, remarks: Vec<String>) -> String {
    remarks
        .iter()
        .fold(done, |text, remark| format!("{text} {remark}"))
}

pub(super) fn unless_interrupted<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_interruption() => Ok(None),
        result => result.map(Some),
    }
}
