//! The report, opened in real Chromium.

use gantry_tests::mcp::McpClient;
use gantry_tests::stand_in::{Answer, Format, StandIn};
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
    let report = bench.path(gantry(&bench, &["report"]).exits(0).stdout.trim());

    let page = format!(
        "[perception.page]\nkind = \"web_page\"\nurl = \"file://{}\"\nallowed_origins = [\"file://\"]",
        report.display()
    );
    bench.define(&format!(
        "{page}\n[tools.browser]\nweb_page = \"page\"\nevaluate = true"
    ));
    let mut browser = McpClient::start(bench.gantry().args(["mcp", "agent.toml"]));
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

    let expected = Value::from(model.requests());
    let open =
        "document.querySelectorAll('details').forEach((details) => { details.open = true; })";
    browser.call("browser_evaluate", json!({ "script": open }));
    let script = format!(
        "const shown = [...document.querySelectorAll('details pre')].map((body) => JSON.parse(body.textContent));
        const exact = JSON.stringify(shown) === JSON.stringify({expected});
        `exact=${{exact}} images=${{document.images.length}} bars=${{document.querySelectorAll('svg a').length}} ${{document.title}}`"
    );
    let facts = browser
        .call("browser_evaluate", json!({ "script": script }))
        .text;
    assert!(
        facts.contains("exact=true images=0 bars=8 tester · Gantry run"),
        "{facts}"
    );
}
