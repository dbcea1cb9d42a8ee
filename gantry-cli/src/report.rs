//! `gantry report`.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use gantry_runtime::journal::StoredRun;

use crate::arguments::EarlierRun;
use crate::terminal;

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    run: EarlierRun,
}

impl Report {
    pub fn execute(self) -> Result<ExitCode> {
        let run = StoredRun::read(&self.run.folder()?)?;
        terminal::result(gantry_runtime::report::write(&run)?.display())?;
        Ok(ExitCode::SUCCESS)
    }
}
