//! Starting Chromium, so that nothing of it outlives this process.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::cdp::Connection;
use crate::{Error, Result};

/// How to start Chromium.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct LaunchOptions {
    /// The program. By default the first Chromium, Chrome or Edge that is found.
    pub executable: Option<PathBuf>,
    /// Whether to show the browser's window.
    pub headed: bool,
    /// A profile that outlives the browser. By default a temporary one.
    pub profile: Option<PathBuf>,
    /// More command-line arguments.
    pub args: Vec<String>,
}

const PROGRAMS: [&str; 8] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];

const FLAGS: [&str; 19] = [
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-search-engine-choice-screen",
    "--password-store=basic",
    "--use-mock-keychain",
    // A tab in the background must work like the one in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-hang-monitor",
    "--disable-smooth-scrolling",
    "--disable-back-forward-cache",
];

/// Paint holding drops input to a page that has not painted yet, and prerendering loads documents
/// past the check of origins. The rest costs time, or calls home: parts of the toolbar would each
/// start a renderer for every window, and so for every row of a batch.
const DISABLED_FEATURES: &str = "PaintHolding,Prerender2,Translate,OptimizationHints,MediaRouter,\
    AutofillServerCommunication,PasswordLeakDetection,HttpsUpgrades,LensOverlay,\
    WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton,\
    PreloadTopChromeWebUI,SpareRendererForSitePerProcess";

/// Headless Chromium claims to have no mouse, so styles under `@media (hover: hover)` would never apply.
const HAS_A_MOUSE: &str = "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4";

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

/// Chromium's exit status when another one holds the profile.
const PROFILE_IN_USE: i32 = 21;

/// The longest folder name under which Chromium's socket still fits a socket address.
const MOST_TEMP_PATH: usize = 50;

pub(crate) struct Process {
    child: Child,
    scratch: TempDir,
}

impl Process {
    pub fn start(options: &LaunchOptions) -> Result<(Self, Connection)> {
        if cfg!(not(unix)) {
            return Err(Error::Launch(
                "launching Chromium is not supported on this system: start it with \
                 --remote-debugging-port and set `cdp_url`"
                    .into(),
            ));
        }
        if let Some(port) = options
            .args
            .iter()
            .find(|arg| arg.contains("-remote-debugging-"))
        {
            return Err(Error::Launch(format!(
                "`{port}` would let other programs drive the browser: remove it from `args`"
            )));
        }
        let executable = find_executable(options.executable.as_deref())?;
        let failed =
            |error: std::io::Error| Error::Launch(format!("could not start Chromium: {error}"));
        let scratch = tempfile::Builder::new()
            .prefix("gantry-")
            .tempdir()
            .map_err(failed)?;
        let profile = options
            .profile
            .clone()
            .unwrap_or_else(|| scratch.path().join("profile"));
        let profile = std::path::absolute(profile).map_err(failed)?;

        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", WRAPPER, "gantry-chromium"])
            .arg(scratch.path())
            .arg(executable);
        command
            .args(FLAGS)
            .arg(format!("--user-data-dir={}", profile.display()));
        if !options.headed {
            command.args([
                "--headless",
                "--mute-audio",
                "--hide-scrollbars",
                HAS_A_MOUSE,
            ]);
        }
        // Only the last of these switches counts, so the user's list joins ours.
        let mut disabled = format!("--disable-features={DISABLED_FEATURES}");
        for arg in &options.args {
            match arg.strip_prefix("--disable-features=") {
                Some(more) => disabled = format!("{disabled},{more}"),
                None => _ = command.arg(arg),
            }
        }
        command.arg(disabled);
        if scratch.path().as_os_str().len() <= MOST_TEMP_PATH {
            command.env("TMPDIR", scratch.path());
        }
        #[cfg(unix)]
        {
            // Its own group: Ctrl-C leaves it to be closed in order, and one signal ends all of it.
            command.process_group(0);
            if rustix::process::geteuid().is_root() {
                command.arg("--no-sandbox");
            }
        }
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().map_err(failed)?;
        let pipes = child.stdout.take().zip(child.stdin.take());
        let (from_browser, to_browser) = pipes.ok_or(Error::Disconnected)?;
        Ok((
            Self { child, scratch },
            Connection::over_pipe(from_browser, to_browser),
        ))
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Why a Chromium that never answered has exited.
    pub async fn last_words(&mut self) -> String {
        let status = self.exit_within(Duration::from_secs(3)).await;
        if status.is_some_and(|status| status.code() == Some(PROFILE_IN_USE)) {
            return "another browser is using its `profile_dir`".into();
        }
        let mut words = String::new();
        if let Some(mut errors) = self.child.stderr.take().filter(|_| status.is_some()) {
            drop(tokio::io::AsyncReadExt::read_to_string(&mut errors, &mut words).await);
        }
        match status {
            Some(status) => format!("it ended with {status}. {}", words.trim()),
            None => "it does not answer".into(),
        }
    }

    pub async fn exit_within(&mut self, limit: Duration) -> Option<std::process::ExitStatus> {
        tokio::time::timeout(limit, self.child.wait())
            .await
            .ok()?
            .ok()
    }

    /// Ends every process of the browser at once, and removes the scratch folder.
    pub async fn kill(mut self) {
        self.signal();
        self.exit_within(Duration::from_secs(2)).await;
    }

    fn signal(&self) {
        #[cfg(unix)]
        if let Some(group) = self
            .child
            .id()
            .and_then(|id| rustix::process::Pid::from_raw(id.cast_signed()))
        {
            _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal();
        // A dying process can still create one more file.
        for _ in 0..20 {
            if std::fs::remove_dir_all(self.scratch()).is_ok() || !self.scratch().exists() {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

fn find_executable(given: Option<&Path>) -> Result<PathBuf> {
    let on_path = |program: &Path| {
        if program.components().count() > 1 {
            return program.is_file().then(|| program.to_owned());
        }
        let path = std::env::var_os("PATH")?;
        std::env::split_paths(&path)
            .map(|folder| folder.join(program))
            .find(|file| file.is_file())
    };
    match given {
        Some(program) => on_path(program)
            .ok_or_else(|| Error::Launch(format!("the browser `{}` does not exist: correct `executable`", program.display()))),
        None => PROGRAMS.iter().find_map(|program| on_path(Path::new(program))).ok_or_else(|| {
            Error::Launch("no Chromium was found: install it (`apt install chromium`, `brew install --cask google-chrome`) or set `executable`".into())
        }),
    }
}
