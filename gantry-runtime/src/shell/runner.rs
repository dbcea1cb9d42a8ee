//! Runs commands one at a time, in a session that is as good as new for each.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gantry_spec::{Sandbox as Choice, ShellConfig};

use super::ShellError;
use super::sandbox::{Layout, Sandbox};
use super::session::Session;
use crate::Protected;
use crate::process::{self, SHELL, Variables};

/// For programs that would otherwise wait for a person, or write for a terminal.
const UNATTENDED: [(&str, &str); 5] = [
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("PAGER", "cat"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
];
const START_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Runner {
    workspace: PathBuf,
    variables: Variables,
    session: Option<Session>,
    /// How `session` is confined.
    layout: Layout,
    /// A command was started and has not been checked since.
    busy: bool,
    sandbox: Option<Sandbox>,
}

pub(super) struct Ran {
    pub ending: Ending,
    pub left_processes: bool,
    /// Changes to protected paths that were put back.
    pub undone: Vec<String>,
}

#[derive(PartialEq)]
pub(super) enum Ending {
    Exited(u8),
    TimedOut,
    /// With what the shell or the sandbox said.
    Lost(String),
}

impl Runner {
    /// Builds the sandbox, and proves that a command runs in it.
    pub async fn start(
        config: &ShellConfig,
        workspace: &Path,
        protected: &Protected,
    ) -> Result<Self, ShellError> {
        let confined = config.sandbox != Choice::None;
        let mut variables = process::clean_variables(config.network || !confined);
        variables.extend(UNATTENDED.map(|(name, value)| (name.into(), value.into())));
        variables.extend(process::inherit(super::sandbox::TOOLCHAIN_VARIABLES));
        let mut sandbox = None;
        if confined {
            let (config, workspace, protected) =
                (config.clone(), workspace.to_owned(), protected.clone());
            let survey =
                tokio::task::spawn_blocking(move || Sandbox::new(&config, workspace, &protected));
            variables.extend(
                sandbox
                    .insert(survey.await.map_err(io::Error::other)??)
                    .variables
                    .clone(),
            );
        }
        variables.extend(process::declared_variables(&config.pass_env, &config.env));

        let workspace = workspace.to_owned();
        let mut runner = Self {
            workspace,
            variables,
            session: None,
            layout: Layout::default(),
            busy: false,
            sandbox,
        };
        let complaint = match runner.run(":", &[], START_TIMEOUT, |_| ()).await?.ending {
            Ending::Exited(0) => return Ok(runner),
            Ending::Exited(status) => format!("{SHELL} exits with status {status}"),
            Ending::TimedOut => "it did not start in time".into(),
            Ending::Lost(complaint) => complaint,
        };
        Err(match confined {
            true => ShellError::Unconfined(format!("{complaint} ({})", Sandbox::NEEDS)),
            false => io::Error::other(complaint).into(),
        })
    }

    pub async fn run(
        &mut self,
        command: &str,
        secrets: &[(String, &str)],
        timeout: Duration,
        mut on_output: impl FnMut(&[u8]),
    ) -> Result<Ran, ShellError> {
        if self.busy {
            self.stop().await;
        }
        let session = self.session().await?;
        self.busy = true;
        let running = self
            .session
            .insert(session)
            .run(command, secrets, &mut on_output);
        let exit = tokio::time::timeout(timeout, running).await;
        if !matches!(exit, Ok(Ok(_))) {
            self.session
                .iter()
                .for_each(|session| on_output(session.held_output()));
        }

        let left_processes = match (&exit, &self.sandbox) {
            (Ok(Ok(exit)), Some(_)) if cfg!(target_os = "linux") => Some(exit.others_alive),
            (Ok(Ok(_)), _) => self.session.as_ref().and_then(Session::has_orphans),
            _ => None,
        };
        // A session is kept only when it is known to be empty.
        let complaint = match left_processes {
            Some(false) => String::new(),
            _ => self.end_session().await,
        };
        let ending = match exit {
            Ok(Ok(exit)) => Ending::Exited(exit.status),
            Ok(Err(_)) => Ending::Lost(complaint),
            Err(_) => Ending::TimedOut,
        };
        Ok(Ran {
            ending,
            left_processes: left_processes == Some(true),
            undone: self.check(),
        })
    }

    /// Ends every process, and checks after a command that was cancelled.
    pub async fn stop(&mut self) {
        self.end_session().await;
        self.check();
    }

    /// The waiting session if its mounts still fit the files, or else a new one.
    async fn session(&mut self) -> Result<Session, ShellError> {
        let layout = self
            .sandbox
            .as_mut()
            .map(Sandbox::layout)
            .transpose()?
            .unwrap_or_default();
        if let Some(session) = self.session.take_if(|_| layout == self.layout) {
            return Ok(session);
        }
        self.end_session().await;
        let mut command = match &self.sandbox {
            Some(sandbox) => sandbox.command(&layout)?,
            None => process::command(SHELL),
        };
        command.current_dir(&self.workspace);
        self.layout = layout;
        Ok(Session::start(command, &self.variables)?)
    }

    async fn end_session(&mut self) -> String {
        match self.session.take() {
            Some(session) => session.end().await,
            None => String::new(),
        }
    }

    fn check(&mut self) -> Vec<String> {
        let was_busy = std::mem::take(&mut self.busy);
        let sandbox = self.sandbox.as_mut().filter(|_| was_busy);
        sandbox
            .map(|sandbox| sandbox.after_command(&self.layout))
            .unwrap_or_default()
    }
}
