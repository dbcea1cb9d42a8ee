//! Applying Chromium's events to the scene. Only the fields that are needed are read.

use std::sync::Arc;

use serde_json::Value;
use tokio::time::Instant;
use url::Url;

use super::{Document, Health, Navigation, Scene, Tab, World};
use crate::cdp::{BROWSER, Event, Listener, text_of};
use crate::script;
use crate::text::quote_short;

impl Listener for Scene {
    fn hear(&self, event: &Event<'_>) -> bool {
        const NOISE: [&str; 4] = [
            "Runtime.console",
            "Runtime.exception",
            "Network.data",
            "Network.webSocket",
        ];
        if NOISE.iter().any(|noise| event.method.starts_with(noise))
            || event.method.ends_with("ExtraInfo")
        {
            return false;
        }
        let mut state = self.state();
        let tab = state.sessions.get(event.session).cloned();
        if tab.is_none() && event.session != BROWSER {
            return false;
        }
        let params = event.params();
        match (event.method, tab) {
            ("Target.attachedToTarget", _)
                if !self.attached(&mut state, event.session, &params) =>
            {
                return false;
            }
            ("Target.detachedFromTarget", _) => {
                Self::detached(&mut state, text_of(&params["sessionId"]))
            }
            ("Browser.downloadWillBegin", _) => self.download_began(&mut state, &params),
            ("Browser.downloadProgress", _) => self.download_progressed(&mut state, &params),
            ("Fetch.requestPaused", Some(tab)) => {
                self.judge_request(&mut state, &tab, event.session, &params)
            }
            ("Fetch.requestPaused", None) => {
                let tab = text_of(&params["frameId"]);
                if state.tab(tab).is_none() {
                    return false;
                }
                self.judge_request(&mut state, tab, BROWSER, &params)
            }
            (method, Some(tab))
                if announces_tab(method, &params)
                    && state.tab(&tab).is_some_and(|tab| !tab.theirs) =>
            {
                state.popup_due = Some(Instant::now());
            }
            ("Network.loadingFailed", Some(_))
                if params["type"] == "Document" && params["canceled"] == true =>
            {
                state.download_due = Some(Instant::now());
            }
            (_, Some(tab)) => state
                .tab_mut(&tab)
                .into_iter()
                .for_each(|tab| tab.apply(event, &params)),
            _ => {}
        }
        drop(state);
        self.changed.notify_waiters();
        true
    }

    fn disconnected(&self) {
        self.state().disconnected = true;
        self.changed.notify_waiters();
    }
}

impl Tab {
    fn apply(&mut self, event: &Event<'_>, params: &Value) {
        let frame_id = text_of(&params["frameId"]);
        let is_main = frame_id == self.id;
        match event.method {
            "Runtime.executionContextCreated" => {
                self.context_created(event.session, &params["context"])
            }
            "Runtime.executionContextDestroyed" => {
                self.forget_worlds(|world| params["executionContextUniqueId"] == *world.unique_id)
            }
            "Runtime.executionContextsCleared" => {
                self.forget_worlds(|world| world.session == event.session)
            }
            "Page.frameRequestedNavigation" if params["disposition"] == "currentTab" => {
                self.navigating(frame_id, false)
            }
            "Page.frameStartedNavigating"
                if !text_of(&params["navigationType"])
                    .to_lowercase()
                    .ends_with("samedocument") =>
            {
                self.navigating(frame_id, true);
            }
            "Page.frameNavigated" => self.navigated(&params["frame"]),
            "Page.navigatedWithinDocument" => {
                let frame = self.frames.entry(frame_id.to_owned()).or_default();
                frame.url = without_credentials(text_of(&params["url"]));
                frame.navigation.take_if(|navigation| !navigation.started);
                self.document.posted &= !(is_main && params["navigationType"] == "historyApi");
            }
            "Page.frameStoppedLoading" => {
                if let Some(frame) = self.frames.get_mut(frame_id) {
                    frame.navigation.take_if(|navigation| navigation.started);
                }
            }
            "Page.frameDetached" if params["reason"] != "swap" => {
                drop(self.frames.remove(frame_id))
            }
            "Page.javascriptDialogOpening" => self.dialog_opened(params),
            "Page.javascriptDialogClosed" => self.dialog = None,
            "Page.fileChooserOpened" => {
                self.chooser = Some((
                    frame_id.to_owned(),
                    params["backendNodeId"].as_i64().unwrap_or(0),
                ))
            }
            "Input.dragIntercepted" => self.drag = Some(params["data"].clone()),
            "Inspector.targetCrashed" if event.session == self.session => {
                self.health = Health::Crashed
            }
            "Inspector.targetCrashed" => self.forget_worlds(|world| world.session == event.session),
            "Network.requestWillBeSent"
                if params["type"] == "Script" || params["type"] == "Stylesheet" =>
            {
                self.fetching
                    .insert(text_of(&params["requestId"]).to_owned(), Instant::now());
            }
            "Network.requestWillBeSent" if is_main && params["type"] == "Document" => {
                self.posting = params["request"]["method"] == "POST";
            }
            "Network.responseReceived" if is_main && params["type"] == "Document" => {
                self.status = params["response"]["status"].as_u64()
            }
            "Network.loadingFinished" | "Network.loadingFailed" => {
                let ended = self.fetching.remove(text_of(&params["requestId"]));
                self.fetched = ended.map(|_| Instant::now()).or(self.fetched);
            }
            _ => {}
        }
    }

    fn context_created(&mut self, session: &str, context: &Value) {
        let frame_id = text_of(&context["auxData"]["frameId"]);
        let frame = self.frames.entry(frame_id.to_owned()).or_default();
        if context["auxData"]["isDefault"] == true {
            frame.origin = text_of(&context["origin"]).to_owned();
        } else if context["name"] == script::WORLD {
            frame.moved = None;
            frame.world = Some(Arc::new(World {
                tab: self.id.clone(),
                frame: frame_id.to_owned(),
                session: session.to_owned(),
                unique_id: text_of(&context["uniqueId"]).to_owned(),
                context_id: context["id"].as_i64().unwrap_or_default(),
                created: Instant::now(),
            }));
        }
    }

    fn navigating(&mut self, frame: &str, started: bool) {
        self.frames.entry(frame.to_owned()).or_default().navigation =
            Some(Navigation::new(started));
    }

    fn navigated(&mut self, frame: &Value) {
        let id = text_of(&frame["id"]);
        let known = self.frames.entry(id.to_owned()).or_default();
        let unreachable = frame["unreachableUrl"].as_str();
        known.url = address_of(frame);
        known.navigation = None;
        if id == self.id {
            self.load_error = unreachable.map(without_credentials);
            self.document = Document {
                posted: std::mem::take(&mut self.posting),
                is_pdf: frame["mimeType"] == "application/pdf",
            };
            self.health = Health::Sound;
            self.fetching.clear();
            self.frames.retain(|other, _| other == id);
        }
    }

    fn dialog_opened(&mut self, params: &Value) {
        let kind = text_of(&params["type"]);
        let message = match kind {
            "beforeunload" => "Leave this page? Changes may not be saved.",
            _ => text_of(&params["message"]),
        };
        self.dialog_default = text_of(&params["defaultPrompt"]).to_owned();
        let mut line = format!("{kind} dialog {}", quote_short(message, 2000));
        if !self.dialog_default.is_empty() {
            line = format!("{line} value={}", quote_short(&self.dialog_default, 200));
        }
        self.dialog = Some(line);
    }
}

fn announces_tab(method: &str, params: &Value) -> bool {
    let beside = matches!(text_of(&params["disposition"]), "newTab" | "newWindow");
    method == "Page.windowOpen" || (method == "Page.frameRequestedNavigation" && beside)
}

/// That of a frame as the protocol describes it, or the one that it failed to load.
pub(super) fn address_of(frame: &Value) -> String {
    let url = [&frame["url"], &frame["urlFragment"]].map(text_of).concat();
    without_credentials(frame["unreachableUrl"].as_str().unwrap_or(&url))
}

/// Addresses are shown to the model, and one may hold a password for basic authentication.
fn without_credentials(address: &str) -> String {
    match Url::parse(address) {
        Ok(mut url) if url.authority().contains('@') => {
            _ = (url.set_password(None), url.set_username(""));
            url.into()
        }
        _ => address.to_owned(),
    }
}
