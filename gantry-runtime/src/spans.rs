//! `tracing` spans, named by OpenTelemetry's GenAI conventions. None holds content.

use tracing::field::Empty;
use tracing::{Span, info_span};

use crate::{ModelId, ToolCall, Usage};

pub(crate) fn run(agent: &str, run: Option<&str>) -> Span {
    info_span!(
        "invoke_agent",
        otel.name = format!("invoke_agent {agent}"),
        otel.status_code = Empty,
        gen_ai.operation.name = "invoke_agent",
        gen_ai.agent.name = agent,
        gen_ai.conversation.id = run,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        "error.type" = Empty,
    )
}

pub(crate) fn step(number: u32) -> Span {
    info_span!("step", gantry.step = i64::from(number))
}

pub(crate) fn chat(model: &ModelId) -> Span {
    info_span!(
        "chat",
        otel.name = format!("chat {}", model.name),
        otel.kind = "client",
        otel.status_code = Empty,
        gen_ai.operation.name = "chat",
        gen_ai.provider.name = model.provider,
        gen_ai.request.model = model.name,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        gen_ai.usage.cache_read.input_tokens = Empty,
        gen_ai.usage.cache_creation.input_tokens = Empty,
        "error.type" = Empty,
    )
}

pub(crate) fn tool(call: &ToolCall) -> Span {
    info_span!(
        "execute_tool",
        otel.name = format!("execute_tool {}", call.name),
        otel.status_code = Empty,
        gen_ai.operation.name = "execute_tool",
        gen_ai.tool.name = call.name,
        gen_ai.tool.call.id = call.id,
        "error.type" = Empty,
    )
}

pub(crate) fn used(span: &Span, usage: Usage) {
    // OpenTelemetry's integers are signed; an unsigned one would be exported as text.
    let count =
        |field: &str, tokens: u64| span.record(field, i64::try_from(tokens).unwrap_or(i64::MAX));
    count("gen_ai.usage.input_tokens", usage.input_tokens);
    count("gen_ai.usage.output_tokens", usage.output_tokens);
    count("gen_ai.usage.cache_read.input_tokens", usage.cached_tokens);
    count(
        "gen_ai.usage.cache_creation.input_tokens",
        usage.cache_write_tokens,
    );
}

pub(crate) fn failed(span: &Span, kind: &str) {
    span.record("error.type", kind)
        .record("otel.status_code", "error");
}
