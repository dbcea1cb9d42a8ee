//! `gantry report`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use gantry_runtime::journal::{DEFAULT_FOLDER, StoredRun};

use crate::terminal;

#[derive(Args)]
pub struct Report {
    /// A run's id or folder [default: the latest under .gantry/runs]
    run: Option<PathBuf>,
}

impl Report {
    pub fn execute(self) -> Result<ExitCode> {
        let run = StoredRun::read(&StoredRun::find(
            Path::new(DEFAULT_FOLDER),
            self.run.as_deref(),
        )?)?;
        terminal::result(gantry_runtime::report::write(&run)?.display())?;
        Ok(ExitCode::SUCCESS)
    }
}
