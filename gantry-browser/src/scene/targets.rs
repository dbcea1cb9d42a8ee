//! Taking charge of new tabs and out-of-process frames, before they run.

use chromiumoxide_cdp::cdp::browser_protocol::{emulation, fetch, network, page, target};
use chromiumoxide_cdp::cdp::js_protocol::runtime;
use serde_json::Value;
use tokio::time::Instant;
use url::Url;

use super::events::address_of;
use super::{Frame, Navigation, Note, Scene, State, Tab, tab_name};
use crate::cdp::{BROWSER, EARLY_REPLY, text_of};
use crate::script;

impl Scene {
    pub(crate) fn auto_attach(only: Option<&str>) -> target::SetAutoAttachParams {
        let entry = |kind| target::FilterEntry::builder().r#type(kind).build();
        target::SetAutoAttachParams {
            flatten: Some(true),
            filter: only.map(|kind| target::TargetFilter::new(vec![entry(kind)])),
            ..target::SetAutoAttachParams::new(true, true)
        }
    }

    /// Returns whether the target is ours.
    pub(super) fn attached(&self, state: &mut State, parent: &str, params: &Value) -> bool {
        let (info, session) = (&params["targetInfo"], text_of(&params["sessionId"]));
        let id = text_of(&info["targetId"]);
        let in_context = self
            .context
            .as_ref()
            .is_none_or(|context| info["browserContextId"] == **context);
        let is_tab =
            parent == BROWSER && info["type"] == "page" && info["subtype"].is_null() && in_context;
        let tab = match state.sessions.get(parent) {
            Some(tab) if info["type"] == "iframe" => tab.clone(),
            None if is_tab && state.tab(id).is_none() => id.to_owned(),
            _ => return false,
        };
        let mut theirs = false;
        if is_tab {
            let url = text_of(&info["url"]);
            if state.adopting && !self.origins.shows(url) {
                return false;
            }
            theirs = self.is_theirs(state, info);
            let is_popup = !state.adopting && !info["openerId"].is_null();
            let navigation = is_popup.then(|| Navigation::new(false));
            let main = Frame {
                url: url.to_owned(),
                navigation,
                ..Frame::default()
            };
            state.tabs_opened += 1;
            state.tabs.push(Tab {
                id: tab.clone(),
                number: state.tabs_opened,
                theirs,
                session: session.to_owned(),
                title: text_of(&info["title"]).to_owned(),
                frames: [(tab.clone(), main)].into(),
                ..Tab::default()
            });
            if !state.adopting && !theirs {
                state.popup_due = None;
                state.note(Note::Opened(tab.clone()));
            }
        } else if let Some(tab) = state.tab_mut(&tab) {
            let frame = tab.frames.entry(id.to_owned()).or_default();
            frame.url = text_of(&info["url"]).to_owned();
            frame.moved = Some(Instant::now());
        }
        state.sessions.insert(session.to_owned(), tab);
        self.prepare(session, is_tab && !theirs);
        if is_tab && info["url"] == "" {
            self.learn_address(session, id.to_owned());
        }
        true
    }

    /// A tab that is opened with Control held does not wait for us, and may have arrived unheard.
    fn learn_address(&self, session: &str, id: String) {
        let asked = self
            .connection
            .send(session, page::GetFrameTreeParams::default());
        let scene = self.me.clone();
        tokio::spawn(async move {
            let (tree, scene) = (asked.await.ok()?, scene.upgrade()?);
            let mut state = scene.state();
            let tab = state.tab_mut(&id).filter(|tab| tab.url().is_empty())?;
            let frame = &tree["frameTree"]["frame"];
            Url::parse(text_of(&frame["url"])).ok()?;
            tab.frames.get_mut(&id)?.url = address_of(frame);
            Some(())
        });
    }

    /// Whether a person opened this tab, in a browser that is not ours alone.
    fn is_theirs(&self, state: &State, info: &Value) -> bool {
        // A link that is opened with Control held has no opener.
        let ours = match info["openerId"].as_str() {
            Some(opener) => state.tab(opener).is_some_and(|tab| !tab.theirs),
            None => state.popup_due.is_some_and(|at| at.elapsed().as_secs() < 1),
        };
        !self.launched && self.context.is_none() && (state.adopting || !ours)
    }

    /// Makes a tab current, and ours.
    pub(crate) fn work_in(&self, state: &mut State, id: &str) {
        let Some(at) = state.tabs.iter().position(|tab| tab.id == id) else {
            return;
        };
        state.tabs[..=at].rotate_right(1);
        if std::mem::take(&mut state.tabs[0].theirs) {
            self.keep_focused(&state.tabs[0].session);
        }
    }

    /// Whether the model may hear of a tab.
    pub(crate) fn may_name(&self, state: &State, tab: &Tab) -> bool {
        !state.discarded.contains(&tab.id) && (!tab.theirs || self.origins.shows(tab.url()))
    }

    fn keep_focused(&self, session: &str) {
        let focused = emulation::SetFocusEmulationEnabledParams::new(true);
        self.connection.post(session, focused);
    }

    fn prepare(&self, session: &str, is_our_tab: bool) {
        let connection = &self.connection;
        connection.post(session, page::EnableParams::default());
        connection.post(session, runtime::EnableParams::default());
        let early_reply = runtime::AddBindingParams {
            execution_context_name: Some(script::WORLD.into()),
            ..runtime::AddBindingParams::new(EARLY_REPLY)
        };
        connection.post(session, early_reply);
        // Only the comings and goings of requests matter, so no bodies are kept.
        let unbuffered = network::EnableParams::builder()
            .max_total_buffer_size(1)
            .max_resource_buffer_size(1)
            .max_post_data_size(1);
        connection.post(session, unbuffered.build());
        for (source, world) in [
            (script::ISOLATED.as_str(), Some(script::WORLD)),
            (script::HOOK, None),
        ] {
            let script = page::AddScriptToEvaluateOnNewDocumentParams {
                world_name: world.map(Into::into),
                run_immediately: Some(true),
                ..page::AddScriptToEvaluateOnNewDocumentParams::new(source)
            };
            connection.post(session, script);
        }
        self.intercept_documents(session);
        connection.post(session, Self::auto_attach(None));
        if self.launched {
            connection.post(
                session,
                page::SetInterceptFileChooserDialogParams::new(true),
            );
        }
        if is_our_tab {
            self.keep_focused(session);
        }
        if is_our_tab && (self.launched || self.context.is_some()) {
            self.set_viewport(session);
        }
        connection.post(session, runtime::RunIfWaitingForDebuggerParams::default());
    }

    pub(crate) fn intercept_documents(&self, session: &str) {
        if self.origins.restricts() {
            let documents = fetch::RequestPattern::builder()
                .resource_type(network::ResourceType::Document)
                .build();
            self.connection.post(
                session,
                fetch::EnableParams::builder().pattern(documents).build(),
            );
        }
    }

    pub(crate) fn set_viewport(&self, session: &str) {
        let (width, height) = self.viewport;
        self.connection.post(
            session,
            emulation::SetDeviceMetricsOverrideParams::new(width, height, 1.0, false),
        );
    }

    pub(super) fn detached(state: &mut State, session: &str) {
        let Some(id) = state.sessions.remove(session) else {
            return;
        };
        let Some(at) = state.tabs.iter().position(|tab| tab.id == id) else {
            return;
        };
        if state.tabs[at].session != session {
            state.tabs[at].forget_worlds(|world| world.session == session);
            return;
        }
        let tab = state.tabs.remove(at);
        state.sessions.retain(|_, owner| *owner != id);
        if !state.discarded.remove(&id) && at == 0 {
            state.note(Note::Plain(format!("The tab {} closed.", tab_name(&tab))));
        }
    }

    /// Closes a tab that the model has no need to hear of again.
    pub(crate) fn discard(&self, state: &mut State, id: &str) {
        state.discarded.insert(id.to_owned());
        self.connection
            .post(BROWSER, target::CloseTargetParams::new(id.to_owned()));
    }
}

impl Tab {
    pub(super) fn forget_worlds(&mut self, mut gone: impl FnMut(&super::World) -> bool) {
        for frame in self.frames.values_mut() {
            frame.world.take_if(|world| gone(world));
        }
    }
}
