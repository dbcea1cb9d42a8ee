//! The proof that a definition passed the checker.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::Definition;

/// A definition that passed every rule. Only the checker and `#[gantry_agent]` make one.
///
/// What it includes has been read: `agent.instructions` holds the text of `instructions_file`,
/// `agent.output_schema` is a schema and not a path, `flow` and each agent tool's `definition`
/// are filled in, and `tools.desktop.sources` is never empty. It is cheap to clone, and serializes
/// as its [`Definition`], so that equal text means the same agent wherever the files lie.
#[derive(Clone, Debug, PartialEq)]
pub struct Checked {
    definition: Arc<Definition>,
    files: Arc<[PathBuf]>,
}

impl Checked {
    /// For the macro's expansion, which was checked while compiling. Not public API.
    #[doc(hidden)]
    pub fn __checked_by_macro(definition: Definition, files: Vec<PathBuf>) -> Self {
        Self::new(definition, files)
    }

    pub(crate) fn new(definition: Definition, files: Vec<PathBuf>) -> Self {
        Self {
            definition: Arc::new(definition),
            files: files.into(),
        }
    }

    /// The absolute path of every file that was read, those of nested agents included. The
    /// definition's own file comes first, unless it was given as text. For a compiled agent these
    /// are the paths at build time, which may no longer exist.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The same agent with the `[model]` table of `caller`.
    #[must_use]
    pub fn with_model_of(&self, caller: &Self) -> Self {
        let definition = Definition {
            model: caller.model.clone(),
            ..Definition::clone(self)
        };
        Self::new(definition, self.files().to_vec())
    }

    /// The same agent with no flow, so that a model decides every step.
    #[must_use]
    pub fn without_flow(&self) -> Self {
        let mut definition = Definition::clone(self);
        (definition.flow, definition.agent.flow) = (None, None);
        Self::new(definition, self.files().to_vec())
    }
}

impl Deref for Checked {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        &self.definition
    }
}

impl Serialize for Checked {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.definition.serialize(serializer)
    }
}
