//! `shell_run`: a real shell, confined by the operating system.

mod inputs;
mod output;
mod placeholders;
mod runner;
mod sandbox;
mod session;

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use gantry_spec::ShellConfig;
use gantry_spec::catalog::Family;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Mutex;

use crate::{
    BoxError, Environment, Protected, StartError, ToolContext, ToolError, ToolOutput, ToolSpec,
    Toolset, parse_arguments, protection,
};
pub(crate) use inputs::fill_command;
use output::Ends;
use runner::{Ending, Runner};

/// Linux takes no longer argument.
const MAX_COMMAND_BYTES: usize = 128_000;

/// The tool of `[tools.shell]`.
pub struct ShellTools {
    config: ShellConfig,
    workspace: PathBuf,
    protected: Protected,
    specs: Vec<ToolSpec>,
    runner: Mutex<Option<Runner>>,
}

/// Why the shell cannot be used.
#[derive(Debug, thiserror::Error)]
enum ShellError {
    #[error(
        "the shell cannot be confined here: {0}. To run commands with all of your own rights \
         instead, set `sandbox = \"none\"` under [tools.shell]"
    )]
    Unconfined(String),
    #[error("`{key}` under [tools.shell] names {}, which {problem}", path.display())]
    Path {
        key: &'static str,
        path: PathBuf,
        problem: &'static str,
    },
    #[error("the shell could not be started: {0}")]
    Start(#[from] std::io::Error),
    #[error("the shell cannot protect what it must: {0}")]
    Blocked(#[from] protection::Blocked),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    command: String,
}

impl ShellTools {
    /// Checks the workspace. The sandbox is built, or refused, when the tools are first asked for.
    pub fn new(config: &ShellConfig, env: &Environment) -> Result<Self, StartError> {
        let mut specs = env.tools(Family::Shell);
        for spec in &mut specs {
            spec.description += &limits(config);
        }
        Ok(Self {
            workspace: protection::workspace("shell", &config.workspace)?,
            config: config.clone(),
            protected: env.protected.clone(),
            specs,
            runner: Mutex::new(None),
        })
    }

    async fn started<'r>(
        &self,
        runner: &'r mut Option<Runner>,
    ) -> Result<&'r mut Runner, ShellError> {
        match runner {
            Some(runner) => Ok(runner),
            None => {
                Ok(runner
                    .insert(Runner::start(&self.config, &self.workspace, &self.protected).await?))
            }
        }
    }
}

/// What the model would otherwise learn by failing.
fn limits(config: &ShellConfig) -> String {
    let confined = match (config.sandbox, config.network) {
        (gantry_spec::Sandbox::None, _) => "",
        (_, true) => " It can write only in the workspace and $TMPDIR.",
        (_, false) => " It can write only in the workspace and $TMPDIR, and has no network.",
    };
    format!("{confined} Time limit: {} s.", config.timeout)
}

#[async_trait]
impl Toolset for ShellTools {
    async fn tools(&self) -> Result<Vec<ToolSpec>, BoxError> {
        self.started(&mut *self.runner.lock().await).await?;
        Ok(self.specs.clone())
    }

    async fn call(
        &self,
        _: &str,
        arguments: Value,
        context: &ToolContext<'_>,
    ) -> Result<ToolOutput, ToolError> {
        let Arguments { command } = parse_arguments(arguments)?;
        if command.contains('\0') {
            return Err(ToolError::new(
                "a command cannot hold a NUL character: write it as printf '\\0'",
            ));
        }
        if command.len() > MAX_COMMAND_BYTES {
            return Err(ToolError::new(format!(
                "a command is at most {MAX_COMMAND_BYTES} bytes: split it up"
            )));
        }
        let uses = context.secrets.uses(&command, None)?;
        let variable = |name: &str| {
            format!(
                "GANTRY_SECRET_{}",
                uses.iter()
                    .position(|first| first.name == name)
                    .unwrap_or_default()
            )
        };
        let references: Vec<_> = uses
            .iter()
            .map(|found| (found.at.clone(), variable(found.name)))
            .collect();
        let mut secrets: Vec<_> = uses
            .iter()
            .map(|found| (variable(found.name), found.value))
            .collect();
        secrets.sort();
        secrets.dedup();
        let command = placeholders::refer(&command, &references)?;

        let mut runner = self.runner.lock().await;
        let runner = self.started(&mut runner).await.map_err(ToolError::new)?;
        let timeout = Duration::try_from_secs_f64(self.config.timeout).map_err(ToolError::new)?;
        let (mut redacting, mut ends) = (
            context.secrets.redactor().stream(),
            Ends::new(self.config.max_output_chars),
        );
        let on_output = |piece: &[u8]| redacting.push(piece, |clean| ends.push(clean));
        let ran = runner
            .run(&command, &secrets, timeout, on_output)
            .await
            .map_err(ToolError::new)?;
        redacting.finish(|clean| ends.push(clean));

        let mut text = ends.finish();
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        if ran.left_processes {
            text += "[background processes were ended with the command]\n";
        }
        text.extend(
            ran.undone
                .iter()
                .map(|change| format!("[refused: {change}]\n")),
        );
        text += &match &ran.ending {
            Ending::Exited(status) => format!("[exit status {status}]"),
            Ending::TimedOut => {
                format!("[no exit status: timed out after {timeout:?}, and was ended]")
            }
            Ending::Lost(complaint) => format!("[no exit status: the shell was lost. {complaint}]"),
        };
        if ran.ending == Ending::Exited(0) && ran.undone.is_empty() {
            Ok(ToolOutput::text(text))
        } else {
            Err(ToolError::new(text))
        }
    }

    async fn close(&self) {
        if let Some(mut runner) = self.runner.lock().await.take() {
            runner.stop().await;
        }
    }
}
