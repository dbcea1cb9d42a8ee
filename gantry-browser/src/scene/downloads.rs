//! Following downloads, and keeping those that finish.

use serde_json::Value;
use tokio::time::Instant;

use super::{Note, Scene, State};
use crate::cdp::text_of;
use crate::files;
use crate::text::{quote, quote_short};

impl Scene {
    pub(super) fn download_began(&self, state: &mut State, params: &Value) {
        let frame = text_of(&params["frameId"]);
        let name = text_of(&params["suggestedFilename"]);
        let mut ours = state.tabs.iter_mut().filter(|tab| !tab.theirs);
        match ours.find_map(|tab| tab.frames.get_mut(frame)) {
            Some(frame) => frame.navigation = None,
            None if self.context.is_some() => return,
            None if self.launched => {}
            None => {
                let guid = text_of(&params["guid"]).to_owned();
                return drop(state.their_downloads.insert(guid, name.to_owned()));
            }
        }
        state.last_download = Some(Instant::now());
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

    /// Chromium routes all downloads alike, so a person's own is moved to where they will look for it.
    fn hand_back(&self, guid: &str, name: String) {
        if let (Some((_, staging)), Some(home)) = (&self.downloads, std::env::home_dir()) {
            let staged = staging.path().join(guid);
            tokio::task::spawn_blocking(move || {
                files::keep(&staged, &home.join("Downloads"), &name)
            });
        }
    }

    pub(super) fn download_progressed(&self, state: &mut State, params: &Value) {
        let guid = text_of(&params["guid"]).to_owned();
        if params["state"] == "completed"
            && let Some(name) = state.their_downloads.remove(&guid)
        {
            return self.hand_back(&guid, name);
        }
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
