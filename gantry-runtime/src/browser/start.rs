//! Getting a page: in a browser of its own, or in the one that a batch shares.

use std::collections::HashMap;
use std::sync::Arc;

use gantry_browser::{Browser, LaunchOptions, Page, PageOptions, Result, SignIns};
use gantry_spec::WebPageConfig;
use tokio::sync::Mutex;

use crate::protection;

/// Where a browser comes from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Launch(LaunchOptions),
    Attach(String),
}

impl Source {
    pub fn of(config: &WebPageConfig) -> Self {
        match &config.cdp_url {
            Some(address) => Self::Attach(address.clone()),
            None => Self::Launch(LaunchOptions {
                executable: config.executable.clone(),
                headed: !config.headless,
                profile: config.profile_dir.as_deref().map(protection::absolute),
                args: config.args.clone(),
            }),
        }
    }

    pub async fn start(&self) -> Result<Browser> {
        match self {
            Self::Launch(options) => Browser::launch(options).await,
            Self::Attach(address) => Browser::attach(address).await,
        }
    }

    /// A browser for isolated pages, and the sign-ins that each starts from. A profile is only
    /// read, and is closed again before any row runs.
    async fn start_shared(&self, urls: &[String]) -> Result<(Browser, SignIns)> {
        let browser = self.start().await?;
        match self {
            Self::Launch(options) if options.profile.is_some() => {
                let sign_ins = browser.sign_ins(urls).await;
                browser.close().await;
                Ok((
                    Browser::launch(&LaunchOptions {
                        profile: None,
                        ..options.clone()
                    })
                    .await?,
                    sign_ins?,
                ))
            }
            Self::Launch(_) => Ok((browser, SignIns::default())),
            Self::Attach(_) => Ok((browser.clone(), browser.sign_ins(urls).await?)),
        }
    }
}

/// The browsers of a batch. They end when it is dropped.
#[derive(Default)]
pub(super) struct Pool(Mutex<HashMap<Source, (Browser, Arc<SignIns>)>>);

impl Pool {
    /// A page in a context of its own. `urls` name the origins whose local storage it starts with.
    pub async fn open(
        &self,
        source: &Source,
        urls: &[String],
        options: PageOptions,
    ) -> Result<Page> {
        let (browser, sign_ins) = {
            let mut browsers = self.0.lock().await;
            match browsers
                .get(source)
                .filter(|(browser, _)| browser.is_alive())
            {
                Some(shared) => shared.clone(),
                None => {
                    let (browser, sign_ins) = source.start_shared(urls).await?;
                    let shared = (browser, Arc::new(sign_ins));
                    browsers.insert(source.clone(), shared.clone());
                    shared
                }
            }
        };
        Page::open(
            &browser,
            PageOptions {
                isolated: Some(sign_ins),
                ..options
            },
        )
        .await
    }
}
