//! The loop over each wire format, and what follows a run, through each interface.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use gantry_runtime::journal::{DEFAULT_FOLDER, StoredRun};
use gantry_runtime::{Job, OnChange, gantry_agent, report};
use gantry_tests::stand_in::{Answer, Fault, Format, StandIn};
use serde_json::{Value, json};

use super::{Interface, SCALES, Subject, Times};
use crate::copy::in_scratch;
use crate::measure::{block_on, gantry, ms_between, ms_since, succeed};

const USUAL_STEPS: usize = 20;
const REFUSALS: [u16; 2] = [429, 503];

#[gantry_agent("agents/steps.toml")]
struct StepsAgent;

pub fn run() -> Result<()> {
    in_scratch("steps", || {
        let subject = Subject::new("steps", StepsAgent.agent().engine())?;
        let mut times = Times::default();
        for interface in Interface::RUNS {
            for scale in SCALES {
                let mut note = |label: &str, ms| times.add(label, interface, scale, ms);
                let way = Way(&subject, interface);
                let numbers: Vec<_> = (0..USUAL_STEPS * scale).collect();
                let mut retries = Vec::new();
                for format in Format::ALL {
                    retries.extend(way.time_run(format, &numbers, &mut note)?);
                }
                for ms in retries {
                    note("Retry a request, when told to wait 1 ms", ms);
                }
                for _ in 0..3 {
                    way.time_journal(&numbers, &mut note)?;
                }
            }
        }
        times.print("A long run");
        Ok(())
    })
}

struct Way<'a>(&'a Subject, Interface);

impl Way<'_> {
    /// Notes the times of a run, and gives those of its retries.
    fn time_run(
        &self,
        format: Format,
        numbers: &[usize],
        note: &mut impl FnMut(&str, f64),
    ) -> Result<Vec<f64>> {
        let calls = numbers
            .iter()
            .map(|n| Answer::call("note", json!({ "text": n.to_string() })));
        let answer = json!(numbers);
        let model =
            StandIn::scripted(format, calls.chain([Answer::text(answer.to_string())])).start();
        // The last request, which is the longest, is refused twice.
        numbers.iter().for_each(|_| model.inject(None));
        for status in REFUSALS {
            model.inject(Fault::status(status));
        }
        let start = Instant::now();
        ensure!(self.run(&model.choice())? == answer, "the answer is wrong");
        let end = Instant::now();

        // The stand-in's own time is left out.
        let handled: Vec<_> = model
            .exchanges()
            .into_iter()
            .map(|exchange| exchange.handled)
            .collect();
        let (first, last) = handled.first().zip(handled.last()).context("no request")?;
        note(
            "Start, and hand a broken flow to the model",
            ms_between(start, first.start),
        );
        note(
            "Check the answer's schema, and end",
            ms_between(last.end, end),
        );
        let label = format!("A step, `{}`", format.provider().name());
        let gaps: Vec<_> = handled
            .windows(2)
            .map(|pair| ms_between(pair[0].end, pair[1].start))
            .collect();
        ensure!(
            gaps.len() == numbers.len() + REFUSALS.len(),
            "there were {} requests",
            handled.len()
        );
        let (steps, retries) = gaps.split_at(numbers.len());
        steps.iter().for_each(|ms| note(&label, *ms));
        Ok(retries.to_vec())
    }

    fn time_journal(&self, numbers: &[usize], note: &mut impl FnMut(&str, f64)) -> Result<()> {
        let run = StoredRun::find(Path::new(DEFAULT_FOLDER), None)?;
        let start = Instant::now();
        ensure!(self.replay(&run)? == json!(numbers), "the answer is wrong");
        note("Replay its journal", ms_since(start));

        let start = Instant::now();
        if self.1 == Interface::Command {
            succeed(Command::new(gantry()?).arg("report").arg(&run))?;
        } else {
            report::write(&StoredRun::read(&run)?)?;
        }
        note("Write its report", ms_since(start));
        Ok(())
    }

    fn run(&self, model: &str) -> Result<Value> {
        let Some(engine) = self.0.engine(self.1) else {
            return answer_of(self.0.command("run")?.args(["--model", model]));
        };
        let engine = engine.with_model(model)?.journal(DEFAULT_FOLDER);
        block_on(async { Ok(engine.run(Job::new()).await?.answer?) })
    }

    fn replay(&self, run: &Path) -> Result<Value> {
        let Some(engine) = self.0.engine(self.1) else {
            return answer_of(Command::new(gantry()?).arg("resume").arg(run));
        };
        block_on(async { Ok(engine.resume(run, OnChange::Refuse).await?.answer?) })
    }
}

fn answer_of(command: &mut Command) -> Result<Value> {
    Ok(serde_json::from_str(&succeed(command)?)?)
}
