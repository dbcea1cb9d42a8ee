//! `gantry mcp`.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use crate::arguments::Agent;
use crate::signals;

#[derive(Args)]
pub struct Mcp {
    #[command(flatten)]
    agent: Agent,
}

impl Mcp {
    pub async fn execute(self) -> Result<ExitCode> {
        let engine = self.agent.load()?.cancel_on(signals::cancel_on_signal()?);
        engine
            .serve_mcp(tokio::io::stdin(), tokio::io::stdout())
            .await?;
        Ok(ExitCode::SUCCESS)
    }
}
