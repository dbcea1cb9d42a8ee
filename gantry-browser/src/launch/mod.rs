//! Starting Chromium, so that nothing of it outlives this process.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use tokio::process::Child;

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

/// Looked for on `PATH`, before the system's usual places.
const PROGRAMS: [&str; 5] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
];

const FLAGS: [&str; 20] = [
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
    // Or input is dropped until a new document has been painted.
    "--allow-pre-commit-input",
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

/// Chromium's exit status when another one holds the profile.
const PROFILE_IN_USE: i32 = 21;

pub(crate) struct Process {
    child: Child,
    scratch: TempDir,
}

impl Process {
    pub fn start(options: &LaunchOptions) -> Result<(Self, Connection)> {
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

        let mut command = system::command(&executable, scratch.path());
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
        let (child, connection) = system::spawn(command).map_err(failed)?;
        Ok((Self { child, scratch }, connection))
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
        system::kill(&mut self.child);
        self.exit_within(Duration::from_secs(2)).await;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        system::kill(&mut self.child);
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
    let Some(program) = given else {
        let mut known = PROGRAMS
            .map(PathBuf::from)
            .into_iter()
            .chain(system::usual_places());
        return known.find_map(|program| which::which(program).ok()).ok_or_else(|| {
            Error::Launch("no Chromium was found: install it (`apt install chromium`, `brew install --cask google-chrome`) or set `executable`".into())
        });
    };
    which::which(program).map_err(|_| {
        Error::Launch(format!(
            "the browser `{}` does not exist, or cannot be run: correct `executable`",
            program.display()
        ))
    })
}
