//! The report, opened in real Chromium.

use gantry_tests::counter::square;
use gantry_tests::mcp::McpClient;
use gantry_tests::stand_in::{Answer, Format, StandIn};
use gantry_tests::workbench::Workbench;
use serde_json::{Value, json};

use super::{SHELL, gantry, workbench};

const MARKUP: &str = "</script></pre><img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>";

#[test]
fn it_shows_every_step_keeps_text_as_text_and_holds_the_exact_requests() {
    let answers = [
        Answer {
            text: MARKUP.into(),
            ..Answer::call("shell_run", json!({ "command": "cat page" }))
        },
        Answer::call("shell_rnu", json!({ "command": MARKUP })),
        Answer::call("shell_run", json!({ "command": "true" })),
        Answer::text(MARKUP),
    ];
    let model = StandIn::scripted(Format::Anthropic, answers).start();
    let bench = workbench();
    bench.write("page", MARKUP);
    bench.define(&format!(
        "message_window = 4\n{SHELL}{}",
        model.model_table()
    ));
    gantry(&bench, &["run", "agent.toml", MARKUP]).exits(0);
    let mut browser = open_report(&bench);
    let text = browser.call("browser_read", json!({})).text;
    for shown in [
        "Tokens by step",
        "Step 4",
        "there is no tool",
        "The history was cut",
        "onerror",
    ] {
        assert!(text.contains(shown), "no {shown:?} in {text}");
    }

    assert_exact(&mut browser, model.requests());
    let script = "`images=${document.images.length} bars=${document.querySelectorAll('svg a').length} ${document.title}`";
    let facts = browser
        .call("browser_evaluate", json!({ "script": script }))
        .text;
    assert!(
        facts.contains("images=0 bars=8 tester · Gantry run"),
        "{facts}"
    );
}

#[test]
fn requests_are_exact_in_each_format_across_cuts_corrections_and_images() {
    for format in Format::ALL {
        let step = |n| match n % 4 {
            1 => Answer::text(""),
            2 => Answer::call("note", json!({ "text": "a" }))
                .and_call("note", json!({ "text": "b" })),
            3 => Answer::call("file_read", json!({ "path": "picture.png" })),
            _ => Answer::call("note", json!({ "text": format!("fact {n}") })),
        };
        let answers = (0..20).map(step).chain([Answer::text("done")]);
        let model = StandIn::scripted(format, answers).start();
        let bench = workbench();
        bench.write("picture.png", square(8, 0).data());
        bench.define(&format!(
            "message_window = 24\n[tools.files]\n{}",
            model.model_table()
        ));
        gantry(&bench, &["run", "agent.toml", "Take notes."]).exits(0);
        assert_exact(&mut open_report(&bench), model.requests());
    }
}

/// Writes the latest run's report, and opens it.
fn open_report(bench: &Workbench) -> McpClient {
    let report = bench.path(gantry(bench, &["report"]).exits(0).stdout.trim());

    let page = format!(
        "[perception.page]\nkind = \"web_page\"\nurl = \"file://{}\"\nallowed_origins = [\"file://\"]",
        report.display()
    );
    bench.define(&format!(
        "{page}\n[tools.browser]\nweb_page = \"page\"\nevaluate = true"
    ));
    McpClient::start(bench.gantry().args(["mcp", "agent.toml"]))
}

fn assert_exact(browser: &mut McpClient, requests: Vec<Value>) {
    let open =
        "document.querySelectorAll('details').forEach((details) => { details.open = true; })";
    browser.call("browser_evaluate", json!({ "script": open }));
    let script = format!(
        "const shown = [...document.querySelectorAll('details pre')].map((body) => JSON.parse(body.textContent));
        `exact=${{JSON.stringify(shown) === JSON.stringify({})}}`",
        Value::from(requests)
    );
    let verdict = browser.call("browser_evaluate", json!({ "script": script }));
    assert!(verdict.text.contains("exact=true"), "{}", verdict.text);
}
