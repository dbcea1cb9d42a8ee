//! What happens in a run. A journal is these events, and a run's state follows from them alone.

use std::collections::BTreeMap;

use gantry_spec::ModelConfig;
use gantry_spec::flow::Target;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Content, ModelId, Reply, Spend, ToolCall, ToolResult, ToolSpec, Unfinished};

/// One thing that happened. It holds no secret.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Milliseconds that the run has been going, not counting time between a stop and a resume.
    pub at_ms: f64,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// The kinds of [`Event`], in the order that a step has them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// The run began.
    Started(Box<Brief>),
    /// The run goes on after a stop, with sources opened afresh.
    Resumed(Box<Brief>),
    /// The sources were observed.
    Observed {
        /// What the model is shown: whole views, or what changed. Empty with no sources.
        content: Vec<Content>,
        /// Whether anything differs from the last observation.
        changed: bool,
        /// Where each source is.
        urls: BTreeMap<String, String>,
    },
    /// Old turns were dropped from the history.
    Cut {
        /// How many turns remain.
        kept: usize,
    },
    /// A piece of the model's reply arrived. Not journaled.
    Text {
        /// The piece.
        text: String,
    },
    /// The model replied.
    Replied {
        /// The whole reply.
        reply: Reply,
        /// What it cost.
        dollars: Option<f64>,
    },
    /// A reply without calls was no answer, and the model is told why.
    Corrected {
        /// What it is told.
        message: String,
    },
    /// A call waits for approval.
    Asking {
        /// The call.
        call: ToolCall,
    },
    /// A call is about to run.
    Calling {
        /// The call.
        call: ToolCall,
        /// What its `ref` stands for.
        target: Option<Target>,
    },
    /// A call ended, or was refused before it ran.
    Called {
        /// The call.
        call: ToolCall,
        /// What came of it.
        result: ToolResult,
        /// What it spent, if it was to another agent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        spent: Option<Spend>,
    },
    /// A step of the flow ran and passed its check.
    Followed {
        /// The step, from 1.
        step: usize,
    },
    /// The flow no longer fits. The model takes over, if there is one.
    FlowBroke {
        /// Names the step and the cause.
        cause: String,
    },
    /// The run ended.
    Ended {
        /// The answer, or why there is none.
        answer: Result<Value, Unfinished>,
    },
}

/// What a run is to do, and with what.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Brief {
    /// The agent's name.
    pub agent: String,
    /// The system prompt.
    pub instructions: String,
    /// The task, with inputs filled in.
    pub task: String,
    /// The inputs.
    pub inputs: Map<String, Value>,
    /// The tools on offer.
    pub tools: Vec<ToolSpec>,
    /// Whether the prompt cache is steered.
    pub caching: bool,
    /// The model, if there is one.
    pub model: Option<ModelId>,
    /// Its settings, if it is one of the built-in clients.
    pub model_config: Option<ModelConfig>,
    /// The tool of each step of the flow, if there is one.
    pub flow: Option<Vec<String>>,
}

impl EventKind {
    /// What this event cost.
    pub fn spend(&self) -> Spend {
        match self {
            Self::Replied { reply, dollars } => Spend {
                usage: reply.usage,
                dollars: *dollars,
            },
            Self::Called { spent, .. } => spent.unwrap_or_default(),
            _ => Spend::default(),
        }
    }
}
