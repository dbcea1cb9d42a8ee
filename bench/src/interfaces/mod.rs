//! The same work through each interface, at a usual size and at ten times that.

pub mod calls;
pub mod jobs;
mod page;
mod puppet;
mod workspace;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use gantry_runtime::{Approval, GantryEngine, Job};
use gantry_tests::mcp::McpClient;
use serde_json::Value;

use crate::measure::{block_on, gantry, is_copy, median, ms_since, run_copy, table};
use puppet::Puppet;

/// The usual size, and ten times that.
const SCALES: [usize; 2] = [1, 10];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interface {
    Macro,
    Library,
    Command,
    Mcp,
    Playwright,
}

impl Interface {
    pub const GANTRY: [Self; 4] = [Self::Macro, Self::Library, Self::Command, Self::Mcp];

    fn name(self) -> &'static str {
        ["Macro", "Library", "CLI", "`gantry mcp`", "Playwright MCP"][self as usize]
    }
}

/// One of the definitions in `bench/agents/`, in the form that each interface takes.
pub struct Subject {
    file: PathBuf,
    compiled: GantryEngine,
    loaded: GantryEngine,
}

impl Subject {
    pub fn new(name: &str, compiled: &GantryEngine) -> Result<Self> {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("agents/{name}.toml"));
        Ok(Self {
            loaded: GantryEngine::load(&file)?,
            compiled: compiled.clone(),
            file,
        })
    }

    /// `None` for an interface that is another process.
    fn engine(&self, interface: Interface) -> Option<GantryEngine> {
        let engine = match interface {
            Interface::Macro => &self.compiled,
            Interface::Library => &self.loaded,
            _ => return None,
        };
        Some(engine.clone().approver(|_| async { Approval::Granted }))
    }

    fn command(&self, verb: &str) -> Result<Command> {
        let mut command = Command::new(gantry()?);
        command.arg(verb).arg(&self.file);
        Ok(command)
    }

    /// Starts the agent, so that each of its calls can be chosen from here.
    fn start(&self, interface: Interface) -> Result<Box<dyn Caller>> {
        const TASK: &str = "Do as you are told.";
        if interface == Interface::Mcp {
            return Ok(Box::new(McpClient::answering(
                &mut self.command("mcp")?,
                Some("accept"),
            )));
        }
        let (engine, mut command) = (self.engine(interface), self.command("run")?);
        Ok(Box::new(Puppet::start(move |model| match engine {
            Some(engine) => block_on(async {
                engine
                    .with_model(model)?
                    .run(Job::new().task(TASK))
                    .await?
                    .answer?;
                Ok(())
            }),
            None => succeed(command.args([TASK, "--model", model])).map(drop),
        })?))
    }

    /// Plays `script` through each of Gantry's interfaces, at each scale.
    pub fn time_calls(&self, script: impl Fn(&mut Player, usize) -> Result<()>) -> Result<Times> {
        let mut times = Times::default();
        for interface in Interface::GANTRY {
            for scale in SCALES {
                let caller = self.start(interface)?;
                script(
                    &mut Player {
                        caller,
                        interface,
                        scale,
                        times: &mut times,
                    },
                    scale,
                )?;
            }
        }
        Ok(times)
    }
}

/// A way to call tools.
trait Caller {
    /// The result's text, and the milliseconds until a model could have read it.
    fn timed(&mut self, tool: &str, arguments: Value) -> Result<(String, f64)>;
}

impl Caller for McpClient {
    fn timed(&mut self, tool: &str, arguments: Value) -> Result<(String, f64)> {
        let start = Instant::now();
        let reply = self.call(tool, arguments);
        ensure!(!reply.is_error, "{tool} failed: {}", reply.text);
        Ok((reply.text, ms_since(start)))
    }
}

/// What a script makes its calls with.
pub struct Player<'a> {
    caller: Box<dyn Caller>,
    interface: Interface,
    scale: usize,
    times: &'a mut Times,
}

impl Player<'_> {
    /// Makes a call that only prepares for another.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String> {
        Ok(self.caller.timed(tool, arguments)?.0)
    }

    /// Makes a call, and counts its time in the row `label`.
    pub fn time(&mut self, label: &'static str, tool: &str, arguments: Value) -> Result<String> {
        let (text, ms) = self.caller.timed(tool, arguments)?;
        self.times.0.push((label, self.interface, self.scale, ms));
        Ok(text)
    }

    /// Pins a window or tab, and gives the lens's id.
    pub fn lens(&mut self, kind: &str, title: &str) -> Result<String> {
        let target = serde_json::json!({ "kind": kind, "match": { "titleIncludes": title } });
        let reply = self.call(
            "perception_register",
            serde_json::json!({ "name": "bench", "target": target }),
        )?;
        let id = reply.split('"').find(|word| word.starts_with("perc-"));
        id.map(str::to_owned)
            .ok_or_else(|| anyhow::anyhow!("no lens in {reply}"))
    }
}

/// Each measurement's row, column, scale and milliseconds.
#[derive(Default)]
pub struct Times(Vec<(&'static str, Interface, usize, f64)>);

impl Times {
    /// Prints the medians, in the order that rows and columns were first measured in.
    pub fn print(&self, title: &str) {
        let labels = distinct(self.0.iter().map(|time| time.0));
        let interfaces = distinct(self.0.iter().map(|time| time.1));
        let figure = |cell| {
            let times = self
                .0
                .iter()
                .filter(|time| (time.0, time.1, time.2) == cell);
            match median(times.map(|time| time.3).collect()) {
                ms @ ..10.0 => Some(format!("{ms:.1}")),
                ms => (!ms.is_nan()).then(|| format!("{ms:.0}")),
            }
        };
        let row = |label: &'static str| {
            let cells = interfaces.iter().map(|interface| {
                let figures = SCALES
                    .iter()
                    .map(|scale| figure((label, *interface, *scale)));
                figures
                    .collect::<Option<Vec<_>>>()
                    .map_or("–".into(), |both| both.join(" / "))
            });
            [label.to_owned()].into_iter().chain(cells).collect()
        };
        let title = format!("{title}, ms: usual / 10×");
        let names = interfaces.iter().map(|interface| interface.name());
        let header: Vec<_> = [title.as_str()].into_iter().chain(names).collect();
        table(&header, &labels.into_iter().map(row).collect::<Vec<_>>());
    }
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut seen, item| {
        if !seen.contains(&item) {
            seen.push(item);
        }
        seen
    })
}

/// Runs `command` to a successful end, and gives its output.
fn succeed(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs `topic` in a copy of this program, which has an empty working directory, the secret that
/// the definitions name, and `gantry` on its path.
fn in_scratch(topic: &str, work: fn() -> Result<()>) -> Result<()> {
    if is_copy() {
        return work();
    }
    let (folder, path) = (
        tempfile::tempdir()?,
        std::env::var_os("PATH").unwrap_or_default(),
    );
    let path = [gantry()?.with_file_name("")]
        .into_iter()
        .chain(std::env::split_paths(&path));
    run_copy(
        Command::new(std::env::current_exe()?)
            .arg(topic)
            .current_dir(&folder)
            .env("PATH", std::env::join_paths(path)?)
            .env("BENCH_TOKEN", "tok-3f9a/Qz7+Lm2"),
    )
}
