//! `gantry run` and `gantry resume`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result, anyhow};
use clap::Args;
use gantry_runtime::journal::{DEFAULT_FOLDER, StoredRun};
use gantry_runtime::{GantryEngine, Outcome, Unfinished};
use serde_json::Value;

use crate::arguments::{Agent, EarlierRun, Task, on_change};
use crate::flow_file::FlowFile;
use crate::{signals, terminal};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    agent: Agent,
    #[command(flatten)]
    task: Task,
    /// Save a successful run as a flow, which can be followed without a model
    #[arg(long, value_name = "FLOW")]
    record: Option<PathBuf>,
    /// Leave the definition's flow aside, so that the model decides every step
    #[arg(long)]
    no_flow: bool,
    /// Print {status, answer, error, steps, usage, run}
    #[arg(long)]
    json: bool,
}

impl Run {
    pub async fn execute(self) -> Result<ExitCode> {
        let engine = attended(self.agent.load()?)?.journal(DEFAULT_FOLDER);
        let engine = if self.no_flow {
            engine.without_flow()
        } else {
            engine
        };
        let flow_file = self.record.map(FlowFile::reserve).transpose()?;
        if self.task.is_given() && engine.definition().flow.is_some() {
            terminal::warning(
                "the flow is followed first, and the task goes to the model only if it breaks: add --no-flow to leave it aside",
            );
        }
        let job = self.task.job();
        let recording = flow_file.is_some();
        let mut outcome = engine
            .run(if recording { job.record() } else { job })
            .await?;
        let status = conclude(&outcome, self.json)?;
        if let Some((file, flow)) = flow_file.zip(outcome.flow.take()) {
            file.save(
                &flow.map_err(|why| anyhow!("the run finished, but cannot be recorded: {why}"))?,
            )?;
        }
        if recording && outcome.answer.is_err() {
            terminal::warning("no flow was saved, and a resumed run is not recorded");
        } else if recording && engine.definition().agent.output_schema.is_some() {
            terminal::warning(
                "unless the page shows the answer as `output_schema` wants it, following the flow still asks the model for that",
            );
        }
        Ok(status)
    }
}

#[derive(Args)]
pub struct Resume {
    #[command(flatten)]
    run: EarlierRun,
    /// Go on with this model instead
    #[arg(long, value_name = "PROVIDER:NAME")]
    model: Option<String>,
    /// Go on even though the definition has changed
    #[arg(long)]
    accept_changes: bool,
    /// Print {status, answer, error, steps, usage, run}
    #[arg(long)]
    json: bool,
}

impl Resume {
    pub async fn execute(self) -> Result<ExitCode> {
        let folder = self.run.folder()?;
        let (header, folder) = (StoredRun::read(&folder)?.header, folder.canonicalize()?);
        if let Some(directory) = header.directory.filter(|directory| directory.is_dir()) {
            std::env::set_current_dir(directory)?;
        }
        let file = header
            .file
            .context("a program started this run: resume it from that program")?;
        let model = self.model.or(header.model);
        let engine = attended(Agent { file, model }.load()?)?;
        let outcome = engine
            .resume(folder, on_change(self.accept_changes))
            .await?;
        conclude(&outcome, self.json)
    }
}

/// The engine as a person at a terminal runs it: they see each step, and can approve or interrupt.
fn attended(engine: GantryEngine) -> Result<GantryEngine> {
    let steps = terminal::Steps::new();
    let engine = terminal::with_prompt(engine, steps.spinner());
    Ok(engine
        .on_event(move |event| steps.show(event))
        .cancel_on(signals::cancel_on_signal()?))
}

fn conclude(outcome: &Outcome, json: bool) -> Result<ExitCode> {
    terminal::totals(outcome);
    match &outcome.answer {
        _ if json => terminal::result(outcome.to_json())?,
        Ok(Value::String(answer)) => terminal::result(answer)?,
        Ok(answer) => terminal::result(format_args!("{answer:#}"))?,
        Err(_) => {}
    }
    let Err(unfinished) = &outcome.answer else {
        return Ok(ExitCode::SUCCESS);
    };
    terminal::error(unfinished);
    if let (Unfinished::Cancelled | Unfinished::Model(_) | Unfinished::Journal(_), Some(run)) =
        (unfinished, &outcome.run)
    {
        terminal::say(format_args!("To go on from here: gantry resume {run}"));
    }
    Ok(ExitCode::FAILURE)
}
