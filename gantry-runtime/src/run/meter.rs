//! What a run has spent, against its own budget and those of its callers.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use gantry_spec::{BudgetConfig, Definition};
use tokio::time::{Instant, Interval, MissedTickBehavior};

use crate::{Spend, Unfinished, Usage, lock};

pub(crate) struct Meter {
    budget: BudgetConfig,
    started: Instant,
    /// Time that went by before a resume.
    earlier: Duration,
    spent: Mutex<Spend>,
    /// Spaces model requests out, for a batch.
    pub pace: Option<Pace>,
    caller: Option<Arc<Meter>>,
}

impl Meter {
    pub fn new(budget: BudgetConfig, caller: Option<Arc<Meter>>) -> Self {
        Self {
            budget,
            started: Instant::now(),
            earlier: Duration::ZERO,
            spent: Mutex::default(),
            pace: None,
            caller,
        }
    }

    /// Starts from what a run had used when it stopped.
    pub fn after(self, spent: Spend, earlier: Duration) -> Self {
        Self {
            spent: Mutex::new(spent),
            earlier,
            ..self
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.earlier + self.started.elapsed()
    }

    pub fn spent(&self) -> Spend {
        *lock(&self.spent)
    }

    pub fn charge(&self, spend: Spend) {
        self.chain().for_each(|meter| *lock(&meter.spent) += spend);
    }

    /// Fails if any limit has been reached.
    pub fn check(&self) -> Result<(), Unfinished> {
        self.chain().try_for_each(|meter| {
            let (budget, spent) = (&meter.budget, meter.spent());
            let limits = [
                (
                    "max_tokens",
                    budget.max_tokens.map(|tokens| tokens as f64),
                    spent.usage.total() as f64,
                ),
                (
                    "max_dollars",
                    budget.max_dollars,
                    spent.dollars.unwrap_or(0.0),
                ),
                (
                    "max_seconds",
                    budget.max_seconds,
                    meter.elapsed().as_secs_f64(),
                ),
            ];
            limits
                .into_iter()
                .try_for_each(|(key, limit, used)| match limit {
                    Some(limit) if used >= limit => {
                        Err(Unfinished::Budget(format!("{key} = {limit}")))
                    }
                    _ => Ok(()),
                })
        })
    }

    /// Whether any budget counts dollars, which takes prices.
    pub fn counts_dollars(&self) -> bool {
        self.chain().any(|meter| meter.budget.max_dollars.is_some())
    }

    /// Waits until the first limit on time is reached: for ever, if there is none.
    pub async fn out_of_time(&self) -> Unfinished {
        let limits = self.chain().filter_map(|meter| {
            let seconds = meter.budget.max_seconds?;
            Some((
                Duration::try_from_secs_f64(seconds)
                    .ok()?
                    .saturating_sub(meter.elapsed()),
                seconds,
            ))
        });
        let Some((left, seconds)) = limits.min_by_key(|(left, _)| *left) else {
            return std::future::pending().await;
        };
        if !left.is_zero() {
            tokio::time::sleep(left).await;
        }
        Unfinished::Budget(format!("max_seconds = {seconds}"))
    }

    /// Waits until a model request is within every rate limit.
    pub async fn turn(&self) {
        for pace in self
            .chain()
            .filter_map(|meter| meter.pace.as_ref())
            .collect::<Vec<_>>()
        {
            pace.turn().await;
        }
    }

    fn chain(&self) -> impl Iterator<Item = &Meter> {
        std::iter::successors(Some(self), |meter| meter.caller.as_deref())
    }
}

/// Lets things through evenly, at a rate.
pub(crate) struct Pace(tokio::sync::Mutex<Interval>);

impl Pace {
    pub fn per_minute(rate: std::num::NonZeroU32) -> Self {
        let mut interval = tokio::time::interval(Duration::from_secs(60) / rate.get());
        interval.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self(interval.into())
    }

    pub async fn turn(&self) {
        self.0.lock().await.tick().await;
    }
}

/// What `usage` costs in dollars, if `definition` gives prices.
pub(super) fn price(usage: Usage, definition: &Definition) -> Option<f64> {
    let prices = definition.model.as_ref()?.prices.as_ref()?;
    let parts = [
        (usage.uncached_tokens(), prices.input),
        (usage.cached_tokens, prices.for_cache_read()),
        (usage.cache_write_tokens, prices.for_cache_write()),
        (usage.output_tokens, prices.output),
    ];
    let costs = parts.iter().map(|(tokens, price)| *tokens as f64 * price);
    Some(costs.sum::<f64>() / 1e6)
}
