//! An agent as another's tool.

use gantry_runtime::testing::{ScriptedModel, calls};
use gantry_runtime::{GantryEngine, Reply, Unfinished, Usage};
use serde_json::json;

use super::run;

fn boss(rest: &str) -> GantryEngine {
    let folder = tempfile::tempdir().unwrap();
    let clerk =
        "[agent]\nname = \"clerk\"\ntask = \"Look up {code}.\"\n[inputs]\ncode = \"string\"";
    let boss = format!(
        "[agent]\nname = \"boss\"\ntask = \"Delegate.\"\n[tools.agents.clerk]\nfile = \"clerk.toml\"\ndescription = \"Looks things up.\"\n{rest}"
    );
    std::fs::write(folder.path().join("clerk.toml"), clerk).unwrap();
    std::fs::write(folder.path().join("boss.toml"), boss).unwrap();
    GantryEngine::load(folder.path().join("boss.toml")).unwrap()
}

fn costly(reply: Reply) -> Reply {
    Reply {
        usage: Usage {
            input_tokens: 100,
            ..Usage::default()
        },
        ..reply
    }
}

fn delegate(code: &str) -> Reply {
    costly(calls([("clerk", json!({ "inputs": { "code": code } }))]))
}

#[tokio::test]
async fn its_answer_is_the_result_and_its_failure_an_error() {
    let model = ScriptedModel::new()
        .reply(delegate("A1"))
        .reply(costly(Reply {
            text: "Shelf 4".into(),
            ..Reply::default()
        }))
        .reply(delegate("B2"))
        .reply(costly(calls([(
            "give_up",
            json!({ "reason": "unknown code" }),
        )])))
        .answer("A1 is on shelf 4.");
    let outcome = run(boss(""), &model).await;

    assert_eq!(
        (outcome.status(), outcome.usage.input_tokens),
        ("done", 400)
    );
    let requests = model.requests();
    assert_eq!(requests[1]["opening"], json!([{ "text": "Look up A1." }]));
    let results = |turn: usize| &requests[4]["turns"][turn]["results"][0];
    assert_eq!(results(0)["content"][0]["text"], "Shelf 4");
    assert_eq!(
        results(1)["content"][0]["text"],
        "`clerk` did not finish: the model gave up: unknown code"
    );
    assert_eq!(results(1)["is_error"], true);
}

#[tokio::test]
async fn it_draws_on_its_callers_budget() {
    let notes = (0..10).map(|n| costly(calls([("note", json!({ "text": n.to_string() }))])));
    let model = notes.fold(
        ScriptedModel::new().reply(delegate("A1")),
        ScriptedModel::reply,
    );
    let outcome = run(boss("[budget]\nmax_tokens = 300"), &model).await;
    assert_eq!(
        (outcome.answer, model.requests().len()),
        (Err(Unfinished::Budget("max_tokens = 300".into())), 3)
    );
}
