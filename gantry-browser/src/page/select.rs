//! Choosing an option of a list.

use serde::Deserialize;
use serde_json::json;

use super::action::{Action, Patience, told, unless_interrupted};
use super::keyboard::Field;
use super::pointer::{Aimed, Intent};
use super::{Click, Page, Ref, Spot, Typing};
use crate::Result;
use crate::keys::Chord;
use crate::text::quote_short;

#[derive(Deserialize)]
struct Offered {
    id: Ref,
    /// It is chosen already, and a click would undo that.
    taken: bool,
}

impl Page {
    /// Chooses an option by its label, in a native list or a custom one.
    pub async fn select(&self, target: Ref, option: &str) -> Result<String> {
        let world = self.world_of(target).await?;
        let list: Field = self
            .ask_patiently(&world, "fieldRef", json!([target, "select"]))
            .await?;
        if list.suggests {
            let text: String = self
                .ask_patiently(&world, "suggestion", json!([list.id, option]))
                .await?;
            return self.type_text(list.id, Typing::plain(&text)).await;
        }
        let (action, aimed) = if list.native {
            self.choose_native(list.id, option).await?
        } else {
            self.choose_custom(&list, option).await?
        };
        let remarks = action.settle().await?;
        action.leave_focus(Some(list.id), false);
        if list.native {
            let label = self.ask::<String>(&world, "endChoosing", json!([list.id]));
            let label = unless_interrupted(label.await)?;
            let label = quote_short(label.as_deref().unwrap_or(option), 100);
            return Ok(told(
                format!("Selected {label} in {}.", aimed.title),
                remarks,
            ));
        }
        let check = ("unchosen", json!([list.id]));
        let remarks = self.read_back(&world, check, remarks).await?;
        Ok(told(format!("Selected {}.", aimed.title), remarks))
    }

    async fn choose_native(&self, list: Ref, option: &str) -> Result<(Action<'_>, Aimed)> {
        // On macOS an arrow key opens the list instead of stepping through it.
        let by_key = cfg!(not(target_os = "macos")) && self.scene.launched;
        let goal = self.goal(Spot::Element(list)).await?;
        let mut patience = Patience::new();
        loop {
            let (action, aimed) = self.approach(&goal, Intent::Use, &mut patience).await?;
            let chosen = async {
                let key = unless_interrupted(
                    self.ask::<Option<String>>(
                        &goal.world,
                        "beginChoosing",
                        json!([list, option, by_key]),
                    )
                    .await,
                )?;
                let Some(key) = key.flatten() else {
                    return Ok(());
                };
                action.stroke(&Chord::parse(&key)?).await?;
                action.landed(false).await
            };
            if patience.bear(chosen.await).await?.is_some() {
                return Ok((action, aimed));
            }
        }
    }

    async fn choose_custom(&self, list: &Field, option: &str) -> Result<(Action<'_>, Aimed)> {
        let goal = self.goal(Spot::Element(list.id)).await?;
        drop(self.tell(&goal.world, "noteOptions", json!([list.id])));
        if !list.open {
            self.press_on(&goal, Click::Single)
                .await?
                .0
                .settle()
                .await?;
        }
        let search = self.ask(&goal.world, "searchRef", json!([list.id, option]));
        if let Some(search) = search.await? {
            self.type_text(search, Typing::plain(option)).await?;
        }
        let option: Offered = self
            .ask_patiently(&goal.world, "optionRef", json!([list.id, option]))
            .await?;
        let goal = self.goal(Spot::Element(option.id)).await?;
        if option.taken {
            self.approach(&goal, Intent::Use, &mut Patience::new())
                .await
        } else {
            self.press_on(&goal, Click::Single).await
        }
    }
}
