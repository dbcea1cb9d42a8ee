//! `gantry run` and `gantry resume`.

use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, anyhow, ensure};
use clap::Args;
use gantry_runtime::journal::{DEFAULT_FOLDER, StoredRun};
use gantry_runtime::{GantryEngine, OnChange, Outcome, Unfinished};
use gantry_spec::Flow;
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::open::{Agent, Task};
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
    /// A run's id or folder [default: the latest under .gantry/runs]
    run: Option<PathBuf>,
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
        let folder = StoredRun::find(Path::new(DEFAULT_FOLDER), self.run.as_deref())?;
        let (header, folder) = (StoredRun::read(&folder)?.header, folder.canonicalize()?);
        if let Some(directory) = header.directory.filter(|directory| directory.is_dir()) {
            std::env::set_current_dir(directory)?;
        }
        let file = header
            .file
            .context("a program started this run: resume it from that program")?;
        let engine = attended(
            Agent {
                file,
                model: self.model.or(header.model),
            }
            .load()?,
        )?;
        let on_change = if self.accept_changes {
            OnChange::Accept
        } else {
            OnChange::Refuse
        };
        conclude(&engine.resume(folder, on_change).await?, self.json)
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

/// A place for a flow, made sure of before the run that it will cost.
struct FlowFile(PathBuf);

impl FlowFile {
    fn reserve(path: PathBuf) -> Result<Self> {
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

    fn save(self, flow: &Flow) -> Result<()> {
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
