//! Selecting a piece of text.

use serde_json::json;

use super::action::Patience;
use super::pointer::Intent;
use super::{Page, Ref, Spot};
use crate::Result;
use crate::text::quote_short;

impl Page {
    /// Selects the one place where `text` stands, in `within` or else in the page.
    pub async fn highlight(&self, text: &str, within: Option<Ref>) -> Result<String> {
        let action = match within {
            Some(element) => {
                let goal = self.goal(Spot::Element(element)).await?;
                self.approach(&goal, Intent::Point, &mut Patience::new())
                    .await?
                    .0
            }
            None => self.begin(&self.world_or_main(None).await?),
        };
        self.ask::<()>(&action.world, "highlight", json!([within, text]))
            .await?;
        action.leave_focus(within, true);
        let mut action = action;
        // Pages hear of a new selection a moment later.
        action.stirred = true;
        action
            .finish(format!("Highlighted {}.", quote_short(text, 100)))
            .await
    }
}
