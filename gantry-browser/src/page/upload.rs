//! Giving files to a page.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::dom::SetFileInputFilesParams;
use chromiumoxide_cdp::cdp::browser_protocol::page::SetInterceptFileChooserDialogParams;
use serde_json::{Value, json};

use super::action::{Patience, unless_interrupted};
use super::pointer::{Goal, Intent};
use super::{Click, Page, Ref, Spot};
use crate::scene::{State, World};
use crate::text::quote;
use crate::{Error, Result, files};

const CHOOSER_LIMIT: Duration = Duration::from_secs(2);

impl Page {
    /// Gives files from the `files` folder to a file input, or to the chooser that `target` opens.
    pub async fn upload(&self, target: Ref, paths: &[String]) -> Result<String> {
        let (folder, _) = self
            .scene
            .downloads
            .as_ref()
            .ok_or_else(|| Error::refused("Uploads need `files` under [tools.browser]."))?;
        let files = paths
            .iter()
            .map(|path| files::uploadable(folder, &self.private, path))
            .collect::<Result<Vec<_>>>()?;
        if files.is_empty() {
            return Err(Error::refused("Give at least one path."));
        }
        let goal = self.goal(Spot::Element(target)).await?;
        let (world, input) = if self
            .ask_patiently(&goal.world, "takesFiles", json!([target]))
            .await?
        {
            drop(
                self.approach(&goal, Intent::Use, &mut Patience::new())
                    .await?,
            );
            (
                goal.world.clone(),
                self.handle(&goal.world, "fileInput", target).await?,
            )
        } else {
            self.open_chooser(&goal).await?
        };
        let names: Vec<_> = files
            .iter()
            .map(|file| file.file_name().unwrap_or_default().to_string_lossy())
            .collect();
        let kind = |name: &str| json!({ "name": name, "type": mime_guess::from_path(name).first_raw().unwrap_or_default() });
        self.ask_about::<()>(
            &world,
            "checkFiles",
            &input,
            names.iter().map(|name| kind(name)).collect::<Value>(),
        )
        .await?;

        let action = self.begin(&world);
        let paths = files
            .iter()
            .map(|file| file.to_string_lossy().into_owned())
            .collect();
        let set = SetFileInputFilesParams {
            object_id: Some(input.into()),
            ..SetFileInputFilesParams::new(paths)
        };
        unless_interrupted(self.command(&world, set).await)?;
        self.release_handles(&world);
        action.leave_focus(Some(target), false);
        action
            .finish(format!(
                "Uploaded {}.",
                names
                    .iter()
                    .map(|name| quote(name))
                    .collect::<Vec<_>>()
                    .join(", ")
            ))
            .await
    }

    /// Clicks, and gives a handle on the input whose chooser that opens.
    async fn open_chooser(&self, goal: &Goal) -> Result<(Arc<World>, String)> {
        let intercept = |on| {
            self.scene.connection.post(
                &goal.world.session,
                SetInterceptFileChooserDialogParams::new(on),
            )
        };
        intercept(true);
        let opened = async {
            let (_action, aimed) = self.press_on(goal, Click::Single).await?;
            let chooser = |state: &mut State| {
                let tab = state.tab_mut(&goal.world.tab)?;
                let (frame, node) = tab.chooser.take()?;
                Some((tab.frames.get(&frame)?.world.clone()?, node))
            };
            let missing = || {
                Error::Failed(format!(
                    "{} was clicked, but opened no file chooser. Nothing was uploaded.",
                    aimed.title
                ))
            };
            self.scene
                .within(CHOOSER_LIMIT, chooser)
                .await
                .ok_or_else(missing)
        };
        let opened = opened.await;
        intercept(self.scene.launched);
        let (world, node) = opened?;
        if node == 0 {
            return Err(Error::Failed(
                "The page picks files without a file input, so it cannot be given any. Nothing was uploaded.".into(),
            ));
        }
        let input = self.resolve(&world, node).await?;
        Ok((world, input))
    }
}
