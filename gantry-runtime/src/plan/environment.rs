//! What the parts of one run are built from.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use gantry_spec::catalog::Family;
use gantry_spec::{Checked, Definition, PerceptionMode, SourceConfig};

use crate::{Secrets, StartError, ToolSpec};

/// Where journals and batch results are kept by default, in the working directory.
pub(crate) const STATE_FOLDER: &str = ".gantry";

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
        let mut protected = Protected::default();
        protected
            .read_only
            .extend(definition.files().iter().cloned());
        protected.hide(STATE_FOLDER);
        protected.hide_profiles(definition);
        Ok(Self {
            definition: definition.clone(),
            secrets: Arc::new(Secrets::read(definition, caller)?),
            protected,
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

/// Absolute paths, which may not exist yet and may lead through symbolic links.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Protected {
    /// May be read, not changed: the definition and the files that it includes.
    pub read_only: Vec<PathBuf>,
    /// Folders that may be neither read nor changed: journals and browser profiles.
    pub hidden: Vec<PathBuf>,
}

impl Protected {
    pub(crate) fn hide(&mut self, folder: impl Into<PathBuf>) {
        let folder = folder.into();
        let folder = std::path::absolute(&folder).unwrap_or(folder);
        if !self.hidden.iter().any(|hidden| folder.starts_with(hidden)) {
            self.hidden.push(folder);
        }
    }

    fn hide_profiles(&mut self, definition: &Definition) {
        for source in definition.perception.values() {
            if let SourceConfig::WebPage(page) = source {
                page.profile_dir.iter().for_each(|folder| self.hide(folder));
            }
        }
        for agent in definition.tools.agents.values() {
            agent
                .definition
                .iter()
                .for_each(|nested| self.hide_profiles(nested));
        }
    }
}

/// One value of each type, made when first asked for and dropped with the last user.
#[derive(Clone, Default)]
pub struct Shared(Arc<Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>>);

impl Shared {
    /// The one `T`.
    pub fn get<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut values = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let value = values
            .entry(TypeId::of::<T>())
            .or_insert_with(|| Arc::new(T::default()));
        Arc::clone(value)
            .downcast()
            .expect("each value is stored under its own type's id")
    }
}
