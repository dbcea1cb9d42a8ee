//! A compiled agent, whose type knows its inputs, its answer and what it still needs.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::Stream;
use gantry_spec::Checked;
use serde_json::{Map, Value};

use super::{HasApprover, HasModel, HasTask, Structured, Supplied};
use crate::{
    Approver, CancellationToken, Environment, Event, GantryEngine, Job, Model, Outcome, Plan,
    StartError,
};

/// The values of `[inputs]` for one run. `#[gantry_agent]` generates a struct for them; an agent
/// with none takes `()`.
pub trait Inputs {
    /// Each value under its name, as [`Job::inputs`] takes them.
    fn into_map(self) -> Map<String, Value>;
}

impl Inputs for () {
    fn into_map(self) -> Map<String, Value> {
        Map::new()
    }
}

/// How an answer becomes an `O`.
pub struct AnswerType<O> {
    schema: Option<Value>,
    read: fn(Value) -> serde_json::Result<O>,
}

/// The answer's type. With `sets_schema`, the model is held to that type's schema.
pub fn answer<O: Structured>(sets_schema: bool) -> AnswerType<O> {
    AnswerType {
        schema: sets_schema.then(|| schemars::schema_for!(O).to_value()),
        read: serde_json::from_value,
    }
}

/// An agent made by [`#[gantry_agent]`](crate::gantry_agent), which takes the inputs `I` and gives
/// the answer `O`.
///
/// The three flags say whether it has a model, an approver and a task, or needs none.
/// [`run`](Self::run) compiles only when all are `true`, as they are in `Agent<I, O>`.
#[must_use]
pub struct Agent<
    I = (),
    O = String,
    const MODEL: bool = true,
    const APPROVER: bool = true,
    const TASK: bool = true,
> {
    engine: GantryEngine,
    job: Job,
    write_inputs: fn(I) -> Map<String, Value>,
    read_answer: fn(Value) -> serde_json::Result<O>,
}

impl<I, O, const M: bool, const A: bool, const T: bool> Clone for Agent<I, O, M, A, T> {
    fn clone(&self) -> Self {
        Self {
            engine: self.engine.clone(),
            job: self.job.clone(),
            ..*self
        }
    }
}

impl<I, O, const M: bool, const A: bool, const T: bool> Agent<I, O, M, A, T> {
    /// For the macro's expansion. Not public API.
    #[doc(hidden)]
    pub fn __new<P: Plan + 'static>(
        definition: Checked,
        answer: AnswerType<O>,
        plan: impl Fn(&Environment) -> Result<P, StartError> + Send + Sync + 'static,
    ) -> Self
    where
        I: Inputs,
        O: 'static,
    {
        let mut engine =
            GantryEngine::compiled(definition, Arc::new(move |env| Ok(Box::new(plan(env)?))));
        let read_answer = answer.read;
        if let Some(schema) = answer.schema {
            // The schema cannot say everything that the type's `Deserialize` demands.
            engine = engine.output(schema, move |answer| {
                read_answer(answer.clone())
                    .map(drop)
                    .map_err(|error| error.to_string())
            });
        }
        Self {
            engine,
            job: Job::new(),
            write_inputs: I::into_map,
            read_answer,
        }
    }

    fn with<const M2: bool, const A2: bool, const T2: bool>(
        self,
        change: impl FnOnce(GantryEngine) -> GantryEngine,
    ) -> Agent<I, O, M2, A2, T2> {
        let Self {
            engine,
            job,
            write_inputs,
            read_answer,
        } = self;
        Agent {
            engine: change(engine),
            job,
            write_inputs,
            read_answer,
        }
    }

    /// Asks this model instead of the definition's.
    pub fn model(self, model: impl Model + 'static) -> Agent<I, O, true, A, T> {
        self.with(|engine| engine.model(model))
    }

    /// Asks `PROVIDER:NAME`, or `PROVIDER:NAME@BASE_URL`, instead of the definition's model.
    pub fn with_model(self, choice: &str) -> Result<Agent<I, O, true, A, T>, StartError> {
        let engine = self.engine.clone().with_model(choice)?;
        Ok(self.with(|_| engine))
    }

    /// Who decides on calls that need approval.
    pub fn approver(self, approver: impl Approver + 'static) -> Agent<I, O, M, true, T> {
        self.with(|engine| engine.approver(approver))
    }

    /// Does this instead of the definition's task. It may hold `{input}` placeholders.
    pub fn task(mut self, task: impl Into<String>) -> Agent<I, O, M, A, true> {
        self.job = self.job.task(task);
        self.with(|engine| engine)
    }

    /// Keeps the steps of a successful run as a flow, in [`Outcome::flow`].
    pub fn record(mut self) -> Self {
        self.job = self.job.record();
        self
    }

    /// Journals each run in a folder of its own under `runs`, to be resumed or reported on.
    pub fn journal(self, runs: impl Into<PathBuf>) -> Self {
        self.with(|engine| engine.journal(runs))
    }

    /// Calls `listener` with each event, on the run's own task.
    pub fn on_event(self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        self.with(|engine| engine.on_event(listener))
    }

    /// The events of every later run. The stream ends when the agent and its clones are dropped.
    pub fn events(&mut self) -> impl Stream<Item = Event> + Send + Unpin + use<I, O, M, A, T> {
        self.engine.events()
    }

    /// Ends runs at once when `token` is cancelled.
    pub fn cancel_on(self, token: CancellationToken) -> Self {
        self.with(|engine| engine.cancel_on(token))
    }

    /// Applies any other setting of [`GantryEngine`], such as a further toolset.
    pub fn configure(self, change: impl FnOnce(GantryEngine) -> GantryEngine) -> Self {
        self.with(change)
    }

    /// The untyped engine, with this agent's plan and Rust tools: for resuming, batches and MCP.
    pub fn engine(&self) -> &GantryEngine {
        &self.engine
    }

    /// Runs the agent to its end. An `Err` means that nothing was done.
    pub fn run(&self, inputs: I) -> Running<'_, O>
    where
        Supplied<M>: HasModel,
        Supplied<A>: HasApprover,
        Supplied<T>: HasTask,
    {
        let (engine, read_answer) = (&self.engine, self.read_answer);
        let job = self.job.clone().inputs((self.write_inputs)(inputs));
        Box::pin(async move { Ok(engine.run(job).await?.try_map(read_answer)) })
    }
}

/// Boxed, because an `async fn` would repeat an unmet bound's error at each `.await`.
type Running<'a, O> = futures_util::future::BoxFuture<'a, Result<Outcome<O>, StartError>>;
