//! Whole runs through the `gantry` command: the demo task, flows, journals, reports and batches.

mod approval;
mod batch;
mod demo;
mod django;
mod doctor;
mod flows;
mod report;
mod resume;
#[cfg(feature = "otlp")]
mod telemetry;

use gantry_demo::Shop;
use gantry_tests::orders;
use gantry_tests::workbench::Workbench;

use crate::command::{Ran, gantry, workbench};

/// An unconfined shell, whose effects a test can count in files.
const SHELL: &str = "[tools.shell]\nsandbox = \"none\"\n";

/// A workbench with the demo's agent as `agent.toml`, followed by `rest`.
fn order_desk(shop: &Shop, rest: &str) -> Workbench {
    let bench = workbench().env("SHOP_PASSWORD", orders::PASSWORD);
    bench.write("agent.toml", orders::definition(shop.url()) + rest);
    bench.write("flows/orders.toml", orders::FLOW);
    bench
}

/// `gantry run agent.toml` with the demo's inputs.
fn place_order(bench: &Workbench, arguments: &[&str]) -> Ran {
    gantry(
        bench,
        &[&["run", "agent.toml"], arguments, &orders::INPUTS].concat(),
    )
}

/// The journal of the latest run.
fn journal(bench: &Workbench) -> std::path::PathBuf {
    gantry_runtime::journal::StoredRun::find(&bench.path(".gantry/runs"), None)
        .unwrap()
        .join("journal.jsonl")
}

fn shop() -> (Shop, tokio::runtime::Runtime) {
    Shop::in_background(orders::PASSWORD).unwrap()
}
