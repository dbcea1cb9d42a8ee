//! `gantry explain` and `gantry schema`.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use gantry_spec::codes::{self, Code};
use gantry_spec::{manual, schema};

use crate::terminal;

#[derive(Args)]
pub struct Explain {
    /// A diagnostic's code, such as G101 [default: list them all]
    #[arg(value_parser = known_code)]
    code: Option<&'static Code>,
}

fn known_code(text: &str) -> Result<&'static Code, &'static str> {
    codes::find(text).ok_or("there is no such code; `gantry explain` lists them")
}

impl Explain {
    pub fn execute(self) -> Result<ExitCode> {
        let list = || {
            codes::all()
                .map(|code| format!("{}  {}\n", code.id, code.title))
                .collect()
        };
        terminal::result(self.code.map_or_else(list, manual::explanation).trim_end())?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Args)]
pub struct Schema {
    /// The schema of a flow file instead
    #[arg(long)]
    flow: bool,
}

impl Schema {
    pub fn execute(self) -> Result<ExitCode> {
        let schema = if self.flow {
            schema::flow()
        } else {
            schema::definition()
        };
        terminal::result(format_args!("{schema:#}"))?;
        Ok(ExitCode::SUCCESS)
    }
}
