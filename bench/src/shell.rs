//! What `shell_run` and the file tools cost, through `gantry mcp` and in the library.

use std::process::Command;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use gantry_runtime::GantryEngine;
use gantry_tests::workbench::{Served, Workbench};
use serde_json::json;

use crate::measure::{block_on, gantry, median, median_ms, memory_mb, ms_since, succeed, table};

const RUNS: usize = 300;
const SHELL: &str = "[tools.shell]\ntimeout = 600\n";
const SECRET: &str = "[secrets.token]\nenv = \"TOKEN\"\ntools = [\"shell_run\"]\n";

pub fn run() -> Result<()> {
    let bench = Workbench::new(gantry()?).env("TOKEN", "tok-3f9a/Qz7+Lm2");
    bench.sh("git init -q .");
    overhead(&bench)?;
    output(&bench)?;
    files(&bench)
}

fn shell(agent: &mut Served, command: &str) -> Result<()> {
    agent
        .shell(command)
        .map(drop)
        .map_err(|error| anyhow!(error))
}

fn bare(command: &str) -> Result<()> {
    succeed(Command::new("/bin/sh").args(["-c", command])).map(drop)
}

fn overhead(bench: &Workbench) -> Result<()> {
    let floor = median_ms(RUNS, || bare("true"))?;
    let served = |keys: &str, command: &str, runs| {
        let mut agent = bench.serve(&format!("{SHELL}{keys}"));
        median_ms(runs, || shell(&mut agent, command))
    };
    let in_library = block_on(async {
        bench.define(&format!("{SHELL}workspace = {:?}", bench.path("")));
        let mut session = GantryEngine::load(bench.path("agent.toml"))?
            .session()
            .await?;
        let mut times = Vec::new();
        for _ in 0..RUNS {
            let start = Instant::now();
            ensure!(
                !session
                    .call("shell_run", json!({"command": "true"}))
                    .await
                    .is_error
            );
            times.push(ms_since(start));
        }
        session.close().await;
        Ok(median(times))
    })?;
    let rows = [
        ("`sh -c true`, started directly", floor),
        ("`shell_run`, library", in_library),
        ("`shell_run`, `gantry mcp`", served("", "true", RUNS)?),
        (
            "the same with `sandbox = \"none\"`",
            served("sandbox = \"none\"", "true", RUNS)?,
        ),
        (
            "the same, leaving a process behind, so that the sandbox is rebuilt",
            served("", "sleep 9 &", 30)?,
        ),
        (
            "`gantry mcp` from launch to exit, with one call",
            median_ms(20, || shell(&mut bench.serve(SHELL), "true"))?,
        ),
    ];
    let rows = rows.map(|(name, ms)| {
        vec![
            name.into(),
            format!("{ms:.2}"),
            format!("{:.2}", ms - floor),
        ]
    });
    table(&["One command", "Median ms", "Added ms"], &rows);
    Ok(())
}

fn output(bench: &Workbench) -> Result<()> {
    let text = |bytes: u64| {
        format!("yes 'a line of ordinary output, as a build prints it' | head -c {bytes}")
    };
    let mut rows = Vec::new();
    for (name, keys, command) in [
        ("1 MB of text", "", text(1_000_000)),
        ("1 GB of text", "", text(1_000_000_000)),
        (
            "1 GB of text, with a secret to redact",
            SECRET,
            text(1_000_000_000),
        ),
        (
            "1 GB of random bytes",
            "",
            "head -c 1000000000 /dev/urandom".into(),
        ),
    ] {
        let mut agent = bench.serve(&format!("{SHELL}{keys}"));
        let ms = median_ms(1, || shell(&mut agent, &command))?;
        let floor = median_ms(1, || bare(&format!("{command} | cat >/dev/null")))?;
        let peak = memory_mb(agent.0.pid(), "VmHWM")?;
        rows.push(vec![
            name.into(),
            format!("{ms:.0}"),
            format!("{floor:.0}"),
            format!("{peak:.1}"),
        ]);
    }
    table(
        &[
            "Output",
            "`shell_run` ms",
            "Piped to `cat` ms",
            "Gantry's peak MB",
        ],
        &rows,
    );
    Ok(())
}

fn files(bench: &Workbench) -> Result<()> {
    bench.sh("seq 100 >small; seq 20000000 >large; mkdir many; cd many; seq 50000 | xargs touch");
    let mut agent = bench.serve("[tools.files]");
    let mut rows = Vec::new();
    for (name, tool, arguments) in [
        ("read a small file", "file_read", json!({"path": "small"})),
        (
            "read the first page of 169 MB",
            "file_read",
            json!({"path": "large"}),
        ),
        (
            "read its last page",
            "file_read",
            json!({"path": "large", "offset": 19_999_000}),
        ),
        (
            "list the first page of 50,000 entries",
            "file_list",
            json!({"path": "many"}),
        ),
        (
            "write 10 kB, flushed to disk",
            "file_write",
            json!({"path": "new", "content": "x".repeat(10_000)}),
        ),
    ] {
        let ms = median_ms(11, || {
            agent
                .call(tool, arguments.clone())
                .map(drop)
                .map_err(|error| anyhow!(error))
        })?;
        rows.push(vec![name.into(), format!("{ms:.2}")]);
    }
    table(&["File tool, through `gantry mcp`", "Median ms"], &rows);
    Ok(())
}
