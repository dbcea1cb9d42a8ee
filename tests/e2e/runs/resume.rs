//! Journals: killed, torn, locked, full, changed and old.

use std::io::{BufRead as _, BufReader};
use std::os::unix::fs::PermissionsExt as _;
use std::process::{Child, Stdio};
use std::time::Duration;

use gantry_runtime::journal::StoredRun;
use gantry_runtime::testing::ScriptedModel;
use gantry_runtime::{Event, EventKind, GantryEngine, Job, OnChange};
use gantry_tests::eventually;
use gantry_tests::orders::clerk;
use gantry_tests::processes::signal;
use gantry_tests::stand_in::{Answer, Conversation, Entry, Fault, Format, StandIn};
use gantry_tests::workbench::Workbench;
use serde_json::json;

use super::{Ran, SHELL, gantry, journal, order_desk, place_order, workbench};
use crate::command::GANTRY;

/// Appends each number below `count` to the file `effects`, one a turn, never trying one twice.
fn appender(format: Format, count: usize) -> StandIn {
    let policy = move |seen: &Conversation| match seen
        .entries
        .iter()
        .filter(|entry| matches!(entry, Entry::Call { .. }))
        .count()
    {
        n if n < count => Answer::call(
            "shell_run",
            json!({ "command": format!("echo {n} >> effects") }),
        ),
        _ => Answer::text("all appended"),
    };
    StandIn::new(format, policy).start()
}

fn bench_for(model: &StandIn, keys: &str) -> Workbench {
    let bench = workbench();
    bench.define(&format!(
        "task = \"Append.\"\nmax_steps = 1000\n{SHELL}{}{keys}",
        model.model_table()
    ));
    bench
}

/// What the latest run's journal holds.
fn events(bench: &Workbench) -> Vec<Event> {
    let run = StoredRun::read(journal(bench).parent().unwrap());
    run.unwrap().events
}

fn spawn(bench: &Workbench, arguments: &[&str]) -> Child {
    bench
        .gantry()
        .args(arguments)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

#[test]
fn killed_at_fifty_points_a_run_repeats_no_effect_and_loses_no_record() {
    let model = appender(Format::Anthropic, 120);
    let bench = bench_for(&model, "");
    let mut random = fastrand::Rng::with_seed(8);
    let mut before = Vec::new();
    for kill in 0..50 {
        let mut run = spawn(
            &bench,
            if kill == 0 {
                &["run", "agent.toml"]
            } else {
                &["resume"]
            },
        );
        // Each line of progress is an event: a reply, an intent or a result.
        let mut progress = BufReader::new(run.stderr.take().unwrap()).lines();
        progress.nth(random.usize(..5)).unwrap().unwrap();
        std::thread::sleep(Duration::from_micros(random.u64(..3000)));
        run.kill().unwrap();
        assert_eq!(
            run.wait().unwrap().code(),
            None,
            "it ended by itself at kill {kill}"
        );

        let events = events(&bench);
        assert!(events.starts_with(&before), "kill {kill} lost a record");
        before = events;
    }
    assert_eq!(
        gantry(&bench, &["resume"]).exits(0).stdout,
        "all appended\n"
    );
    assert_eq!(model.rejections(), [""; 0]);

    let effects: Vec<usize> = bench
        .read("effects")
        .unwrap()
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    let events = events(&bench);
    let results = events.iter().filter_map(|event| match &event.kind {
        EventKind::Called { result, .. } => Some(result),
        _ => None,
    });
    let mut unknown = 0;
    for (n, result) in results.enumerate() {
        let times = effects.iter().filter(|effect| **effect == n).count();
        if result.is_error {
            assert!(
                json!(result).to_string().contains("outcome unknown") && times <= 1,
                "{n} ran {times} times: {result:?}"
            );
            unknown += 1;
        } else {
            assert_eq!(times, 1, "effect {n}");
        }
    }
    assert!(unknown > 0, "no kill fell inside a call");
}

#[test]
fn after_an_outage_a_torn_journal_resumes_unless_the_definition_changed() {
    let model = appender(Format::Chat, 3);
    let bench = bench_for(&model, "max_retries = 0");
    [None, None, Some(Fault::status(503))]
        .into_iter()
        .for_each(|fault| model.inject(fault));
    let stopped = gantry(&bench, &["run", "agent.toml", "--json"])
        .exits(1)
        .says("gantry resume")
        .json();
    assert_eq!(stopped["status"], "model_error");

    let path = journal(&bench);
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&path), mode(path.parent().unwrap())), (0o600, 0o700));
    assert_eq!(
        bench.sh("git init -q; git status --porcelain -uall"),
        "?? agent.toml\n?? effects\n"
    );

    std::fs::write(
        &path,
        std::fs::read_to_string(&path).unwrap() + "{\"at_ms\":9,\"event\":\"cal",
    )
    .unwrap();
    bench.write(
        "agent.toml",
        bench
            .read("agent.toml")
            .unwrap()
            .replace("max_steps", "instructions = \"New.\"\nmax_steps"),
    );
    gantry(&bench, &["resume"])
        .exits(1)
        .says("the definition has changed since the run began, in: agent");

    let run = stopped["run"].as_str().unwrap();
    assert!(path.parent().unwrap().ends_with(run));
    let mut elsewhere = bench.gantry();
    elsewhere
        .current_dir(bench.path("../home"))
        .args(["resume", "--accept-changes"])
        .arg(path.parent().unwrap());
    Ran::from(elsewhere.output().unwrap()).exits(0);
    let resumed = gantry(&bench, &["resume", run, "--accept-changes", "--json"])
        .exits(0)
        .json();
    assert_eq!(
        (&resumed["steps"], &resumed["usage"]["input_tokens"]),
        (&json!(4), &json!(model.usage().input_tokens))
    );
    let asked = model.requests().len();
    assert_eq!(
        gantry(&bench, &["resume", "--json"]).exits(0).json(),
        resumed
    );
    assert_eq!(
        (
            bench.read("effects").unwrap().as_str(),
            model.requests().len()
        ),
        ("0\n1\n2\n", asked)
    );
}

#[test]
fn a_run_is_held_by_one_process_and_ctrl_c_leaves_it_resumable() {
    let slow = Answer::call(
        "shell_run",
        json!({ "command": "echo once >> effects; sleep 600" }),
    );
    let model = StandIn::scripted(Format::Responses, [slow]).start();
    let bench = bench_for(&model, "");
    let run = spawn(&bench, &["run", "agent.toml"]);
    eventually("the command runs", || bench.read("effects").is_some());
    gantry(&bench, &["resume"]).exits(1).says("is in use");

    signal("INT", [run.id()]);
    Ran::from(run.wait_with_output().unwrap())
        .exits(1)
        .says("the run was cancelled");
    gantry(&bench, &["resume"]).exits(0).says("outcome unknown");
    assert_eq!(bench.read("effects").unwrap(), "once\n");
}

#[test]
fn a_full_disk_stops_the_run_before_the_next_action() {
    let model = appender(Format::Chat, 100);
    let bench = bench_for(&model, "");
    let limited = "trap '' XFSZ; ulimit -f 24; exec \"$0\" run agent.toml --json";
    let mut command = bench.command("/bin/sh");
    let ran = Ran::from(command.args(["-c", limited, GANTRY]).output().unwrap());
    assert_eq!(ran.exits(1).json()["status"], "journal_error");

    let events = events(&bench);
    let intents = events
        .iter()
        .filter(|event| matches!(event.kind, EventKind::Calling { .. }))
        .count();
    assert_eq!(bench.read("effects").unwrap().lines().count(), intents);
    assert!((1..100).contains(&intents));
}

#[test]
fn a_resumed_run_reopens_its_page_and_never_reuses_a_ref() {
    let (shop, _server) = super::shop();
    let model = StandIn::new(Format::Anthropic, clerk).start();
    let bench = order_desk(&shop, &format!("{}max_retries = 0", model.model_table()));
    [None, None, Some(Fault::status(503))]
        .into_iter()
        .for_each(|fault| model.inject(fault));
    place_order(&bench, &["--no-flow"]).exits(1);
    assert_eq!(gantry(&bench, &["resume"]).exits(0).stdout, "HS-1001\n");
    assert_eq!(model.rejections(), [""; 0]);

    let text = std::fs::read_to_string(journal(&bench)).unwrap();
    let (before, after) = text.split_once("\"event\":\"resumed\"").unwrap();
    let refs = |text: &str| -> Vec<u32> {
        text.split("\\ne")
            .filter_map(|rest| rest.split(' ').next()?.parse().ok())
            .collect()
    };
    assert!(
        refs(before).iter().max() < refs(after).iter().min(),
        "{:?} then {:?}",
        refs(before),
        refs(after)
    );
}

#[test]
fn a_version_1_journal_opens_whole_and_a_later_version_is_refused() {
    let stored = include_str!("journal-v1.jsonl");
    let bench = workbench();
    bench.write("old/journal.jsonl", stored);
    assert_eq!(
        StoredRun::read(&bench.path("old")).unwrap().events.len(),
        stored.lines().count() - 1
    );
    gantry(&bench, &["report", "old"]).exits(0);

    bench.write(
        "new/journal.jsonl",
        stored.replacen("\"version\":1", "\"version\":2", 1),
    );
    gantry(&bench, &["report", "new"])
        .exits(1)
        .says("format version 2");
    bench.write(
        "bad/journal.jsonl",
        stored.replacen("\"replied\"", "\"repl", 1),
    );
    gantry(&bench, &["report", "bad"])
        .exits(1)
        .says("the journal is damaged");
}

#[tokio::test]
async fn a_resumed_run_cannot_reach_the_journals_beside_its_own() {
    let bench = workbench();
    bench.define(&format!("[tools.files]\nworkspace = {:?}", bench.path("")));
    let runs = bench.path("runs");
    let engine = GantryEngine::load(bench.path("agent.toml"))
        .unwrap()
        .journal(&runs);
    let silent = engine.clone().model(ScriptedModel::new());
    let stopped = silent.run(Job::new().task("Look around.")).await.unwrap();

    let model = ScriptedModel::new()
        .call("file_list", json!({ "path": "runs" }))
        .answer("seen");
    let (engine, run) = (engine.model(model.clone()), runs.join(stopped.run.unwrap()));
    assert_eq!(
        engine.resume(run, OnChange::Refuse).await.unwrap().status(),
        "done"
    );
    assert!(
        model.transcript().contains("is protected"),
        "{}",
        model.transcript()
    );
}
