//! Copying a profile's sign-ins into an isolated page.

use std::sync::Arc;

use chromiumoxide_cdp::cdp::browser_protocol::fetch::{DisableParams, EnableParams};
use chromiumoxide_cdp::cdp::browser_protocol::page::{
    NavigateParams, ResetNavigationHistoryParams,
};
use serde_json::{Value, json};

use super::{Page, PageOptions};
use crate::scene::World;
use crate::{Browser, Result, SignIns};

impl Browser {
    /// Copies the profile's cookies, and what the origins of `urls` keep in local storage.
    pub async fn sign_ins(&self, urls: &[String]) -> Result<SignIns> {
        let mut sign_ins = SignIns {
            cookies: self.cookies().await?,
            storage: Vec::new(),
        };
        let urls: Vec<_> = urls.iter().filter(|url| url.starts_with("http")).collect();
        if urls.is_empty() {
            return Ok(sign_ins);
        }
        let page = Page::open(self, PageOptions::default()).await?;
        for url in urls {
            let world = page.stand_at(url).await?;
            let items: Vec<Value> = page.ask(&world, "storedItems", json!([])).await?;
            if !items.is_empty() {
                sign_ins.storage.push((url.clone(), items.into()));
            }
        }
        page.close_tab_by_id(&page.current_tab(false).await?, true)
            .await?;
        Ok(sign_ins)
    }
}

impl Page {
    pub(super) async fn seed(&self, sign_ins: &SignIns) -> Result<()> {
        self.browser
            .set_cookies(sign_ins.cookies.clone(), self.scene.context.as_deref())
            .await;
        if sign_ins.storage.is_empty() {
            return Ok(());
        }
        for (url, items) in &sign_ins.storage {
            self.ask::<()>(&self.stand_at(url).await?, "storeItems", json!([items]))
                .await?;
        }
        self.navigate("about:blank").await?;
        let world = self.main_world().await?;
        self.command(&world, ResetNavigationHistoryParams::default())
            .await?;
        self.command(&world, DisableParams::default()).await?;
        self.scene.state().standing_in = false;
        self.scene.intercept_documents(&world.session);
        Ok(())
    }

    /// Opens an empty document of `url`'s origin, without a word to its server.
    async fn stand_at(&self, url: &str) -> Result<Arc<World>> {
        let before = self.main_world().await?;
        self.scene.state().standing_in = true;
        self.command(&before, EnableParams::default()).await?;
        let action = self.begin(&before);
        self.command(&before, NavigateParams::new(url)).await?;
        action.settle().await?;
        self.main_world().await
    }
}
