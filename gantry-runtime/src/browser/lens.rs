//! Tabs as the targets of lenses, and the browser's way into the guard path.

use std::sync::{Arc, Weak};
use std::time::Instant;

use async_trait::async_trait;
use gantry_browser::{Page, TabInfo};
use gantry_spec::catalog::Effect;
use gantry_spec::{BrowserToolsConfig, Fluent, LensMatch, TargetKind};
use serde_json::{Value, json};

use super::web_page::{WeakWebPage, WebPage};
use crate::lens::{
    Action, Destination, Fact, Failure, Finder, Guarded, Lenses, Probe, Readiness, Target,
};
use crate::{Environment, ToolContext, ToolError, ToolOutput};

/// Lets lenses pin the tabs of `page`, unless the browser tools act on another.
pub(super) fn offer_tabs(page: &WebPage, env: &Environment) {
    if env
        .definition
        .tools
        .browser
        .as_ref()
        .is_none_or(|tools| tools.web_page == page.name())
    {
        Lenses::of(env).offer(TargetKind::BrowserTab, TabFinder(page.downgrade()));
    }
}

/// The page holds the run's lenses, so they must not hold it: Chromium would outlive a dropped run.
struct TabFinder(WeakWebPage);

struct TabProbe {
    source: WeakWebPage,
    page: Weak<Page>,
    id: String,
}

#[async_trait]
impl Finder for TabFinder {
    async fn find(&self, wanted: &LensMatch) -> Result<Target, String> {
        let source = self.0.upgrade().ok_or("the browser was closed")?;
        let page = source.page().await.map_err(|error| error.to_string())?;
        let holds = |text: &str, part: &Option<String>| {
            part.as_ref()
                .is_none_or(|part| text.to_lowercase().contains(&part.to_lowercase()))
        };
        let fits = |tab: &TabInfo| {
            holds(&tab.title, &wanted.title_includes) && holds(&tab.url, &wanted.url_includes)
        };
        let TabInfo { id, title, .. } = page
            .tabs()
            .await
            .into_iter()
            .find(fits)
            .ok_or("no open tab matches")?;
        Ok(Target {
            identity: json!(id),
            label: format!("browserTab:{id} ({})", source.hide_echoes(title)),
            probe: Box::new(TabProbe {
                source: self.0.clone(),
                page: Arc::downgrade(&page),
                id,
            }),
        })
    }
}

#[async_trait]
impl Probe for TabProbe {
    async fn read(&self, _with_focused_element: bool) -> Vec<(Fluent, Fact)> {
        let read_at = Instant::now();
        let tab = match self.page.upgrade() {
            Some(page) => page.tab(&self.id).await,
            None => None,
        };
        let reached = tab.as_ref().filter(|tab| tab.ready_state.is_some());
        let shown = |text: &String| Some(self.source.upgrade()?.hide_echoes(text.clone()));
        let values = [
            (Fluent::Exists, json!(tab.is_some())),
            (
                Fluent::BrowserUrl,
                json!(reached.and_then(|tab| shown(&tab.url))),
            ),
            (
                Fluent::BrowserTitle,
                json!(reached.and_then(|tab| shown(&tab.title))),
            ),
            (
                Fluent::BrowserReadyState,
                json!(reached.map(|tab| &tab.ready_state)),
            ),
        ];
        values
            .map(|(fluent, value)| (fluent, Fact { value, read_at }))
            .into()
    }
}

/// The lenses of `[tools.browser]`.
pub(super) struct TabGuard {
    lenses: Arc<Lenses>,
    declared: Option<String>,
}

impl TabGuard {
    pub(super) fn new(config: &BrowserToolsConfig, env: &Environment) -> Self {
        Self {
            lenses: Lenses::of(env),
            declared: config.lens.clone(),
        }
    }

    /// Runs `act` on the arguments less their `lensId`, if every lens allows it. With no lens it adds nothing.
    pub(super) async fn run<Acting: Future<Output = Result<ToolOutput, ToolError>>>(
        &self,
        page: &WebPage,
        tool: &str,
        mut arguments: Value,
        context: &ToolContext<'_>,
        act: impl FnOnce(Value) -> Acting,
    ) -> Result<ToolOutput, ToolError> {
        let Some(mut needs) = readiness(tool) else {
            return act(arguments).await;
        };
        let mut guarded =
            Guarded::begin(&self.lenses, self.declared.as_deref(), &mut arguments).await?;
        if !guarded.has_lens() {
            return act(arguments).await;
        }
        let driver = page.page().await.ok();
        let target = arguments["ref"]
            .as_str()
            .and_then(|reference| reference.parse().ok());
        if let (Some(driver), Some(target), "browser_click") = (&driver, target, tool)
            && driver.is_in_view(target).await.unwrap_or(false)
        {
            needs = Readiness::Loading;
        }
        if needs == Readiness::Interactive {
            guarded.allow_unbound();
        }
        let tab = Destination {
            identity: json!(driver.and_then(|driver| driver.current_tab_id())),
            label: "another tab".to_owned(),
            part_of: Vec::new(),
        };
        let keys = matches!(tool, "browser_type" | "browser_press");
        let outcome = match guarded
            .check(&Action::Page {
                tab: Some(tab),
                keys,
                needs,
            })
            .await
        {
            Ok(()) => act(arguments)
                .await
                .map_err(|error| Failure::new("ActionFailed", error)),
            Err(refusal) => Err(refusal),
        };
        guarded
            .report(outcome, None, context.secrets.redactor())
            .await
    }
}

/// `None` for the tools that send a page no input. Any other, whatever it is called, is guarded.
fn readiness(tool: &str) -> Option<Readiness> {
    match Effect::of(tool) {
        Effect::Orients | Effect::Reads | Effect::Watches => None,
        Effect::Opens => Some(Readiness::Interactive),
        _ if tool == "browser_dialog" => Some(Readiness::Blocked),
        _ => Some(Readiness::Complete),
    }
}
