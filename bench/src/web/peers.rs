//! Gantry and its peers behind one interface. Each is an MCP server with a Chromium of its own.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use gantry_tests::mcp::McpClient;
use gantry_tests::processes::Process;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::measure::gantry;

const DEFINITION: &str = include_str!("../../agents/browser.toml");

const TELEMETRY_OFF: [(&str, &str); 5] = [
    ("ANONYMIZED_TELEMETRY", "false"),
    ("BROWSER_USE_CLOUD_SYNC", "false"),
    ("BROWSER_USE_VERSION_CHECK", "false"),
    ("CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS", "1"),
    ("CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS", "1"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Gantry,
    Playwright,
    AgentBrowser,
    DevTools,
    BrowserUse,
}

impl Tool {
    pub const ALL: [Self; 5] = [
        Self::Gantry,
        Self::Playwright,
        Self::AgentBrowser,
        Self::DevTools,
        Self::BrowserUse,
    ];

    pub fn name(self) -> &'static str {
        [
            "Gantry",
            "Playwright MCP",
            "agent-browser",
            "chrome-devtools-mcp",
            "browser-use",
        ][self as usize]
    }

    /// Its server's command, for a home folder of its own.
    pub fn command(self, home: &TempDir) -> Result<Command> {
        self.command_with(home, "--isolated")
    }

    /// The same, with the flag that tells Playwright MCP which browser or profile to use.
    pub fn command_with(self, home: &TempDir, browser: &str) -> Result<Command> {
        let (peers, chromium) = (super::installed()?, chromium()?.display().to_string());
        let node = |name: &str| Command::new(peers.join("node_modules/.bin").join(name));
        let mut command = match self {
            Self::Gantry => Command::new(gantry()?),
            Self::Playwright => node("playwright-mcp"),
            Self::DevTools => node("chrome-devtools-mcp"),
            Self::AgentBrowser => {
                Command::new(peers.join("node_modules/agent-browser/bin/agent-browser-linux-x64"))
            }
            Self::BrowserUse => Command::new(peers.join("venv/bin/python")),
        };
        match self {
            Self::Gantry => {
                std::fs::write(home.path().join("agent.toml"), DEFINITION)?;
                command.args(["mcp", "agent.toml"])
            }
            Self::Playwright => command.args([
                "--headless",
                browser,
                "--no-sandbox",
                "--viewport-size=1280x720",
                "--timeout-settle=0",
                "--executable-path",
                &chromium,
            ]),
            Self::DevTools => command.args([
                "--headless",
                "--isolated",
                "--chromeArg=--no-sandbox",
                "--viewport=1280x720",
                "--no-performance-crux",
                "--no-pageIdRouting",
                "--executablePath",
                &chromium,
            ]),
            Self::AgentBrowser => command
                .arg("mcp")
                .env("AGENT_BROWSER_EXECUTABLE_PATH", chromium)
                .env("AGENT_BROWSER_ARGS", "--no-sandbox"),
            Self::BrowserUse => command
                .arg(super::repository().join("bench/browser_use_server.py"))
                .arg(chromium),
        };
        command
            .envs(TELEMETRY_OFF)
            .env("HOME", home.path())
            .env_remove("XDG_RUNTIME_DIR")
            .current_dir(home)
            .stderr(Stdio::null());
        Ok(command)
    }
}

pub fn chromium() -> Result<PathBuf> {
    which::which("chromium").context("`chromium` is not on PATH")
}

pub struct Peer {
    tool: Tool,
    pub client: McpClient,
    home: TempDir,
}

impl Peer {
    pub fn start(tool: Tool) -> Result<Self> {
        let home = tempfile::tempdir()?;
        Ok(Self::with(tool, &mut tool.command(&home)?, home))
    }

    pub fn with(tool: Tool, command: &mut Command, home: TempDir) -> Self {
        Self {
            tool,
            client: McpClient::start(command),
            home,
        }
    }

    pub fn call(&mut self, name: &str, arguments: Value) -> Result<String> {
        let reply = self.client.call(name, arguments);
        ensure!(
            !reply.is_error,
            "{} failed at {name}: {}",
            self.tool.name(),
            reply.text
        );
        Ok(reply.text)
    }

    pub fn navigate(&mut self, url: &str) -> Result<String> {
        let name = match self.tool {
            Tool::AgentBrowser => "agent_browser_open",
            Tool::DevTools => "navigate_page",
            _ => "browser_navigate",
        };
        self.call(name, json!({ "url": url }))
    }

    /// Its own default observation.
    pub fn observe(&mut self) -> Result<String> {
        let name = match self.tool {
            Tool::Playwright => "browser_snapshot",
            Tool::AgentBrowser => "agent_browser_snapshot",
            Tool::DevTools => "take_snapshot",
            Tool::Gantry | Tool::BrowserUse => "browser_observe",
        };
        self.call(name, json!({}))
    }

    /// The ref of the first element with this role and name.
    pub fn find(&mut self, role: &str, name: &str) -> Result<String> {
        let (view, mark) = match self.tool {
            Tool::Gantry => (self.call("browser_find", json!({ "name": name }))?, ""),
            Tool::BrowserUse => return self.call("find", json!({ "name": name })),
            Tool::DevTools => (self.observe()?, "uid="),
            Tool::Playwright | Tool::AgentBrowser => (self.observe()?, "ref="),
        };
        let line = view
            .lines()
            .find(|line| line.contains(&format!("{role} \"{name}\"")));
        let reference = line.and_then(|line| {
            line.trim()
                .split_once(mark)?
                .1
                .split([' ', ']', ','])
                .next()
        });
        reference
            .map(str::to_owned)
            .with_context(|| format!("{} shows no {role} {name:?}", self.tool.name()))
    }

    /// Clicks, and gives the least text from which a model can see the page afterwards.
    pub fn click(&mut self, reference: &str) -> Result<String> {
        match self.tool {
            Tool::Gantry | Tool::BrowserUse => {
                self.call("browser_click", json!({ "ref": reference }))
            }
            Tool::DevTools => self.call(
                "click",
                json!({ "uid": reference, "includeSnapshot": true }),
            ),
            Tool::AgentBrowser => Ok(self.call(
                "agent_browser_click",
                json!({ "selector": format!("@{reference}") }),
            )? + &self.observe()?),
            Tool::Playwright => match self.call("browser_click", json!({ "target": reference }))? {
                inline if inline.contains("[ref=") => Ok(inline),
                // Its result names a file, which the model must then read.
                result => {
                    let file = result.split(['(', ')']).find(|part| part.ends_with(".yml"));
                    let view = file
                        .map(|file| std::fs::read_to_string(self.home.path().join(file)))
                        .transpose()?;
                    Ok(result + &view.map_or_else(|| self.observe(), Ok)?)
                }
            },
        }
    }

    /// Resident MB of its processes, daemons included and Chromium left out.
    pub fn own_memory_mb(&self) -> f64 {
        let own = processes_of(&self.home).filter(|process| !is_chromium(process));
        own.filter_map(|process| process.memory_mb("VmRSS")).sum()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Its daemon would outlive the server.
        if self.tool == Tool::AgentBrowser {
            self.client.call("agent_browser_close", json!({}));
        }
    }
}

/// The processes that were started, however indirectly, in the folder `home`.
pub fn processes_of(home: &TempDir) -> impl Iterator<Item = Process> {
    Process::all().filter(|process| process.directory() == home.path())
}

pub fn is_chromium(process: &Process) -> bool {
    let program = process.program();
    program
        .file_name()
        .is_some_and(|name| name.to_string_lossy().contains("chrom"))
}
