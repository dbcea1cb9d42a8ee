//! Applying Chromium's events to the scene. Only the fields that are needed are read.

use std::sync::Arc;

use chromiumoxide_cdp::cdp::browser_protocol::{fetch, network};
use serde_json::Value;
use tokio::time::Instant;

use super::{Health, Navigation, Note, Scene, State, Tab, World};
use crate::cdp::{BROWSER, Event, Listener, text_of};
use crate::text::{quote, quote_short};
use crate::{files, script};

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
            ("Page.windowOpen", Some(_)) => state.popup_due = Some(Instant::now()),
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

impl Scene {
    fn judge_request(&self, state: &mut State, tab: &str, session: &str, params: &Value) {
        let (request, url) = (
            text_of(&params["requestId"]).to_owned(),
            text_of(&params["request"]["url"]),
        );
        if state.standing_in {
            let empty = fetch::FulfillRequestParams {
                response_headers: Some(vec![fetch::HeaderEntry::new("content-type", "text/html")]),
                body: Some(String::new().into()),
                ..fetch::FulfillRequestParams::new(request, 200)
            };
            return self.connection.post(session, empty);
        }
        if self.origins.allows(url) || url.starts_with("chrome-extension:") {
            return self
                .connection
                .post(session, fetch::ContinueRequestParams::new(request));
        }
        // An aborted navigation leaves the document as it was.
        self.connection.post(
            session,
            fetch::FailRequestParams::new(request, network::ErrorReason::Aborted),
        );
        let whole_tab = params["frameId"] == tab;
        state.note(Note::Blocked {
            url: url.to_owned(),
            whole_tab,
        });
        let is_empty_popup = state
            .tabs
            .iter()
            .skip(1)
            .any(|other| other.id == tab && matches!(other.url(), "" | "about:blank"));
        if whole_tab && is_empty_popup {
            self.discard(state, tab);
        }
    }

    fn download_began(&self, state: &mut State, params: &Value) {
        let frame = text_of(&params["frameId"]);
        let ours = state
            .tabs
            .iter_mut()
            .find_map(|tab| tab.frames.get_mut(frame));
        match ours {
            Some(frame) => frame.navigation = None,
            None if self.context.is_some() => return,
            None => {}
        }
        state.last_download = Some(Instant::now());
        let name = text_of(&params["suggestedFilename"]);
        if self.downloads.is_some() {
            state
                .downloads
                .insert(text_of(&params["guid"]).to_owned(), name.to_owned());
        } else {
            let fate = if self.launched {
                "was not saved: set `files` under [tools.browser]"
            } else {
                "went to the browser's own folder"
            };
            state.note(Note::Plain(format!(
                "The download {} {fate}.",
                quote_short(name, 200)
            )));
        }
    }

    fn download_progressed(&self, state: &mut State, params: &Value) {
        let guid = text_of(&params["guid"]).to_owned();
        let (Some(name), Some((folder, staging))) =
            (state.downloads.get(&guid).cloned(), &self.downloads)
        else {
            return;
        };
        let (folder, staged, scene) = (folder.clone(), staging.path().join(&guid), self.me.clone());
        let completed = match text_of(&params["state"]) {
            "inProgress" => return,
            ended => ended == "completed",
        };
        tokio::task::spawn_blocking(move || {
            let kept = completed.then(|| files::keep(&staged, &folder, &name));
            let note = match kept {
                Some(Ok(name)) => format!("Downloaded {}.", quote(&name)),
                Some(Err(cause)) => {
                    format!("The download {} could not be saved: {cause}.", quote(&name))
                }
                None => format!("The download {} failed.", quote(&name)),
            };
            if let Some(scene) = scene.upgrade() {
                let mut state = scene.state();
                state.downloads.remove(&guid);
                state.note(Note::Plain(note));
                scene.changed.notify_waiters();
            }
        });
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
                frame.url = text_of(&params["url"]).to_owned();
                frame.navigation.take_if(|navigation| !navigation.started);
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
        self.frames.entry(frame.to_owned()).or_default().navigation = Some(Navigation {
            since: Instant::now(),
            started,
        });
    }

    fn navigated(&mut self, frame: &Value) {
        let id = text_of(&frame["id"]);
        let known = self.frames.entry(id.to_owned()).or_default();
        let unreachable = frame["unreachableUrl"].as_str();
        known.url = unreachable.map_or_else(
            || {
                format!(
                    "{}{}",
                    text_of(&frame["url"]),
                    text_of(&frame["urlFragment"])
                )
            },
            Into::into,
        );
        known.navigation = None;
        if id == self.id {
            self.load_error = unreachable.map(Into::into);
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
