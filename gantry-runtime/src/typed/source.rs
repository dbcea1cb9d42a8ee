//! A `#[perception]` method as a source.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::BoxFuture;

use crate::{BoxError, Perception, PerceptionResult};

type Observed = Result<PerceptionResult, BoxError>;

/// A source that calls a function.
pub struct RustSource(Box<dyn Fn() -> BoxFuture<'static, Observed> + Send + Sync>);

impl RustSource {
    /// The source that calls `observe`.
    pub fn shared<F>(observe: impl Fn() -> F + Send + Sync + 'static) -> Arc<dyn Perception>
    where
        F: Future<Output = Observed> + Send + 'static,
    {
        Arc::new(Self(Box::new(move || Box::pin(observe()))))
    }
}

#[async_trait]
impl Perception for RustSource {
    async fn observe(&self) -> Observed {
        (self.0)().await
    }
}
