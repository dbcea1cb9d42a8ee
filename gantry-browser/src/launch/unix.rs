//! Chromium's process on Linux and macOS.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tokio::process::{Child, Command};

use crate::cdp::Connection;

/// The shell hands Chromium its standard input and output as the debugging pipe, and removes the
/// scratch folder afterwards. Chromium exits when that pipe closes, so both happen even after this
/// process has been killed.
const WRAPPER: &str = r#"scratch=$1; shift
"$@" 3<&0 4>&1 </dev/null >/dev/null 2>"$scratch/log"
status=$?
[ $status = 0 ] || tail -n 3 "$scratch/log" >&2
exec >/dev/null 2>&1
rm -rf "$scratch" || { sleep 1; rm -rf "$scratch"; }
exit $status"#;

/// The longest folder name under which Chromium's socket still fits a socket address.
const MOST_TEMP_PATH: usize = 50;

pub fn usual_places() -> [PathBuf; 3] {
    ["Chromium", "Google Chrome", "Microsoft Edge"]
        .map(|name| format!("/Applications/{name}.app/Contents/MacOS/{name}").into())
}

pub fn command(executable: &Path, scratch: &Path) -> Command {
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", WRAPPER, "gantry-chromium"])
        .arg(scratch)
        .arg(executable);
    if scratch.as_os_str().len() <= MOST_TEMP_PATH {
        command.env("TMPDIR", scratch);
    }
    if geteuid().is_root() {
        command.arg("--no-sandbox");
    }
    // Its own group: Ctrl-C leaves it to be closed in order, and one signal ends all of it.
    command.process_group(0);
    command
}

pub fn spawn(mut command: Command) -> io::Result<(Child, Connection)> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let pipes = child.stdout.take().zip(child.stdin.take());
    let (from_browser, to_browser) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
    Ok((child, Connection::over_pipe(from_browser, to_browser)))
}

pub fn kill(child: &mut Child) {
    if let Some(group) = child.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
        _ = kill_process_group(group, Signal::KILL);
    }
}
