//! The loop's own work and the journal's, with a model and tools that take no time.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Result, ensure};
use gantry_runtime::journal::StoredRun;
use gantry_runtime::providers::ModelClient;
use gantry_runtime::spec::{ModelConfig, Provider};
use gantry_runtime::testing::calls;
use gantry_runtime::{
    BoxError, Content, EventKind, GantryEngine, Image, Job, Model, ModelError, OnChange, OnText,
    Perception, PerceptionResult, Reply, Request, ToolResult, Turn, async_trait,
};
use gantry_tests::counter::{BOARD, Counters};
use gantry_tests::mcp::McpClient;
use serde_json::json;

use crate::copy::in_scratch;
use crate::measure::{block_on, gantry, median, median_ms, memory_mb, ms_since, succeed, table};

/// Bumps a counter that many times, and then answers.
struct Bumper(AtomicUsize);

#[async_trait]
impl Model for Bumper {
    async fn reply(&self, _: &Request<'_>, _: &OnText<'_>) -> Result<Reply, ModelError> {
        Ok(match self.0.fetch_sub(1, Ordering::Relaxed) {
            1 => Reply {
                text: "done".into(),
                ..Reply::default()
            },
            n => calls([("bump", json!({ "ref": format!("e{}", n % 8 + 1) }))]),
        })
    }
}

fn engine(steps: usize, keys: &str) -> GantryEngine {
    Counters::default()
        .engine(&format!("max_steps = {steps}\n{keys}\n{BOARD}"))
        .model(Bumper(steps.into()))
}

/// Milliseconds a step, and the growth of this process in MB between step 50 and the last.
fn measure(steps: usize, engine: GantryEngine) -> Result<(f64, f64)> {
    let samples = Arc::new(Mutex::new(Vec::new()));
    let (sampled, replies) = (Arc::clone(&samples), AtomicUsize::new(0));
    let engine = engine.on_event(move |event| {
        if matches!(event.kind, EventKind::Replied { .. })
            && [50, steps].contains(&(replies.fetch_add(1, Ordering::Relaxed) + 1))
        {
            sampled
                .lock()
                .into_iter()
                .for_each(|mut samples| samples.extend(memory_mb(std::process::id(), "RssAnon")));
        }
    });
    let ms = block_on(async {
        let start = Instant::now();
        ensure!(
            engine.run(Job::new()).await?.answer.is_ok(),
            "the run did not finish"
        );
        Ok(ms_since(start) / steps as f64)
    })?;
    let samples = samples
        .lock()
        .map(|samples| samples.clone())
        .unwrap_or_default();
    Ok((
        ms,
        samples
            .last()
            .zip(samples.first())
            .map_or(f64::NAN, |(last, first)| last - first),
    ))
}

pub fn run() -> Result<()> {
    // In this process, memory that other topics have freed would hide any growth.
    in_scratch("loop", || {
        // Journals are synced, so they belong on a disk; the temporary folder may be in memory.
        let folder = tempfile::tempdir_in(gantry()?.with_file_name(""))?;
        steps(folder.path())?;
        encode()?;
        journals(folder.path())
    })
}

fn steps(folder: &Path) -> Result<()> {
    let cases = [
        ("`message_window = 20`", "message_window = 20", false),
        ("No window", "", false),
        ("Window and journal", "message_window = 20", true),
    ];
    let mut rows = Vec::new();
    for (name, keys, journaled) in cases {
        let (mut row, mut growth) = (vec![name.to_owned()], 0.0);
        for steps in [50, 500, 5000] {
            let engine = || {
                if journaled {
                    engine(steps, keys).journal(folder)
                } else {
                    engine(steps, keys)
                }
            };
            let runs = (0..3)
                .map(|_| measure(steps, engine()))
                .collect::<Result<Vec<_>>>()?;
            growth = runs[0].1;
            row.push(format!(
                "{:.3}",
                median(runs.into_iter().map(|(ms, _)| ms).collect())
            ));
        }
        row.push(format!("{growth:.1}"));
        rows.push(row);
    }
    table(
        &[
            "Loop, ms a step",
            "50 steps",
            "500",
            "5,000",
            "MB grown over 5,000",
        ],
        &rows,
    );
    Ok(())
}

/// What it takes to write a request in each wire format.
fn encode() -> Result<()> {
    let turn = Turn {
        reply: calls([("bump", json!({ "ref": "e1" }))]),
        results: vec![ToolResult {
            call_id: "1".into(),
            content: vec![Content::Text(Counters::default().view())],
            is_error: false,
        }],
        followup: Vec::new(),
        history_edited: false,
    };
    let mut rows = Vec::new();
    for provider in Provider::ALL {
        let mut config = ModelConfig::new(provider, "any");
        config.base_url = Some("http://127.0.0.1".into());
        let (client, mut row) = (
            ModelClient::with_key(&config, None)?,
            vec![format!("`{}`", provider.name())],
        );
        for turns in [50, 500] {
            let turns = &vec![turn.clone(); turns];
            let request = Request {
                instructions: "",
                tools: &[],
                opening: &[],
                turns,
                caching: true,
            };
            let ms = median_ms(21, || {
                std::hint::black_box(client.wire_body(&request).to_string());
                Ok(())
            })?;
            row.push(format!("{ms:.2}"));
        }
        rows.push(row);
    }
    table(&["Writing a request, ms", "50 turns", "500"], &rows);
    Ok(())
}

/// A source whose screenshot is never the same twice.
struct Screen(AtomicUsize);

#[async_trait]
impl Perception for Screen {
    async fn observe(&self) -> Result<PerceptionResult, BoxError> {
        let frame = self.0.fetch_add(1, Ordering::Relaxed).to_string();
        // A decoder passes over what follows the picture.
        let image = [include_bytes!("../../docs/report.png"), frame.as_bytes()].concat();
        let mut seen = PerceptionResult::text(frame);
        seen.screenshot = Some(Image::new(image)?);
        Ok(seen)
    }
}

fn journals(folder: &Path) -> Result<()> {
    let mut rows = Vec::new();
    for (steps, pictured) in [(500, false), (5000, false), (50, true), (500, true)] {
        let runs = folder.join(format!("{steps}-{pictured}"));
        let mut engine = engine(steps, "").journal(&runs);
        if pictured {
            engine = engine.source("board", Screen(0.into()));
        }
        measure(steps, engine.clone())?;
        let run = StoredRun::find(&runs, None)?;
        let replayed = median_ms(1, || {
            block_on(async { Ok(engine.resume(&run, OnChange::Refuse).await.map(drop)?) })
        })?;
        let name = format!(
            "{steps} steps{}",
            if pictured {
                ", each with a screenshot"
            } else {
                ""
            }
        );
        rows.push([vec![name, format!("{replayed:.0}")], report(folder, &run)?].concat());
    }
    table(
        &[
            "A journal, with no window",
            "Replay, ms",
            "Report, MB",
            "Write it, ms",
            "Open it in Chromium, ms",
        ],
        &rows,
    );
    Ok(())
}

fn report(folder: &Path, run: &Path) -> Result<Vec<String>> {
    let start = Instant::now();
    succeed(Command::new(gantry()?).arg("report").arg(run))?;
    let (written, page) = (ms_since(start), run.join("report.html"));

    let viewer = "[agent]\nname = \"viewer\"\n[perception.page]\nkind = \"web_page\"\nallowed_origins = [\"file://\"]\n[tools.browser]\nweb_page = \"page\"";
    std::fs::write(folder.join("viewer.toml"), viewer)?;
    let mut browser = McpClient::start(
        Command::new(gantry()?)
            .args(["mcp", "viewer.toml"])
            .current_dir(folder),
    );
    browser.call("browser_observe", json!({}));
    let start = Instant::now();
    let opened = browser.call(
        "browser_navigate",
        json!({ "url": format!("file://{}", page.display()) }),
    );
    ensure!(
        opened.text.contains("Tokens by step"),
        "the report did not open: {}",
        opened.text
    );
    let megabytes = page.metadata()?.len() as f64 / 1e6;
    Ok(vec![
        format!("{megabytes:.1}"),
        format!("{written:.0}"),
        format!("{:.0}", ms_since(start)),
    ])
}
