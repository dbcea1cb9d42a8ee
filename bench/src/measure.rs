//! What every topic needs: clocks, token counts, memory, tables.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use gantry_tests::processes::Process;
use tokio::runtime::Runtime;

/// The `gantry` command, built with this program.
pub fn gantry() -> Result<PathBuf> {
    let this = std::env::current_exe()?;
    let mut places = this
        .ancestors()
        .take(2)
        .map(|path| path.with_file_name("gantry"));
    places
        .find(|path| path.is_file())
        .context("`gantry` is not built: run `make bench`")
}

/// Runs a topic's asynchronous part.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    Runtime::new()?.block_on(work)
}

/// Runs `command` to a successful end, and gives its output.
pub fn succeed(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(
        output.status.success(),
        "{command:?}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// Milliseconds since `start`.
pub fn ms_since(start: Instant) -> f64 {
    ms_between(start, Instant::now())
}

pub fn ms_between(start: Instant, end: Instant) -> f64 {
    (end - start).as_secs_f64() * 1000.0
}

/// The middle value, or the greater of two, or NaN of none.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

/// The median milliseconds of `runs` calls of `work`.
pub fn median_ms(runs: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let timed = (0..runs).map(|_| {
        let start = Instant::now();
        work().map(|()| ms_since(start))
    });
    timed.collect::<Result<_>>().map(median)
}

/// Tokens of `text` in o200k_base.
pub fn tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton()
        .encode_ordinary(text)
        .len()
}

/// As [`Process::memory_mb`], for a process that must still be there.
pub fn memory_mb(pid: u32, field: &str) -> Result<f64> {
    let memory = Process(pid).memory_mb(field);
    memory.with_context(|| format!("no {field} for process {pid}"))
}

/// Prints a Markdown table whose columns after the first are aligned right.
pub fn table(header: &[&str], rows: &[Vec<String>]) {
    println!("| {} |", header.join(" | "));
    println!("|---|{}", "--:|".repeat(header.len().saturating_sub(1)));
    for row in rows {
        println!("| {} |", row.join(" | "));
    }
    println!();
}
