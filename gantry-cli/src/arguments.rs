//! Arguments that several commands share.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap::Args;
use gantry_runtime::journal::{DEFAULT_FOLDER, StoredRun};
use gantry_runtime::{GantryEngine, Job, OnChange};

use crate::terminal;

/// Marks an error as a fault of the command line.
#[derive(Debug)]
pub struct WrongUsage;

impl std::fmt::Display for WrongUsage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("wrong usage")
    }
}

#[derive(Args)]
pub struct Agent {
    /// The agent's definition
    pub file: PathBuf,
    /// Use this model instead of the definition's; add @BASE_URL for a server of your own
    #[arg(long, value_name = "PROVIDER:NAME")]
    pub model: Option<String>,
}

impl Agent {
    /// Checks the definition, and shows its warnings.
    pub fn load(&self) -> Result<GantryEngine> {
        let engine = GantryEngine::load(&self.file)?;
        engine.warnings().iter().for_each(terminal::say);
        Ok(match &self.model {
            Some(choice) => engine.with_model(choice).context(WrongUsage)?,
            None => engine,
        })
    }
}

#[derive(Args)]
pub struct Task {
    /// What to do, instead of the definition's task
    task: Option<String>,
    /// A value for one of the definition's [inputs]
    #[arg(long = "input", short, value_name = "NAME=VALUE", value_parser = name_and_value)]
    inputs: Vec<(String, String)>,
}

impl Task {
    pub fn is_given(&self) -> bool {
        self.task.is_some()
    }

    pub fn job(self) -> Job {
        let job = self
            .task
            .map_or_else(Job::new, |task| Job::new().task(task));
        self.inputs
            .into_iter()
            .fold(job, |job, (name, value)| job.input(name, value))
    }
}

#[derive(Args)]
pub struct EarlierRun {
    /// A run's id or folder [default: the latest under .gantry/runs]
    run: Option<PathBuf>,
}

impl EarlierRun {
    pub fn folder(&self) -> Result<PathBuf> {
        Ok(StoredRun::find(
            Path::new(DEFAULT_FOLDER),
            self.run.as_deref(),
        )?)
    }
}

/// What `--accept-changes` means.
pub fn on_change(accept: bool) -> OnChange {
    if accept {
        OnChange::Accept
    } else {
        OnChange::Refuse
    }
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}
