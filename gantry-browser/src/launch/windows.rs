//! Chromium's process on Windows. It exits when its pipe closes, and takes its children with it.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::fs::File;
use tokio::process::{Child, Command};
use windows::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation};

use crate::cdp::Connection;

pub fn usual_places() -> impl Iterator<Item = PathBuf> {
    let programs = [
        r"Chromium\Application\chrome.exe",
        r"Google\Chrome\Application\chrome.exe",
        r"Microsoft\Edge\Application\msedge.exe",
    ];
    programs.into_iter().flat_map(|program| {
        let folders = ["LOCALAPPDATA", "ProgramFiles", "ProgramFiles(x86)"];
        let folders = folders.into_iter().filter_map(std::env::var_os);
        folders.map(move |folder| Path::new(&folder).join(program))
    })
}

pub fn command(executable: &Path, _scratch: &Path) -> Command {
    Command::new(executable)
}

/// Windows has no descriptors 3 and 4 to hand over, so Chromium is told which handles it inherits.
pub fn spawn(mut command: Command) -> io::Result<(Child, Connection)> {
    let ((its_input, to_browser), (from_browser, its_output)) = (io::pipe()?, io::pipe()?);
    let handles = [its_input.as_raw_handle(), its_output.as_raw_handle()];
    for handle in handles {
        // SAFETY: both pipes stay open until this function returns.
        unsafe {
            SetHandleInformation(HANDLE(handle), HANDLE_FLAG_INHERIT.0, HANDLE_FLAG_INHERIT)
        }?;
    }
    let [input, output] = handles.map(<*mut _>::addr);
    command.arg(format!("--remote-debugging-io-pipes={input},{output}"));
    let child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let file = |pipe: OwnedHandle| File::from_std(pipe.into());
    Ok((
        child,
        Connection::over_pipe(file(from_browser.into()), file(to_browser.into())),
    ))
}

pub fn kill(child: &mut Child) {
    _ = child.start_kill();
}
