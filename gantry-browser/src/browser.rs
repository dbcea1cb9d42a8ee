//! One Chromium, shared by any number of pages.

use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::browser::{CloseParams, GetVersionParams};
use chromiumoxide_cdp::cdp::browser_protocol::network::CookieParam;
use chromiumoxide_cdp::cdp::browser_protocol::storage::{GetCookiesParams, SetCookiesParams};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::timeout;

use crate::cdp::{BROWSER, Connection, lock};
use crate::launch::Process;
use crate::{Error, LaunchOptions, Result};

const START_LIMIT: Duration = Duration::from_secs(30);
const CLOSE_LIMIT: Duration = Duration::from_secs(5);

/// Chromium forgets session cookies when it exits, and most sign-ins are one.
const SESSION_FILE: &str = "gantry-session.json";
const SESSION_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct SavedSession {
    version: u32,
    cookies: Vec<CookieParam>,
}

/// A handle on a Chromium. One that was launched ends with the last handle.
#[derive(Clone)]
pub struct Browser(Arc<Shared>);

struct Shared {
    connection: Connection,
    process: Mutex<Option<Process>>,
    profile: Option<PathBuf>,
    attached: bool,
}

/// A copy of a profile's sign-ins, for an isolated page to start from.
#[derive(Clone, Default)]
pub struct SignIns {
    pub(crate) cookies: Vec<CookieParam>,
    /// The address of an origin, and its local storage.
    pub(crate) storage: Vec<(String, Value)>,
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
            attached: false,
        }));
        let saved = options
            .profile
            .as_ref()
            .and_then(|profile| std::fs::read(profile.join(SESSION_FILE)).ok());
        let saved = saved.and_then(|bytes| serde_json::from_slice::<SavedSession>(&bytes).ok());
        if let Some(saved) = saved.filter(|saved| saved.version == SESSION_VERSION) {
            browser.set_cookies(saved.cookies, None).await;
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
            if self.0.profile.is_some() {
                self.save_session().await;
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

    pub(crate) fn is_attached(&self) -> bool {
        self.0.attached
    }

    /// A folder that is removed with the browser.
    pub(crate) fn scratch(&self) -> PathBuf {
        lock(&self.0.process)
            .as_ref()
            .map_or_else(std::env::temp_dir, |process| process.scratch().to_owned())
    }

    /// The profile's cookies, as they would be set again.
    pub(crate) async fn cookies(&self) -> Result<Vec<CookieParam>> {
        let asked = self.connection().send(BROWSER, GetCookiesParams::default());
        let mut answer = timeout(CLOSE_LIMIT, asked)
            .await
            .map_err(|_| Error::Hung)??;
        let cookies = answer["cookies"]
            .as_array_mut()
            .map(std::mem::take)
            .unwrap_or_default();
        let settable = cookies.into_iter().filter_map(|mut cookie| {
            if cookie["session"] == true {
                cookie["expires"] = Value::Null;
            }
            serde_json::from_value(cookie).ok()
        });
        Ok(settable.collect())
    }

    pub(crate) async fn set_cookies(&self, cookies: Vec<CookieParam>, context: Option<&str>) {
        let set = |cookies| {
            let browser_context_id = context.map(|id| id.to_owned().into());
            self.connection().send(
                BROWSER,
                SetCookiesParams {
                    cookies,
                    browser_context_id,
                },
            )
        };
        // One cookie that Chromium will not take back must not cost the others.
        if !cookies.is_empty() && set(cookies.clone()).await.is_err() {
            futures_util::future::join_all(cookies.into_iter().map(|cookie| set(vec![cookie])))
                .await;
        }
    }

    async fn save_session(&self) {
        if let (Some(profile), Ok(mut cookies)) = (&self.0.profile, self.cookies().await) {
            cookies.retain(|cookie| cookie.expires.is_none());
            // At worst the next run has to sign in again.
            drop(write_private(
                profile,
                &SavedSession {
                    version: SESSION_VERSION,
                    cookies,
                },
            ));
        }
    }
}

fn write_private(profile: &Path, session: &SavedSession) -> std::io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(profile)?;
    file.write_all(&serde_json::to_vec(session)?)?;
    file.persist(profile.join(SESSION_FILE))?;
    Ok(())
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.connection.close();
    }
}
