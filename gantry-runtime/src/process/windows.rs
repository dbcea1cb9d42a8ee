//! On Windows the process runs in a job, which the system ends when Gantry's handle closes.

use std::ffi::OsStr;
use std::io;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::process::Command;

use super::Spawned;

/// The POSIX shell, which comes with Git for Windows.
pub(crate) const SHELL: &str = "sh";

/// A command that runs `program` on a tether.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    Command::new(program)
}

/// Holds a process tree.
pub(crate) struct Tether(Box<dyn ChildWrapper>);

impl Tether {
    pub(super) fn spawn(command: Command) -> io::Result<Spawned> {
        let mut job = CommandWrap::from(command)
            .wrap(KillOnDrop)
            .wrap(JobObject)
            .spawn()?;
        let (stdin, stdout, stderr) =
            (job.stdin().take(), job.stdout().take(), job.stderr().take());
        Ok((Self(job), stdin, stdout, stderr))
    }

    /// Whether a process has been orphaned and lives on, where the system can say.
    pub fn has_orphans(&self) -> Option<bool> {
        None
    }

    /// Begins to end the tree.
    pub fn cut(&mut self) {
        let _ = self.0.start_kill();
    }

    /// Gives the process `grace` to exit by itself, then ends the tree and waits until it is gone.
    pub async fn end(mut self, grace: Duration) {
        let _ = tokio::time::timeout(grace, self.0.wait()).await;
        let _ = Box::into_pin(self.0.kill()).await;
    }
}
