//! Approval at a real terminal and through an MCP client.

use gantry_tests::mcp::McpClient;
use gantry_tests::stand_in::{Answer, Format, StandIn};
use gantry_tests::terminal::at_terminal;
use serde_json::json;

use super::{SHELL, gantry, workbench};

const GUARDED: &str = "[approval]\nrequire = [\"shell_run\"]\n";

#[test]
fn the_prompt_shows_the_exact_call_and_a_pending_approval_survives_ctrl_c() {
    let touch = |file: &str| {
        Answer::call(
            "shell_run",
            json!({ "command": format!("touch {file} #\u{1b}[1Kls\u{202e}") }),
        )
    };
    let model = StandIn::scripted(Format::Chat, [touch("a"), touch("b"), touch("c")]).start();
    let bench = workbench();
    bench.define(&format!(
        "task = \"Touch.\"\n{SHELL}{GUARDED}{}",
        model.model_table()
    ));

    let keys = ["y\n", "use c\n", "\x03"];
    let (status, shown) = at_terminal(bench.gantry().args(["run", "agent.toml"]), keys).unwrap();
    assert_eq!(status.code(), Some(1), "{shown}");
    assert!(
        shown.contains(r#"shell_run {"command":"touch a #\u001b[1Kls\u{202e}"}"#),
        "{shown}"
    );
    assert!(
        !shown.contains("\u{1b}[1Kls") && !shown.contains('\u{202e}'),
        "{shown}"
    );
    let made = || ["a", "b", "c"].map(|file| bench.read(file).is_some());
    assert_eq!(made(), [true, false, false]);

    let (status, shown) = at_terminal(bench.gantry().arg("resume"), ["yes\n"]).unwrap();
    assert!(status.success(), "{shown}");
    assert_eq!(made(), [true, false, true]);
    assert!(
        model
            .exchanges()
            .last()
            .unwrap()
            .raw
            .contains(r#"the user said \"use c\""#)
    );
}

#[test]
fn without_a_terminal_the_call_is_denied() {
    let model = StandIn::scripted(
        Format::Chat,
        [Answer::call("shell_run", json!({ "command": "touch a" }))],
    )
    .start();
    let bench = workbench();
    bench.define(&format!(
        "task = \"Touch.\"\n{SHELL}{GUARDED}{}",
        model.model_table()
    ));
    gantry(&bench, &["run", "agent.toml"]).says("there is nobody to ask");
    assert_eq!(bench.read("a"), None);
}

#[test]
fn an_mcp_client_is_asked_by_elicitation_if_it_can_be() {
    let bench = workbench();
    bench.define(&format!("{SHELL}{GUARDED}"));
    for (file, action, runs) in [
        ("a", Some("accept"), true),
        ("b", Some("decline"), false),
        ("c", None, false),
    ] {
        let mut client = McpClient::answering(bench.gantry().args(["mcp", "agent.toml"]), action);
        let reply = client.call("shell_run", json!({ "command": format!("touch {file}") }));
        let question = format!("Allow this call?\nshell_run {{\"command\":\"touch {file}\"}}");
        assert_eq!(client.questions(), action.map(|_| question).as_slice());
        assert_eq!((!reply.is_error, bench.read(file).is_some()), (runs, runs));
    }
}
