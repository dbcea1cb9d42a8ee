//! Every way that a run can end without an answer.

use futures_util::StreamExt as _;
use gantry_runtime::testing::{ScriptedModel, calls};
use gantry_runtime::{
    CancellationToken, Event, EventKind, Job, ModelError, Reply, Stop, Unfinished, Usage,
};
use gantry_tests::counter::{BOARD, Counters};
use serde_json::{Value, json};

use super::run;

fn repeating(times: usize, reply: impl Fn(usize) -> Reply) -> ScriptedModel {
    (0..times).fold(ScriptedModel::new(), |model, n| model.reply(reply(n)))
}

/// Also checks that the source and the tools were closed, once each.
async fn ending(rest: &str, model: &ScriptedModel) -> (Result<Value, Unfinished>, u32) {
    let counters = Counters::default();
    let outcome = run(counters.engine(&format!("{rest}\n{BOARD}")), model).await;
    assert_eq!(counters.closes(), 2);
    (outcome.answer, outcome.steps)
}

#[tokio::test]
async fn limits_on_steps_and_errors() {
    let busy = repeating(60, |_| calls([("bump", json!({ "ref": "e1" }))]));
    assert_eq!(ending("", &busy).await, (Err(Unfinished::MaxSteps(50)), 50));

    let failing = repeating(20, |n| {
        calls([(if n == 4 { "echo" } else { "fail" }, json!({ "n": n }))])
    });
    assert_eq!(
        ending("", &failing).await,
        (Err(Unfinished::TooManyErrors("it did not work".into())), 10)
    );
}

#[tokio::test]
async fn a_fruitless_action_is_pointed_out_and_then_stopped() {
    let model = repeating(20, |_| calls([("echo", json!({ "text": "same" }))]));
    assert_eq!(
        ending("", &model).await,
        (Err(Unfinished::Stuck("echo".into())), 5)
    );
    let warned: Vec<_> = model
        .requests()
        .iter()
        .map(|request| request.to_string().contains("You have repeated this"))
        .collect();
    assert_eq!(warned, [false, false, false, true, true]);
}

#[tokio::test]
async fn giving_up_a_refusal_and_an_outage_are_not_answers() {
    let gives_up = ScriptedModel::new().reply(calls([
        ("give_up", json!({ "reason": "no stock" })),
        ("crash", json!({})),
    ]));
    assert_eq!(
        ending("", &gives_up).await.0,
        Err(Unfinished::GaveUp("no stock".into()))
    );

    let refuses = ScriptedModel::new().reply(Reply {
        text: "No.".into(),
        stop: Stop::Refused,
        ..Reply::default()
    });
    assert_eq!(
        ending("", &refuses).await.0,
        Err(Unfinished::Refused("No.".into()))
    );

    let down = ScriptedModel::new().respond(|_| Err(ModelError::Unavailable("503".into())));
    assert_eq!(
        ending("", &down).await.0,
        Err(Unfinished::Model("the provider is unavailable: 503".into()))
    );
}

#[tokio::test]
async fn budgets_are_checked_before_each_request() {
    let usage = Usage {
        input_tokens: 1000,
        cached_tokens: 500,
        cache_write_tokens: 400,
        output_tokens: 100,
    };
    let model = || {
        repeating(20, |_| Reply {
            usage,
            ..calls([("bump", json!({ "ref": "e1" }))])
        })
    };
    assert_eq!(
        ending("[budget]\nmax_tokens = 3000", &model()).await,
        (Err(Unfinished::Budget("max_tokens = 3000".into())), 3)
    );

    let priced = "[model]\nprovider = \"anthropic\"\nname = \"m\"\nprices = { input = 10, output = 50 }\n[budget]\nmax_dollars = 0.02";
    let outcome = run(Counters::default().engine(priced), &model()).await;
    assert_eq!(
        (outcome.status(), outcome.steps, outcome.usage.cached_tokens),
        ("budget", 2, 1000)
    );
    // Each: 100 plain at 10, 500 read at 1, 400 written at 12.5, 100 out at 50.
    assert!(
        (outcome.dollars.unwrap() - 0.023).abs() < 1e-9,
        "{:?}",
        outcome.dollars
    );

    let hangs = ScriptedModel::new().call("hang", json!({}));
    assert_eq!(
        ending("[budget]\nmax_seconds = 0.2", &hangs).await.0,
        Err(Unfinished::Budget("max_seconds = 0.2".into()))
    );
}

#[tokio::test]
async fn cancelling_or_dropping_a_run_closes_its_parts() {
    let (counters, token) = (Counters::default(), CancellationToken::new());
    let engine = counters
        .engine(BOARD)
        .cancel_on(token.clone())
        .on_event(move |event| {
            if matches!(event.kind, EventKind::Calling { .. }) {
                token.cancel();
            }
        });
    let hangs = || ScriptedModel::new().call("hang", json!({}));
    assert_eq!(
        (run(engine, &hangs()).await.answer, counters.closes()),
        (Err(Unfinished::Cancelled), 2)
    );

    let mut engine = counters.engine(BOARD).model(hangs());
    let calling = |event: Event| async move { matches!(event.kind, EventKind::Calling { .. }) };
    let hung = engine.events().any(calling);
    tokio::select! {
        outcome = engine.run(Job::new()) => panic!("it ended: {outcome:?}"),
        _ = hung => {}
    }
    tokio::task::yield_now().await;
    assert_eq!(counters.closes(), 4);
}
