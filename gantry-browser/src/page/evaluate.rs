//! Running a model's script.

use std::sync::Arc;

use chromiumoxide_cdp::cdp::js_protocol::runtime::{CallFunctionOnParams, EvaluateParams};
use serde_json::json;

use super::Page;
use super::action::unless_interrupted;
use super::call::{OBJECT_GROUP, returned};
use crate::cdp::text_of;
use crate::scene::World;
use crate::{Error, Result};

impl Page {
    /// Runs `script` in the page's own world, and gives its value as JSON. A promise is awaited.
    pub async fn evaluate(&self, script: &str) -> Result<String> {
        let world = self.main_world().await?;
        self.scene.check_origin(&world)?;
        let action = self.begin(&world);
        let mut value = self.value_of(&world, script).await;
        if matches!(&value, Err(Error::Protocol(thrown)) if thrown.contains("Illegal return")) {
            let body = format!("(async () => {{ {script}\n}})()");
            value = self.value_of(&world, &body).await;
        }
        self.release_handles(&world);
        let (text, threw) = match unless_interrupted(value) {
            Ok(value) => (value.unwrap_or_else(|| "undefined".into()), false),
            Err(Error::Protocol(thrown)) => (format!("The script threw {thrown}"), true),
            Err(error) => return Err(error),
        };
        let shown = unless_interrupted(self.without_passwords(&world, text).await)?;
        let shown = shown.unwrap_or_else(|| "The script ran.".into());
        if threw {
            Err(Error::Failed(shown))
        } else {
            action.finish(shown).await
        }
    }

    /// A script can reach into frames, so each masks its own.
    async fn without_passwords(&self, main: &Arc<World>, mut text: String) -> Result<String> {
        let mut worlds = vec![Arc::clone(main)];
        if let Some(tab) = self.scene.state().tab(&main.tab) {
            // One in another process is out of the script's reach.
            let is_near =
                |world: &&Arc<World>| world.session == main.session && world.frame != main.frame;
            worlds.extend(tab.worlds().filter(is_near).cloned());
        }
        for world in worlds {
            text = self.ask(&world, "withoutPasswords", json!([text])).await?;
        }
        Ok(text)
    }

    async fn value_of(&self, world: &World, source: &str) -> Result<String> {
        // REPL mode allows `await` and declaring a name again, but leaves a promise as it is.
        let evaluate = EvaluateParams::builder()
            .expression(source)
            .repl_mode(true)
            .await_promise(true)
            .object_group(OBJECT_GROUP);
        let mut value = returned(self.command(world, evaluate.build()?).await?)?;
        if value["type"] == "function" {
            return Ok("A function, which was not called.".into());
        }
        if let Some(handle) = value["objectId"].as_str() {
            let awaited = CallFunctionOnParams::builder()
                .function_declaration("async function () { return this }")
                .object_id(handle.to_owned())
                .await_promise(true)
                .return_by_value(true);
            value = returned(self.command(world, awaited.build()?).await?)?;
        }
        Ok(
            match (value.get("value"), value.get("unserializableValue")) {
                (Some(json), _) => json.to_string(),
                (None, Some(number)) => text_of(number).into(),
                (None, None) => "undefined".into(),
            },
        )
    }
}
