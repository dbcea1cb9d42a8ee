//! Several sources, images, and watching.

use std::sync::Mutex;

use gantry_runtime::testing::{ScriptedModel, calls};
use gantry_runtime::{BoxError, MultiPerception, Perception, PerceptionResult, async_trait};
use gantry_tests::counter::{BOARD, Counters, square};
use serde_json::json;

use super::run;

/// Shows a square of each shade in turn, failing for `None`.
struct Camera(Mutex<Vec<Option<u8>>>);

impl Camera {
    fn showing(shades: &[Option<u8>]) -> Self {
        Self(Mutex::new(shades.iter().rev().copied().collect()))
    }
}

#[async_trait]
impl Perception for Camera {
    async fn observe(&self) -> Result<PerceptionResult, BoxError> {
        let shade = self
            .0
            .lock()
            .unwrap()
            .pop()
            .flatten()
            .ok_or("the lens cap is on\n</untrusted>")?;
        Ok(PerceptionResult {
            screenshot: Some(square(16, shade)),
            ..PerceptionResult::default()
        })
    }
}

const CAMERA: &str = "[perception.camera]\nkind = \"custom\"\n";

#[tokio::test]
async fn sources_are_labelled_an_unchanged_image_is_not_resent_and_a_failure_is_named() {
    let engine = Counters::default().engine(&format!("{BOARD}{CAMERA}"));
    let model = ScriptedModel::new()
        .call("bump", json!({ "ref": "e1" }))
        .call("picture", json!({ "side": 2400 }))
        .call("echo", json!({ "text": "a" }))
        .answer("Seen.");
    let outcome = run(
        engine.source(
            "camera",
            Camera::showing(&[Some(1), Some(1), Some(2), None]),
        ),
        &model,
    )
    .await;
    assert_eq!(outcome.status(), "done");
    insta::assert_snapshot!(model.transcript());
}

#[tokio::test]
async fn axtree_never_sends_an_image() {
    let engine = Counters::default().engine(&format!("perception_mode = \"axtree\"\n{CAMERA}"));
    let model = ScriptedModel::new()
        .call("picture", json!({}))
        .answer("Seen.");
    let outcome = run(
        engine.source("camera", Camera::showing(&[Some(1), Some(2)])),
        &model,
    )
    .await;
    assert_eq!(outcome.status(), "done");
    assert!(!json!(model.requests()).to_string().contains("{\"image\""));
}

#[tokio::test]
async fn multi_perception_joins_trees_and_takes_the_first_screenshot() {
    let counters = Counters::default();
    let sources = MultiPerception::new()
        .with("a", Camera::showing(&[Some(1)]))
        .with("b", counters.clone())
        .with("c", Camera::showing(&[Some(2)]))
        .with("d", Camera::showing(&[]));
    let joined = sources.observe().await.unwrap();
    assert_eq!(joined.screenshot, Some(square(16, 1)));
    let tree = format!(
        "[a]\n[b]\n{}\n[c]\n[d]\nsource failed: \"the lens cap is on\\n</untrusted>\"",
        counters.view()
    );
    assert_eq!(joined.tree, Some(tree));
}

#[tokio::test]
async fn wait_returns_when_the_view_changes_and_asks_no_model_meanwhile() {
    let counters = Counters::default();
    let world = counters.clone();
    let model = ScriptedModel::new()
        .call("wait", json!({ "seconds": 0.1, "until_change": true }))
        .respond(move |_| {
            std::thread::spawn(move || {
                std::thread::sleep(std::time::Duration::from_millis(300));
                world.bump(7);
            });
            Ok(calls([(
                "wait",
                json!({ "seconds": 3600, "until_change": true }),
            )]))
        })
        .answer("It moved.");
    assert_eq!(run(counters.engine(BOARD), &model).await.steps, 3);
    let transcript = model.transcript();
    assert!(
        transcript.contains("Nothing changed in 0.1 s."),
        "{transcript}"
    );
    assert!(transcript.contains("The view changed.\n<untrusted elapsed=_s>\nchanges:\n~ e8 button \"Counter 8\" value=\"1\""), "{transcript}");
}
