//! What one run is given.

use gantry_spec::Definition;
use gantry_spec::template::{self, Piece};
use serde_json::{Map, Value};

use crate::StartError;

/// The task and inputs of one run.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct Job {
    pub(crate) task: Option<String>,
    pub(crate) inputs: Map<String, Value>,
    pub(crate) record: bool,
}

impl Job {
    /// The definition's own task, with no inputs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Does this instead of the definition's task.
    pub fn task(mut self, task: impl Into<String>) -> Self {
        self.task = Some(task.into());
        self
    }

    /// Sets one input. Text is read as the input's declared type.
    pub fn input(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.inputs.insert(name.into(), value.into());
        self
    }

    /// Sets several inputs.
    pub fn inputs(mut self, inputs: Map<String, Value>) -> Self {
        self.inputs.extend(inputs);
        self
    }

    /// Keeps the steps of a successful run as a flow, in [`Outcome::flow`](crate::Outcome::flow).
    pub fn record(mut self) -> Self {
        self.record = true;
        self
    }

    /// Every declared input, of its declared type.
    pub(crate) fn checked_inputs(
        &self,
        definition: &Definition,
    ) -> Result<Map<String, Value>, StartError> {
        let refuse = |name: &str, problem: String| StartError::Input {
            name: name.to_owned(),
            problem,
        };
        if let Some(unknown) = self
            .inputs
            .keys()
            .find(|name| !definition.inputs.contains_key(*name))
        {
            let declared: Vec<_> = definition.inputs.keys().map(String::as_str).collect();
            return Err(refuse(
                unknown,
                format!("is not in [inputs], which has: [{}]", declared.join(", ")),
            ));
        }
        let mut checked = Map::new();
        for (name, kind) in &definition.inputs {
            let missing = || {
                refuse(
                    name,
                    format!("is missing: give it, as in `--input {name}=VALUE`"),
                )
            };
            let given = self
                .inputs
                .get(name)
                .filter(|value| !value.is_null())
                .ok_or_else(missing)?;
            let value = match given {
                _ if kind.admits(given) => Some(given.clone()),
                Value::String(text) => kind.parse(text),
                // Data frames write a whole number as `3.0`.
                Value::Number(_) | Value::Bool(_) => {
                    kind.parse(given.to_string().trim_end_matches(".0"))
                }
                _ => None,
            };
            let value = value.ok_or_else(|| {
                refuse(
                    name,
                    format!("must be of type {}, which {given} is not", kind.name()),
                )
            })?;
            // Otherwise whoever writes a row of inputs could have a secret typed wherever it goes.
            let names_secret = |secret: &&String| {
                value
                    .as_str()
                    .is_some_and(|text| text.contains(&format!("{{{secret}}}")))
            };
            if let Some(secret) = definition.secrets.keys().find(names_secret) {
                return Err(refuse(
                    name,
                    format!("names the secret `{secret}`, which only the definition may do"),
                ));
            }
            checked.insert(name.clone(), value);
        }
        Ok(checked)
    }

    /// The task as the model reads it. Inputs that no placeholder shows are listed below it.
    pub(crate) fn task_text(
        &self,
        definition: &Definition,
        inputs: &Map<String, Value>,
    ) -> Option<String> {
        let task = self
            .task
            .as_ref()
            .or(definition.agent.task.as_ref())
            .filter(|task| !task.trim().is_empty())?;
        let shown = |name: &str| {
            let templates = [task].into_iter().chain(&definition.agent.instructions);
            templates
                .flat_map(|text| template::pieces(text))
                .any(|(_, piece)| piece == Piece::Input(name))
        };
        let mut text = template::fill(task, inputs);
        for (name, value) in inputs.iter().filter(|(name, _)| !shown(name)) {
            text.push_str(&format!("\n{name} = {value}"));
        }
        Some(text)
    }
}
