//! A set of tabs, one of them current, and all that can be done with it.

mod action;
mod call;
mod dialog;
mod drag;
mod evaluate;
mod highlight;
mod keyboard;
mod navigate;
mod observe;
mod pointer;
mod refs;
mod screenshot;
mod scroll;
mod search;
mod select;
mod settle;
mod sign_ins;
mod tabs;
mod upload;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use chromiumoxide_cdp::cdp::browser_protocol::browser::{
    SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use chromiumoxide_cdp::cdp::browser_protocol::target::{
    CreateBrowserContextParams, DisposeBrowserContextParams,
};

use crate::cdp::{BROWSER, Listener, text_of};
use crate::scene::{Scene, State};
use crate::{Browser, Error, Origins, Result, SignIns};
pub use drag::Destination;
pub use keyboard::Typing;
pub use observe::View;
pub use pointer::{Click, Spot};
pub use refs::Ref;
pub use screenshot::Shot;
pub use scroll::Direction;
pub use search::{Found, Query};
pub use tabs::TabInfo;

/// How a page is set up.
#[derive(Clone)]
pub struct PageOptions {
    /// Width and height in CSS pixels.
    pub viewport: (u32, u32),
    /// What may be loaded.
    pub origins: Origins,
    /// Where downloads go and uploads come from. Without it there are neither.
    pub files: Option<PathBuf>,
    /// Folders that no upload comes from, even inside `files`.
    pub private: Vec<PathBuf>,
    /// Gives the page a browser context of its own, which starts from these sign-ins.
    pub isolated: Option<Arc<SignIns>>,
    /// In an attached browser, starts in a tab that is already open and not in a new one.
    pub adopt_tab: bool,
    /// The number of the first ref.
    pub first_ref: u64,
}

impl Default for PageOptions {
    fn default() -> Self {
        Self {
            viewport: (1280, 720),
            origins: Origins::default(),
            files: None,
            private: Vec::new(),
            isolated: None,
            adopt_tab: false,
            first_ref: 1,
        }
    }
}

/// A set of tabs, one of them current. Each action returns a short account of what it did, once
/// what it caused has settled. Run one action at a time.
pub struct Page {
    browser: Browser,
    scene: Arc<Scene>,
    private: Vec<PathBuf>,
    refs: refs::Refs,
    /// The element last acted on, where a key press goes.
    last_target: Mutex<Option<Ref>>,
    last_shot: Mutex<Option<screenshot::Pictured>>,
}

impl Page {
    /// Opens a page on `browser`, with one blank tab.
    pub async fn open(browser: &Browser, options: PageOptions) -> Result<Self> {
        let connection = browser.connection();
        let mut context = None;
        if options.isolated.is_some() {
            let created = connection.send(
                BROWSER,
                CreateBrowserContextParams::builder()
                    .dispose_on_detach(true)
                    .build(),
            );
            context = Some(text_of(&created.await?["browserContextId"]).to_owned());
        }
        let staging = |folder| {
            let staging = tempfile::Builder::new()
                .prefix("gantry-downloads-")
                .tempdir_in(browser.scratch());
            staging.map(|staging| (folder, staging)).map_err(|cause| {
                Error::Launch(format!("could not make a folder for downloads: {cause}"))
            })
        };
        let downloads = options.files.map(staging).transpose()?;
        let scene = Arc::new_cyclic(|me| Scene {
            me: me.clone(),
            connection: connection.clone(),
            context,
            launched: !browser.is_attached(),
            viewport: options.viewport,
            origins: options.origins,
            downloads,
            state: Mutex::new(State {
                adopting: true,
                ..State::default()
            }),
            changed: tokio::sync::Notify::new(),
        });
        connection.listen(Arc::downgrade(&scene) as Weak<dyn Listener>);
        let page = Self {
            browser: browser.clone(),
            scene,
            private: options.private,
            refs: refs::Refs::starting_at(options.first_ref),
            last_target: Mutex::default(),
            last_shot: Mutex::default(),
        };
        page.route_downloads();
        // A link that is opened with Control held starts to load before its tab can be told anything.
        page.scene.intercept_documents(BROWSER);
        connection
            .send(BROWSER, Scene::auto_attach(Some("page")))
            .await?;
        let has_tab = {
            let mut state = page.scene.state();
            state.adopting = false;
            !state.tabs.is_empty()
        };
        if !has_tab || (browser.is_attached() && !options.adopt_tab) {
            page.new_tab().await?;
        } else if browser.is_attached() {
            page.adopt_tab().await;
        }
        if let Some(sign_ins) = options.isolated {
            page.seed(&sign_ins).await?;
        }
        Ok(page)
    }

    fn route_downloads(&self) {
        let behavior = match &self.scene.downloads {
            Some(_) => SetDownloadBehaviorBehavior::AllowAndName,
            None if self.scene.launched => SetDownloadBehaviorBehavior::Deny,
            None => SetDownloadBehaviorBehavior::Default,
        };
        let staging = self
            .scene
            .downloads
            .as_ref()
            .map(|(_, staging)| staging.path().to_string_lossy().into_owned());
        let routing = SetDownloadBehaviorParams {
            behavior,
            browser_context_id: self.scene.context.clone().map(Into::into),
            download_path: staging,
            events_enabled: Some(true),
        };
        self.scene.connection.post(BROWSER, routing);
    }

    /// The browser that the page is in.
    pub fn browser(&self) -> &Browser {
        &self.browser
    }

    /// The first ref number that has not been used.
    pub fn next_ref(&self) -> u64 {
        self.refs.next()
    }

    /// Lets downloads that are under way finish, within a bound. Dropping the page does the rest.
    pub async fn finish_downloads(&self) {
        let done =
            |state: &mut State| (state.downloads.is_empty() || state.disconnected).then_some(());
        self.scene.within(settle::DOWNLOAD_LIMIT, done).await;
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        if let Some(context) = self.scene.context.clone() {
            self.scene
                .connection
                .post(BROWSER, DisposeBrowserContextParams::new(context));
        }
    }
}
