//! A made-up machine for the `gantry` command to run in.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::mcp::McpClient;

/// A folder with a workspace `ws`, in which Gantry runs, and a fake `home` and `tmp` beside it.
pub struct Workbench {
    gantry: PathBuf,
    root: PathBuf,
    variables: Vec<(String, String)>,
    _removes_root: TempDir,
}

impl Workbench {
    /// An empty one, for the `gantry` command at this path.
    pub fn new(gantry: impl Into<PathBuf>) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let root = folder.path().canonicalize().expect("a real path");
        for name in ["ws", "home", "tmp"] {
            std::fs::create_dir(root.join(name)).expect("a new folder");
        }
        Self {
            gantry: gantry.into(),
            root,
            variables: Vec::new(),
            _removes_root: folder,
        }
    }

    /// Sets a variable in Gantry's environment.
    #[must_use]
    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.push((name.to_owned(), value.to_string()));
        self
    }

    /// `path`, from the workspace.
    pub fn path(&self, path: &str) -> PathBuf {
        path.strip_prefix("../").map_or_else(
            || self.root.join("ws").join(path),
            |beside| self.root.join(beside),
        )
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().expect("a parent")).expect("a writable folder");
        std::fs::write(path, content).expect("a writable file");
    }

    /// A file's text, or `None` if it is not there.
    pub fn read(&self, path: &str) -> Option<String> {
        std::fs::read_to_string(self.path(path)).ok()
    }

    /// `program`, to run in the workspace with the fake home and the real toolchains.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let real_home = std::env::home_dir().unwrap_or_default();
        for (name, folder) in [
            ("CARGO_HOME", ".cargo"),
            ("RUSTUP_HOME", ".rustup"),
            ("PYENV_ROOT", ".pyenv"),
        ] {
            command.env(
                name,
                std::env::var_os(name).unwrap_or(real_home.join(folder).into()),
            );
        }
        command
            .env("HOME", self.path("../home"))
            .env("TMPDIR", self.path("../tmp"))
            .env_remove("XDG_CONFIG_HOME");
        command
            .envs(self.variables.clone())
            .current_dir(self.path(""));
        command
    }

    /// Runs `script` unconfined, as the user would, and gives its output. It must succeed.
    pub fn sh(&self, script: &str) -> String {
        let output = self
            .command("/bin/sh")
            .args(["-ec", script])
            .output()
            .expect("a shell");
        assert!(
            output.status.success(),
            "{script}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// The `gantry` command.
    pub fn gantry(&self) -> Command {
        self.command(&self.gantry)
    }

    /// Writes `agent.toml`: an `[agent]` table with a name, and then `rest`.
    pub fn define(&self, rest: &str) {
        self.write("agent.toml", format!("[agent]\nname = \"tester\"\n{rest}"));
    }

    /// Defines an agent and serves its tools.
    pub fn serve(&self, rest: &str) -> Served {
        self.define(rest);
        self.serve_file("agent.toml")
    }

    /// Serves the tools of a definition that is already written.
    pub fn serve_file(&self, file: &str) -> Served {
        Served(McpClient::start(self.gantry().args(["mcp", file])))
    }

    /// Defines an agent that must not start, and gives the reason.
    pub fn refusal(&self, rest: &str) -> String {
        self.define(rest);
        let output = self
            .gantry()
            .args(["mcp", "agent.toml"])
            .stdin(Stdio::null())
            .output()
            .expect("gantry");
        assert_eq!(output.status.code(), Some(1), "it started");
        String::from_utf8_lossy(&output.stderr).into_owned()
    }
}

/// A running `gantry mcp`.
pub struct Served(pub McpClient);

impl Served {
    /// The names of the tools.
    pub fn tools(&mut self) -> Vec<String> {
        let list = self.0.request("tools/list", json!({}));
        let tools = list["tools"].as_array().into_iter().flatten();
        tools
            .filter_map(|tool| tool["name"].as_str().map(str::to_owned))
            .collect()
    }

    /// Calls a tool, and gives the text of its result: `Err` if that is an error.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let reply = self.0.call(tool, arguments);
        if reply.is_error {
            Err(reply.text)
        } else {
            Ok(reply.text)
        }
    }

    /// Calls `shell_run`.
    pub fn shell(&mut self, command: &str) -> Result<String, String> {
        self.call("shell_run", json!({"command": command}))
    }

    /// Calls `shell_run` without waiting for it, and gives the request's id.
    pub fn start_shell(&mut self, command: &str) -> u64 {
        self.0.post(
            "tools/call",
            json!({"name": "shell_run", "arguments": {"command": command}}),
        )
    }

    /// Cancels a request.
    pub fn cancel(&mut self, id: u64) {
        self.0
            .notify("notifications/cancelled", json!({"requestId": id}));
    }
}
