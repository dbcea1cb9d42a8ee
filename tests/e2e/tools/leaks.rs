//! Searches every byte that a run sent or wrote for a planted secret.

use std::path::Path;

use gantry_tests::stand_in::{Answer, Format, KEY_VARIABLE, StandIn};
use gantry_tests::workbench::Workbench;
use serde_json::{Value, json};

use super::{bench, mcp};
use crate::command::gantry;

const SECRET: &str = "Zq7Xk2 \"Wv9Jp4/Rt6&Ym3é";
const KEY: &str = "sk-Hb5Nc8Lf1Dg0";

/// Calls that each bring the secret back in another way.
fn calls() -> Vec<(&'static str, Value)> {
    let commands = [
        "echo {{pw}}; echo {{pw}} >&2; exit 1",
        "printf %s {{pw}} | base64; printf 'user:%s' {{pw}} | base64 -w 12",
        "python3 -c 'import sys, json, urllib.parse as u; s = sys.argv[1]; print(json.dumps(s), u.quote(s), u.quote_plus(s))' {{pw}}",
        // Across the cut at either end, and across reads.
        "printf '%90s' ''; echo {{pw}}; seq 1000; echo {{pw}}; printf '%88s' ''",
        "printf %s {{pw}} | head -c 9; sleep 0.2; printf %s {{pw}} | tail -c +10",
        ": {{pw}}; env | grep SECRET; set -x; test -n {{pw}}",
        "{{pw}}",
        "mkdir -p kept; printf '%195s%s' '' {{pw}} >kept/file; touch \"kept/$(printf %s {{pw}} | base64 | tr / _)\"",
        "cat kept/key",
    ];
    let others = [
        ("file_read", json!({"path": "kept/file"})),
        ("file_read", json!({"path": "kept/file", "skip": 198})),
        ("file_read", json!({"path": "{{pw}}"})),
        ("file_list", json!({"path": "kept"})),
        (
            "echo",
            json!({"message": format!("{}{{{{pw}}}}", " ".repeat(185))}),
        ),
    ];
    commands
        .into_iter()
        .map(|command| ("shell_run", json!({"command": command})))
        .chain(others)
        .collect()
}

fn prepared() -> (Workbench, String) {
    let bench = bench().env("PLANTED", SECRET).env(KEY_VARIABLE, KEY);
    bench.write("kept/key", KEY);
    let tables = format!(
        "max_result_chars = 200\n[tools.shell]\nmax_output_chars = 200\n[tools.files]\n{}allow = [\"echo\"]\n\
         [secrets.pw]\nenv = \"PLANTED\"\ntools = [\"shell_run\", \"file_read\", \"echo\"]\n",
        mcp::everything_table()
    );
    (bench, tables)
}

/// Even a piece of the secret, or of its base64, is a leak.
#[track_caller]
fn assert_clean(bench: &Workbench, place: &str, bytes: &[u8]) {
    let encoded = bench.sh("printf %s \"$PLANTED\" | base64");
    let text = String::from_utf8_lossy(bytes);
    for piece in [
        "Zq7Xk2",
        "Wv9Jp4",
        "Ym3é",
        &KEY[3..],
        &encoded[..8],
        &encoded[16..24],
    ] {
        assert!(!text.contains(piece), "{place} holds {piece}:\n{text}");
    }
}

fn files_under(folder: &Path) -> Vec<std::path::PathBuf> {
    let entries = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

#[test]
fn a_run_leaks_nowhere() {
    for format in Format::ALL {
        let (bench, tables) = prepared();
        let answers = calls()
            .into_iter()
            .map(|(tool, arguments)| Answer::call(tool, arguments));
        let server = StandIn::scripted(format, answers).start();
        bench.define(&format!("{tables}{}", server.model_table()));
        let run = gantry(&bench, &["run", "agent.toml", "Try it.", "--json"]).exits(0);
        gantry(&bench, &["report"]).exits(0);

        assert!(
            bench.read("kept/file").unwrap().ends_with(SECRET),
            "the secret was never in play"
        );
        assert_eq!(server.exchanges().len(), calls().len() + 1);
        assert_clean(&bench, "the output", (run.stdout + &run.stderr).as_bytes());
        server
            .exchanges()
            .iter()
            .for_each(|exchange| assert_clean(&bench, "a request", exchange.raw.as_bytes()));
        let written = files_under(&bench.path("../"));
        assert!(
            written
                .iter()
                .filter(|path| path.starts_with(bench.path(".gantry/runs")))
                .count()
                >= 2
        );
        for path in written
            .iter()
            .filter(|path| !path.starts_with(bench.path("kept")))
        {
            assert_clean(
                &bench,
                &path.display().to_string(),
                &std::fs::read(path).unwrap(),
            );
        }
    }
}

#[test]
fn an_mcp_client_is_sent_no_secret() {
    let (bench, tables) = prepared();
    let mut agent = bench.serve(&format!(
        "{tables}{}",
        StandIn::scripted(Format::Chat, []).start().model_table()
    ));
    calls()
        .into_iter()
        .for_each(|(tool, arguments)| drop(agent.call(tool, arguments)));
    assert!(
        agent.0.received().matches("{{pw}}").count() >= 12,
        "{}",
        agent.0.received()
    );
    assert_clean(&bench, "a reply", agent.0.received().as_bytes());
}

#[test]
fn an_agent_that_is_called_hides_its_callers_secret_too() {
    let answers = [
        Answer::call("reader", json!({ "task": "Read." })),
        Answer::call("file_read", json!({ "path": "found" })),
    ];
    let model = StandIn::scripted(Format::Chat, answers).start();
    let bench = bench().env("PW", "planted-7731\n");
    bench.write("found", "it is planted-7731.");
    bench.write("reader.toml", "[agent]\nname = \"reader\"\n[tools.files]");
    let reader = "[tools.agents.reader]\nfile = \"reader.toml\"\ndescription = \"Reads.\"";
    bench.define(&format!(
        "[tools.shell]\nsandbox = \"none\"\n{reader}\n[secrets.pw]\nenv = \"PW\"\ntools = [\"shell_run\"]\n{}",
        model.model_table()
    ));
    gantry(&bench, &["run", "agent.toml", "Delegate."]).exits(0);
    let sent = json!(model.requests()).to_string();
    assert!(
        sent.contains("it is {{pw}}.") && !sent.contains("planted-7731"),
        "{sent}"
    );
}
