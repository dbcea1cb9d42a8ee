//! The loop's own work and the journal's, with a model and tools that take no time.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Result, ensure};
use gantry_runtime::journal::StoredRun;
use gantry_runtime::testing::calls;
use gantry_runtime::{
    EventKind, GantryEngine, Job, Model, ModelError, OnText, Reply, Request, async_trait,
};
use gantry_tests::counter::{BOARD, Counters};
use gantry_tests::mcp::McpClient;
use serde_json::json;

use crate::measure::{block_on, gantry, median, memory_mb, ms_since, table};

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
    let folder = tempfile::tempdir_in(gantry()?.with_file_name(""))?;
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
                    engine(steps, keys).journal(folder.path().join(steps.to_string()))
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

    let rows = [500, 5000].map(|steps| report(folder.path(), steps));
    table(
        &["Report", "MB", "ms to write", "ms to open in Chromium"],
        &rows.into_iter().collect::<Result<Vec<_>>>()?,
    );
    Ok(())
}

fn report(folder: &std::path::Path, steps: usize) -> Result<Vec<String>> {
    let run = StoredRun::find(&folder.join(steps.to_string()), None)?;
    let start = Instant::now();
    ensure!(
        std::process::Command::new(gantry()?)
            .arg("report")
            .arg(&run)
            .output()?
            .status
            .success(),
        "no report"
    );
    let (written, page) = (ms_since(start), run.join("report.html"));

    let viewer = "[agent]\nname = \"viewer\"\n[perception.page]\nkind = \"web_page\"\nallowed_origins = [\"file://\"]\n[tools.browser]\nweb_page = \"page\"";
    std::fs::write(folder.join("viewer.toml"), viewer)?;
    let mut browser = McpClient::start(
        std::process::Command::new(gantry()?)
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
        format!("{steps} steps"),
        format!("{megabytes:.1}"),
        format!("{written:.0}"),
        format!("{:.0}", ms_since(start)),
    ])
}
