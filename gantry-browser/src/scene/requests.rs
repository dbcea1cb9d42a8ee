//! Letting a document's request go on, or stopping it.

use chromiumoxide_cdp::cdp::browser_protocol::{fetch, network};
use serde_json::Value;
use tokio::time::Instant;

use super::{Note, Scene, State};
use crate::cdp::text_of;

impl Scene {
    pub(super) fn judge_request(
        &self,
        state: &mut State,
        tab: &str,
        session: &str,
        params: &Value,
    ) {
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
        let theirs = state.tab(tab).is_some_and(|tab| tab.theirs);
        if theirs || self.origins.allows(url) || url.starts_with("chrome-extension:") {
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
            at: Instant::now(),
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
}
