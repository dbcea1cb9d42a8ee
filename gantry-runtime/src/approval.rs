//! Asking a person before a call runs.

use std::fmt;

use async_trait::async_trait;
use gantry_spec::flow::Target;
use serde_json::Value;

use crate::escape_controls;

/// Decides on calls to listed and `destructive` tools.
///
/// A closure `|request| async move { .. }` that gives an [`Approval`] is one.
#[async_trait]
pub trait Approver: Send + Sync {
    /// Answers one request. The call waits meanwhile, and its guards run afterwards.
    async fn approve(&self, request: ApprovalRequest) -> Approval;
}

#[async_trait]
impl<F, Answer> Approver for F
where
    F: Fn(ApprovalRequest) -> Answer + Send + Sync,
    Answer: Future<Output = Approval> + Send,
{
    async fn approve(&self, request: ApprovalRequest) -> Approval {
        self(request).await
    }
}

/// The exact call that would run. Secrets in it are still `{{name}}`.
///
/// It displays as one line in which nothing can hide or move other text.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ApprovalRequest {
    /// The tool's name.
    pub tool: String,
    /// Its arguments.
    pub arguments: Value,
    /// What its `ref` stands for, if it has one.
    pub target: Option<Target>,
}

impl fmt::Display for ApprovalRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = format!("{} {}", self.tool, self.arguments);
        if let Some(target) = &self.target {
            line = format!("{line} on {}", serde_json::json!(target));
        }
        f.write_str(&escape_controls(&line))
    }
}

/// A person's decision.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Approval {
    /// Run the call.
    Granted,
    /// Do not. The model is told the reason.
    Denied(String),
}
