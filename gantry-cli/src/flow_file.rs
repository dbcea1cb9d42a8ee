//! The file that `gantry run --record` writes.

use std::io::Write as _;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use gantry_spec::Flow;
use tempfile::NamedTempFile;

use crate::terminal;

/// A place for a flow, made sure of before the run that it will cost.
pub struct FlowFile(PathBuf);

impl FlowFile {
    pub fn reserve(path: PathBuf) -> Result<Self> {
        let is_flow =
            |text: String| text.trim().is_empty() || toml::from_str::<Flow>(&text).is_ok();
        let replaceable = !path.exists() || std::fs::read_to_string(&path).is_ok_and(is_flow);
        ensure!(
            replaceable,
            "{} exists and is not a flow: choose another name",
            path.display()
        );
        let file = Self(path);
        file.draft()?;
        Ok(file)
    }

    fn draft(&self) -> Result<NamedTempFile> {
        let folder = std::path::absolute(&self.0)?.with_file_name("");
        let draft =
            tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path));
        draft.with_context(|| format!("cannot write {}", self.0.display()))
    }

    pub fn save(self, flow: &Flow) -> Result<()> {
        let mut draft = self.draft()?;
        draft.write_all(flow.to_toml().as_bytes())?;
        draft.persist(&self.0)?;
        for (step, number) in flow
            .steps
            .iter()
            .zip(1..)
            .filter(|(step, _)| step.target.is_some() && step.expect.is_none())
        {
            terminal::warning(format_args!(
                "nothing lasting appeared after step {number} ({}): give it an `expect`",
                step.tool
            ));
        }
        let (steps, path) = (flow.steps.len(), self.0.display());
        terminal::say(format_args!(
            "Recorded {steps} steps in {path}. To follow them, set `flow` under [agent]."
        ));
        Ok(())
    }
}
