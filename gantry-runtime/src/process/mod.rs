//! Child processes that cannot outlive Gantry, and that inherit none of its keys.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod tether;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;

use gantry_spec::IndexMap;
use tokio::io::{AsyncRead, AsyncReadExt as _};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

pub(crate) use tether::{SHELL, Tether, command};

/// An environment, by name.
pub(crate) type Variables = BTreeMap<OsString, OsString>;

/// What any program needs, and nothing that could be a credential.
const HARMLESS: &str = "PATH HOME USER LOGNAME LANG LANGUAGE LC_ALL LC_CTYPE TZ TMPDIR \
    APPDATA COMSPEC LOCALAPPDATA PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP USERPROFILE";
/// What a program needs to reach the network as Gantry does.
const NETWORK: &str = "HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy \
    SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS PIP_CERT \
    REQUESTS_CA_BUNDLE";
const MAX_COMPLAINT_BYTES: usize = 64 << 10;

/// A process with its three pipes. Dropping `tether` ends it and all that it started.
pub(crate) struct Piped {
    pub tether: Tether,
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

type Spawned = (
    Tether,
    Option<ChildStdin>,
    Option<ChildStdout>,
    Option<ChildStderr>,
);

/// Starts what [`command`] made, with `variables` as its whole environment.
pub(crate) fn spawn(mut command: Command, variables: &Variables) -> io::Result<Piped> {
    command.env_clear().envs(variables);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    match Tether::spawn(command)? {
        (tether, Some(stdin), Some(stdout), Some(stderr)) => Ok(Piped {
            tether,
            stdin,
            stdout,
            stderr,
        }),
        _ => Err(io::ErrorKind::BrokenPipe.into()),
    }
}

/// Those of Gantry's own variables that are among the space-separated `names`.
pub(crate) fn inherit(names: &str) -> impl Iterator<Item = (OsString, OsString)> {
    names
        .split(' ')
        .filter_map(|name| Some((name.into(), std::env::var_os(name)?)))
}

/// The variables that every child gets.
pub(crate) fn clean_variables(network: bool) -> Variables {
    // A proxy's address may hold a password.
    let settings =
        inherit(NETWORK).filter(|(_, value)| network && !value.as_encoded_bytes().contains(&b'@'));
    inherit(HARMLESS).chain(settings).collect()
}

/// The variables that a table's `pass_env` and `env` ask for.
pub(crate) fn declared_variables(pass: &[String], set: &IndexMap<String, String>) -> Variables {
    let set = set.iter().map(|(name, value)| (name.into(), value.into()));
    pass.iter()
        .flat_map(|name| inherit(name))
        .chain(set)
        .collect()
}

/// The absolute folders on `PATH`.
pub(crate) fn search_path() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .filter(|folder| folder.is_absolute())
        .collect()
}

/// A program to run unconfined, and so never one from a folder that the agent can write to.
pub(crate) fn trusted_program(name: &str, writable: &[PathBuf]) -> Option<PathBuf> {
    let name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let is_trusted = |path: &PathBuf| !crate::protection::is_within(path, writable);
    let candidates = search_path().into_iter().filter(is_trusted);
    candidates
        .filter_map(|folder| folder.join(&name).canonicalize().ok())
        .find(is_trusted)
}

/// Reads a process's standard error to its end, and gives the last of it.
pub(crate) async fn last_words(mut stderr: impl AsyncRead + Unpin) -> String {
    let mut kept = Vec::new();
    while stderr.read_buf(&mut kept).await.is_ok_and(|read| read > 0) {
        if kept.len() > 2 * MAX_COMPLAINT_BYTES {
            kept.drain(..MAX_COMPLAINT_BYTES);
        }
    }
    String::from_utf8_lossy(&kept).trim().to_owned()
}
