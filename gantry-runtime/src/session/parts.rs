//! A session's sources and toolsets, closed on every exit.

use std::sync::Arc;

use futures_util::future::join_all;

use crate::{Perception, Plan, Toolset};

pub(super) struct Parts {
    plan: Arc<dyn Plan>,
    /// Toolsets that the engine adds to the plan's.
    extra: Vec<Arc<dyn Toolset>>,
    closed: bool,
}

impl Parts {
    pub fn new(plan: Box<dyn Plan>, extra: Vec<Arc<dyn Toolset>>) -> Self {
        Self {
            plan: plan.into(),
            extra,
            closed: false,
        }
    }

    pub fn plan(&self) -> &dyn Plan {
        &*self.plan
    }

    pub fn toolsets(&self) -> Vec<&dyn Toolset> {
        let mut toolsets = self.plan.toolsets();
        toolsets.extend(self.extra.iter().map(|toolset| &**toolset));
        toolsets
    }

    pub async fn close(&mut self) {
        self.closed = true;
        join_all(self.toolsets().into_iter().map(Toolset::close)).await;
        self.plan.perception().close().await;
    }
}

impl Drop for Parts {
    /// A run's future may be dropped, or may panic, before it closes them itself.
    fn drop(&mut self) {
        if !self.closed
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let mut parts = Self {
                plan: Arc::clone(&self.plan),
                extra: std::mem::take(&mut self.extra),
                closed: true,
            };
            runtime.spawn(async move { parts.close().await });
        }
    }
}
