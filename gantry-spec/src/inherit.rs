//! Changes to a checked definition that cannot make it break a rule.

use crate::{Checked, Definition};

impl Checked {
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
