//! One Chromium, shared by any number of pages.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::browser::{CloseParams, GetVersionParams};
use tokio::time::timeout;

use crate::cdp::{BROWSER, Connection, lock};
use crate::cookies::SavedCookies;
use crate::launch::Process;
use crate::{Error, LaunchOptions, Result};

const START_LIMIT: Duration = Duration::from_secs(30);
pub(crate) const CLOSE_LIMIT: Duration = Duration::from_secs(5);

/// A handle on a Chromium. One that was launched ends with the last handle.
#[derive(Clone)]
pub struct Browser(Arc<Shared>);

struct Shared {
    connection: Connection,
    process: Mutex<Option<Process>>,
    profile: Option<PathBuf>,
    /// What was last written to the profile. Held from reading the cookies to writing them.
    saved_cookies: SavedCookies,
    attached: bool,
}

impl Browser {
    /// Starts Chromium, and speaks to it over a pipe: no debugging port is opened.
    pub async fn launch(options: &LaunchOptions) -> Result<Self> {
        let (mut process, connection) = Process::start(options)?;
        let answer = timeout(
            START_LIMIT,
            connection.send(BROWSER, GetVersionParams::default()),
        )
        .await;
        if !matches!(answer, Ok(Ok(_))) {
            return Err(Error::Launch(format!(
                "Chromium did not start: {}",
                process.last_words().await
            )));
        }
        let browser = Self(Arc::new(Shared {
            connection,
            process: Mutex::new(Some(process)),
            profile: options.profile.clone(),
            saved_cookies: SavedCookies::default(),
            attached: false,
        }));
        if let Some(profile) = &options.profile {
            browser.restore_session(profile).await;
        }
        Ok(browser)
    }

    /// Attaches to a running browser by its debugging address, `http:` or `ws:`. It is left running.
    pub async fn attach(address: &str) -> Result<Self> {
        let connection = timeout(START_LIMIT, Connection::over_websocket(address))
            .await
            .unwrap_or_else(|late| Err(late.into()))
            .map_err(|cause| Error::Launch(format!("could not attach to the browser at `cdp_url`: {cause}. Is it running, with --remote-debugging-port?")))?;
        Ok(Self(Arc::new(Shared {
            connection,
            process: Mutex::default(),
            profile: None,
            saved_cookies: SavedCookies::default(),
            attached: true,
        })))
    }

    /// Whether the browser is still there.
    pub fn is_alive(&self) -> bool {
        !self.connection().is_closed()
    }

    /// Ends a launched browser, saving its profile if it has one, or lets go of an attached one.
    pub async fn close(&self) {
        let process = lock(&self.0.process).take();
        if let Some(mut process) = process {
            if self.profile().is_some() {
                self.save_session(true).await;
                self.connection().post(BROWSER, CloseParams::default());
                process.exit_within(CLOSE_LIMIT).await;
            }
            process.kill().await;
        }
        self.connection().close();
    }

    pub(crate) fn connection(&self) -> &Connection {
        &self.0.connection
    }

    pub(crate) fn profile(&self) -> Option<&Path> {
        self.0.profile.as_deref()
    }

    pub(crate) fn saved_cookies(&self) -> &SavedCookies {
        &self.0.saved_cookies
    }

    pub(crate) fn is_attached(&self) -> bool {
        self.0.attached
    }

    /// A folder that is removed with the browser.
    pub(crate) fn scratch(&self) -> PathBuf {
        lock(&self.0.process)
            .as_ref()
            .map_or_else(std::env::temp_dir, |process| process.scratch().to_owned())
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.connection.close();
    }
}
