//! Other agents, as tools.

use std::sync::Arc;

use async_trait::async_trait;
use gantry_spec::AgentToolConfig;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Caller, GantryEngine};
use crate::run::Delegated;
use crate::run::meter::Meter;
use crate::{
    BoxError, Environment, Job, Spend, StartError, ToolContext, ToolError, ToolOutput, ToolSpec,
    Toolset, parse_arguments,
};

pub(super) struct AgentTools {
    agents: Vec<(ToolSpec, GantryEngine)>,
    spent: Delegated,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    task: Option<String>,
    #[serde(default)]
    inputs: Map<String, Value>,
}

impl AgentTools {
    /// Each agent draws on `meter`, asks the caller's approver, and uses the caller's model if it
    /// has neither a model nor a flow of its own.
    pub fn new(
        caller: &GantryEngine,
        env: &Environment,
        meter: &Arc<Meter>,
        spent: Delegated,
    ) -> Result<Self, StartError> {
        let mut agents = Vec::new();
        for (name, config) in &caller.definition.tools.agents {
            let Some(definition) = &config.definition else {
                continue;
            };
            let mut engine = GantryEngine::new(definition.clone()).cancel_on(caller.cancel.clone());
            if definition.model.is_none() && definition.flow.is_none() {
                engine.definition = definition.with_model_of(&caller.definition);
                engine.model = caller.connect()?;
            }
            engine.approver.clone_from(&caller.approver);
            engine.caller = Caller {
                meter: Some(Arc::clone(meter)),
                secrets: Some(Arc::clone(&env.secrets)),
                protected: env.protected.clone(),
                batch: env.batch.clone(),
            };
            agents.push((spec(name, config, &engine), engine.connected()?));
        }
        Ok(Self { agents, spent })
    }
}

fn spec(name: &str, config: &AgentToolConfig, engine: &GantryEngine) -> ToolSpec {
    let definition = &engine.definition;
    let (mut properties, mut required) = (json!({ "task": { "type": "string" } }), Vec::new());
    if definition.agent.task.is_none() && definition.flow.is_none() {
        required.push("task");
    }
    if !definition.inputs.is_empty() {
        let types: Map<_, _> = definition
            .inputs
            .iter()
            .map(|(name, kind)| (name.clone(), json!({ "type": kind.name() })))
            .collect();
        let names: Vec<_> = definition.inputs.keys().collect();
        properties["inputs"] = json!({ "type": "object", "properties": types, "required": names });
        required.push("inputs");
    }
    let schema = json!({ "type": "object", "properties": properties, "required": required });
    // A value filled into the task would be sent to the other agent's model.
    ToolSpec {
        fills_secrets: true,
        ..ToolSpec::new(name, &config.description, schema)
    }
}

#[async_trait]
impl Toolset for AgentTools {
    async fn tools(&self) -> Result<Vec<ToolSpec>, BoxError> {
        Ok(self.agents.iter().map(|(spec, _)| spec.clone()).collect())
    }

    async fn call(
        &self,
        name: &str,
        arguments: Value,
        _: &ToolContext<'_>,
    ) -> Result<ToolOutput, ToolError> {
        let agent = self.agents.iter().find(|(spec, _)| spec.name == name);
        let (_, engine) =
            agent.ok_or_else(|| ToolError::new(format!("there is no agent `{name}`")))?;
        let Arguments { task, inputs } = parse_arguments(arguments)?;
        let outcome = engine
            .run(Job {
                task,
                inputs,
                record: false,
            })
            .await
            .map_err(ToolError::new)?;
        *crate::lock(&self.spent) = Some(Spend {
            usage: outcome.usage,
            dollars: outcome.dollars,
        });
        match outcome.answer {
            Ok(Value::String(answer)) => Ok(ToolOutput::text(answer)),
            Ok(answer) => Ok(ToolOutput::text(answer.to_string())),
            Err(unfinished) => Err(ToolError::new(format!(
                "`{name}` did not finish: {unfinished}"
            ))),
        }
    }
}
