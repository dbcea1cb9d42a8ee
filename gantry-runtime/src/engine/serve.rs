//! Serves an agent's tools, with their guards, approvals and secrets, to any MCP client.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ElicitRequestParams,
    ElicitationAction, ElicitationSchema, Implementation, ListToolsResult, PaginatedRequestParams,
    ProtocolVersion, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{ElicitationMode, RequestContext, ServerInitializeError};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler, ServiceExt as _};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::Mutex;

use super::GantryEngine;
use crate::run::{prompt, state::AFTER_FAILURE};
use crate::session::NOBODY_TO_ASK;
use crate::{Approval, ApprovalRequest, Approver, Content, Session, StartError, ToolSpec};

impl GantryEngine {
    /// Speaks MCP over a pair of streams, such as standard input and output, until the client
    /// leaves or the engine is cancelled. Unless the engine has an approver, the client is asked.
    pub async fn serve_mcp(
        &self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Result<(), StartError> {
        let client = Arc::new(OnceLock::new());
        let mut engine = self.clone();
        engine
            .approver
            .get_or_insert_with(|| Arc::new(Elicitation(Arc::clone(&client))));
        let session = engine.session().await?;
        let definition = self.definition();
        let asks = session.tools().iter().any(|tool| tool.destructive)
            || !definition.approval.require.is_empty()
            || !definition.tools.agents.is_empty();
        let tools = session.tools().iter().map(listing).collect();
        let session = Arc::new(Mutex::new(Some(session)));
        let server = Server {
            session: Arc::clone(&session),
            tools,
            instructions: prompt::for_clients(definition),
            asks,
            client,
            failures: AtomicUsize::new(0),
        };

        let stop = self.cancel.child_token();
        let served = match server.serve_with_ct((input, output), stop.clone()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(StartError::setup),
            Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => {
                Ok(())
            }
            Err(error) => Err(StartError::setup(error)),
        };
        stop.cancel();
        if let Some(session) = session.lock().await.take() {
            session.close().await;
        }
        served
    }
}

fn listing(spec: &ToolSpec) -> Tool {
    let schema = spec.input_schema.as_object().cloned().unwrap_or_default();
    let tool = Tool::new(spec.name.clone(), spec.description.clone(), schema);
    // A client assumes that a tool without hints may be destructive.
    if spec.read_only {
        tool.with_annotations(ToolAnnotations::new().read_only(true))
    } else {
        tool
    }
}

struct Server {
    /// Calls take turns, since they act on one screen. `None` once closed.
    session: Arc<Mutex<Option<Session>>>,
    tools: Vec<Tool>,
    instructions: String,
    /// Whether any call may need approval.
    asks: bool,
    client: Arc<OnceLock<Peer<RoleServer>>>,
    /// How many calls have failed so far.
    failures: AtomicUsize,
}

impl Server {
    fn acts(&self, name: &str) -> bool {
        let tool = self.tools.iter().find(|tool| tool.name == name);
        tool.and_then(|tool| tool.annotations.as_ref()?.read_only_hint) != Some(true)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("gantry", env!("CARGO_PKG_VERSION")))
            .with_instructions(&self.instructions)
    }

    /// Later versions cannot ask a question in the middle of a call.
    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        let known = ProtocolVersion::KNOWN_VERSIONS.iter();
        known
            .filter(|version| !self.asks || version.has_initialize())
            .cloned()
            .collect()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        self.client.get_or_init(|| context.peer.clone());
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let failures = self.failures.load(Ordering::Relaxed);
        let call = async {
            let mut session = self.session.lock().await;
            // It was sent before that result could be read, so it belongs to the same turn.
            if self.failures.load(Ordering::Relaxed) > failures && self.acts(&request.name) {
                return Some(Err(AFTER_FAILURE));
            }
            let result = session.as_mut()?.call(&request.name, arguments).await;
            self.failures
                .fetch_add(result.is_error.into(), Ordering::Relaxed);
            Some(Ok(result))
        };
        let result = context.ct.run_until_cancelled(call).await.flatten();
        let result =
            result.ok_or_else(|| ErrorData::internal_error("the call was cancelled", None))?;
        let result = match result {
            Ok(result) => result,
            Err(why) => return Ok(CallToolResult::error(vec![ContentBlock::text(why)]).into()),
        };

        // Some clients show only the first piece of text.
        let mut blocks = vec![ContentBlock::text(Content::text_of(&result.content))];
        let images = result.content.iter().filter_map(Content::as_image);
        blocks
            .extend(images.map(|image| ContentBlock::image(image.to_base64(), image.media_type())));
        Ok(if result.is_error {
            CallToolResult::error(blocks)
        } else {
            CallToolResult::success(blocks)
        }
        .into())
    }
}

/// Asks the person at the client.
struct Elicitation(Arc<OnceLock<Peer<RoleServer>>>);

#[async_trait]
impl Approver for Elicitation {
    async fn approve(&self, request: ApprovalRequest) -> Approval {
        let can_ask = |client: &&Peer<RoleServer>| {
            client
                .supported_elicitation_modes()
                .contains(&ElicitationMode::Form)
        };
        let Some(client) = self.0.get().filter(can_ask) else {
            return Approval::Denied(NOBODY_TO_ASK.into());
        };
        let question = ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: format!("Allow this call?\n{request}"),
            requested_schema: ElicitationSchema::new(Default::default()),
        };
        match client.create_elicitation(question).await {
            Ok(answer) if answer.action == ElicitationAction::Accept => Approval::Granted,
            Ok(_) => Approval::Denied("the user said no".into()),
            Err(error) => Approval::Denied(format!("the user could not be asked ({error})")),
        }
    }
}
