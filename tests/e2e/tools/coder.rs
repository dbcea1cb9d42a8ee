//! `agents/coder.toml` repairs a small repository.

use gantry_tests::stand_in::{Answer, Conversation, Format, StandIn};
use serde_json::json;

use super::bench;
use crate::command::gantry;

const LIBRARY: &str = "def mean(values):\n    return sum(values) / (len(values) - 1)\n";
const TEST: &str = "import unittest\nfrom stats import mean\n\n\
    class Mean(unittest.TestCase):\n    def test_one(self):\n        self.assertEqual(mean([4]), 4)\n";

/// Takes the command from the task, the file from the traceback and the line from the file.
fn repair(seen: &Conversation) -> Answer {
    let (all, latest) = (seen.texts().collect::<String>(), seen.latest());
    let culprit = all
        .rsplit_once("File \"")
        .and_then(|(_, rest)| rest.split('"').next());
    if latest.contains("[exit status 0]") {
        Answer::text("The divisor was off by one.")
    } else if latest.contains("Traceback") {
        Answer::call("file_read", json!({"path": culprit}))
    } else if let Some(line) = latest.lines().find(|line| line.contains(" - 1")) {
        Answer::call(
            "file_edit",
            json!({"path": culprit, "old": line, "new": line.replace(" - 1", "")}),
        )
    } else {
        Answer::call("shell_run", json!({"command": all.split('`').nth(1)}))
    }
}

#[test]
fn it_repairs_a_failing_test() {
    let bench = bench().env("ANTHROPIC_API_KEY", "not-a-real-key");
    bench.write("stats.py", LIBRARY);
    bench.write("test_stats.py", TEST);
    bench.sh("git init -q .; git add -A; ! python3 -B -m unittest 2>/dev/null");
    let server = StandIn::new(Format::Anthropic, repair).start();

    let definition = concat!(env!("CARGO_MANIFEST_DIR"), "/../agents/coder.toml");
    let model = server.choice();
    let arguments = [
        "run",
        definition,
        "--input",
        "test=python3 -B -m unittest",
        "--model",
        &model,
        "--json",
    ];
    let outcome = gantry(&bench, &arguments).exits(0).json();
    assert_eq!(
        (&outcome["status"], server.exchanges().len()),
        (&json!("done"), 5)
    );
    let changed = bench.sh(
        "python3 -B -m unittest; git diff --name-only; git ls-files --others --exclude-standard",
    );
    assert_eq!(changed, "stats.py\n");
}
