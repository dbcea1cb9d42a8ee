//! A `tracing` subscriber, such as a program adds, that writes each finished span to a file.

use std::fs::File;
use std::path::Path;

use anyhow::{Result, ensure};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

const FILE: &str = "spans.log";

/// Writes spans for as long as this process lives.
pub fn subscribe() -> Result<()> {
    let file = File::options().create(true).append(true).open(FILE)?;
    let layer = tracing_subscriber::fmt::layer()
        .with_span_events(FmtSpan::CLOSE)
        .with_writer(file);
    let only_ours = Targets::new().with_target("gantry_runtime::spans", LevelFilter::INFO);
    let subscriber = tracing_subscriber::registry().with(layer).with(only_ours);
    Ok(subscriber.try_init()?)
}

/// Whether a process in this working directory has subscribed.
pub fn are_on() -> bool {
    Path::new(FILE).exists()
}

/// Fails unless a span was written for each of so many tool calls.
pub fn ensure_calls(calls: usize) -> Result<()> {
    let spans = std::fs::read_to_string(FILE)?;
    let traced = spans.matches("execute_tool{").count();
    ensure!(traced == calls, "{traced} of {calls} calls were traced");
    Ok(())
}
