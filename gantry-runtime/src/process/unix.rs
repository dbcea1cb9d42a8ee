//! On Unix a small shell stands over the process, and ends it when a pipe from Gantry closes.

use std::ffi::OsStr;
use std::io::{self, PipeWriter};
use std::os::fd::{AsRawFd as _, RawFd};
use std::time::Duration;

use tokio::process::{Child, Command};

use super::Spawned;

/// The POSIX shell.
pub(crate) const SHELL: &str = "/bin/sh";
/// Where `tether.sh` expects its end of the pipe.
const LIFELINE: RawFd = 9;
const PATIENCE: Duration = Duration::from_secs(10);

/// A command that runs `program` on a tether.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(SHELL);
    command
        .args(["-c", include_str!("tether.sh"), "sh"])
        .arg(program);
    command
}

/// Holds a process tree. The kernel closes the pipe however Gantry ends.
pub(crate) struct Tether {
    shell: Child,
    lifeline: Option<PipeWriter>,
}

impl Tether {
    pub(super) fn spawn(mut command: Command) -> io::Result<Spawned> {
        let (watched, lifeline) = io::pipe()?;
        let prepare = move || {
            rustix::process::setsid()?;
            #[cfg(target_os = "linux")]
            rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
            // SAFETY: plain descriptor calls. Whatever held this number is not meant for the child.
            // The flag is cleared for the case that the pipe had the number already.
            let failed = unsafe {
                libc::dup2(watched.as_raw_fd(), LIFELINE) < 0
                    || libc::fcntl(LIFELINE, libc::F_SETFD, 0) < 0
            };
            if failed {
                Err(io::Error::last_os_error())
            } else {
                Ok(())
            }
        };
        // SAFETY: `prepare` makes only system calls, which are safe between fork and exec.
        let mut shell = unsafe { command.pre_exec(prepare) }.spawn()?;
        let (stdin, stdout, stderr) =
            (shell.stdin.take(), shell.stdout.take(), shell.stderr.take());
        Ok((
            Self {
                shell,
                lifeline: Some(lifeline),
            },
            stdin,
            stdout,
            stderr,
        ))
    }

    /// Whether a process has been orphaned and lives on, where the system can say.
    pub fn has_orphans(&self) -> Option<bool> {
        let id = self.shell.id()?;
        let children = std::fs::read_to_string(format!("/proc/{id}/task/{id}/children")).ok()?;
        // The shell's own two are the program and the watcher of the pipe.
        Some(children.split_whitespace().count() > 2)
    }

    /// Begins to end the tree.
    pub fn cut(&mut self) {
        self.lifeline = None;
    }

    /// Gives the process `grace` to exit by itself, then ends the tree and waits until it is gone.
    pub async fn end(mut self, grace: Duration) {
        if !grace.is_zero() {
            let _ = tokio::time::timeout(grace, self.shell.wait()).await;
        }
        self.cut();
        let _ = tokio::time::timeout(PATIENCE, self.shell.wait()).await;
    }
}
