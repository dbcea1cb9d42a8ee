//! Typing, and pressing a key.

use chromiumoxide_cdp::cdp::browser_protocol::input::InsertTextParams;
use serde::Deserialize;
use serde_json::json;

use super::action::{Action, Patience, told, unless_interrupted};
use super::pointer::Intent;
use super::{Page, Ref, Spot};
use crate::cdp::lock;
use crate::keys::Chord;
use crate::{Error, Result};

/// What to type.
#[derive(Clone, Copy)]
pub struct Typing<'a> {
    /// The text.
    pub text: &'a str,
    /// When the text holds a secret: what to show in its place, wherever the field is seen.
    pub shown_as: Option<&'a str>,
}

#[derive(Deserialize)]
pub(super) struct Field {
    pub id: Ref,
    pub native: bool,
    pub open: bool,
    /// It is a text field with a `<datalist>`.
    pub suggests: bool,
}

#[derive(Deserialize)]
struct Edit {
    insert: Option<String>,
    rest: String,
    /// The field listens for keys, so each character needs its own.
    #[serde(default)]
    keys: bool,
}

impl<'a> Typing<'a> {
    pub(super) fn plain(text: &'a str) -> Self {
        Self {
            text,
            shown_as: None,
        }
    }
}

#[derive(Default, Deserialize)]
struct ReadBack {
    note: String,
    rejected: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Focus {
    title: String,
    in_frame: bool,
}

impl Action<'_> {
    pub(super) async fn stroke(&self, chord: &Chord) -> Result<()> {
        let [down, up] = chord.events();
        drop(self.input(down));
        self.delivered(self.input(up)).await
    }
}

impl Page {
    /// The origin of the document that `target` is in, as Chromium reports it.
    pub async fn origin_of(&self, target: Ref) -> Result<String> {
        let world = self.world_of(target).await?;
        Ok(self
            .scene
            .state()
            .frame_of(&world)
            .ok_or(Error::Navigated)?
            .origin
            .clone())
    }

    /// Replaces a field's content in one edit, and reads it back.
    pub async fn type_text(&self, target: Ref, typing: Typing<'_>) -> Result<String> {
        let world = self.world_of(target).await?;
        let field: Field = self
            .ask_patiently(&world, "fieldRef", json!([target, "type"]))
            .await?;
        let goal = self.goal(Spot::Element(field.id)).await?;
        let text = typing.text.replace("\r\n", "\n");
        let mut patience = Patience::new();
        let (action, aimed) = loop {
            let (action, aimed) = self.approach(&goal, Intent::Use, &mut patience).await?;
            let typed = async {
                let edit = self
                    .ask(
                        &world,
                        "beginTyping",
                        json!([field.id, text, typing.shown_as]),
                    )
                    .await?;
                self.insert(&action, field.id, edit).await
            };
            if patience.bear(typed.await).await?.is_some() {
                break (action, aimed);
            }
        };
        drop(self.tell(&world, "noteTaken", json!([])));
        let remarks = action.settle().await?;
        action.leave_focus(Some(field.id), false);
        let read_back: ReadBack =
            unless_interrupted(self.ask(&world, "endTyping", json!([field.id])).await)?
                .unwrap_or_default();
        match read_back.rejected {
            Some(cause) => Err(Error::Failed(told(cause, remarks))),
            None => Ok(told(
                format!("Typed into {}{}.", aimed.title, read_back.note),
                remarks,
            )),
        }
    }

    async fn insert(&self, action: &Action<'_>, field: Ref, mut edit: Edit) -> Result<()> {
        let mut begun = false;
        while let Some(text) = edit.insert {
            if text.is_empty() {
                action.stroke(&Chord::parse("Backspace")?).await?;
            } else if edit.keys {
                for character in text.chars() {
                    let chord = Chord::parse(&character.to_string())?;
                    action.stroke(&chord).await?;
                }
            } else {
                drop(action.input(InsertTextParams::new(text)));
                action.stroke(&Chord::unidentified()).await?;
            }
            match action.landed(false).await {
                // Part of the text is in, so there is no trying again: the read-back tells the rest.
                Err(Error::Refused { .. }) if begun => break,
                landed => landed?,
            }
            if edit.rest.is_empty() {
                break;
            }
            begun = true;
            action.bar_others("keys");
            edit = self
                .ask(&action.world, "continueTyping", json!([field, edit.rest]))
                .await?;
        }
        Ok(())
    }

    /// Presses a key in `target`, or in the element last acted on if the focus is still its own.
    pub async fn press(&self, key: &str, target: Option<Ref>) -> Result<String> {
        let key = match key {
            "\n" | "\r" | "\r\n" => "Enter",
            "\t" => "Tab",
            " " => "Space",
            key => key,
        };
        let chord = Chord::parse(key)?;
        let (action, expected) = if let Some(target) = target {
            let goal = self.goal(Spot::Element(target)).await?;
            (
                self.approach(&goal, Intent::Use, &mut Patience::new())
                    .await?
                    .0,
                Some(target),
            )
        } else {
            let main = self.main_world().await?;
            let last = *lock(&self.last_target);
            let world = last.and_then(|last| self.refs.world_of(last));
            let world = world.filter(|world| {
                world.tab == main.tab && self.scene.state().frame_of(world).is_some()
            });
            (
                self.begin(world.as_ref().unwrap_or(&main)),
                last.filter(|_| world.is_some()),
            )
        };
        self.scene.check_origin(&action.world)?;
        let press = json!({ "named": target.is_some(), "harmless": chord.is_harmless() });
        let focus: Focus = self
            .ask_patiently(&action.world, "beginPress", json!([expected, press]))
            .await?;
        if !focus.in_frame {
            action.bar_others("keys");
        }
        action.stroke(&chord).await?;
        action.landed(focus.in_frame || chord.is_shortcut()).await?;
        let mut action = action;
        action.stirred = chord.moves();
        let remarks = action.settle().await?;
        action.leave_focus(expected, chord.is_harmless() || chord.is_shortcut());
        let place = if focus.title.is_empty() {
            String::new()
        } else {
            format!(" in {}", focus.title)
        };
        Ok(told(format!("Pressed {}{place}.", key.trim()), remarks))
    }
}
