//! What exporting traces costs the command, in a build with the `otlp` feature.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use axum::routing::post;
use gantry_tests::loopback::Loopback;
use gantry_tests::workbench::Workbench;
use serde_json::json;

use crate::measure::{gantry, median_ms, succeed, table};

const CALLS: [usize; 2] = [20, 200];
const FILES: &str = "[tools.files]\n";
const STEP: &str = "[[steps]]\ntool = \"file_read\"\nargs = { path = \"text\" }\n";

pub fn run() -> Result<()> {
    let exports = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&exports);
    let collect =
        post(async move |_: axum::body::Bytes| _ = counted.fetch_add(1, Ordering::Relaxed));
    let collector = Loopback::serve(axum::Router::new().route("/v1/traces", collect));
    let program = gantry()?.with_file_name("gantry-otlp");
    ensure!(program.is_file(), "run `make bench TOPICS=otlp`");
    let plain = Workbench::new(&program);
    let exporting = Workbench::new(&program).env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.origin);

    let mut rows = Vec::new();
    for (label, bench) in [("No collector", plain), ("Exporting", exporting)] {
        bench.write("text", "words");
        let mut row = vec![label.to_owned()];
        for time in [by_flow, over_mcp] {
            let [usual, tenfold] = CALLS.map(|calls| time(&bench, calls));
            row.push(format!("{:.0} / {:.0}", usual?, tenfold?));
        }
        rows.push(row);
    }
    ensure!(exports.load(Ordering::Relaxed) > 0, "nothing was exported");
    table(
        &[
            "From launch to exit, ms: usual / 10×",
            "CLI",
            "`gantry mcp`",
        ],
        &rows,
    );
    Ok(())
}

fn by_flow(bench: &Workbench, calls: usize) -> Result<f64> {
    bench.write("flow.toml", format!("version = 1\n{}", STEP.repeat(calls)));
    bench.define(&format!("flow = \"flow.toml\"\n{FILES}"));
    median_ms(3, || {
        succeed(bench.gantry().args(["run", "agent.toml"])).map(drop)
    })
}

fn over_mcp(bench: &Workbench, calls: usize) -> Result<f64> {
    median_ms(3, || {
        let mut served = bench.serve(FILES);
        for _ in 0..calls {
            let read = served.call("file_read", json!({ "path": "text" }));
            read.map_err(anyhow::Error::msg)?;
        }
        Ok(())
    })
}
