//! Turns what the sources see into what the model is shown, remembering what it has seen.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gantry_spec::{PerceptionMode, SourceConfig};

use super::{MultiPerception, PerceptionResult, change, multi};
use crate::text::split_at_char;
use crate::{BoxError, Content, Environment, Image, Secrets};

/// Built-in sources keep well below this; it bounds custom ones.
const MAX_VIEW_CHARS: usize = 50_000;
const FIRST_POLL: Duration = Duration::from_millis(50);
const SLOWEST_POLL: Duration = Duration::from_millis(500);

/// One source's view, fit to be shown.
#[derive(Default, PartialEq)]
struct View {
    text: String,
    image: Option<Image>,
    document: Option<String>,
    url: Option<String>,
    failed: bool,
}

/// One look at every source.
pub(crate) struct Observation {
    pub content: Vec<Content>,
    pub changed: bool,
    pub urls: BTreeMap<String, String>,
    /// A source that was asked for by name could not be observed.
    pub asked_and_failed: bool,
}

pub(crate) struct Viewer {
    sources: MultiPerception,
    secrets: Arc<Secrets>,
    images: bool,
    /// What was last shown of each source; empty before the first look.
    shown: Vec<View>,
    asked_whole: Vec<String>,
    /// Whether observations say how long the run has gone on. Acting on pages needs no clock.
    watching: bool,
    started: Instant,
}

impl Viewer {
    pub fn new(sources: MultiPerception, env: &Environment) -> Self {
        let mut declared = env.definition.perception.values();
        Self {
            sources,
            secrets: Arc::clone(&env.secrets),
            images: env.perception_mode() != PerceptionMode::Axtree,
            shown: Vec::new(),
            asked_whole: Vec::new(),
            watching: env.definition.tools.browser.is_none()
                || declared.any(|source| !matches!(source, SourceConfig::WebPage(_))),
            started: Instant::now(),
        }
    }

    pub fn sources(&self) -> &MultiPerception {
        &self.sources
    }

    /// Makes the next observation of these sources whole.
    pub fn ask_whole(&mut self, sources: Vec<String>) {
        self.asked_whole.extend(sources);
    }

    pub fn was_asked(&self) -> bool {
        !self.asked_whole.is_empty()
    }

    /// The whole text of what was last shown.
    pub fn text(&self) -> String {
        self.shown
            .iter()
            .map(|view| view.text.as_str())
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Why a source could not be observed when last looked at.
    pub fn failure(&self) -> Option<&str> {
        self.shown
            .iter()
            .find(|view| view.failed)
            .map(|view| view.text.as_str())
    }

    /// Looks at every source. Unless `whole`, gives what changed where that is shorter.
    pub async fn observe(&mut self, whole: bool) -> Observation {
        let views = self.look().await;
        let asked = std::mem::take(&mut self.asked_whole);
        let mut observation = Observation {
            content: Vec::new(),
            changed: views != self.shown,
            urls: BTreeMap::new(),
            asked_and_failed: false,
        };
        let (mut sections, mut images) = (Vec::new(), Vec::new());
        for (index, ((name, _), view)) in self.sources.sources().zip(&views).enumerate() {
            let was_asked = asked.iter().any(|source| source == name);
            observation.asked_and_failed |= was_asked && view.failed;
            observation
                .urls
                .extend(view.url.clone().map(|url| (name.to_owned(), url)));
            let before = self.shown.get(index).filter(|_| !whole && !was_asked);
            if views.len() > 1 {
                sections.push(multi::label(name));
            }
            sections.extend(section(before, view));
            match &view.image {
                Some(_) if before.is_some_and(|before| before.image == view.image) => {
                    sections.push("screen unchanged".into())
                }
                Some(image) => match image.clone().within_limits().await {
                    Ok(image) => {
                        images.push(Content::Image(image));
                        sections.push(format!("screenshot: image {}", images.len()));
                    }
                    Err(error) => sections.push(multi::failure(&error.into())),
                },
                None => {}
            }
        }
        if !views.is_empty() {
            let clock = if self.watching {
                format!(" elapsed={}s", self.started.elapsed().as_secs())
            } else {
                String::new()
            };
            let body = if sections.is_empty() {
                "empty".into()
            } else {
                sections.join("\n")
            };
            observation.content.push(Content::Text(format!(
                "<untrusted{clock}>\n{body}\n</untrusted>"
            )));
            observation.content.append(&mut images);
        }
        self.shown = views;
        observation
    }

    /// Sleeps for `time`, or until a source differs from what was last shown. Says whether one did.
    pub async fn wait(&mut self, time: Duration, until_change: bool) -> bool {
        self.watching = true;
        let change = async {
            let first = if self.shown.is_empty() {
                Some(self.look().await)
            } else {
                None
            };
            let mut pause = FIRST_POLL;
            while self.look().await == *first.as_ref().unwrap_or(&self.shown) {
                tokio::time::sleep(pause).await;
                pause = SLOWEST_POLL.min(pause * 2);
            }
        };
        tokio::select! {
            () = change, if until_change => true,
            () = tokio::time::sleep(time) => false,
        }
    }

    async fn look(&self) -> Vec<View> {
        let results = self.sources.observe_each().await;
        results
            .into_iter()
            .map(|(_, result)| self.view(result))
            .collect()
    }

    fn view(&self, result: Result<PerceptionResult, BoxError>) -> View {
        let failed = result.is_err();
        let mut result =
            result.unwrap_or_else(|error| PerceptionResult::text(multi::failure(&error)));
        let redactor = self.secrets.redactor();
        let text = result.tree.unwrap_or_default();
        let mut text = defuse(redactor.redact(&text).trim_end());
        if let (kept, rest) = split_at_char(&text, MAX_VIEW_CHARS)
            && !rest.is_empty()
        {
            text = format!("{kept}\n[cut: {} more characters]", rest.chars().count());
        }
        if text.is_empty() && result.screenshot.is_some() && !self.images {
            text = "this source gives only an image, and images are turned off".into();
        }
        View {
            text,
            image: result.screenshot.filter(|_| self.images),
            document: result.metadata.remove(PerceptionResult::DOCUMENT),
            url: result.url.map(|url| redactor.redact(&url).into_owned()),
            failed,
        }
    }
}

/// `text` with nothing in it that could end the block that marks it as untrusted.
pub(crate) fn defuse(text: &str) -> String {
    text.replace("</untrusted", "<\\/untrusted")
}

/// What is said of one source's text, given what was shown of it `before`.
fn section(before: Option<&View>, view: &View) -> Option<String> {
    let before = before.filter(|before| before.document == view.document && !view.failed);
    match before {
        Some(before) if view.text.is_empty() => (!before.text.is_empty()).then(|| "empty".into()),
        None if view.text.is_empty() => None,
        Some(before) if before.text == view.text => Some("unchanged".into()),
        _ => {
            let change = before.and_then(|before| change::describe(&before.text, &view.text));
            Some(change.map_or_else(|| view.text.clone(), |change| format!("changes:\n{change}")))
        }
    }
}
