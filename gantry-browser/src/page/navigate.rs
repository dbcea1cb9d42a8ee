//! Going to an address, or through the history.

use chromiumoxide_cdp::cdp::browser_protocol::page::{
    GetNavigationHistoryParams, NavigateParams, NavigateToHistoryEntryParams, ReloadParams,
    StopLoadingParams,
};
use serde_json::Value;
use url::Url;

use super::Page;
use super::action::{told, unless_interrupted};
use crate::cdp::{lock, text_of};
use crate::scene::{Health, World};
use crate::text::quote_short;
use crate::{Error, Result};

const MOVES: [&str; 3] = ["back", "forward", "reload"];
const AFTER_HOST: [char; 3] = ['/', '?', '#'];

impl Page {
    /// Whether where `address` leads depends on the page that is open.
    pub fn is_relative(address: &str) -> bool {
        MOVES.contains(&address.trim()) || address.trim().starts_with(AFTER_HOST)
    }

    /// Opens `address` in the current tab. `back`, `forward` and `reload` do as they say.
    pub async fn navigate(&self, address: &str) -> Result<String> {
        let address = address.trim();
        let is_move = MOVES.contains(&address);
        let url = (!is_move).then(|| self.absolute(address)).transpose()?;
        let mut tab = self.current_tab(url.is_none()).await?;
        // A stuck page would hold up the navigation away from it.
        let shaken = self
            .scene
            .state()
            .tab_mut(&tab)
            .filter(|tab| tab.health == Health::Shaken)
            .map(|tab| tab.health = Health::Dead);
        if shaken.is_some() {
            tab = self.current_tab(url.is_none()).await?;
        }
        self.give_up_loading(&tab);
        let world = self.world_in(&tab).await?;
        if address == "reload"
            && self
                .scene
                .state()
                .tab(&tab)
                .is_some_and(|tab| tab.document.posted)
        {
            return Err(Error::refused(
                "This page answered a form, which reloading would send again. Nothing was done. Open an address instead.",
            ));
        }
        *lock(&self.last_target) = None;
        let mut action = self.begin(&world);
        action.stirred = url.as_ref().is_none_or(|url| url.fragment().is_some());
        let answer = match (&url, address) {
            (Some(url), _) => {
                self.command(&world, NavigateParams::new(url.as_str()))
                    .await
            }
            (None, "reload") => self.command(&world, ReloadParams::default()).await,
            (None, _) => {
                self.traverse(&world, if address == "back" { -1 } else { 1 })
                    .await
            }
        };
        let answer = unless_interrupted(answer)?.unwrap_or_default();
        let remarks = action.settle().await;
        match text_of(&answer["errorText"]) {
            "" => {}
            // What stopped it, a download or `allowed_origins`, is told in its own words.
            "net::ERR_ABORTED" if answer["isDownload"] == true || remarks.is_err() => {
                return Ok(told("That is a download.".into(), remarks?));
            }
            cause => {
                return Err(Error::Failed(format!(
                    "{} could not be loaded: {cause}.",
                    quote_short(address, 200)
                )));
            }
        }
        let left = self.scene.state().frame_of(&world).is_none();
        let held = !left && matches!(self.scene.state().obstacle(&tab), Some(Error::Dialog(_)));
        Ok(told(
            if held { "Not opened yet." } else { "Opened." }.into(),
            remarks?,
        ))
    }

    fn give_up_loading(&self, tab: &str) {
        if let Some(tab) = self
            .scene
            .state()
            .tab_mut(tab)
            .filter(|tab| tab.is_overdue())
        {
            self.scene
                .connection
                .post(&tab.session, StopLoadingParams::default());
            tab.frames
                .values_mut()
                .for_each(|frame| frame.navigation = None);
        }
    }

    fn absolute(&self, address: &str) -> Result<Url> {
        let host = address.split(AFTER_HOST).next().unwrap_or_default();
        let has_port = host
            .rsplit_once(':')
            .is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        let is_local = host.starts_with("localhost") || host.starts_with("127.");
        let parsed = if host.is_empty() {
            Url::parse(&self.url().unwrap_or_default()).and_then(|base| base.join(address))
        } else if (has_port && !host.starts_with("javascript") && !host.starts_with("data"))
            || !host.contains(':')
        {
            Url::parse(&format!(
                "{}://{address}",
                if is_local { "http" } else { "https" }
            ))
        } else {
            Url::parse(address)
        };
        let url = parsed.ok().filter(|_| !address.is_empty());
        let url = url.ok_or_else(|| {
            Error::refused(format!("{} is not a URL.", quote_short(address, 200)))
        })?;
        if !self.scene.origins.allows(url.as_str()) {
            return Err(Error::refused(self.scene.origins.refusal(url.as_str())));
        }
        Ok(url)
    }

    async fn traverse(&self, world: &World, step: i64) -> Result<Value> {
        let history = self
            .command(world, GetNavigationHistoryParams::default())
            .await?;
        let at = history["currentIndex"]
            .as_i64()
            .and_then(|at| usize::try_from(at + step).ok());
        let entry = at
            .map(|at| &history["entries"][at])
            .filter(|entry| self.scene.origins.allows(text_of(&entry["url"])));
        let id = entry
            .and_then(|entry| entry["id"].as_i64())
            .ok_or_else(|| Error::refused("There is no page in that direction."))?;
        self.command(world, NavigateToHistoryEntryParams::new(id))
            .await
    }
}
