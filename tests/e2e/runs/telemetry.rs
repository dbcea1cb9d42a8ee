//! Spans, exported to a collector on loopback.

use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use gantry_tests::loopback::Loopback;
use gantry_tests::stand_in::{Answer, Format, StandIn};
use serde_json::json;

use super::{SHELL, gantry, workbench};

#[test]
fn spans_follow_the_genai_conventions_and_hold_no_content() {
    let received = Arc::new(Mutex::new(Vec::new()));
    let sink = Arc::clone(&received);
    let collect = axum::routing::post(async move |body: Bytes| sink.lock().unwrap().extend(body));
    let collector = Loopback::serve(axum::Router::new().route("/v1/traces", collect));

    let answers = [
        Answer::call("shell_run", json!({ "command": "echo private-words" })),
        Answer::text("private-words"),
    ];
    let model = StandIn::scripted(Format::Anthropic, answers).start();
    let bench = workbench().env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.origin);
    bench.define(&format!("{SHELL}{}", model.model_table()));
    gantry(&bench, &["run", "agent.toml", "private-words"]).exits(0);

    // Protobuf holds strings as they are.
    let exported = String::from_utf8_lossy(&received.lock().unwrap()).into_owned();
    let names = [
        "invoke_agent tester",
        "gantry.step",
        "chat stand-in",
        "execute_tool shell_run",
        "gen_ai.provider.name",
        "gen_ai.usage.input_tokens",
    ];
    for name in names {
        assert!(exported.contains(name), "no {name} in {exported:?}");
    }
    assert!(!exported.contains("private-words"));
}
