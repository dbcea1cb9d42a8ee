//! Calls that wait for a person.

use std::sync::{Arc, Mutex};

use gantry_runtime::testing::ScriptedModel;
use gantry_runtime::{Approval, ApprovalRequest, Job};
use gantry_tests::counter::Counters;
use serde_json::json;

use super::run;

const BUMP_IS_LISTED: &str = "[approval]\nrequire = [\"bump\"]";

#[tokio::test]
async fn listed_and_destructive_tools_wait_and_a_denial_goes_back() {
    let (counters, asked) = (Counters::default(), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&asked);
    let engine = counters
        .engine(BUMP_IS_LISTED)
        .approver(move |request: ApprovalRequest| {
            log.lock().unwrap().push(request.to_string());
            async move {
                if request.tool == "bump" {
                    Approval::Granted
                } else {
                    Approval::Denied("not today".into())
                }
            }
        });
    let model = ScriptedModel::new()
        .call("bump", json!({ "ref": "e1", "why": "\u{1b}[2K\u{202e}" }))
        .call("echo", json!({ "text": "free" }))
        .call("reset", json!({}))
        .answer("Done.");
    assert_eq!(run(engine, &model).await.status(), "done");

    assert_eq!(
        *asked.lock().unwrap(),
        [r#"bump {"ref":"e1","why":"\u001b[2K\u{202e}"}"#, "reset {}"]
    );
    assert_eq!(counters.values()[0], 1);
    assert!(
        model
            .transcript()
            .contains("## error\ndenied, and not run: not today.")
    );
}

#[tokio::test]
async fn with_nobody_to_ask_the_call_is_denied() {
    let counters = Counters::default();
    let model = ScriptedModel::new()
        .call("bump", json!({ "ref": "e1" }))
        .answer("Done.");
    let _ = run(counters.engine(BUMP_IS_LISTED), &model).await;
    assert_eq!(counters.values()[0], 0);
    assert!(model.transcript().contains("there is nobody to ask"));
}

#[tokio::test]
async fn a_listed_name_that_no_tool_has_stops_the_start() {
    let engine = Counters::default()
        .engine("[approval]\nrequire = [\"bumb\"]")
        .model(ScriptedModel::new());
    let error = engine.run(Job::new()).await.unwrap_err().to_string();
    assert_eq!(
        error,
        "[approval] or [secrets] names `bumb`, but the agent has no such tool"
    );
}
