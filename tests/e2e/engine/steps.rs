//! What the model is sent, and what becomes of its calls.

use futures_util::StreamExt as _;
use gantry_runtime::testing::{ScriptedModel, calls, text_of};
use gantry_runtime::{
    EventKind, Job, Model, ModelError, OnText, Reply, Request, StartError, Stop, ToolCall,
    async_trait,
};
use gantry_tests::counter::{BOARD, Counters};
use serde_json::json;

use super::run;

#[tokio::test]
async fn every_bad_call_goes_back_as_an_error_and_stops_its_turn() {
    let counters = Counters::default();
    let malformed = ToolCall {
        id: "x".into(),
        name: "bump".into(),
        arguments: "{\"ref\": e1".into(),
    };
    let model = ScriptedModel::new()
        .call_on("bump", "button", "Counter 2", json!({}))
        .call("bmup", json!({}))
        .reply(Reply {
            calls: vec![malformed],
            ..Reply::default()
        })
        .reply(calls([
            ("bump", json!({ "ref": "e3" })),
            ("fail", json!({})),
            ("bump", json!({ "ref": "e4" })),
        ]))
        .call("note", json!({ "text": "two and three" }))
        .reply(Reply {
            stop: Stop::CutOff,
            ..calls([("bump", json!({ "ref": "e5" }))])
        })
        .call("crash", json!({}))
        .reply(Reply {
            stop: Stop::CutOff,
            text: "The ans".into(),
            ..Reply::default()
        })
        .answer("")
        .answer("Counted.");
    let outcome = run(
        counters.engine(&format!("instructions = \"Be exact.\"\n{BOARD}")),
        &model,
    )
    .await;

    assert_eq!((outcome.answer, outcome.steps), (Ok(json!("Counted.")), 10));
    assert_eq!(counters.values(), [0, 1, 1, 0, 0, 0, 0, 0]);
    insta::assert_snapshot!(model.transcript());
}

#[tokio::test]
async fn an_agent_without_perception_runs_on_tools_alone_and_streams_its_events() {
    let mut engine = Counters::default().engine("");
    let events = engine.events();
    let model = ScriptedModel::new()
        .call("echo", json!({ "text": "hi" }))
        .answer("Done.");
    assert_eq!(run(engine, &model).await.status(), "done");

    let kinds: Vec<_> = events
        .map(|event| json!(event)["event"].clone())
        .collect()
        .await;
    assert_eq!(
        kinds,
        [
            "started", "observed", "replied", "calling", "called", "observed", "text", "replied",
            "ended"
        ]
    );
    assert_eq!(
        model.requests()[1]["turns"][0]["results"][0]["content"],
        json!([{ "text": "hi" }])
    );
}

#[tokio::test]
async fn a_long_result_is_capped_and_can_be_read_on() {
    let long = "é".repeat(1500) + "the end";
    let model = ScriptedModel::new()
        .call("echo", json!({ "text": long }))
        .respond(|request| {
            let shown = text_of(request);
            let (page, hint) = shown
                .rsplit_once("\n[507 more characters: read_more id=\"")
                .unwrap();
            assert_eq!(page.matches('é').count(), 1000);
            Ok(calls([(
                "read_more",
                json!({ "id": hint[..8], "offset": 1000 }),
            )]))
        })
        .answer("Read.");
    let outcome = run(
        Counters::default().engine("max_result_chars = 1000"),
        &model,
    )
    .await;

    assert_eq!(outcome.status(), "done");
    assert_eq!(
        model.requests()[2]["turns"][1]["results"][0]["content"][0]["text"],
        "é".repeat(500) + "the end"
    );
}

#[tokio::test]
async fn an_answer_that_does_not_fit_the_schema_goes_back_for_repair() {
    let schema = "output_schema = { type = \"object\", required = [\"n\"], properties = { n = { type = \"integer\" } } }";
    let model = ScriptedModel::new()
        .answer("It is three.")
        .answer("{\"n\": \"3\"}")
        .answer("```json\n{\"n\": 3}\n```");
    assert_eq!(
        run(Counters::default().engine(schema), &model).await.answer,
        Ok(json!({ "n": 3 }))
    );
    insta::assert_snapshot!(model.transcript());
}

#[tokio::test]
async fn inputs_are_checked_before_anything_starts() {
    let counters = Counters::default();
    let rest = "instructions = \"{n} {who}\"\n[inputs]\nn = \"integer\"\nwho = \"string\"\n[secrets.key]\nenv = \"CARGO_PKG_NAME\"\ntools = [\"echo\"]";
    let engine = counters.engine(rest).model(ScriptedModel::new());
    let problem = async |job: Job| engine.run(job).await.unwrap_err().to_string();
    let job = || Job::new().input("who", "me");

    assert_eq!(
        problem(job()).await,
        "input `n` is missing: give it, as in `--input n=VALUE`"
    );
    assert_eq!(
        problem(job().input("n", "1.5")).await,
        "input `n` must be of type integer, which \"1.5\" is not"
    );
    assert_eq!(
        problem(job().input("m", 1)).await,
        "input `m` is not in [inputs], which has: [n, who]"
    );
    let smuggled = problem(job().input("n", 1).input("who", "{{key}}")).await;
    assert_eq!(
        smuggled,
        "input `who` names the secret `key`, which only the definition may do"
    );
    assert_eq!(counters.closes(), 0);
    assert!(matches!(
        counters.engine("").run(Job::new()).await,
        Err(StartError::NoModel)
    ));
}

#[tokio::test]
async fn a_secret_reaches_only_its_tools_and_never_comes_back() {
    let rest = "[secrets.key]\nenv = \"CARGO_PKG_NAME\"\ntools = [\"echo\"]";
    let model = ScriptedModel::new()
        .call("echo", json!({ "text": "<{{key}}>" }))
        .call("bump", json!({ "ref": "{{key}}" }))
        .answer("Done.");
    let job = Job::new().task(concat!("The key is ", env!("CARGO_PKG_NAME")));
    let outcome = Counters::default()
        .engine(rest)
        .model(model.clone())
        .run(job)
        .await
        .unwrap();

    assert_eq!(outcome.status(), "done");
    assert!(
        !json!(model.requests())
            .to_string()
            .contains(env!("CARGO_PKG_NAME"))
    );
    insta::assert_snapshot!(model.transcript());
}

/// Streams its one reply a character at a time.
struct Spelling(String);

#[async_trait]
impl Model for Spelling {
    async fn reply(
        &self,
        request: &Request<'_>,
        on_text: &OnText<'_>,
    ) -> Result<Reply, ModelError> {
        self.0.split_inclusive(|_| true).for_each(on_text);
        Model::reply(&ScriptedModel::new().answer(&self.0), request, &|_| ()).await
    }
}

#[tokio::test]
async fn a_secret_that_is_streamed_in_pieces_reaches_no_listener() {
    let rest = "[secrets.key]\nenv = \"CARGO_PKG_NAME\"\ntools = [\"echo\"]";
    let says = |key: &str| format!("It is {key} {}{key}", "語".repeat(99));
    let (sender, pieces) = std::sync::mpsc::channel();
    let engine = Counters::default()
        .engine(rest)
        .model(Spelling(says(env!("CARGO_PKG_NAME"))))
        .on_event(move |event| {
            if let EventKind::Text { text } = &event.kind {
                sender.send(text.clone()).unwrap();
            }
        });
    assert!(engine.run(Job::new()).await.unwrap().answer.is_ok());
    let pieces: Vec<_> = pieces.try_iter().collect();
    assert_eq!(pieces.concat(), says("{{key}}"));
    assert_eq!(pieces[..2], ["It ", "is "], "words are not held back");
}
