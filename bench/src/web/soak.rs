//! 2,000 steps through MCP, with renderers and the browser killed along the way. It fails on a hang,
//! a failure that no kill explains, growth, or anything left behind.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use gantry_runtime::testing::find_ref;
use gantry_tests::mcp::McpClient;
use gantry_tests::processes::{Process, signal};
use serde_json::{Value, json};

use super::corpus::{Corpus, FORM, LONG};
use super::peers::{Tool, is_chromium, processes_of};
use crate::measure::{memory_mb, ms_since, table};

const STEPS: usize = 2000;
const ROUND: usize = 25;
/// Shares no factor with the length of a round, so that kills meet every kind of step.
const KILL_EVERY: usize = 97;
/// The call that a kill hits, and the next.
const FAILURES_A_KILL: usize = 2;
const HANG: Duration = Duration::from_secs(60);
const MOST_GROWTH_MB: f64 = 3.0;

pub fn run() -> Result<()> {
    let (corpus, home, temporary) = (Corpus::serve()?, tempfile::tempdir()?, tempfile::tempdir()?);
    let mut gantry = McpClient::start(Tool::Gantry.command(&home)?.env("TMPDIR", temporary.path()));
    let (pid, began) = (gantry.pid(), Instant::now());
    let progress = watch(pid);
    let (mut form, mut at, mut rows, mut sizes) = (String::new(), 0, Vec::new(), Vec::new());
    let (mut kills, mut failures, mut excused, mut slowest) = (0, 0, 0, 0.0_f64);
    for step in 1..=STEPS {
        progress.send(step)?;
        let (tool, arguments) = call_at(at, step, &form, &corpus);
        let is_killing = step % KILL_EVERY == 0;
        let victims = if is_killing {
            victims(pid, kills % 2 == 0)?
        } else {
            Vec::new()
        };
        let start = Instant::now();
        let reply = std::thread::scope(|scope| {
            if is_killing {
                // Some kills land before the call, some in the middle of it and some after.
                scope.spawn(|| {
                    std::thread::sleep(Duration::from_millis(kills as u64 % 7 * 3));
                    signal("KILL", &victims);
                });
            }
            gantry.call(tool, arguments)
        });
        slowest = slowest.max(ms_since(start));
        if is_killing {
            (kills, excused) = (kills + 1, FAILURES_A_KILL);
        }
        if reply.is_error {
            ensure!(excused > 0, "step {step} ({tool}) failed: {}", reply.text);
            (at, failures, excused) = (0, failures + 1, excused - 1);
        } else {
            if at == 0 {
                form = reply.text;
            }
            at = (at + 1) % ROUND;
        }
        if step % 500 == 0 {
            let open_files = Process(pid).open_files();
            let (memory, processes) = (memory_mb(pid, "VmRSS")?, Process(pid).descendants().len());
            let counts =
                [step, kills, failures, processes, open_files].map(|count| count.to_string());
            rows.push(
                [
                    &counts[..],
                    &[format!("{memory:.1}"), format!("{slowest:.0}")],
                ]
                .concat(),
            );
            sizes.push(memory);
            eprintln!("step {step} after {:.0?}", began.elapsed());
        }
    }
    drop((gantry, progress));
    // Chromium's crash handlers, which are in a session of their own, follow it within milliseconds.
    std::thread::sleep(Duration::from_secs(1));
    let left = (
        processes_of(&home).count(),
        temporary.path().read_dir()?.count(),
    );
    table(
        &[
            "Step",
            "Kills",
            "Failed calls",
            "Child processes",
            "Open files",
            "Gantry, MB",
            "Slowest call, ms",
        ],
        &rows,
    );
    println!(
        "Left afterwards: {} processes, {} temporary files.\n",
        left.0, left.1
    );
    ensure!(left == (0, 0), "something was left behind");
    ensure!(
        sizes[sizes.len() - 1] - sizes[0] < MOST_GROWTH_MB,
        "memory grew"
    );
    Ok(())
}

/// The call at this place of a round: work on a form, then on a long page.
fn call_at(at: usize, step: usize, form: &str, corpus: &Corpus) -> (&'static str, Value) {
    let on = |role, name| find_ref(form, role, name);
    match (at, at % 5) {
        (0, _) => ("browser_navigate", json!({ "url": corpus.url(FORM) })),
        (20, _) => ("browser_screenshot", json!({})),
        (21, _) => ("browser_navigate", json!({ "url": corpus.url(LONG) })),
        (22 | 23, _) => ("browser_scroll", json!({ "direction": "down" })),
        (24, _) => ("browser_read", json!({})),
        (_, 1) => (
            "browser_type",
            json!({ "ref": on("textbox", "Name"), "text": step.to_string() }),
        ),
        (_, 2) => (
            "browser_click",
            json!({ "ref": on("checkbox", "Newsletter") }),
        ),
        (_, 3) => ("browser_find", json!({ "name": "Save" })),
        (_, 4) => ("browser_click", json!({ "ref": on("button", "Save") })),
        _ => ("browser_observe", json!({})),
    }
}

/// Ends the server, and so the benchmark, if it is not told of a new step in time.
fn watch(server: u32) -> Sender<usize> {
    let (progress, steps) = channel();
    std::thread::spawn(move || {
        let mut step = 0;
        loop {
            match steps.recv_timeout(HANG) {
                Ok(next) => step = next,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => break,
            }
        }
        eprintln!("step {step} hangs");
        signal("KILL", [server]);
    });
    progress
}

/// The renderers, or the browser, that `server` started.
fn victims(server: u32, renderers: bool) -> Result<Vec<u32>> {
    let is_victim = |process: &Process| {
        let line = process.command_line();
        if renderers {
            line.contains("--type=renderer")
        } else {
            !line.contains("--type=")
        }
    };
    let chromium = Process(server)
        .descendants()
        .into_iter()
        .filter(is_chromium);
    let victims: Vec<_> = chromium
        .filter(is_victim)
        .map(|process| process.0)
        .collect();
    ensure!(!victims.is_empty(), "there was nothing to kill");
    Ok(victims)
}
