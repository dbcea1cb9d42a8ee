//! A shell that waits inside the sandbox and starts each command, since building a sandbox takes
//! many times longer than starting a process. No command shares any state with it.

use std::io;
use std::time::Duration;

use memchr::memmem::Finder;
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::process::Command;

use super::placeholders::quote;
use crate::process::{self, Piped, SHELL, Tether, Variables};

const BUFFER_BYTES: usize = 128 << 10;
/// After the marker come a three-digit status and one digit for what is left running.
const REPORT_BYTES: usize = 4;

pub(super) struct Session {
    shell: Piped,
    buffer: Vec<u8>,
}

/// How a command ended.
pub(super) struct Exit {
    pub status: u8,
    /// The waiting shell could signal some process. In a sandbox with its own process namespace,
    /// that is one which the command left behind.
    pub others_alive: bool,
}

/// Ends a command whose caller has stopped waiting for it.
struct CutOnDrop<'a>(Option<&'a mut Tether>);

impl Drop for CutOnDrop<'_> {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Tether::cut);
    }
}

impl Session {
    /// Starts `command`, which must run a shell that reads its standard input.
    pub fn start(command: Command, variables: &Variables) -> io::Result<Self> {
        Ok(Self {
            shell: process::spawn(command, variables)?,
            buffer: Vec::with_capacity(BUFFER_BYTES),
        })
    }

    /// Runs `command` with `secrets` in its environment, passing its output to `on_output`. After
    /// an error, or if this future is dropped, the session is good only for [`Session::end`].
    pub async fn run(
        &mut self,
        command: &str,
        secrets: &[(String, &str)],
        mut on_output: impl FnMut(&[u8]),
    ) -> io::Result<Exit> {
        // The end is marked in the output, since a background child may hold the pipe open.
        let marker: String = std::iter::repeat_with(fastrand::alphanumeric)
            .take(24)
            .collect();
        let secrets: String = secrets
            .iter()
            .map(|(name, value)| format!("{name}={} ", quote(value)))
            .collect();
        let job = format!(
            "trap : HUP INT TERM; {secrets}{SHELL} -c -- {} sh </dev/null 2>&1; status=$?; \
             kill -s 0 -- -1 2>/dev/null; printf '{marker}%03d%.1s' $status $?\n",
            quote(command)
        );
        let mut unfinished = CutOnDrop(Some(&mut self.shell.tether));
        self.shell.stdin.write_all(job.as_bytes()).await?;
        self.shell.stdin.flush().await?;

        let (finder, buffer) = (Finder::new(&marker), &mut self.buffer);
        buffer.clear();
        loop {
            if self.shell.stdout.read_buf(buffer).await? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            let possible_start = || {
                let mut starts = buffer.len().saturating_sub(marker.len())..buffer.len();
                starts
                    .find(|&at| marker.as_bytes().starts_with(&buffer[at..]))
                    .unwrap_or(buffer.len())
            };
            let output = finder.find(buffer).unwrap_or_else(possible_start);
            on_output(&buffer[..output]);
            buffer.drain(..output);
            if let Some(report) = buffer.get(marker.len()..marker.len() + REPORT_BYTES) {
                let status = String::from_utf8_lossy(&report[..3])
                    .parse()
                    .map_err(io::Error::other)?;
                unfinished.0 = None;
                return Ok(Exit {
                    status,
                    others_alive: report[3] == b'0',
                });
            }
        }
    }

    /// Whether a command left a process behind outside any process namespace, if that is known.
    pub fn has_orphans(&self) -> Option<bool> {
        self.shell.tether.has_orphans()
    }

    /// Output that an unfinished [`Session::run`] held back, in case it began the marker.
    pub fn held_output(&self) -> &[u8] {
        &self.buffer
    }

    /// Ends every process in the session, and gives what the shell itself complained of.
    pub async fn end(self) -> String {
        let Piped { tether, stderr, .. } = self.shell;
        tether.end(Duration::ZERO).await;
        let complaint =
            tokio::time::timeout(Duration::from_millis(200), process::last_words(stderr));
        complaint.await.unwrap_or_default()
    }
}
