//! Long runs against the strict stand-ins: windows, cuts, caches and failures.

use std::sync::{Arc, Mutex};

use gantry_runtime::testing::{ScriptedModel, current_view};
use gantry_runtime::{Job, Outcome};
use gantry_tests::counter::{BOARD, Counters};
use gantry_tests::stand_in::{Answer, Conversation, Ending, Fault, Format, StandIn};
use serde_json::json;

use super::run;

async fn run_against(
    server: &StandIn,
    counters: &Counters,
    agent_keys: &str,
    model_keys: &str,
) -> Outcome {
    let rest = format!(
        "max_steps = 500\nmax_consecutive_errors = 100\n{agent_keys}\n{BOARD}{}{model_keys}",
        server.model_table()
    );
    counters.engine(&rest).run(Job::new()).await.unwrap()
}

/// Makes a call from `call` that many times, and then answers.
fn policy(
    times: usize,
    call: impl Fn(usize) -> Answer + Send,
) -> impl FnMut(&Conversation) -> Answer + Send {
    let mut asked = 0;
    move |_| {
        asked += 1;
        if asked > times {
            Answer::text("done")
        } else {
            call(asked)
        }
    }
}

fn random_answer(random: &mut fastrand::Rng) -> Answer {
    let call = |random: &mut fastrand::Rng| match random.u8(..12) {
        0 => ("fail", json!({ "n": random.u32(..) })),
        1 => ("no_such_tool", json!({ "n": random.u32(..) })),
        2 => ("picture", json!({ "n": random.u32(..) })),
        3 => ("note", json!({ "text": random.u32(..).to_string() })),
        _ => ("bump", json!({ "ref": format!("e{}", random.u8(1..=8)) })),
    };
    let (name, arguments) = call(random);
    let answer = (0..random.usize(..4)).fold(Answer::call(name, arguments), |answer, _| {
        let (name, arguments) = call(random);
        answer.and_call(name, arguments)
    });
    match random.u8(..12) {
        0 => answer.ending(Ending::CutOff),
        1 => Answer::text(""),
        _ => answer,
    }
}

#[tokio::test]
async fn any_window_calls_and_faults_give_requests_that_are_accepted_and_true() {
    for seed in 0..36 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (format, window) = (
            Format::ALL[seed as usize % 3],
            random.bool().then(|| random.usize(4..30)),
        );
        let (counters, faults) = (Counters::default(), Arc::new(Mutex::new(Vec::new())));
        let (world, found, mut choices, mut asked) =
            (counters.clone(), Arc::clone(&faults), random.fork(), 0);
        let server = StandIn::new(format, move |seen: &Conversation| {
            let shown = seen.shown();
            let checks = [
                (shown.starts_with("Count."), "the task is gone"),
                (
                    window.is_none_or(|limit| seen.messages <= limit + 1),
                    "the window is exceeded",
                ),
                (
                    current_view(&shown) == world.view(),
                    "the view and its changes differ from a fresh view",
                ),
            ];
            found.lock().unwrap().extend(
                checks
                    .iter()
                    .filter(|(holds, _)| !holds)
                    .map(|(_, fault)| format!("{fault}:\n{shown}")),
            );
            asked += 1;
            if asked > 25 {
                Answer::text("done")
            } else {
                random_answer(&mut choices)
            }
        })
        .start();
        for request in 0..25 {
            let faults = [Fault::status(529), Fault::status(429), Fault::TooLong];
            server.inject(random.choice(faults).filter(|_| request % 6 == 5));
        }

        let keys = window
            .map(|limit| format!("message_window = {limit}"))
            .unwrap_or_default();
        let outcome = run_against(&server, &counters, &keys, "").await;
        let case = format!("seed {seed}, {format:?}, window {window:?}");
        assert_eq!(faults.lock().unwrap().first(), None, "{case}");
        assert_eq!(server.rejections(), [""; 0], "{case}");
        assert_eq!(outcome.answer, Ok(json!("done")), "{case}");
        assert_eq!(
            outcome.usage.uncached_tokens(),
            server.usage().uncached_tokens(),
            "{case}"
        );
    }
}

#[tokio::test]
async fn between_cuts_every_request_reads_the_last_from_the_cache() {
    for format in Format::ALL {
        for (keys, most_misses) in [("", 0), ("message_window = 20", 9)] {
            let bump = |_| Answer::call("bump", json!({ "ref": "e1" }));
            let server = StandIn::new(format, policy(40, bump))
                .cache_minimum(0)
                .thinking(format == Format::Anthropic)
                .start();
            assert_eq!(
                run_against(&server, &Counters::default(), keys, "")
                    .await
                    .status(),
                "done"
            );
            let usages: Vec<_> = server
                .exchanges()
                .iter()
                .map(|exchange| exchange.usage.unwrap())
                .collect();
            let misses = usages
                .windows(2)
                .filter(|pair| pair[1].cached_tokens < pair[0].input_tokens)
                .count();
            assert!(
                misses <= most_misses,
                "{format:?} with {keys:?} missed {misses} times: {usages:?}"
            );
        }
    }
}

#[tokio::test]
async fn history_is_cut_before_the_context_fills_or_else_once_the_provider_says_so() {
    for format in Format::ALL {
        for (keys, warned) in [("context_window = 4000", true), ("", false)] {
            let echo = |n| Answer::call("echo", json!({ "text": format!("{n} ").repeat(200) }));
            let server = StandIn::new(format, policy(30, echo))
                .context_limit(4000)
                .start();
            assert_eq!(
                run_against(&server, &Counters::default(), "", keys)
                    .await
                    .status(),
                "done",
                "{format:?}"
            );
            assert_eq!(
                server.rejections().is_empty(),
                warned,
                "{format:?}: {:?}",
                server.rejections()
            );
        }
    }
}

#[tokio::test]
async fn images_stay_within_the_providers_count() {
    let picture = |n| {
        Answer::call("picture", json!({ "n": n }))
            .and_call("picture", json!({}))
            .and_call("picture", json!({}))
    };
    let server = StandIn::new(Format::Anthropic, policy(50, picture)).start();
    assert_eq!(
        run_against(&server, &Counters::default(), "", "")
            .await
            .status(),
        "done"
    );
    assert_eq!(server.rejections(), [""; 0]);
}

#[tokio::test]
async fn a_cut_leaves_a_record_and_the_notes_and_then_shows_the_whole_view() {
    let model = ScriptedModel::new()
        .call("note", json!({ "text": "the goal is 3" }))
        .call("fail", json!({}))
        .call("bump", json!({ "ref": "e1" }))
        .call("bump", json!({ "ref": "e1" }))
        .call("bump", json!({ "ref": "e1" }))
        .answer("3");
    assert_eq!(
        run(
            Counters::default().engine(&format!("message_window = 6\n{BOARD}")),
            &model
        )
        .await
        .status(),
        "done"
    );
    insta::assert_snapshot!(model.transcript());
}
