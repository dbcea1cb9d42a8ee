//! Whole runs through the `gantry` command: the demo task, flows, journals, reports and batches.

mod batch;
mod demo;
mod django;
mod doctor;
mod flows;
mod policy;
mod report;
mod resume;
#[cfg(feature = "otlp")]
mod telemetry;

use std::process::Output;

use gantry_demo::Shop;
use gantry_tests::orders;
use gantry_tests::workbench::Workbench;
use serde_json::Value;

/// An unconfined shell, whose effects a test can count in files.
const SHELL: &str = "[tools.shell]\nsandbox = \"none\"\n";

fn workbench() -> Workbench {
    Workbench::new(env!("CARGO_BIN_EXE_gantry-under-test"))
}

/// A workbench with the demo's agent as `agent.toml`, followed by `rest`.
fn order_desk(shop: &Shop, rest: &str) -> Workbench {
    let bench = workbench().env("SHOP_PASSWORD", orders::PASSWORD);
    bench.write("agent.toml", orders::definition(shop.url()) + rest);
    bench.write("flows/orders.toml", orders::FLOW);
    bench
}

/// A finished command.
struct Ran {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in:\n{}",
            self.stderr
        );
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

fn gantry(bench: &Workbench, arguments: &[&str]) -> Ran {
    bench.gantry().args(arguments).output().unwrap().into()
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
