//! Approval at a real terminal and through an MCP client, and secrets between agents.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::process::{Child, Stdio};

use gantry_tests::mcp::McpClient;
use gantry_tests::stand_in::{Answer, Format, StandIn};
use gantry_tests::workbench::Workbench;
use serde_json::json;

use super::{SHELL, gantry, workbench};

const GUARDED: &str = "[approval]\nrequire = [\"shell_run\"]\n";

/// Runs `gantry` on a pseudo-terminal, typing each of `keys` at a prompt. Gives all that it showed.
fn at_terminal(bench: &Workbench, arguments: &str, keys: &[&str]) -> String {
    let line = format!(
        "exec '{}' {arguments}",
        env!("CARGO_BIN_EXE_gantry-under-test")
    );
    let mut script = bench.command("script");
    let mut terminal: Child = script
        .args(["-qc", &line, "/dev/null"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut screen, mut shown) = (BufReader::new(terminal.stdout.take().unwrap()), Vec::new());
    for key in keys {
        loop {
            assert_ne!(
                screen.read_until(b':', &mut shown).unwrap(),
                0,
                "{}",
                String::from_utf8_lossy(&shown)
            );
            if shown.ends_with(b"what to do instead:") {
                break;
            }
        }
        terminal
            .stdin
            .as_mut()
            .unwrap()
            .write_all(key.as_bytes())
            .unwrap();
    }
    screen.read_to_end(&mut shown).unwrap();
    terminal.wait().unwrap();
    String::from_utf8_lossy(&shown).into_owned()
}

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

    let shown = at_terminal(&bench, "run agent.toml", &["y\n", "use c\n", "\x03"]);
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

    at_terminal(&bench, "resume", &["yes\n"]);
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

#[test]
fn an_agent_that_is_called_hides_its_callers_secret_too() {
    let answers = [
        Answer::call("reader", json!({ "task": "Read." })),
        Answer::call("file_read", json!({ "path": "found" })),
    ];
    let model = StandIn::scripted(Format::Chat, answers).start();
    let bench = workbench().env("PW", "planted-7731\n");
    bench.write("found", "it is planted-7731.");
    bench.write("reader.toml", "[agent]\nname = \"reader\"\n[tools.files]");
    let reader = "[tools.agents.reader]\nfile = \"reader.toml\"\ndescription = \"Reads.\"";
    bench.define(&format!(
        "{SHELL}{reader}\n[secrets.pw]\nenv = \"PW\"\ntools = [\"shell_run\"]\n{}",
        model.model_table()
    ));
    gantry(&bench, &["run", "agent.toml", "Delegate."]).exits(0);
    let sent = json!(model.requests()).to_string();
    assert!(
        sent.contains("it is {{pw}}.") && !sent.contains("planted-7731"),
        "{sent}"
    );
}
