//! The MCP client: another server's tools as the agent's own.

mod connection;
mod content;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use gantry_spec::McpConfig;
use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, Tool};
use serde_json::Value;
use tokio::sync::{Mutex, OnceCell};

use crate::{
    BoxError, Environment, Secrets, StartError, ToolContext, ToolError, ToolOutput, ToolSpec,
    Toolset, http,
};
use connection::Connection;

/// A server that gives more pages of tools than this is going round in circles.
const MAX_PAGES: usize = 1000;
const MAX_COMPLAINT_CHARS: usize = 600;

/// The tools of one `[tools.mcp.NAME]` table.
pub struct McpTools {
    name: String,
    config: McpConfig,
    token: Option<String>,
    timeout: Duration,
    secrets: Arc<Secrets>,
    /// Each tool, with the server's own name for it.
    offered: OnceCell<Vec<(ToolSpec, String)>>,
    connection: Mutex<Option<Connection>>,
}

/// A server that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("the MCP server `{server}` {problem}")]
struct McpError {
    server: String,
    problem: String,
}

impl McpTools {
    /// Reads the token, if there is one. The server is started when its tools are first asked for.
    pub fn new(name: &str, config: &McpConfig, env: &Environment) -> Result<Self, StartError> {
        let token = config.bearer_token_env.as_ref().map(|variable| {
            let problem = format!("needs its token: set the environment variable {variable}");
            http::key_from(variable).ok_or_else(|| {
                StartError::setup(McpError {
                    server: name.into(),
                    problem,
                })
            })
        });
        Ok(Self {
            name: name.to_owned(),
            config: config.clone(),
            token: token.transpose()?,
            timeout: Duration::try_from_secs_f64(config.timeout).map_err(StartError::setup)?,
            secrets: env.secrets.clone(),
            offered: OnceCell::new(),
            connection: Mutex::new(None),
        })
    }

    fn error(&self, problem: &str) -> McpError {
        McpError {
            server: self.name.clone(),
            problem: self.secrets.redactor().redact(problem).into_owned(),
        }
    }

    /// `problem`, with the end of what the server wrote to its standard error.
    fn error_with(&self, problem: &str, stderr: &str) -> McpError {
        let stderr = self.secrets.redactor().redact(stderr);
        let start = stderr
            .char_indices()
            .rev()
            .take(MAX_COMPLAINT_CHARS)
            .last()
            .map_or(0, |(at, _)| at);
        let lines: String = stderr[start..]
            .lines()
            .map(|line| format!("\n  {}", crate::escape_controls(line)))
            .collect();
        self.error(&format!("{problem}{lines}"))
    }

    /// The open connection. A server that has died is started again.
    async fn connected<'c>(
        &self,
        slot: &'c mut Option<Connection>,
    ) -> Result<&'c Connection, McpError> {
        if let Some(dead) = slot.take_if(|connection| connection.service.is_transport_closed()) {
            dead.close().await;
        }
        match slot {
            Some(connection) => Ok(connection),
            None => {
                match Connection::open(&self.config, self.token.as_deref(), self.timeout).await {
                    Ok(connection) => Ok(slot.insert(connection)),
                    Err(failed) => Err(self
                        .error_with(&format!("did not start: {}", failed.cause), &failed.stderr)),
                }
            }
        }
    }

    async fn offered(&self) -> Result<&Vec<(ToolSpec, String)>, McpError> {
        let list = || async {
            let mut slot = self.connection.lock().await;
            let listing = self
                .connected(&mut slot)
                .await?
                .service
                .list_all_tools_with_max_pages(MAX_PAGES);
            match tokio::time::timeout(self.timeout, listing).await {
                Ok(Ok(list)) => self.select(list.items),
                Ok(Err(error)) => Err(self.error(&format!("did not list its tools: {error}"))),
                Err(_) => {
                    Err(self.error(&format!("did not list its tools within {:?}", self.timeout)))
                }
            }
        };
        self.offered.get_or_try_init(list).await
    }

    /// The allowed tools in the order of their names, which keeps the prompt cacheable.
    fn select(&self, mut tools: Vec<Tool>) -> Result<Vec<(ToolSpec, String)>, McpError> {
        tools.sort_by(|a, b| a.name.cmp(&b.name));
        if let Some(allowed) = &self.config.allow {
            if let Some(unknown) = allowed
                .iter()
                .find(|name| !tools.iter().any(|tool| tool.name == **name))
            {
                let known: Vec<_> = tools.iter().map(|tool| &tool.name).collect();
                return Err(self.error(&format!(
                    "has no tool {unknown:?}, which `allow` lists. It has {known:?}"
                )));
            }
            tools.retain(|tool| allowed.iter().any(|name| tool.name == *name));
        }
        let mut offered: Vec<(ToolSpec, String)> = Vec::new();
        for tool in tools {
            let spec = content::spec(&self.config.prefix, &tool);
            if let Some((_, other)) = offered.iter().find(|(known, _)| known.name == spec.name) {
                return Err(self.error(&format!(
                    "has the tools {other:?} and {:?}, and a model would know both as {:?}: choose one with `allow`",
                    tool.name, spec.name
                )));
            }
            offered.push((spec, tool.name.into_owned()));
        }
        Ok(offered)
    }
}

#[async_trait]
impl Toolset for McpTools {
    async fn tools(&self) -> Result<Vec<ToolSpec>, BoxError> {
        Ok(self
            .offered()
            .await?
            .iter()
            .map(|(spec, _)| spec.clone())
            .collect())
    }

    async fn call(
        &self,
        name: &str,
        arguments: Value,
        _: &ToolContext<'_>,
    ) -> Result<ToolOutput, ToolError> {
        let offered = self.offered().await.map_err(ToolError::new)?;
        let (_, own_name) = offered
            .iter()
            .find(|(spec, _)| spec.name == name)
            .ok_or_else(|| ToolError::new(self.error(&format!("offers no tool {name:?}"))))?;
        let request = CallToolRequestParams::new(own_name.clone())
            .with_arguments(crate::parse_arguments(arguments)?);

        let mut slot = self.connection.lock().await;
        let connection = self.connected(&mut slot).await.map_err(ToolError::new)?;
        // Dropping the call tells the server to cancel it. It is never sent twice.
        let failure = match tokio::time::timeout(self.timeout, connection.service.call_tool(request)).await {
            Ok(Ok(result)) => return content::output(result),
            Ok(Err(ServiceError::McpError(error))) => self.error(&format!("refused the call: {}", error.message)),
            Ok(Err(error)) => {
                let stderr = match slot.take_if(|connection| connection.service.is_transport_closed()) {
                    Some(dead) => dead.close().await,
                    None => String::new(),
                };
                self.error_with(&format!("failed, and the call may or may not have taken effect: {error}"), &stderr)
            }
            Err(_) => self.error(&format!(
                "timed out after {:?}. The call was cancelled, and may or may not have taken effect",
                self.timeout
            )),
        };
        Err(ToolError::new(failure))
    }

    async fn close(&self) {
        if let Some(connection) = self.connection.lock().await.take() {
            connection.close().await;
        }
    }
}
