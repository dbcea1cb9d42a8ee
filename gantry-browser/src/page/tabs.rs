//! Tabs: listing, switching, closing, and replacing one that has died.

use std::sync::Arc;

use chromiumoxide_cdp::cdp::browser_protocol::target::{ActivateTargetParams, CreateTargetParams};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;

use super::Page;
use super::call::{FRAME_LIMIT, NAVIGATION_LIMIT};
use crate::cdp::{BROWSER, lock, text_of};
use crate::scene::{Health, Note, State, World};
use crate::text::quote_short;
use crate::{Error, Result};

/// One tab.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TabInfo {
    /// Stays the same for as long as the tab is open.
    pub id: String,
    /// What `browser_tab` lists it as. No other tab of the page ever has the same.
    pub number: usize,
    /// Its address.
    pub url: String,
    /// Its title, as last seen.
    pub title: String,
    /// The document's `readyState`, or `None` if the tab does not answer.
    pub ready_state: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    title: String,
    ready_state: String,
    hidden: bool,
}

impl Page {
    /// Opens a blank tab, and makes it current.
    pub(super) async fn new_tab(&self) -> Result<String> {
        let mut create = CreateTargetParams::new("about:blank");
        create.browser_context_id = self.scene.context.clone().map(Into::into);
        let created = self.scene.connection.send(BROWSER, create).await?;
        let id = text_of(&created["targetId"]);
        let ready = |state: &mut State| {
            let session = state.tab(id)?.session.clone();
            self.scene.work_in(state, id);
            state
                .notes
                .retain(|note| !matches!(note, Note::Opened(tab) if tab == id));
            Some(session)
        };
        let session = self
            .scene
            .within(NAVIGATION_LIMIT, ready)
            .await
            .ok_or(Error::Disconnected)?;
        if !self.scene.launched {
            self.scene.set_viewport(&session);
        }
        Ok(id.to_owned())
    }

    /// Starts in the open tab that a person has in front.
    pub(super) async fn adopt_tab(&self) {
        let ids: Vec<_> = self
            .scene
            .state()
            .tabs
            .iter()
            .map(|tab| tab.id.clone())
            .collect();
        let is_in_front = async |id| {
            let world = self.world_in(id).await.ok()?;
            let status = self.answer::<Status>(&world, self.tell(&world, "status", json!([])));
            (!status.await.ok()?.hidden).then_some(id)
        };
        let asked = ids.iter().map(|id| timeout(FRAME_LIMIT, is_in_front(id)));
        let in_front = join_all(asked).await.into_iter().flatten().flatten().next();
        if let Some(id) = in_front.or(ids.first().map(String::as_str)) {
            self.scene.work_in(&mut self.scene.state(), id);
        }
    }

    /// The current tab, replaced first if it has died. `reopen` takes the new one to the old address.
    pub(super) async fn current_tab(&self, reopen: bool) -> Result<String> {
        let dead = {
            let state = &mut *self.scene.state();
            if state.disconnected {
                return Err(Error::Disconnected);
            }
            let current = state.current().map(|tab| tab.id.clone());
            match current.and_then(|id| state.tab_mut(&id)) {
                Some(tab) if tab.health == Health::Crashed && reopen => {
                    tab.health = Health::Dead;
                    return Err(Error::Crashed);
                }
                Some(tab) if matches!(tab.health, Health::Crashed | Health::Dead) => {
                    Some((tab.id.clone(), tab.url().to_owned()))
                }
                Some(tab) => return Ok(tab.id.clone()),
                None => None,
            }
        };
        let Some((old, url)) = dead else {
            return self.new_tab().await;
        };
        // The old tab goes first, or the new one could be put in the same stuck process.
        self.close_tab_by_id(&old, true).await?;
        let tab = self.new_tab().await?;
        if reopen && url != "about:blank" && self.scene.origins.allows(&url) {
            Box::pin(self.navigate(&url)).await?;
        }
        Ok(tab)
    }

    pub(super) async fn close_tab_by_id(&self, id: &str, even_the_last: bool) -> Result<()> {
        if !even_the_last && self.scene.state().tabs.len() == 1 {
            self.new_tab().await?;
        }
        self.scene.discard(&mut self.scene.state(), id);
        self.scene
            .within(FRAME_LIMIT, |state| state.tab(id).is_none().then_some(()))
            .await;
        Ok(())
    }

    /// The current tab's main document. Fails while a dialog is open.
    pub(super) async fn main_world(&self) -> Result<Arc<World>> {
        let tab = self.current_tab(true).await?;
        self.world_in(&tab).await
    }

    pub(super) async fn world_in(&self, tab: &str) -> Result<Arc<World>> {
        let ready = |state: &mut State| {
            state
                .obstacle(tab)
                .map(Err)
                .or_else(|| state.tab(tab)?.world().map(Ok))
        };
        let world = self.scene.within(NAVIGATION_LIMIT, ready).await;
        world.unwrap_or_else(|| Err(self.overdue(tab)))
    }

    /// Lets a tab's document finish loading, and learns its title.
    pub(super) async fn let_load(&self, tab: &str) -> Result<()> {
        let world = self.world_in(tab).await?;
        let settled = self.tell(&world, "settle", json!([false]));
        self.wait(&world, settled).await?;
        drop(self.tell(&world, "rest", json!([])));
        self.tab(tab).await;
        Ok(())
    }

    /// The open tabs, the most recently active first. The first is the one that actions go to.
    pub async fn tabs(&self) -> Vec<TabInfo> {
        let ids: Vec<_> = {
            let state = self.scene.state();
            let named = state
                .tabs
                .iter()
                .filter(|tab| self.scene.may_name(&state, tab));
            let (ours, theirs): (Vec<_>, Vec<_>) = named.partition(|tab| !tab.theirs);
            ours.iter()
                .chain(&theirs)
                .map(|tab| tab.id.clone())
                .collect()
        };
        join_all(ids.iter().map(|id| self.tab(id)))
            .await
            .into_iter()
            .flatten()
            .collect()
    }

    /// The id of the tab that actions go to.
    pub fn current_tab_id(&self) -> Option<String> {
        self.scene.state().current().map(|tab| tab.id.clone())
    }

    /// The current tab's address, without asking it.
    pub fn url(&self) -> Option<String> {
        self.scene.state().current().map(|tab| tab.url().to_owned())
    }

    /// One tab as it is now, or `None` if it has been closed.
    pub async fn tab(&self, id: &str) -> Option<TabInfo> {
        let (world, navigating) = {
            let state = self.scene.state();
            let tab = state.tab(id)?;
            (
                tab.world(),
                tab.main()?
                    .navigation
                    .is_some_and(|navigation| navigation.started),
            )
        };
        let mut status = None;
        if let Some(world) = world.filter(|_| !navigating) {
            let asked = self.answer::<Status>(&world, self.tell(&world, "status", json!([])));
            status = timeout(FRAME_LIMIT, asked).await.ok().and_then(Result::ok);
        }
        let mut state = self.scene.state();
        let tab = state.tab_mut(id)?;
        let ready_state = status.map(|status| {
            tab.title = status.title;
            status.ready_state
        });
        let ready_state = ready_state.or_else(|| navigating.then(|| "loading".into()));
        Some(TabInfo {
            id: id.to_owned(),
            number: tab.number,
            url: tab.url().to_owned(),
            title: tab.title.clone(),
            ready_state,
        })
    }

    /// The tabs, one a line, numbered for [`Page::switch_tab`].
    pub async fn list_tabs(&self) -> Result<String> {
        self.current_tab(false).await?;
        Ok(listing(&self.tabs().await))
    }

    /// The one tab that has `wanted` as its title or number, or in its title or address.
    async fn tab_called(&self, wanted: &str, switching: bool) -> Result<TabInfo> {
        let tabs = self.tabs().await;
        let lower = wanted.trim().to_lowercase();
        // A small number is a tab's own, and no part of a title.
        let number = lower.trim_start_matches('#').parse().ok();
        let number = number.filter(|number| *number < 100 || lower.starts_with('#'));
        type Test<'a> = &'a (dyn Fn(&TabInfo) -> bool + Sync);
        let tests: [Test<'_>; 5] = [
            &|tab| tab.title == wanted || tab.url == wanted,
            &|tab| tab.title.to_lowercase() == lower,
            &|tab| number == Some(tab.number),
            &|tab| number.is_none() && tab.title.to_lowercase().contains(&lower),
            &|tab| number.is_none() && tab.url.to_lowercase().contains(&lower),
        ];
        let mut groups = tests.iter().map(|test| {
            tabs.iter()
                .enumerate()
                .filter(|(_, tab)| test(tab))
                .collect::<Vec<_>>()
        });
        let wanted = quote_short(wanted, 100);
        match groups.find(|group| !group.is_empty()).as_deref() {
            Some([(_, tab)]) => Ok((*tab).clone()),
            // Of two with one title, the current tab is not the one to switch to.
            Some([(0, _), (_, tab)]) if switching => Ok((*tab).clone()),
            Some(_) => Err(Error::refused(format!(
                "Several tabs fit {wanted}. Give a number as the title:\n{}",
                listing(&tabs)
            ))),
            None => Err(Error::Refused {
                message: format!("No tab is called {wanted}. There are:\n{}", listing(&tabs)),
                patience: FRAME_LIMIT / 2,
            }),
        }
    }

    /// Makes the tab with this title current.
    pub async fn switch_tab(&self, title: &str) -> Result<String> {
        let mut patience = super::action::Patience::new();
        let tab = loop {
            if let Some(tab) = patience.bear(self.tab_called(title, true).await).await? {
                break tab;
            }
        };
        self.scene.work_in(&mut self.scene.state(), &tab.id);
        *lock(&self.last_target) = None;
        self.scene
            .connection
            .post(BROWSER, ActivateTargetParams::new(tab.id));
        Ok(format!("Switched to {}.", quote_short(&tab.title, 100)))
    }

    /// Closes the tab with this title, or the current one.
    pub async fn close_tab(&self, title: Option<&str>) -> Result<String> {
        let tab = match title {
            Some(title) => self.tab_called(title, false).await?,
            None => {
                let current = self.current_tab(false).await?;
                self.tab(&current).await.ok_or(Error::Navigated)?
            }
        };
        self.close_tab_by_id(&tab.id, false).await?;
        Ok(format!("Closed {}.", quote_short(&tab.title, 100)))
    }
}

fn listing(tabs: &[TabInfo]) -> String {
    let line = |(at, tab): (usize, &TabInfo)| {
        let current = if at == 0 { " current" } else { "" };
        format!(
            "tab #{} {} {}{current}",
            tab.number,
            quote_short(&tab.title, 100),
            quote_short(&tab.url, 200)
        )
    };
    tabs.iter()
        .enumerate()
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}
