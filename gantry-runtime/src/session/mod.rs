//! The one path that every tool call takes: approval, secrets, the tool with its guards,
//! redaction, the cap.

mod overflow;
pub(crate) mod own_tools;
mod parts;

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt as _;
use gantry_spec::PerceptionMode;
use gantry_spec::catalog::Family;
use gantry_spec::catalog::core::{GIVE_UP, NOTE};
use gantry_spec::flow::Target;
use serde_json::{Value, json};
use tracing::Instrument as _;

use crate::perception::Viewer;
use crate::text::clip;
use crate::{
    Approval, ApprovalRequest, Approver, Content, Environment, Plan, StartError, ToolCall,
    ToolContext, ToolError, ToolOutput, ToolResult, ToolSpec, Toolset, spans,
};
use overflow::Overflow;
use parts::Parts;

pub(crate) const NOBODY_TO_ASK: &str = "it needs approval, and there is nobody to ask";
const MAX_IMAGES_PER_RESULT: usize = 4;

/// An agent's tools and sources, without its model: what `gantry mcp` serves.
pub struct Session {
    env: Environment,
    parts: Parts,
    tools: Vec<ToolSpec>,
    /// For each tool, its place in `tools` and its toolset's place; the loop's own have none.
    routes: HashMap<String, (usize, Option<usize>)>,
    approver: Option<Arc<dyn Approver>>,
    overflow: Overflow,
    pub(crate) viewer: Viewer,
}

/// A call whose tool exists and whose arguments are an object.
pub(crate) struct Prepared {
    pub spec: ToolSpec,
    pub arguments: Value,
}

impl Session {
    pub(crate) async fn open(
        env: Environment,
        plan: Box<dyn Plan>,
        extra: Vec<Arc<dyn Toolset>>,
        approver: Option<Arc<dyn Approver>>,
        in_loop: bool,
    ) -> Result<Self, StartError> {
        let mut session = Self {
            viewer: Viewer::new(plan.perception(), &env),
            overflow: Overflow::new(env.definition.agent.max_result_chars),
            parts: Parts::new(plan, extra),
            tools: Vec::new(),
            routes: HashMap::new(),
            approver,
            env,
        };
        match session.list_tools(in_loop).await {
            Ok(()) => Ok(session),
            Err(error) => {
                let error =
                    StartError::setup(session.env.secrets.redactor().redact(&error.to_string()));
                session.close().await;
                Err(error)
            }
        }
    }

    async fn list_tools(&mut self, in_loop: bool) -> Result<(), StartError> {
        let toolsets = self.parts.toolsets();
        let lists =
            futures_util::future::try_join_all(toolsets.iter().map(|toolset| toolset.tools()));
        let lists = lists
            .await
            .map_err(StartError::Setup)?
            .into_iter()
            .zip((0..).map(Some));
        for (specs, owner) in lists.chain([(own_tools::specs(&self.env, in_loop), None)]) {
            for spec in specs {
                self.check_not_reserved(&spec.name)?;
                if self
                    .routes
                    .insert(spec.name.clone(), (self.tools.len(), owner))
                    .is_some()
                {
                    let name = spec.name;
                    return Err(StartError::setup(format!(
                        "two tools are named `{name}`: rename one, or leave it out of its MCP server's `allow`"
                    )));
                }
                self.tools.push(spec);
            }
        }
        // The checker cannot see the tools of Rust code and MCP servers; a typo here must not go unguarded.
        let definition = &self.env.definition;
        let mut named = definition
            .approval
            .require
            .iter()
            .chain(definition.secrets.values().flat_map(|secret| &secret.tools));
        match named.find(|name| {
            !self.routes.contains_key(*name) && ![NOTE, GIVE_UP].contains(&name.as_str())
        }) {
            Some(name) => Err(StartError::setup(format!(
                "[approval] or [secrets] names `{name}`, but the agent has no such tool"
            ))),
            None => Ok(()),
        }
    }

    /// Recording, resuming and flows know a built-in tool by its name, so none may pass for one that is off.
    fn check_not_reserved(&self, name: &str) -> Result<(), StartError> {
        let is_on = |family: Family| {
            family
                .tools(&self.env.definition)
                .iter()
                .any(|tool| tool.name == name)
        };
        if Family::of(name).is_none_or(is_on) {
            return Ok(());
        }
        Err(StartError::setup(format!(
            "`{name}` is the name of a built-in tool: rename the tool, or give its MCP server a `prefix`"
        )))
    }

    /// The tools, in a fixed order.
    pub fn tools(&self) -> &[ToolSpec] {
        &self.tools
    }

    /// Calls a tool. Unless it only reads, its result ends with what changed in the view.
    pub async fn call(&mut self, name: &str, arguments: Value) -> ToolResult {
        let call = ToolCall {
            id: String::new(),
            name: name.to_owned(),
            arguments: arguments.to_string(),
        };
        let mut acted = false;
        let output = async {
            let prepared = self.prepare(&call)?;
            if self.needs_approval(&prepared) {
                self.approve(&prepared, self.describe(&prepared, "ref").await)
                    .await?;
            }
            acted = !prepared.spec.read_only;
            self.execute(&call, prepared).await
        };
        let output = output.await;
        let mut result = self.result(&call, output).await;
        if acted || self.viewer.was_asked() {
            let observation = self.viewer.observe(false).await;
            result.is_error |= observation.asked_and_failed;
            result.content.extend(observation.content);
        }
        result
    }

    /// The whole view of every source, as a model would be shown it.
    pub async fn observe(&mut self) -> Vec<Content> {
        self.viewer.observe(true).await.content
    }

    /// Closes every source and toolset, and waits until they are gone.
    pub async fn close(mut self) {
        self.parts.close().await;
    }

    pub(crate) fn env(&self) -> &Environment {
        &self.env
    }

    pub(crate) fn spec(&self, name: &str) -> Result<&ToolSpec, ToolError> {
        self.routes
            .get(name)
            .map(|(index, _)| &self.tools[*index])
            .ok_or_else(|| {
                let names: Vec<_> = self.tools.iter().map(|spec| spec.name.as_str()).collect();
                ToolError::new(format!(
                    "there is no tool {:?}; the tools are: {}",
                    clip(name, 80),
                    names.join(", ")
                ))
            })
    }

    pub(crate) fn prepare(&self, call: &ToolCall) -> Result<Prepared, ToolError> {
        let spec = self.spec(&call.name)?.clone();
        let arguments = match call.arguments.trim() {
            "" | "null" => json!({}),
            text => serde_json::from_str(text).map_err(|error| {
                ToolError::new(format!("the arguments are not valid JSON: {error}"))
            })?,
        };
        if !arguments.is_object() {
            return Err(ToolError::new("the arguments must be a JSON object"));
        }
        Ok(Prepared { spec, arguments })
    }

    /// What the ref in the argument `key` stands for.
    pub(crate) async fn describe(&self, call: &Prepared, key: &str) -> Option<Target> {
        let reference = call.arguments[key].as_str()?;
        let mut target = self.toolset(&call.spec.name)?.describe(reference).await?;
        for text in [&mut target.name, &mut target.within].into_iter().flatten() {
            self.env.secrets.redactor().scrub(text);
        }
        Some(target)
    }

    pub(crate) async fn locate(&self, tool: &str, target: &Target) -> Result<String, ToolError> {
        let toolset = self
            .toolset(tool)
            .ok_or_else(|| ToolError::new("this tool takes no target"))?;
        toolset.locate(target).await
    }

    pub(crate) fn needs_approval(&self, call: &Prepared) -> bool {
        call.spec.destructive
            || self
                .env
                .definition
                .approval
                .require
                .contains(&call.spec.name)
    }

    pub(crate) async fn approve(
        &self,
        call: &Prepared,
        target: Option<Target>,
    ) -> Result<(), ToolError> {
        let request = ApprovalRequest {
            tool: call.spec.name.clone(),
            arguments: call.arguments.clone(),
            target,
        };
        let approval = match &self.approver {
            Some(approver) => approver.approve(request).await,
            None => Approval::Denied(NOBODY_TO_ASK.into()),
        };
        match approval {
            Approval::Granted => Ok(()),
            Approval::Denied(reason) => Err(ToolError::new(format!(
                "denied, and not run: {reason}. Find another way, or give up."
            ))),
        }
    }

    /// Runs a call that needs no approval, or has it.
    pub(crate) async fn execute(
        &mut self,
        call: &ToolCall,
        prepared: Prepared,
    ) -> Result<ToolOutput, ToolError> {
        let Prepared {
            spec,
            mut arguments,
        } = prepared;
        let span = spans::tool(call);
        let work = async {
            let Some(toolset) = self.toolset(&spec.name) else {
                return self.call_own(&spec.name, arguments).await;
            };
            let secrets = self.env.secrets.for_tool(&spec.name);
            if !spec.fills_secrets {
                secrets.fill_json(&mut arguments)?;
            }
            let context = ToolContext { secrets };
            let output =
                AssertUnwindSafe(toolset.call(&spec.name, arguments, &context)).catch_unwind();
            output
                .await
                .unwrap_or_else(|_| Err(ToolError::new("the tool crashed; what it did is unknown")))
        };
        let output = work.instrument(span.clone()).await;
        if output.is_err() {
            spans::failed(&span, "tool_error");
        }
        output
    }

    /// What the model reads of a call: redacted, then capped.
    pub(crate) async fn result(
        &mut self,
        call: &ToolCall,
        output: Result<ToolOutput, ToolError>,
    ) -> ToolResult {
        let is_error = output.is_err();
        let output = output.unwrap_or_else(|error| ToolOutput::text(error.to_string()));
        self.viewer.ask_whole(output.whole_views);

        let mut text = Content::text_of(&output.content);
        self.env.secrets.redactor().scrub(&mut text);
        if !self.spec(&call.name).is_ok_and(|spec| spec.caps_itself) {
            text = self.overflow.cap(text);
        }
        let mut content = Vec::from_iter((!text.trim().is_empty()).then_some(Content::Text(text)));

        let allowed = if self.env.perception_mode() == PerceptionMode::Axtree {
            0
        } else {
            MAX_IMAGES_PER_RESULT
        };
        let mut images = output.content.iter().filter_map(Content::as_image);
        for image in images.by_ref().take(allowed) {
            let fitted = image.clone().within_limits().await;
            content.push(
                fitted.map_or_else(|error| Content::Text(format!("[{error}]")), Content::Image),
            );
        }
        if let left_out @ 1.. = images.count() {
            content.push(Content::Text(format!(
                "[{left_out} images left out: this agent takes {allowed} in a result]"
            )));
        }
        ToolResult {
            call_id: call.id.clone(),
            content,
            is_error,
        }
    }

    fn toolset(&self, tool: &str) -> Option<&dyn Toolset> {
        let owner = self.routes.get(tool)?.1?;
        self.parts
            .plan()
            .dispatch(tool)
            .or_else(|| self.parts.toolsets().get(owner).copied())
    }
}
