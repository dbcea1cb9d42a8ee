//! Answering `alert`, `confirm`, `prompt` and the question on leaving a page.

use chromiumoxide_cdp::cdp::browser_protocol::page::HandleJavaScriptDialogParams;
use serde_json::json;
use tokio::time::{sleep, timeout};

use super::Page;
use super::call::{FRAME_LIMIT, PROBE_LIMIT};
use crate::scene::{State, World};
use crate::{Error, Result};

impl Page {
    /// Ends once another tab's dialog has stopped `world` too, as it does when they share a process.
    pub(super) async fn held_up_by_dialog(&self, world: &World) -> Error {
        let elsewhere = |state: &mut State| {
            let mut others = state.tabs.iter().filter(|tab| tab.id != world.tab);
            others.find_map(|tab| Some(format!("{} in tab #{}", tab.dialog.as_ref()?, tab.number)))
        };
        loop {
            self.scene.when(elsewhere).await;
            let probe = timeout(PROBE_LIMIT, self.tell(world, "status", json!([]))).await;
            if let (Err(_), Some(line)) = (probe, elsewhere(&mut self.scene.state())) {
                return Error::Dialog(format!("{line} (switch to it first)"));
            }
            sleep(PROBE_LIMIT).await;
        }
    }

    /// Answers the native dialog that is open. A prompt that is given no `text` keeps its own.
    pub async fn answer_dialog(&self, accept: bool, text: Option<&str>) -> Result<String> {
        let id = self.current_tab(true).await?;
        let open = |state: &mut State| {
            let tab = state.tab_mut(&id)?;
            // Taken now, since the next dialog can open before this one's end is reported.
            let dialog = tab.dialog.take()?;
            Some((
                tab.session.clone(),
                tab.world(),
                dialog,
                tab.dialog_default.clone(),
            ))
        };
        let open = self.scene.within(FRAME_LIMIT / 6, open).await;
        let (session, world, dialog, default) = open.ok_or_else(|| {
            Error::refused(
                "No dialog is open. One drawn by the page is answered with browser_click.",
            )
        })?;
        let prompt_text = Some(text.map_or(default, Into::into));
        let action = world.map(|world| self.resume(&world));
        let answered = self.scene.connection.send(
            &session,
            HandleJavaScriptDialogParams {
                accept,
                prompt_text,
            },
        );
        timeout(FRAME_LIMIT, answered)
            .await
            .map_err(|_| Error::Hung)??;
        let kind = dialog.split(' ').next().unwrap_or_default();
        let done = format!(
            "{} the {kind}.",
            if accept { "Accepted" } else { "Dismissed" }
        );
        let Some(action) = action else {
            return Ok(done);
        };
        drop(self.tell(&action.world, "carryOn", json!([])));
        action.finish(done).await
    }
}
