//! 2,000 steps through MCP, with renderers and the browser killed along the way.

use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use gantry_runtime::testing::find_ref;
use gantry_tests::mcp::McpClient;
use serde_json::json;
use tempfile::TempDir;

use super::corpus::{Corpus, FORM, LONG};
use super::peers::{Tool, processes_of};
use crate::measure::{memory_mb, ms_since, table};

const STEPS: usize = 2000;
/// Shares no factor with the length of a round, so that kills meet every kind of step.
const KILL_EVERY: usize = 97;

pub fn run() -> Result<()> {
    let (corpus, home, temporary) = (Corpus::serve()?, tempfile::tempdir()?, tempfile::tempdir()?);
    let mut gantry = McpClient::start(Tool::Gantry.command(&home)?.env("TMPDIR", temporary.path()));
    let (mut view, mut rows) = (String::new(), Vec::new());
    let (mut kills, mut errors, mut slowest, mut last_kill) = (0, 0, 0.0_f64, 0);
    for step in 1..=STEPS {
        if step % KILL_EVERY == 0 {
            kill(&home, kills % 2 == 0)?;
            (kills, last_kill) = (kills + 1, step);
        }
        let on = |role, name| find_ref(&view, role, name).unwrap_or_else(|| "e0".into());
        let (tool, arguments) = match step % 5 {
            1 => ("browser_navigate", json!({ "url": corpus.url(FORM) })),
            2 => (
                "browser_type",
                json!({ "ref": on("textbox", "Name"), "text": step.to_string() }),
            ),
            3 => ("browser_click", json!({ "ref": on("button", "Save") })),
            4 => ("browser_navigate", json!({ "url": corpus.url(LONG) })),
            _ => ("browser_scroll", json!({ "direction": "down" })),
        };
        let start = Instant::now();
        let reply = gantry.call(tool, arguments);
        slowest = slowest.max(ms_since(start));
        // A kill takes the page with it, so the steps that were meant for that page must fail.
        ensure!(
            !reply.is_error || kills > 0 && step - last_kill < 3,
            "step {step} failed: {}",
            reply.text
        );
        errors += usize::from(reply.is_error);
        if step % 5 == 1 {
            view = reply.text;
        }
        if step % 500 == 0 || step == 50 {
            let open_files = std::fs::read_dir(format!("/proc/{}/fd", gantry.pid()))?.count();
            let memory = format!("{:.1}", memory_mb(gantry.pid(), "VmRSS")?);
            let counts = [kills, errors, processes_of(&home).len(), open_files]
                .map(|count| count.to_string());
            rows.push(
                [
                    &[step.to_string()],
                    &counts[..],
                    &[memory, format!("{slowest:.0}")],
                ]
                .concat(),
            );
        }
    }
    drop(gantry);
    table(
        &[
            "Step",
            "Kills",
            "Failed calls",
            "Processes",
            "Open files",
            "Gantry, MB",
            "Slowest call, ms",
        ],
        &rows,
    );
    println!(
        "Left afterwards: {} processes, {} temporary files.\n",
        processes_of(&home).len(),
        temporary.path().read_dir()?.count()
    );
    Ok(())
}

/// Kills the renderers, or the browser, that were started in `home`.
fn kill(home: &TempDir, renderers: bool) -> Result<()> {
    let is_victim = |(pid, program): &(u32, String)| {
        let arguments = std::fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        let is_browser =
            arguments.contains("--remote-debugging-pipe") && !arguments.contains("--type=");
        program.contains("chrom")
            && if renderers {
                arguments.contains("--type=renderer")
            } else {
                is_browser
            }
    };
    let victims: Vec<_> = processes_of(home)
        .into_iter()
        .filter(is_victim)
        .map(|(pid, _)| pid.to_string())
        .collect();
    ensure!(!victims.is_empty(), "there was nothing to kill");
    Command::new("kill").arg("-KILL").args(victims).status()?;
    Ok(())
}
