//! The desktop agents of `agents/`, run by the command against a stand-in model that reads what it is sent.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use gantry_tests::loopback::Loopback;
use gantry_tests::stand_in::{Answer, Conversation, Format, StandIn};

use super::*;

/// Runs a definition with a model that follows `policy`, and gives the command's JSON.
fn run(
    desktop: &TestDesktop,
    definition: &str,
    arguments: &[&str],
    policy: impl FnMut(&Conversation) -> Answer + Send + 'static,
) -> Value {
    let model = StandIn::new(Format::Anthropic, policy).start();
    let file = desktop.folder().join("example.toml");
    std::fs::write(&file, definition).unwrap();
    let mut command = desktop.command(GANTRY);
    command
        .env("ANTHROPIC_API_KEY", "stand-in-key")
        .arg("run")
        .arg(file)
        .args(["--json", "--model", &model.choice()]);
    crate::command::run(command.args(arguments)).exits(0).json()
}

fn write_and_save(text: &str) -> Answer {
    Answer::call("keyboard_press", json!({ "key": "ctrl+End" }))
        .and_call("keyboard_type", json!({ "text": text }))
        .and_call("keyboard_press", json!({ "key": "ctrl+s" }))
}

#[test]
fn the_editor_agent_edits_and_saves_and_its_recorded_flow_does_it_again() {
    let desktop = desktop();
    let file = desktop.folder().join("notes.txt");
    std::fs::write(&file, "Buy tea\n").unwrap();
    let editor = desktop.open("notes.txt");
    let definition = include_str!("../../../agents/text_editor.toml");
    let arguments = ["--input", "line=Café 世界", "--record", "save.flow.toml"];
    let outcome = run(&desktop, definition, &arguments, |conversation| {
        let shown = conversation.shown();
        let click = |name| {
            Answer::call(
                "mouse_click",
                json!({ "ref": find_ref(&shown, "menuitem", name) }),
            )
        };
        match conversation.replies() {
            0 => Answer::call("keyboard_press", json!({ "key": "ctrl+End" }))
                .and_call("keyboard_type", json!({ "text": "Café 世界" })),
            1 => click("File"),
            2 => click("Save"),
            _ => Answer::text("Saved."),
        }
    });
    assert_eq!(outcome["status"], "done");
    assert_eq!(
        std::fs::read_to_string(&file).unwrap(),
        "Buy tea\nCafé 世界"
    );

    desktop.close(&editor);
    std::fs::write(&file, "Buy tea\n").unwrap();
    desktop.open("notes.txt");
    let by_flow = definition.replace("max_steps", "flow = 'save.flow.toml'\nmax_steps");
    let outcome = run(&desktop, &by_flow, &["--input", "line=Buy jam"], |_| {
        Answer::text("asked")
    });
    assert_eq!(
        std::fs::read_to_string(&file).unwrap(),
        "Buy tea\nBuy jam",
        "{outcome}"
    );
}

#[test]
fn the_dashboard_agent_waits_for_an_incident_and_logs_it() {
    const PAGE: &str = "<title>Status</title><h1>All well</h1><script>
        setInterval(async () => document.querySelector('h1').textContent = await (await fetch('/status')).text(), 200)
        </script>";
    let broken = Arc::new(AtomicBool::new(false));
    let state = Arc::clone(&broken);
    let status = move || {
        std::future::ready(if state.load(Ordering::Relaxed) {
            "Incident: disk full"
        } else {
            "All well"
        })
    };
    let site = axum::Router::new()
        .route("/", axum::routing::get(async || axum::response::Html(PAGE)))
        .route("/status", axum::routing::get(status));
    let site = Loopback::serve(site);

    let desktop = desktop();
    desktop.open("incidents.txt");
    let definition = include_str!("../../../agents/dashboard_watch.toml")
        .replace("http://localhost:3000", &site.origin);
    let outcome = run(&desktop, &definition, &[], move |conversation| {
        let news = conversation.latest();
        if news.contains("Pressed ctrl+s") {
            return Answer::text("The disk is full.");
        }
        match news
            .split_once("\"Incident: ")
            .and_then(|(_, rest)| rest.split_once('"'))
        {
            Some((incident, _)) => write_and_save(incident),
            None => {
                broken.store(true, Ordering::Relaxed);
                Answer::call("wait", json!({ "seconds": 60, "until_change": true }))
            }
        }
    });
    assert_eq!(outcome["status"], "done");
    assert_eq!(
        std::fs::read_to_string(desktop.folder().join("incidents.txt")).unwrap(),
        "disk full"
    );
}
