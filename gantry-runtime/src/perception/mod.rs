//! How an agent sees.

pub(crate) mod change;
mod multi;
mod viewer;

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;

use crate::{BoxError, Image};
pub use multi::MultiPerception;
pub(crate) use viewer::{Viewer, defuse};

/// A source of observations: a page, a screen, a sensor.
#[async_trait]
pub trait Perception: Send + Sync {
    /// Looks at the source now, starting it if need be. Return the whole view every time: the
    /// runtime works out what changed, line by line.
    async fn observe(&self) -> Result<PerceptionResult, BoxError>;

    /// Goes back to the `url` of an earlier observation, when a run is resumed.
    async fn reopen(&self, _url: &str) -> Result<(), BoxError> {
        Ok(())
    }

    /// Releases what the source holds. Called on every exit, whether or not it was ever observed.
    async fn close(&self) {}
}

#[async_trait]
impl<P: Perception + ?Sized> Perception for Arc<P> {
    async fn observe(&self) -> Result<PerceptionResult, BoxError> {
        (**self).observe().await
    }

    async fn reopen(&self, url: &str) -> Result<(), BoxError> {
        (**self).reopen(url).await
    }

    async fn close(&self) {
        (**self).close().await;
    }
}

/// One look at a source.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PerceptionResult {
    /// A picture. One with the same bytes as the last is not sent to the model again.
    pub screenshot: Option<Image>,
    /// The view as text, one node a line. This is all the text that the model reads of the source.
    pub tree: Option<String>,
    /// Where the source is, for reports and for [`Perception::reopen`].
    pub url: Option<String>,
    /// Width and height of the viewport or screen.
    pub size: Option<(u32, u32)>,
    /// Facts for the program, not for the model. When the value of [`PerceptionResult::DOCUMENT`]
    /// changes, the model is sent the whole view rather than a change.
    pub metadata: BTreeMap<String, String>,
}

impl PerceptionResult {
    /// The metadata key that tells one document from the next, as after a navigation.
    pub const DOCUMENT: &'static str = "document";

    /// A result that is text alone.
    pub fn text(tree: impl Into<String>) -> Self {
        Self {
            tree: Some(tree.into()),
            ..Self::default()
        }
    }
}

impl From<String> for PerceptionResult {
    fn from(tree: String) -> Self {
        Self::text(tree)
    }
}
