//! A profile's cookies: copying them, and keeping those of a session from one launch to the next.

use std::collections::HashSet;
use std::io::Write as _;
use std::path::Path;

use chromiumoxide_cdp::cdp::browser_protocol::network::CookieParam;
use chromiumoxide_cdp::cdp::browser_protocol::storage::{GetCookiesParams, SetCookiesParams};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::timeout;

use crate::browser::CLOSE_LIMIT;
use crate::cdp::BROWSER;
use crate::{Browser, Error, Result};

/// Chromium forgets session cookies when it exits, and most sign-ins are one.
const SESSION_FILE: &str = "gantry-session.json";
const SESSION_VERSION: u32 = 1;

pub(crate) type SavedCookies = tokio::sync::Mutex<Option<Vec<CookieParam>>>;

#[derive(Serialize, Deserialize)]
struct SavedSession {
    version: u32,
    cookies: Vec<CookieParam>,
}

/// A copy of a profile's sign-ins, for an isolated page to start from.
#[derive(Clone, Default)]
pub struct SignIns {
    pub(crate) cookies: Vec<CookieParam>,
    /// The address of an origin, and its local storage.
    pub(crate) storage: Vec<(String, Value)>,
}

impl Browser {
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

    pub(crate) async fn restore_session(&self, profile: &Path) {
        let saved = std::fs::read(profile.join(SESSION_FILE)).ok();
        let saved = saved.and_then(|bytes| serde_json::from_slice::<SavedSession>(&bytes).ok());
        if let Some(saved) = saved.filter(|saved| saved.version == SESSION_VERSION) {
            // What Chromium itself has kept may have been renewed since.
            let kept = self.cookies().await.unwrap_or_default();
            let key = |cookie: &CookieParam| {
                (
                    cookie.name.clone(),
                    cookie.domain.clone(),
                    cookie.path.clone(),
                )
            };
            let kept: HashSet<_> = kept.iter().map(key).collect();
            let mut lost = saved.cookies;
            lost.retain(|cookie| cookie.expires.is_none() || !kept.contains(&key(cookie)));
            self.set_cookies(lost, None).await;
        }
    }

    /// Saves the profile's cookies in the background, so that a browser that is killed keeps its sign-ins.
    pub fn keep_sign_ins(&self) {
        if self.profile().is_some() {
            let browser = self.clone();
            tokio::spawn(async move { browser.save_session(false).await });
        }
    }

    /// When `closing`, Chromium itself writes the cookies that have an expiry. Otherwise it may be 30 s behind.
    pub(crate) async fn save_session(&self, closing: bool) {
        let mut saved = self.saved_cookies().lock().await;
        let (Some(profile), Ok(mut cookies)) = (self.profile(), self.cookies().await) else {
            return;
        };
        cookies.retain(|cookie| !closing || cookie.expires.is_none());
        if saved.as_ref() != Some(&cookies) {
            let cookies = saved.insert(cookies).clone();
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
