//! What every topic needs: clocks, token counts, memory, tables.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tokio::runtime::Runtime;

const COPY: &str = "GANTRY_BENCH_COPY";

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

/// Runs a copy of this program, for a topic that needs another environment or working directory.
pub fn run_copy(copy: &mut Command) -> Result<()> {
    let status = copy
        .env(COPY, "1")
        .stdout(std::io::stdout())
        .stderr(std::io::stderr())
        .status()?;
    ensure!(status.success(), "the topic failed");
    Ok(())
}

/// Whether [`run_copy`] started this process.
pub fn is_copy() -> bool {
    std::env::var_os(COPY).is_some()
}

/// Serves `routes` on a loopback port, or any free one for 0, until the runtime is dropped. Gives the origin.
pub fn serve(port: u16, routes: axum::Router) -> Result<(String, Runtime)> {
    let server = Runtime::new()?;
    let listener = server.block_on(tokio::net::TcpListener::bind(("127.0.0.1", port)))?;
    let origin = format!("http://{}", listener.local_addr()?);
    server.spawn(axum::serve(listener, routes).into_future());
    Ok((origin, server))
}

/// Milliseconds since `start`.
pub fn ms_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1000.0
}

/// The middle value, or NaN of none.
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

/// A memory field of a Linux process in MB: `VmRSS` for now, `VmHWM` for its peak, `Pss` for its
/// share of what it has in common with others.
pub fn memory_mb(pid: u32, field: &str) -> Result<f64> {
    let file = if field == "Pss" {
        "smaps_rollup"
    } else {
        "status"
    };
    let status = std::fs::read_to_string(format!("/proc/{pid}/{file}"))?;
    let line = status.lines().find(|line| line.starts_with(field));
    let kilobytes = line.and_then(|line| line.split_whitespace().nth(1));
    Ok(kilobytes
        .with_context(|| format!("no {field} for process {pid}"))?
        .parse::<f64>()?
        / 1024.0)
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
