//! The tables of a definition, as plain data.
//!
//! These types are the only list of keys: the checker, the editor schema and the manual are all
//! derived from them, and their doc comments are the hover text.

mod agent;
mod lens;
mod model;
mod perception;
mod policy;
mod tools;

pub use agent::*;
pub use lens::*;
pub use model::*;
pub use perception::*;
pub use policy::*;
pub use tools::*;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Flow;

/// A Gantry agent: what it sees, what it may do, and which model decides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    /// The agent's name, instructions and limits.
    pub agent: AgentConfig,
    /// Values given for each run, as `name = "type"`. `{name}` stands for one in the task, the
    /// instructions and the flow.
    #[serde(default)]
    pub inputs: IndexMap<String, InputType>,
    /// The model that decides. Optional: `--model`, Rust code or a flow can stand in.
    pub model: Option<ModelConfig>,
    /// Limits on what one run may spend.
    #[serde(default)]
    pub budget: BudgetConfig,
    /// What the agent sees. Several sources are observed together, in file order.
    #[serde(default)]
    pub perception: IndexMap<String, SourceConfig>,
    /// Windows and tabs that are pinned, and checked before each action.
    #[serde(default)]
    pub lenses: IndexMap<String, LensConfig>,
    /// What the agent may do.
    #[serde(default)]
    pub tools: ToolsConfig,
    /// Values that the model writes as `{{name}}` and never sees.
    #[serde(default)]
    pub secrets: IndexMap<String, SecretConfig>,
    /// Tools that wait for a person.
    #[serde(default)]
    pub approval: ApprovalConfig,
    /// The contents of the file that `agent.flow` names.
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    pub flow: Option<Flow>,
}

impl Definition {
    /// The `web_page` source of this name.
    pub fn web_page(&self, name: &str) -> Option<&WebPageConfig> {
        match self.perception.get(name)? {
            SourceConfig::WebPage(page) => Some(page),
            _ => None,
        }
    }

    /// Whether the program must supply a model: there is none here, and either no flow stands in
    /// for it or a called agent would borrow it.
    pub fn needs_model(&self) -> bool {
        self.model.is_none()
            && (self.flow.is_none() || self.callees().any(|(_, callee)| callee.needs_model()))
    }

    /// Whether `[approval]` lists a tool, here or in a called agent.
    pub fn needs_approver(&self) -> bool {
        !self.approval.require.is_empty()
            || self.callees().any(|(_, callee)| callee.needs_approver())
    }

    /// The agents that this one calls, each under its tool's name.
    pub(crate) fn callees(&self) -> impl Iterator<Item = (&String, &Self)> {
        self.tools
            .agents
            .iter()
            .filter_map(|(name, tool)| Some((name, tool.definition.as_deref()?)))
    }
}

/// The longest time that a key may give, in seconds (ten years), so any fits a `Duration`.
const MAX_SECONDS: f64 = 315_360_000.0;

fn yes() -> bool {
    true
}

fn count<const N: usize>() -> usize {
    N
}

fn whole<const N: u32>() -> u32 {
    N
}

fn seconds<const N: u32>() -> f64 {
    f64::from(N)
}

/// A table with every key at its default, for tables that require none.
fn defaults<T: serde::de::DeserializeOwned>() -> T {
    serde_json::from_str("{}").expect("every key of this table has a default")
}
