//! Several sources, observed together.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::join_all;

use super::{Perception, PerceptionResult};
use crate::BoxError;

/// Named sources, observed concurrently.
#[derive(Clone, Default)]
pub struct MultiPerception {
    sources: Vec<(String, Arc<dyn Perception>)>,
}

impl MultiPerception {
    /// No sources yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a source after the others.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, source: impl Perception + 'static) -> Self {
        self.sources.push((name.into(), Arc::new(source)));
        self
    }

    /// The sources and their names, in order.
    pub fn sources(&self) -> impl ExactSizeIterator<Item = (&str, &dyn Perception)> {
        self.sources
            .iter()
            .map(|(name, source)| (name.as_str(), &**source))
    }

    /// Each source's own result, in order.
    pub async fn observe_each(&self) -> Vec<(&str, Result<PerceptionResult, BoxError>)> {
        let looks = self.sources.iter().map(|(_, source)| source.observe());
        self.sources
            .iter()
            .map(|(name, _)| name.as_str())
            .zip(join_all(looks).await)
            .collect()
    }
}

/// The line that stands above a source's text when there are several.
pub(crate) fn label(source: &str) -> String {
    format!("[{source}]")
}

/// What stands in for the text of a source that could not be observed.
pub(crate) fn failure(error: &BoxError) -> String {
    format!("source failed: {:?}", error.to_string())
}

#[async_trait]
impl Perception for MultiPerception {
    /// Joins the trees under their labels. The first screenshot, URL and size stand for all.
    async fn observe(&self) -> Result<PerceptionResult, BoxError> {
        let mut joined = PerceptionResult::default();
        let mut lines = Vec::new();
        for (name, result) in self.observe_each().await {
            lines.push(label(name));
            let result = result.unwrap_or_else(|error| PerceptionResult::text(failure(&error)));
            lines.extend(result.tree);
            joined.screenshot = joined.screenshot.or(result.screenshot);
            joined.url = joined.url.or(result.url);
            joined.size = joined.size.or(result.size);
            let scoped = result
                .metadata
                .into_iter()
                .map(|(k, v)| (format!("{name}.{k}"), v));
            joined.metadata.extend(scoped);
        }
        joined.tree = Some(lines.join("\n"));
        Ok(joined)
    }

    async fn close(&self) {
        join_all(self.sources.iter().map(|(_, source)| source.close())).await;
    }
}
