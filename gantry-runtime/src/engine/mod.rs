//! A checked definition with all that the program adds to it, ready to run.

mod delegate;
mod resume;
#[cfg(feature = "mcp")]
mod serve;
mod start;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::Stream;
use gantry_spec::{Checked, Diagnostic, Diagnostics, Feature};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::run::Listener;
use crate::run::meter::Meter;
use crate::run::output::ExtraCheck;
use crate::{
    Approver, Event, Model, Perception, PlanFactory, Protected, Secrets, Shared, StartError,
    Toolset,
};
pub use resume::OnChange;
pub use start::Preview;

/// Runs an agent, any number of times. Each run has its own sources, tools and history.
///
/// ```no_run
/// # async fn example() -> Result<(), gantry_runtime::StartError> {
/// use gantry_runtime::{GantryEngine, Job};
///
/// let engine = GantryEngine::load("agents/invoices.toml")?;
/// let outcome = engine.run(Job::new().input("month", "May")).await?;
/// println!("{:?}", outcome.answer);
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use]
pub struct GantryEngine {
    /// The definition in force: `declared`, with the program's choice of model and flow.
    definition: Checked,
    declared: Checked,
    /// Where it was loaded from.
    file: Option<PathBuf>,
    model_choice: Option<String>,
    warnings: Vec<Diagnostic>,
    /// `None` for a loaded definition.
    plan: Option<PlanFactory>,
    model: Option<Arc<dyn Model>>,
    /// The definition's model, where many runs share its connections.
    connected: Option<Arc<dyn Model>>,
    approver: Option<Arc<dyn Approver>>,
    sources: HashMap<String, Arc<dyn Perception>>,
    toolsets: Vec<Arc<dyn Toolset>>,
    output: Option<(Value, ExtraCheck)>,
    listeners: Vec<Listener>,
    pub(crate) journal: Option<PathBuf>,
    pub(crate) cancel: CancellationToken,
    pub(crate) caller: Caller,
}

/// What a run takes over from the agent or the batch that started it.
#[derive(Clone, Default)]
pub(crate) struct Caller {
    pub meter: Option<Arc<Meter>>,
    pub secrets: Option<Arc<Secrets>>,
    pub protected: Protected,
    pub batch: Option<Shared>,
}

impl GantryEngine {
    /// Checks the definition in a file, by the same rules as `#[gantry_agent]`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, StartError> {
        let accepted = gantry_spec::check_file(path)?;
        let compiled_in = |feature: &Feature| match feature {
            Feature::Browser => cfg!(feature = "browser"),
            Feature::Desktop => cfg!(feature = "desktop"),
            Feature::Mcp => cfg!(feature = "mcp"),
        };
        let missing = accepted
            .features
            .into_iter()
            .filter(|(feature, _)| !compiled_in(feature));
        let missing: Vec<_> = missing.map(|(_, diagnostic)| diagnostic).collect();
        if !missing.is_empty() {
            return Err(Diagnostics(missing).into());
        }
        Ok(Self {
            file: accepted.definition.files().first().cloned(),
            warnings: accepted.warnings,
            ..Self::new(accepted.definition)
        })
    }

    /// An engine for a definition that was checked already.
    pub fn new(definition: Checked) -> Self {
        Self {
            declared: definition.clone(),
            definition,
            file: None,
            model_choice: None,
            warnings: Vec::new(),
            plan: None,
            model: None,
            connected: None,
            approver: None,
            sources: HashMap::new(),
            toolsets: Vec::new(),
            output: None,
            listeners: Vec::new(),
            journal: None,
            cancel: CancellationToken::new(),
            caller: Caller::default(),
        }
    }

    /// For the macro's expansion, which brings its own plan.
    #[doc(hidden)]
    pub fn compiled(definition: Checked, plan: PlanFactory) -> Self {
        Self {
            plan: Some(plan),
            ..Self::new(definition)
        }
    }

    /// The definition in force.
    pub fn definition(&self) -> &Checked {
        &self.definition
    }

    /// What the checker found doubtful in a file that was [loaded](Self::load).
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Asks this model instead of the definition's, whose prices and context size still apply.
    pub fn model(mut self, model: impl Model + 'static) -> Self {
        self.model = Some(Arc::new(model));
        self
    }

    /// Asks `PROVIDER:NAME`, or `PROVIDER:NAME@BASE_URL`, instead of the definition's model.
    pub fn with_model(mut self, choice: &str) -> Result<Self, StartError> {
        self.definition = self.definition.with_model(choice)?;
        self.model_choice = Some(choice.to_owned());
        self.model = None;
        Ok(self)
    }

    /// Leaves the definition's flow aside, so that the model decides every step.
    pub fn without_flow(mut self) -> Self {
        self.definition = self.definition.without_flow();
        self
    }

    /// Who decides on calls that need approval. With nobody, they are denied.
    pub fn approver(mut self, approver: impl Approver + 'static) -> Self {
        self.approver = Some(Arc::new(approver));
        self
    }

    /// Supplies the `kind = "custom"` source of this name.
    pub fn source(mut self, name: impl Into<String>, source: impl Perception + 'static) -> Self {
        self.sources.insert(name.into(), Arc::new(source));
        self
    }

    /// Adds tools to those of the definition.
    pub fn toolset(mut self, toolset: impl Toolset + 'static) -> Self {
        self.toolsets.push(Arc::new(toolset));
        self
    }

    /// Requires an answer that fits `schema` and passes `check`. Any other goes back for repair.
    pub fn output(
        mut self,
        schema: Value,
        check: impl Fn(&Value) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.output = Some((schema, Arc::new(check)));
        self
    }

    /// Journals each run in a folder of its own under `runs`, to be resumed or reported on.
    pub fn journal(mut self, runs: impl Into<PathBuf>) -> Self {
        self.journal = Some(runs.into());
        self
    }

    /// Calls `listener` with each event, on the run's own task.
    pub fn on_event(mut self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        self.listeners.push(Arc::new(listener));
        self
    }

    /// The events of every later run. The stream ends when the engine and its clones are dropped.
    pub fn events(&mut self) -> impl Stream<Item = Event> + Send + Unpin + use<> {
        let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel();
        self.listeners
            .push(Arc::new(move |event| drop(sender.send(event.clone()))));
        futures_util::stream::poll_fn(move |context| receiver.poll_recv(context))
    }

    /// Ends runs at once when `token` is cancelled. Their sources and tools are still closed.
    pub fn cancel_on(mut self, token: CancellationToken) -> Self {
        self.cancel = token;
        self
    }
}
