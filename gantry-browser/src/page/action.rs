//! What every action shares: watching, guarding, trying again, and telling what happened.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::call::FRAME_LIMIT;
use super::{Page, Ref};
use crate::cdp::Reply;
use crate::scene::{Note, World, tab_name};
use crate::{Error, Result};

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
struct ReadBack {
    fault: Option<String>,
    remark: Option<String>,
}

/// One attempt at an action. Every frame of the tab watches from its start until it is dropped.
pub(super) struct Action<'a> {
    pub page: &'a Page,
    /// Where the input goes.
    pub world: Arc<World>,
    pub began: Instant,
    watched: Vec<Arc<World>>,
    /// Whether the action scrolled, so that the next frame has to be waited for.
    pub stirred: bool,
}

impl Page {
    /// Asks until the page stops refusing, or its patience runs out.
    pub(super) async fn ask_patiently<T: serde::de::DeserializeOwned>(
        &self,
        world: &Arc<World>,
        method: &str,
        args: Value,
    ) -> Result<T> {
        let mut patience = Patience::new();
        loop {
            if let Some(answer) = patience
                .bear(self.ask(world, method, args.clone()).await)
                .await?
            {
                return Ok(answer);
            }
        }
    }

    /// Asks whether an action took, by a method and its arguments. Adds to its remarks, or fails with them.
    pub(super) async fn read_back(
        &self,
        world: &Arc<World>,
        (method, args): (&str, Value),
        mut remarks: Vec<String>,
    ) -> Result<Vec<String>> {
        let found = unless_interrupted(self.ask::<ReadBack>(world, method, args).await)?;
        let ReadBack { fault, remark } = found.unwrap_or_default();
        remarks.extend(remark);
        match fault {
            Some(fault) => Err(Error::Failed(told(fault, remarks))),
            None => Ok(remarks),
        }
    }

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
