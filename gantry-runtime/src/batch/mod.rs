//! One run for each row of a sheet. Rows share a Chromium, a budget and rate limits.

mod rows;

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::StreamExt as _;
use gantry_spec::BudgetConfig;
use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;

use crate::journal::{self, StoredRun};
use crate::run::meter::{Meter, Pace};
use crate::text::fingerprint;
use crate::{
    EventKind, GantryEngine, Job, OnChange, Outcome, Secrets, Shared, StartError, Unfinished,
};
pub use rows::{Row, RowsError, read_rows};

const DEFAULT_FOLDER: &str = ".gantry/batches";

/// How to run a batch.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Batch {
    /// How many rows run at once.
    pub concurrency: NonZeroUsize,
    /// Limits on all rows together. For tokens and dollars, the definition's `[budget]` by default.
    pub budget: BudgetConfig,
    /// The most model requests in a minute.
    pub requests_per_minute: Option<NonZeroU32>,
    /// The most rows that start in a minute.
    pub rows_per_minute: Option<NonZeroU32>,
    /// Where each row's journal is kept, so that a rerun skips the rows that are done.
    pub folder: Option<PathBuf>,
    /// Run every row again, even those that are done.
    pub fresh: bool,
    /// Whether to skip the rows that are done even though the instructions or the flow have changed since.
    pub on_change: OnChange,
    /// Start again the rows that were interrupted in an action which may have taken effect.
    pub retry_unknown: bool,
    /// Once cancelled, no more rows start; those that have are finished.
    pub drain: CancellationToken,
}

impl Default for Batch {
    fn default() -> Self {
        Self {
            concurrency: NonZeroUsize::MIN.saturating_add(3),
            budget: BudgetConfig::default(),
            requests_per_minute: None,
            rows_per_minute: None,
            folder: None,
            fresh: false,
            on_change: OnChange::Refuse,
            retry_unknown: false,
            drain: CancellationToken::new(),
        }
    }
}

/// What came of one row.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct RowResult {
    /// The row, counting from 1 below the header.
    pub row: usize,
    /// Its inputs.
    pub inputs: Map<String, Value>,
    /// Its run, or why it has none.
    pub outcome: Result<Outcome, NotRun>,
    /// An earlier batch finished it, and `outcome` is from then.
    pub skipped: bool,
}

/// Why a row was not run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NotRun {
    /// The row could not be read, or its run could not be set up.
    #[error("{0}")]
    Invalid(String),
    /// An earlier batch was stopped in the middle of one of its actions.
    #[error(
        "an action of this row may or may not have taken effect: check, then add --retry-unknown"
    )]
    Unknown,
    /// The batch was cancelled or out of budget before its turn.
    #[error("not started: {0}")]
    Stopped(Unfinished),
}

impl RowResult {
    /// Whether the row has an answer.
    pub fn is_done(&self) -> bool {
        self.outcome
            .as_ref()
            .is_ok_and(|outcome| outcome.answer.is_ok())
    }

    /// The line that `gantry batch` prints: the row and its inputs, then the fields of a run.
    pub fn to_json(&self) -> Value {
        let run = self
            .outcome
            .as_ref()
            .map(Outcome::to_json)
            .unwrap_or_else(|why| {
                let status = match why {
                    NotRun::Invalid(_) => "invalid",
                    NotRun::Unknown => "unknown",
                    NotRun::Stopped(unfinished) => unfinished.status(),
                };
                json!({ "status": status, "answer": null, "error": why.to_string() })
            });
        let mut line = json!({ "row": self.row, "inputs": self.inputs, "skipped": self.skipped });
        for (key, value) in run.as_object().into_iter().flatten() {
            line[key] = value.clone();
        }
        line
    }
}

impl Batch {
    /// The folder that `gantry batch` uses: the same for one agent, task and file of rows.
    pub fn default_folder(engine: &GantryEngine, rows: &Path) -> PathBuf {
        let agent = &engine.definition().agent;
        let rows = rows.canonicalize().unwrap_or_else(|_| rows.to_owned());
        let identity = json!([agent.name, agent.task, rows.to_string_lossy()]).to_string();
        Path::new(DEFAULT_FOLDER).join(format!("{:016x}", fingerprint(&identity)))
    }

    /// Runs every row, and passes each result to `report`, in the order of the rows.
    /// An `Err` means that none was run.
    pub async fn run(
        &self,
        engine: &GantryEngine,
        rows: impl IntoIterator<Item = Row>,
        mut report: impl FnMut(RowResult),
    ) -> Result<(), StartError> {
        let own = &engine.definition().budget;
        let (max_tokens, max_dollars) = (
            self.budget.max_tokens.or(own.max_tokens),
            self.budget.max_dollars.or(own.max_dollars),
        );
        let mut meter = Meter::new(
            BudgetConfig {
                max_tokens,
                max_dollars,
                ..self.budget
            },
            None,
        );
        meter.pace = self.requests_per_minute.map(Pace::per_minute);
        let meter = Arc::new(meter);

        let mut engine = engine.clone();
        engine.caller.meter = Some(Arc::clone(&meter));
        engine.caller.batch = Some(Shared::default());
        self.folder
            .iter()
            .for_each(|folder| engine.caller.protected.hide(folder));
        let secrets = Secrets::read(engine.definition(), None)?;
        let runner = Runner {
            batch: self,
            engine: engine.connected()?,
            meter,
            pace: self.rows_per_minute.map(Pace::per_minute),
        };
        let _lock = self
            .folder
            .as_deref()
            .map(|folder| self.claim(folder, &runner.engine))
            .transpose()?;

        // A row is known by its content, so that rows may be added, fixed or moved before a rerun.
        let mut twins = HashMap::<u64, usize>::new();
        let runs = rows.into_iter().zip(1..).map(|(job, row)| {
            let key = job.as_ref().map_or(0, |job| {
                fingerprint(&json!([job.task, job.inputs]).to_string())
            });
            let twin = twins
                .entry(key)
                .and_modify(|count| *count += 1)
                .or_insert(1);
            runner.row(row, format!("{key:016x}-{twin}"), job)
        });
        let mut results = futures_util::stream::iter(runs).buffer_unordered(self.concurrency.get());
        let (mut early, mut next) = (BTreeMap::new(), 1);
        while let Some(mut result) = results.next().await {
            result
                .inputs
                .values_mut()
                .for_each(|value| secrets.redactor().scrub_json(value));
            if let Err(NotRun::Invalid(problem)) = &mut result.outcome {
                secrets.redactor().scrub(problem);
            }
            early.insert(result.row, result);
            while let Some(result) = early.remove(&next) {
                report(result);
                next += 1;
            }
        }
        Ok(())
    }

    /// Locks `folder`, and makes sure that the rows done in it were done by the same means.
    fn claim(&self, folder: &Path, engine: &GantryEngine) -> Result<File, StartError> {
        journal::create_private_folder(folder)?;
        let lock =
            journal::open_locked(&folder.join("lock"), journal::private_file().create(true))?;
        let (definition, path) = (engine.definition(), folder.join("means"));
        let means = format!(
            "{:016x}",
            fingerprint(&json!([definition.agent.instructions, definition.flow]).to_string())
        );
        let changed = std::fs::read_to_string(&path).is_ok_and(|earlier| earlier != means);
        if changed && !self.fresh && self.on_change == OnChange::Refuse {
            return Err(StartError::setup(
                "the instructions or the flow have changed since these rows were last run: add \
                 --accept-changes to skip those that are done, or --fresh to run them all",
            ));
        }
        std::fs::write(&path, means).map_err(journal::at(&path))?;
        Ok(lock)
    }
}

struct Runner<'a> {
    batch: &'a Batch,
    engine: GantryEngine,
    meter: Arc<Meter>,
    pace: Option<Pace>,
}

/// What an earlier batch left of a row.
enum Earlier {
    Done(PathBuf),
    Interrupted(PathBuf),
    /// It failed, and nobody knows what one of its actions did.
    Unknown,
    NothingOfUse,
}

impl Runner<'_> {
    async fn row(&self, row: usize, key: String, job: Row) -> RowResult {
        let inputs = job
            .as_ref()
            .map(|job| job.inputs.clone())
            .unwrap_or_default();
        let mut engine = self.engine.clone();
        if let Some(folder) = &self.batch.folder {
            engine.journal = Some(folder.join(key));
        }
        let runs = engine
            .journal
            .as_deref()
            .filter(|_| self.batch.folder.is_some());
        let earlier = runs
            .filter(|_| !self.batch.fresh)
            .map_or(Ok(Earlier::NothingOfUse), earlier);
        let skipped = matches!(earlier, Ok(Earlier::Done(_)));
        let mut outcome = match (job, earlier) {
            (Err(problem), _) => Err(NotRun::Invalid(problem)),
            (_, Err(damaged)) => Err(NotRun::Invalid(damaged.to_string())),
            (Ok(job), Ok(earlier)) => self.run(&engine, job, earlier).await,
        };
        if let (Ok(Outcome { run: Some(run), .. }), Some(runs)) = (&mut outcome, runs) {
            *run = runs.join(&run).display().to_string();
        }
        RowResult {
            row,
            inputs,
            outcome,
            skipped,
        }
    }

    async fn run(
        &self,
        engine: &GantryEngine,
        job: Job,
        earlier: Earlier,
    ) -> Result<Outcome, NotRun> {
        if matches!(earlier, Earlier::Unknown) && !self.batch.retry_unknown {
            return Err(NotRun::Unknown);
        }
        if !matches!(earlier, Earlier::Done(_)) {
            self.admit().await.map_err(NotRun::Stopped)?;
        }
        let outcome = match earlier {
            Earlier::Done(run) | Earlier::Interrupted(run) => {
                engine.resume(run, OnChange::Accept).await
            }
            Earlier::Unknown | Earlier::NothingOfUse => engine.run(job).await,
        };
        outcome.map_err(|error| NotRun::Invalid(error.to_string()))
    }

    /// Waits for a row's turn to start.
    async fn admit(&self) -> Result<(), Unfinished> {
        self.meter.check()?;
        let turn = futures_util::future::OptionFuture::from(self.pace.as_ref().map(Pace::turn));
        let turn = self
            .batch
            .drain
            .run_until_cancelled(self.engine.cancel.run_until_cancelled(turn));
        turn.await.flatten().map(drop).ok_or(Unfinished::Cancelled)
    }
}

/// A run that was stopped from outside is resumed, so that its actions are not repeated. One that
/// failed by itself starts again.
fn earlier(runs: &Path) -> Result<Earlier, journal::JournalError> {
    use Unfinished::{Budget, Cancelled, Journal, Model};
    let stored = match StoredRun::find(runs, None).and_then(|folder| StoredRun::read(&folder)) {
        Err(journal::JournalError::NotFound(_)) => return Ok(Earlier::NothingOfUse),
        stored => stored?,
    };
    let acted = stored
        .events
        .iter()
        .any(|event| matches!(event.kind, EventKind::Calling { .. }));
    let interrupted_in_call = stored.events.windows(2).any(|pair| {
        matches!(pair[0].kind, EventKind::Calling { .. })
            && !matches!(pair[1].kind, EventKind::Called { .. })
    });
    Ok(match stored.events.last().map(|event| &event.kind) {
        Some(EventKind::Ended { answer: Ok(_) }) => Earlier::Done(stored.folder),
        Some(EventKind::Ended { answer: Err(why) })
            if !matches!(why, Cancelled | Model(_) | Budget(_) | Journal(_)) =>
        {
            if interrupted_in_call {
                Earlier::Unknown
            } else {
                Earlier::NothingOfUse
            }
        }
        _ if acted => Earlier::Interrupted(stored.folder),
        _ => Earlier::NothingOfUse,
    })
}
