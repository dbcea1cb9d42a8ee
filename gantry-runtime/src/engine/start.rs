//! Everything between a job and its first step. Whatever can be refused is, before anything starts.

use std::sync::Arc;

use gantry_spec::SourceConfig;
use serde_json::{Map, Value, json};

use super::GantryEngine;
use super::delegate::AgentTools;
use crate::flow::Recorder;
use crate::journal::{Header, Journal};
use crate::plan::LoadedPlan;
use crate::run::meter::Meter;
use crate::run::output::Output;
use crate::run::{Delegated, Run, RunState, prompt};
use crate::{
    Brief, Content, Environment, EventKind, Job, Model, Outcome, Plan, Secrets, Session,
    StartError, Toolset, Unfinished,
};

/// What a model would be sent first.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Preview {
    /// Instructions, tools and task. The task is empty if there is none.
    pub brief: Brief,
    /// The first observation.
    pub observation: Vec<Content>,
    /// Why a source could not be observed, if one could not.
    pub failure: Option<String>,
}

/// For an agent that has a flow and no task, should a model have to take over.
const FINISH_THE_FLOW: &str = "Finish what the actions already taken set out to do.";

impl GantryEngine {
    /// Runs a job to its end. An `Err` means that nothing was done.
    pub async fn run(&self, job: Job) -> Result<Outcome, StartError> {
        let inputs = job.checked_inputs(&self.definition)?;
        let model = self.decider()?;
        let task = job.task_text(&self.definition, &inputs).or_else(|| {
            let flow_task = Job::new()
                .task(FINISH_THE_FLOW)
                .task_text(&self.definition, &inputs);
            flow_task.filter(|_| self.definition.flow.is_some())
        });
        let task = task.ok_or(StartError::NoTask)?;

        let mut run = self.assemble(model, self.meter(), 1).await?;
        if let Some(runs) = &self.journal {
            let header = Header::new(
                self.file.clone(),
                self.model_choice.clone(),
                self.stored_definition(&run.session.env().secrets),
            );
            match Journal::create(runs, &header) {
                Ok(journal) => run.journal = Some(journal),
                Err(error) => {
                    run.session.close().await;
                    return Err(error.into());
                }
            }
        }
        let brief = self.brief(&run, task, inputs);
        run.recorder = job.record.then(|| Recorder::new(brief.inputs.clone()));
        Ok(run.finish(EventKind::Started(brief), &self.cancel).await)
    }

    /// Opens the agent's tools and sources for calls that the program chooses. It needs no key,
    /// unless another agent is among the tools.
    pub async fn session(&self) -> Result<Session, StartError> {
        self.open(&Arc::new(self.meter()), Delegated::default(), 1, false)
            .await
    }

    /// Observes once, and gives what a model would be sent first. Missing inputs stay placeholders.
    pub async fn preview(&self, job: Job) -> Result<Preview, StartError> {
        let inputs = if job.inputs.is_empty() {
            Map::new()
        } else {
            job.checked_inputs(&self.definition)?
        };
        let task = job.task_text(&self.definition, &inputs).unwrap_or_default();
        let mut run = self.assemble(None, self.meter(), 1).await?;
        let brief = *self.brief(&run, task, inputs);
        let observation = self.cancel.run_until_cancelled(run.session.observe()).await;
        let failure = run.session.viewer.failure().map(str::to_owned);
        run.session.close().await;
        let observation = observation.ok_or_else(|| StartError::setup(Unfinished::Cancelled))?;
        Ok(Preview {
            brief,
            observation,
            failure,
        })
    }

    /// The model: the program's own, else the definition's, whose key must be set.
    pub(super) fn connect(&self) -> Result<Option<Arc<dyn Model>>, StartError> {
        match self.model.as_ref().or(self.connected.as_ref()) {
            Some(model) => Ok(Some(Arc::clone(model))),
            None => self
                .definition
                .model
                .as_ref()
                .map(crate::providers::connect)
                .transpose(),
        }
    }

    /// As [`Self::connect`], but only a flow can do without a model.
    pub(crate) fn decider(&self) -> Result<Option<Arc<dyn Model>>, StartError> {
        let model = self.connect()?;
        if model.is_none() && self.definition.flow.is_none() {
            return Err(StartError::NoModel);
        }
        let priced = self
            .definition
            .model
            .as_ref()
            .is_some_and(|model| model.prices.is_some());
        if model.is_some() && !priced && self.meter().counts_dollars() {
            let name = &self.definition.agent.name;
            return Err(StartError::setup(format!(
                "a budget in dollars needs [model.prices] for the model of `{name}`"
            )));
        }
        Ok(model)
    }

    /// The same engine, with its model connected once for all its runs.
    pub(crate) fn connected(mut self) -> Result<Self, StartError> {
        self.connected = self.decider()?;
        Secrets::read(&self.definition, None)?;
        Ok(self)
    }

    pub(super) fn meter(&self) -> Meter {
        Meter::new(self.definition.budget.clone(), self.caller.meter.clone())
    }

    pub(super) async fn assemble(
        &self,
        model: Option<Arc<dyn Model>>,
        meter: Meter,
        first_ref: u64,
    ) -> Result<Run, StartError> {
        let output = match (&self.output, &self.definition.agent.output_schema) {
            (Some((schema, check)), _) => {
                Some(Output::new(schema.clone(), Some(Arc::clone(check)))?)
            }
            (None, Some(schema)) => Some(Output::new(schema.clone(), None)?),
            (None, None) => None,
        };
        let (meter, delegated) = (Arc::new(meter), Delegated::default());
        Ok(Run {
            session: self
                .open(&meter, Arc::clone(&delegated), first_ref, true)
                .await?,
            state: RunState::default(),
            model,
            output,
            meter,
            delegated,
            journal: None,
            recorder: None,
            listeners: self.listeners.clone(),
        })
    }

    async fn open(
        &self,
        meter: &Arc<Meter>,
        delegated: Delegated,
        first_ref: u64,
        in_loop: bool,
    ) -> Result<Session, StartError> {
        let mut env = Environment::within(&self.definition, self.caller.secrets.as_deref())?;
        env.first_ref = first_ref;
        env.batch.clone_from(&self.caller.batch);
        env.protected
            .read_only
            .extend_from_slice(&self.caller.protected.read_only);
        for folder in self.caller.protected.hidden.iter().chain(&self.journal) {
            env.protected.hide(folder);
        }
        let is_custom = |name: &&String| {
            matches!(
                self.definition.perception.get(*name),
                Some(SourceConfig::Custom(_))
            )
        };
        if let Some(name) = self
            .sources
            .keys()
            .find(|name| self.plan.is_some() || !is_custom(name))
        {
            return Err(StartError::setup(format!(
                "the definition has no `custom` source `{name}` that is still to be supplied"
            )));
        }

        let mut extra = self.toolsets.clone();
        if !self.definition.tools.agents.is_empty() {
            let agents: Arc<dyn Toolset> = Arc::new(AgentTools::new(self, &env, meter, delegated)?);
            extra.push(agents);
        }
        let plan: Box<dyn Plan> = match &self.plan {
            Some(build) => build(&env)?,
            None => Box::new(LoadedPlan::new(&env, &self.sources)?),
        };
        Session::open(env, plan, extra, self.approver.clone(), in_loop).await
    }

    pub(super) fn brief(
        &self,
        run: &Run,
        mut task: String,
        inputs: Map<String, Value>,
    ) -> Box<Brief> {
        let (definition, redactor) = (&self.definition, run.session.env().secrets.redactor());
        let mut instructions = prompt::instructions(
            definition,
            &inputs,
            run.output.as_ref().map(|output| &output.schema),
        );
        let (mut inputs, mut tools) = (inputs, run.session.tools().to_vec());
        redactor.scrub(&mut instructions);
        redactor.scrub(&mut task);
        inputs
            .values_mut()
            .for_each(|value| redactor.scrub_json(value));
        for tool in &mut tools {
            // Without flags, as a journal holds it.
            *tool = crate::ToolSpec::new(
                &tool.name,
                redactor.redact(&tool.description),
                tool.input_schema.take(),
            );
        }
        Box::new(Brief {
            agent: definition.agent.name.clone(),
            instructions,
            task,
            inputs,
            tools,
            caching: definition.agent.enable_caching,
            model: run.model.as_deref().map(Model::id),
            model_config: definition.model.clone().filter(|_| self.model.is_none()),
            flow: definition
                .flow
                .as_ref()
                .map(|flow| flow.steps.iter().map(|step| step.tool.clone()).collect()),
        })
    }

    /// The definition as a journal holds it.
    pub(super) fn stored_definition(&self, secrets: &Secrets) -> Value {
        let mut definition = json!(self.declared);
        secrets.redactor().scrub_json(&mut definition);
        definition
    }
}
