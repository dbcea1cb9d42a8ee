//! Raises an alert when CPU use stays above 90% for 30 seconds. Linux only: it reads `/proc/stat`.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Context;
use gantry_runtime::gantry_agent;

const THRESHOLD_PERCENT: u64 = 90;
/// Shorter spans hold too few clock ticks to judge.
const MIN_TICKS: u64 = 50;

/// The agent's state.
pub struct CpuAlert {
    /// The kernel's counters.
    pub stat: PathBuf,
    /// How long use must stay high.
    pub hold: Duration,
    /// What the counters have shown so far.
    pub load: Mutex<Load>,
}

/// What the counters have shown so far.
#[derive(Default)]
pub struct Load {
    /// Idle and total clock ticks.
    ticks: Option<(u64, u64)>,
    high_since: Option<Instant>,
}

#[gantry_agent("../agents/cpu_alert.toml")]
impl CpuAlert {
    /// The text changes only when the verdict does, so a `wait` for a change sleeps through every spike.
    #[perception]
    fn cpu(&self) -> anyhow::Result<String> {
        let stat = std::fs::read_to_string(&self.stat)?;
        let counters = stat
            .split_whitespace()
            .skip(1)
            .take(8)
            .map(str::parse)
            .collect::<Result<Vec<u64>, _>>()?;
        let (idle, total) = (
            counters.get(3..5).context("too few counters")?.iter().sum(),
            counters.iter().sum(),
        );
        let mut load = self
            .load
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner);
        let (idle_before, total_before) = *load.ticks.get_or_insert((idle, total));
        let span = u64::saturating_sub(total, total_before);
        if span >= MIN_TICKS {
            let high =
                u64::saturating_sub(idle, idle_before) * 100 < span * (100 - THRESHOLD_PERCENT);
            let high_since = high.then(|| load.high_since.unwrap_or_else(Instant::now));
            *load = Load {
                ticks: Some((idle, total)),
                high_since,
            };
        }
        let verdict = if load
            .high_since
            .is_some_and(|since| since.elapsed() >= self.hold)
        {
            "has"
        } else {
            "has not"
        };
        Ok(format!(
            "CPU use {verdict} stayed above {THRESHOLD_PERCENT}% for {} s",
            self.hold.as_secs()
        ))
    }

    /// Tell the operator that something is wrong.
    #[tool]
    fn alert(&self, message: String) -> &'static str {
        eprintln!("ALERT: {}", message.escape_debug());
        "The operator was told."
    }
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let agent = CpuAlert {
        stat: "/proc/stat".into(),
        hold: Duration::from_secs(30),
        load: Mutex::default(),
    };
    println!("{}", agent.agent().run(()).await?.answer?);
    Ok(())
}
