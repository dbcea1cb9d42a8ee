//! `kind = "web_page"`.

use std::sync::{Arc, Mutex, Weak};

use async_trait::async_trait;
use gantry_browser::{Error, Origins, Page, PageOptions, Ref, Shot, TabInfo, View};
use gantry_spec::{PerceptionMode, VisionMode, WebPageConfig};
use url::{Position, Url};

use super::echoes::Echoes;
use super::start::{Pool, Source};
use crate::{
    BoxError, Environment, Image, Perception, PerceptionResult, StartError, ToolError, lock,
    protection,
};

/// The tool by which a secret reaches a page.
const TYPING_TOOL: &str = "browser_type";

/// A page in Chromium, which starts when it is first needed. Clones are the same page.
#[derive(Clone)]
pub struct WebPage(Arc<Inner>);

/// A [`WebPage`] that is not kept alive.
#[derive(Clone)]
pub(super) struct WeakWebPage(Weak<Inner>);

impl WeakWebPage {
    pub(super) fn upgrade(&self) -> Option<WebPage> {
        self.0.upgrade().map(WebPage)
    }
}

struct Inner {
    name: String,
    config: WebPageConfig,
    options: PageOptions,
    env: Environment,
    /// Held while the browser starts.
    starting: tokio::sync::Mutex<()>,
    life: Mutex<Life>,
    echoes: Mutex<Echoes>,
}

#[derive(Default)]
struct Life {
    page: Option<Arc<Page>>,
    /// The address to open before the page is next used.
    due: Option<String>,
    next_ref: u64,
}

impl WebPage {
    /// The source `name` of the agent in `env`. Nothing starts yet.
    pub fn new(name: &str, config: &WebPageConfig, env: &Environment) -> Result<Self, StartError> {
        let tools = env
            .definition
            .tools
            .browser
            .as_ref()
            .filter(|tools| tools.web_page == name);
        let files = tools.and_then(|tools| tools.files.as_deref());
        let options = PageOptions {
            viewport: config.viewport.into(),
            origins: Origins::new(config.allowed_origins.as_deref(), config.url.as_deref()),
            files: files.map(protection::absolute),
            private: env.protected.hidden.clone(),
            adopt_tab: config.url.is_none(),
            ..PageOptions::default()
        };
        let page = Self(Arc::new(Inner {
            name: name.to_owned(),
            config: config.clone(),
            options,
            env: env.clone(),
            starting: tokio::sync::Mutex::new(()),
            life: Mutex::new(Life {
                page: None,
                due: config.url.clone(),
                next_ref: env.first_ref,
            }),
            echoes: Mutex::default(),
        }));
        super::lens::offer_tabs(&page, env);
        Ok(page)
    }

    pub(super) fn downgrade(&self) -> WeakWebPage {
        WeakWebPage(Arc::downgrade(&self.0))
    }

    /// The source's name in the definition.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The open tabs, the most recently active first. The first is the one that tools act on.
    pub async fn tabs(&self) -> Result<Vec<TabInfo>, BoxError> {
        Ok(self.page().await?.tabs().await)
    }

    /// The driver's page, at the address where it should be.
    pub(super) async fn page(&self) -> Result<Arc<Page>, Error> {
        self.started(true).await
    }

    /// The driver's page. One that is about to navigate need not `arrive` anywhere else first.
    pub(super) async fn started(&self, arrive: bool) -> Result<Arc<Page>, Error> {
        let _starting = self.0.starting.lock().await;
        let running = lock(&self.0.life).page.clone();
        let page = match running {
            Some(page) if page.browser().is_alive() => page,
            // Whoever was using it has to hear that what it held is lost.
            Some(_) if arrive => {
                self.forget_page();
                return Err(Error::Disconnected);
            }
            _ => self.open().await?,
        };
        let due = lock(&self.0.life).due.clone();
        if let Some(url) = due.filter(|url| arrive && url != "about:blank") {
            let opened = page.navigate(&url).await;
            lock(&self.0.life).due = None;
            opened?;
        }
        lock(&self.0.life).due = None;
        Ok(page)
    }

    async fn open(&self) -> Result<Arc<Page>, Error> {
        self.forget_page();
        let Inner { config, env, .. } = &*self.0;
        let source = Source::of(config);
        let options = PageOptions {
            first_ref: lock(&self.0.life).next_ref,
            ..self.0.options.clone()
        };
        let page = match &env.batch {
            Some(batch) => {
                let urls: Vec<_> = config
                    .url
                    .iter()
                    .chain(config.allowed_origins.iter().flatten())
                    .cloned()
                    .collect();
                batch.get::<Pool>().open(&source, &urls, options).await?
            }
            None => Page::open(&source.start().await?, options).await?,
        };
        Ok(lock(&self.0.life).page.insert(Arc::new(page)).clone())
    }

    /// Lets go of the page, keeping what the next one carries on from.
    fn forget_page(&self) -> Option<Arc<Page>> {
        let mut life = lock(&self.0.life);
        let page = life.page.take()?;
        life.next_ref = page.next_ref();
        life.due = page.url().filter(|url| self.0.options.origins.allows(url));
        Some(page)
    }

    /// Words `error` for the model. If it says that the browser is gone, the next call starts another.
    pub(super) fn failed(&self, error: Error) -> ToolError {
        if matches!(error, Error::Disconnected) {
            self.forget_page();
        }
        ToolError::new(self.hide_echoes(error.to_string()))
    }

    /// Notes that a secret is typed into the page, which may give it back in another form.
    pub(super) fn expect_echoes(&self, name: &str, value: &str) {
        lock(&self.0.echoes).expect(name, value);
    }

    /// All text from the page goes through this on its way out.
    pub(super) fn hide_echoes(&self, text: String) -> String {
        lock(&self.0.echoes).hide(text)
    }

    /// A password may well resemble its site's name, which a resumed run must still find.
    fn without_echoes_in_path(&self, url: &str) -> String {
        let start = Url::parse(url).map_or(0, |url| url[..Position::BeforePath].len());
        let (site, rest) = url.split_at_checked(start).unwrap_or(("", url));
        site.to_owned() + &self.hide_echoes(rest.to_owned())
    }

    pub(super) fn mode(&self) -> PerceptionMode {
        self.0.env.perception_mode()
    }

    /// A screenshot of what `view` describes, with secrets painted over.
    pub(super) async fn picture(
        &self,
        page: &Page,
        view: &View,
        element: Option<Ref>,
    ) -> Result<Image, Error> {
        let secrets = |origin: &str| {
            let typed = self.0.env.secrets.allowed_for(TYPING_TOOL, Some(origin));
            typed.map(|(_, value)| value.to_owned()).collect()
        };
        let most = match self.0.config.vision_mode {
            VisionMode::Low => VisionMode::LOW_RESOLUTION.into(),
            VisionMode::High => (Image::MAX_SIDE, Image::MAX_SIDE),
        };
        let shot = Shot {
            most,
            marked: self.mode() == PerceptionMode::Vision && element.is_none(),
            element,
            secrets: &secrets,
        };
        Image::new(page.screenshot(view, shot).await?)
            .map_err(|cause| Error::Protocol(cause.to_string()))
    }

    async fn look(&self) -> Result<PerceptionResult, Error> {
        let page = self.page().await?;
        let view = page.observe(self.mode() == PerceptionMode::Vision).await?;
        page.browser().keep_sign_ins();
        let pictured = match self.mode() {
            PerceptionMode::Axtree => false,
            PerceptionMode::Auto => view.needs_image,
            PerceptionMode::Vision => !view.blocked,
        };
        let screenshot = if pictured {
            Some(self.picture(&page, &view, None).await?)
        } else {
            None
        };
        Ok(PerceptionResult {
            screenshot,
            tree: Some(self.hide_echoes(view.text)),
            url: Some(self.without_echoes_in_path(&view.url)),
            size: Some(view.size),
            metadata: [(PerceptionResult::DOCUMENT.to_owned(), view.document)].into(),
        })
    }
}

#[async_trait]
impl Perception for WebPage {
    async fn observe(&self) -> Result<PerceptionResult, BoxError> {
        let seen = match self.look().await {
            // The page moved on between the text and the picture.
            Err(Error::Navigated | Error::Dialog(_)) => self.look().await,
            seen => seen,
        };
        Ok(seen.map_err(|error| self.failed(error))?)
    }

    async fn reopen(&self, url: &str) -> Result<(), BoxError> {
        // The site may still show what was typed before the run stopped.
        let origin = Url::parse(url)
            .ok()
            .map(|url| url.origin().ascii_serialization());
        for (name, value) in self
            .0
            .env
            .secrets
            .allowed_for(TYPING_TOOL, origin.as_deref())
        {
            self.expect_echoes(name, value);
        }
        lock(&self.0.life).due = Some(url.to_owned());
        self.page().await.map_err(|error| self.failed(error))?;
        Ok(())
    }

    async fn close(&self) {
        if let Some(page) = self.forget_page() {
            page.finish_downloads().await;
            if self.0.env.batch.is_none() {
                page.browser().close().await;
            }
        }
    }
}
