//! What an agent that is called as a tool takes over from its caller.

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
}
