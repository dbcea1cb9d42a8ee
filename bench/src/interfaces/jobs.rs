//! A whole browser job, from a cold start until the browser is gone, through each interface.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use gantry_runtime::batch::Batch;
use gantry_runtime::journal::{DEFAULT_FOLDER, StoredRun};
use gantry_runtime::testing::find_ref;
use gantry_runtime::{GantryEngine, Job, OnChange, gantry_agent};
use serde_json::json;

use super::page::Customers;
use super::{Interface, SCALES, Subject, Times};
use crate::copy::in_scratch;
use crate::measure::{block_on, gantry, ms_since, succeed};
use crate::web::peers::{Peer, Tool};

const NAMES: [&str; 2] = ["Robin", "Sam"];
const ANSWER: &str = "150";

#[gantry_agent("agents/job.toml")]
struct JobAgent;

#[derive(Clone, Copy, PartialEq)]
enum Work {
    Follow,
    Resume,
    Record,
    Preview,
    Batch,
}

const WORK: [(Work, &str); 5] = [
    (Work::Follow, "Fill in a form and open a row"),
    (Work::Resume, "Resume that after its first step"),
    (Work::Record, "Do it and record a flow"),
    (Work::Preview, "Show the first request"),
    (Work::Batch, "Do it for a batch of two"),
];

pub fn run() -> Result<()> {
    in_scratch("jobs", || {
        // Not while the peer is being timed.
        crate::web::installed()?;
        let (site, mut times) = (Customers::serve()?, Times::default());
        let subject = Subject::new("job", JobAgent.agent().engine())?;
        std::fs::write("rows.csv", format!("name\n{}", NAMES.join("\n")))?;
        for interface in Interface::GANTRY.into_iter().chain([Interface::Playwright]) {
            for scale in SCALES {
                site.set_scale(scale);
                for (work, label) in WORK {
                    if work == Work::Resume {
                        interrupt_latest_run()?;
                    }
                    let start = Instant::now();
                    match (subject.engine(interface), interface, work) {
                        (Some(engine), ..) => block_on(in_rust(engine, work))?,
                        (_, Interface::Command, _) => by_command(&subject, work)?,
                        (_, Interface::Mcp, Work::Follow) => over_mcp(&subject)?,
                        (_, _, Work::Follow) => with_playwright(site.url())?,
                        _ => continue,
                    }
                    times.add(label, interface, scale, ms_since(start));
                }
            }
        }
        times.print("A whole job");
        Ok(())
    })
}

/// Leaves the journal as a kill after the first step would have.
fn interrupt_latest_run() -> Result<()> {
    let path = StoredRun::find(Path::new(DEFAULT_FOLDER), None)?.join("journal.jsonl");
    let journal = std::fs::read_to_string(&path)?;
    let lines = journal.split_inclusive('\n');
    let kept: String = lines
        .take_while(|line| !line.contains(r#""event":"followed""#))
        .collect();
    Ok(std::fs::write(path, kept)?)
}

async fn in_rust(engine: GantryEngine, work: Work) -> Result<()> {
    let (engine, job) = (engine.journal(DEFAULT_FOLDER), |name| {
        Job::new().input("name", name)
    });
    let outcome = match work {
        Work::Follow => engine.run(job(NAMES[0])).await?,
        Work::Record => engine.run(job(NAMES[0]).record()).await?,
        Work::Resume => {
            let run = StoredRun::find(Path::new(DEFAULT_FOLDER), None)?;
            engine.resume(run, OnChange::Refuse).await?
        }
        Work::Preview => {
            ensure!(
                engine.preview(Job::new()).await?.failure.is_none(),
                "nothing was seen"
            );
            return Ok(());
        }
        Work::Batch => {
            let (rows, mut done) = (NAMES.map(|name| Ok(job(name))), 0);
            Batch::default()
                .run(&engine, rows, |row| done += usize::from(row.is_done()))
                .await?;
            ensure!(done == NAMES.len(), "only {done} rows were done");
            return Ok(());
        }
    };
    ensure!(outcome.answer? == ANSWER, "the answer is wrong");
    Ok(())
}

fn by_command(subject: &Subject, work: Work) -> Result<()> {
    let input = format!("--input=name={}", NAMES[0]);
    let output = match work {
        Work::Follow => succeed(subject.command("run")?.arg(input)),
        Work::Record => succeed(subject.command("run")?.args([&input, "--record=flow.toml"])),
        Work::Resume => succeed(Command::new(gantry()?).arg("resume")),
        Work::Preview => succeed(&mut subject.command("observe")?),
        Work::Batch => succeed(subject.command("batch")?.args(["rows.csv", "--fresh"])),
    }?;
    ensure!(
        work == Work::Preview || output.contains(ANSWER),
        "the answer is wrong: {output}"
    );
    Ok(())
}

fn over_mcp(subject: &Subject) -> Result<()> {
    let mut client = subject.start(Interface::Mcp)?;
    let mut call = |tool, arguments| client.timed(tool, arguments).map(|(text, _)| text);
    let view = call("browser_observe", json!({}))?;
    let on = |role, name| find_ref(&view, role, name).context("the form is not shown");
    call(
        "browser_type",
        json!({ "ref": on("textbox", "Name")?, "text": NAMES[0] }),
    )?;
    call(
        "browser_select",
        json!({ "ref": on("combobox", "Plan")?, "option": "Plan 1" }),
    )?;
    call("browser_click", json!({ "ref": on("button", "Save")? }))?;
    let found = call(
        "browser_find",
        json!({ "name": "Open", "within": "Customer 150" }),
    )?;
    let opened = call(
        "browser_click",
        json!({ "ref": find_ref(&found, "button", "Open") }),
    )?;
    ensure!(
        opened.contains("Opened 150"),
        "the answer is wrong: {opened}"
    );
    Ok(())
}

/// With selectors for refs, so that it need not look for anything.
fn with_playwright(url: &str) -> Result<()> {
    let mut peer = Peer::start(Tool::Playwright)?;
    peer.navigate(url)?;
    peer.call(
        "browser_type",
        json!({ "target": "#who", "text": NAMES[0] }),
    )?;
    peer.call(
        "browser_select_option",
        json!({ "target": "#plan", "values": ["Plan 1"] }),
    )?;
    peer.click("#save")?;
    ensure!(
        peer.click("#open150")?.contains("Opened 150"),
        "the answer is wrong"
    );
    Ok(())
}
