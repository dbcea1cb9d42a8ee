//! How long it takes to check a definition, and to expand it.

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::measure::{gantry, ms_since, succeed, table};

const RUNS: usize = 21;

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (definition, source) = (
        folder.path().join("agent.toml"),
        folder.path().join("agent.rs"),
    );
    let runtime = debug_runtime()?;
    let rustc = |emit: &str, program: &str| {
        fs::write(&source, program)?;
        let mut command = Command::new("rustc");
        command
            .args([
                "--edition=2024",
                "--crate-type=lib",
                "--emit",
                emit,
                "--out-dir",
            ])
            .arg(folder.path())
            .arg(&source);
        command
            .arg("--extern")
            .arg(format!("gantry_runtime={}", runtime.display()));
        command
            .arg("-L")
            .arg(runtime.parent().context("the library has no folder")?);
        time(command.env("CARGO_MANIFEST_DIR", folder.path()))
    };
    // Asked only for dependencies, rustc stops once macros are expanded and names resolved.
    let (expand, compile) = ("dep-info", "metadata");
    let plain = "pub use gantry_runtime::gantry_agent; pub struct Bench;";
    let with_macro = "#[gantry_runtime::gantry_agent(\"agent.toml\")] pub struct Bench;";
    let (bare_expand, bare_compile) = (rustc(expand, plain)?, rustc(compile, plain)?);

    let mut rows = Vec::new();
    for lines in [20, 200, 2_000, 20_000] {
        let text = definition_of(lines);
        fs::write(&definition, &text)?;
        let library = fastest_ms(|| Ok(gantry_runtime::spec::check_file(&definition).map(drop)?))?;
        let command = time(Command::new(gantry()?).arg("check").arg(&definition))?;
        let mut row = vec![
            text.lines().count().to_string(),
            format!("{library:.2}"),
            format!("{command:.1}"),
        ];
        for (emit, bare) in [(expand, bare_expand), (compile, bare_compile)] {
            row.push(if lines > 2_000 {
                String::new()
            } else {
                format!("{:.0}", rustc(emit, with_macro)? - bare)
            });
        }
        rows.push(row);
    }
    table(
        &[
            "Lines",
            "`check_file`, ms",
            "`gantry check`, ms",
            "Expansion, ms",
            "Expansion and type check, ms",
        ],
        &rows,
    );
    Ok(())
}

/// The fastest run, since a difference of two medians would be mostly the machine's other work.
fn fastest_ms(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    (0..RUNS).try_fold(f64::INFINITY, |fastest, _| {
        let start = Instant::now();
        work().map(|()| fastest.min(ms_since(start)))
    })
}

fn time(command: &mut Command) -> Result<f64> {
    fastest_ms(|| succeed(command).map(drop))
}

/// The runtime as a user's `cargo build` has it, with its macro not optimised.
fn debug_runtime() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "check",
        "--quiet",
        "--package=gantry-runtime",
        "--message-format=json",
    ]);
    let output = cargo
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")))
        .stderr(Stdio::inherit())
        .output()?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<Value>()
        .flatten();
    let library = messages
        .filter(|message| message["target"]["name"] == "gantry_runtime")
        .last();
    let path = library
        .as_ref()
        .and_then(|library| library["filenames"][0].as_str());
    path.map(PathBuf::from)
        .context("cargo did not build gantry-runtime")
}

/// A clean definition of about this many lines: pages, inputs and secrets, and no blank padding.
fn definition_of(lines: usize) -> String {
    let groups = 0..(lines - 10) / 10;
    let task: String = groups.clone().map(|n| format!(" {{input_{n}}}")).collect();
    let mut text = format!(
        "[agent]\nname = \"bench\"\ntask = \"Use{task}\"\n[model]\nprovider = \"anthropic\"\nname = \"m\"\n\
         [tools.browser]\nweb_page = \"page_0\"\n[tools.files]\n[inputs]\n"
    );
    text.extend(groups.clone().map(|n| format!("input_{n} = \"string\"\n")));
    for n in groups {
        let _ = write!(
            text,
            "[perception.page_{n}]\nkind = \"web_page\"\nurl = \"https://app.example.com/{n}\"\n\
             allowed_origins = [\"https://app.example.com\"]\nprofile_dir = \"profiles/{n}\"\nviewport = [1024, 768]\n\
             [secrets.secret_{n}]\nenv = \"SECRET_{n}\"\norigins = [\"https://app.example.com\"]\n"
        );
    }
    text
}
