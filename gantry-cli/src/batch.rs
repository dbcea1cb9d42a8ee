//! `gantry batch`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use gantry_runtime::batch::{Batch, read_rows};
use gantry_runtime::{CancellationToken, GantryEngine};
use gantry_spec::BudgetConfig;
use indicatif::{ProgressBar, ProgressStyle};

use crate::arguments::{Agent, on_change};
use crate::{exit_status, signals, terminal};

#[derive(Args)]
pub struct BatchArgs {
    #[command(flatten)]
    agent: Agent,
    /// A CSV or JSON Lines file with a column for each input
    inputs: PathBuf,
    /// How many rows run at once
    #[arg(long, short, default_value_t = Batch::default().concurrency)]
    concurrency: NonZeroUsize,
    /// Tokens for all rows together [default: the definition's budget]
    #[arg(long)]
    max_tokens: Option<u64>,
    /// Dollars for all rows together [default: the definition's budget]
    #[arg(long, value_parser = positive)]
    max_dollars: Option<f64>,
    /// Seconds for the whole batch
    #[arg(long, value_parser = positive)]
    max_seconds: Option<f64>,
    /// The most model requests in a minute
    #[arg(long)]
    requests_per_minute: Option<NonZeroU32>,
    /// The most rows that start in a minute
    #[arg(long)]
    rows_per_minute: Option<NonZeroU32>,
    /// Run every row, even those that an earlier batch finished
    #[arg(long)]
    fresh: bool,
    /// Skip the finished rows even though the instructions or the flow have changed since
    #[arg(long)]
    accept_changes: bool,
    /// Start again the rows that were stopped in an action which may have taken effect
    #[arg(long)]
    retry_unknown: bool,
}

impl BatchArgs {
    pub async fn execute(self) -> Result<ExitCode> {
        let engine = self.agent.load()?;
        let rows = read_rows(&self.inputs, engine.definition())?;
        let batch = self.batch(&engine);

        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} rows, {eta} left {msg}")?;
        let bar = ProgressBar::new(rows.len() as u64).with_style(style);
        let cancel = CancellationToken::new();
        signals::cancel_in_turn(vec![batch.drain.clone(), cancel.clone()])?;
        let (drain, notice) = (batch.drain.clone(), bar.clone());
        tokio::spawn(async move {
            drain.cancelled().await;
            notice.suspend(|| {
                terminal::say("Finishing the rows that have started. Ctrl-C again stops them.")
            });
        });

        let engine = terminal::with_prompt(engine, bar.clone()).cancel_on(cancel);
        let (mut done, mut skipped, mut failed, mut printed) = (0, 0, 0, Ok(()));
        let results = batch.run(&engine, rows, |row| {
            *match (row.is_done(), row.skipped) {
                (true, true) => &mut skipped,
                (true, false) => &mut done,
                (false, _) => &mut failed,
            } += 1;
            if let Err(error) = bar.suspend(|| terminal::result(row.to_json())) {
                batch.drain.cancel();
                printed = Err(error);
            }
            bar.set_message(if failed > 0 {
                format!("({failed} not done)")
            } else {
                String::new()
            });
            bar.inc(1);
        });
        let results = results.await;
        bar.finish_and_clear();
        results?;
        terminal::say(format_args!(
            "{done} rows done, {skipped} skipped as done before, {failed} not done"
        ));
        printed?;
        Ok(exit_status(failed == 0))
    }

    fn batch(&self, engine: &GantryEngine) -> Batch {
        let mut batch = Batch::default();
        batch.concurrency = self.concurrency;
        batch.budget = BudgetConfig {
            max_tokens: self.max_tokens,
            max_dollars: self.max_dollars,
            max_seconds: self.max_seconds,
        };
        batch.requests_per_minute = self.requests_per_minute;
        batch.rows_per_minute = self.rows_per_minute;
        batch.folder = Some(Batch::default_folder(engine, &self.inputs));
        batch.fresh = self.fresh;
        batch.retry_unknown = self.retry_unknown;
        batch.on_change = on_change(self.accept_changes);
        batch
    }
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number > 0.0)
        .ok_or("expected a number above 0")
}
