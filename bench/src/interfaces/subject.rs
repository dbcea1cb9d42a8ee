//! One agent, started through any interface.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use gantry_runtime::{Approval, GantryEngine, Job};
use gantry_tests::mcp::McpClient;
use gantry_tests::terminal::at_terminal;

use super::player::{Caller, Player};
use super::puppet::Puppet;
use super::{Interface, SCALES, Times, calls};
use crate::measure::{block_on, gantry, succeed};
use crate::web::peers::{Peer, Tool};

const TASK: &str = "Do as you are told.";

/// One of the definitions in `bench/agents/`, in the form that each interface takes.
pub struct Subject {
    file: PathBuf,
    compiled: GantryEngine,
    pub(super) loaded: GantryEngine,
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
    pub(super) fn engine(&self, interface: Interface) -> Option<GantryEngine> {
        let engine = match interface {
            Interface::Macro => &self.compiled,
            Interface::Library => &self.loaded,
            _ => return None,
        };
        Some(engine.clone().approver(|_| async { Approval::Granted }))
    }

    pub(super) fn command(&self, verb: &str) -> Result<Command> {
        let mut command = Command::new(gantry()?);
        command.arg(verb).arg(&self.file);
        Ok(command)
    }

    /// Starts the agent, so that each of its calls can be chosen from here.
    pub(super) fn start(&self, interface: Interface) -> Result<Box<dyn Caller>> {
        Ok(match interface {
            Interface::Mcp => Box::new(McpClient::answering(
                &mut self.command("mcp")?,
                Some("accept"),
            )),
            Interface::McpProgram => Box::new(McpClient::start(&mut calls::server()?)),
            Interface::Playwright => Box::new(Peer::start(Tool::Playwright)?),
            Interface::Macro | Interface::Library | Interface::Command => {
                Box::new(self.run(interface)?)
            }
        })
    }

    fn run(&self, interface: Interface) -> Result<Puppet> {
        let (engine, mut command) = (self.engine(interface), self.command("run")?);
        let asks = !self.loaded.definition().approval.require.is_empty();
        Puppet::start(move |model| {
            command.args([TASK, "--model", model]);
            match engine {
                Some(engine) => block_on(async {
                    engine
                        .with_model(model)?
                        .run(Job::new().task(TASK))
                        .await?
                        .answer?;
                    Ok(())
                }),
                // The command asks only a person at a terminal.
                None if asks => {
                    let (status, shown) = at_terminal(&command, std::iter::repeat("y\n"))?;
                    ensure!(status.success(), "{shown}");
                    Ok(())
                }
                None => succeed(&mut command).map(drop),
            }
        })
    }

    /// Plays `script` through each of `interfaces`, at each scale.
    pub fn play(
        &self,
        interfaces: &[Interface],
        times: &mut Times,
        script: impl Fn(&mut Player, usize) -> Result<()>,
    ) -> Result<()> {
        for &interface in interfaces {
            for scale in SCALES {
                script(
                    &mut Player::new(self.start(interface)?, interface, scale, times),
                    scale,
                )?;
            }
        }
        Ok(())
    }
}
