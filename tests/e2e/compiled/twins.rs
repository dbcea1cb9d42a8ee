//! A compiled and a loaded agent are the same agent.

use gantry_runtime::testing::ScriptedModel;
use gantry_runtime::{Approval, GantryEngine, Job, gantry_agent};
use serde_json::json;

#[gantry_agent("e2e/compiled/twin.toml")]
struct Twin;

fn script() -> ScriptedModel {
    ScriptedModel::new()
        .call_on("browser_type", "textbox", "Name", json!({ "text": "Ada" }))
        .call_on("browser_click", "button", "Greet", json!({}))
        .call("shell_run", json!({ "command": "echo from the shell" }))
        .call("file_read", json!({ "path": "twin.md" }))
        .call("no_such_tool", json!({}))
        .answer("Hello, Ada")
}

#[tokio::test]
async fn they_send_identical_requests() {
    let approve = |_| async { Approval::Granted };
    let (compiled, loaded) = (script(), script());

    let agent = Twin.agent().model(compiled.clone()).approver(approve);
    let outcome = agent.run(TwinInputs { name: "Ada".into() }).await.unwrap();
    assert_eq!(outcome.answer.as_deref(), Ok("Hello, Ada"));

    let engine = GantryEngine::load("e2e/compiled/twin.toml")
        .unwrap()
        .model(loaded.clone())
        .approver(approve);
    let outcome = engine.run(Job::new().input("name", "Ada")).await.unwrap();
    assert_eq!(outcome.answer, Ok(json!("Hello, Ada")));

    assert_eq!(compiled.requests().len(), 6);
    assert_eq!(compiled.requests(), loaded.requests());
    // The click shows in the next observation, so tools and perception hold one page.
    let transcript = compiled.transcript();
    for seen in [
        "Greeted Ada",
        "## result\nfrom the shell",
        "Be kind to {name}",
    ] {
        assert!(transcript.contains(seen), "{seen} is not in {transcript}");
    }
}
