//! What the parts of one run are built from.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use gantry_spec::catalog::Family;
use gantry_spec::{Checked, PerceptionMode};

use crate::{Protected, Secrets, StartError, ToolSpec, lock};

/// Given to the constructor of every source and toolset.
#[derive(Clone)]
#[non_exhaustive]
pub struct Environment {
    /// The agent.
    pub definition: Checked,
    /// Its secrets.
    pub secrets: Arc<Secrets>,
    /// Paths that the shell and file tools must leave alone.
    pub protected: Protected,
    /// What the parts of this run share with each other.
    pub shared: Shared,
    /// What the rows of a batch share, such as one Chromium; `None` for a run on its own.
    pub batch: Option<Shared>,
    /// The number of the first ref. A resumed run starts above those that its model has seen.
    pub first_ref: u64,
}

impl Environment {
    /// The environment of a run on its own. Fails if a secret has no value.
    pub fn new(definition: &Checked) -> Result<Self, StartError> {
        Self::within(definition, None)
    }

    pub(crate) fn within(
        definition: &Checked,
        caller: Option<&Secrets>,
    ) -> Result<Self, StartError> {
        Ok(Self {
            definition: definition.clone(),
            secrets: Arc::new(Secrets::read(definition, caller)?),
            protected: Protected::of(definition),
            shared: Shared::default(),
            batch: None,
            first_ref: 1,
        })
    }

    /// The mode in force: a text-only model is never sent an image.
    pub fn perception_mode(&self) -> PerceptionMode {
        match &self.definition.model {
            Some(model) if !model.vision => PerceptionMode::Axtree,
            _ => self.definition.agent.perception_mode,
        }
    }

    /// The built-in tools of `family` that the agent has.
    pub fn tools(&self, family: Family) -> Vec<ToolSpec> {
        family
            .tools(&self.definition)
            .iter()
            .map(ToolSpec::from)
            .collect()
    }
}

/// One value of each type, made when first asked for and dropped with the last user.
#[derive(Clone, Default)]
pub struct Shared(Arc<Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>>);

impl Shared {
    /// The one `T`.
    pub fn get<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut values = lock(&self.0);
        let value = values
            .entry(TypeId::of::<T>())
            .or_insert_with(|| Arc::new(T::default()));
        Arc::clone(value)
            .downcast()
            .expect("each value is stored under its own type's id")
    }
}
