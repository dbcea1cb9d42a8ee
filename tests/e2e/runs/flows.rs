//! Recording a flow, following it on a changed page, and healing it.

use std::sync::{Arc, Mutex};

use axum::response::Html;
use gantry_runtime::testing::find_ref;
use gantry_tests::loopback::Loopback;
use gantry_tests::orders::clerk;
use gantry_tests::stand_in::{Answer, Conversation, Format, StandIn};
use serde_json::json;

use super::{gantry, order_desk, place_order, workbench};

#[test]
fn a_recorded_flow_runs_other_inputs_and_reads_its_answer_live() {
    let (shop, _server) = super::shop();
    let model = StandIn::new(Format::Anthropic, clerk).start();
    let bench = order_desk(&shop, &model.model_table());
    place_order(&bench, &["--no-flow", "--record", "flows/orders.toml"]).exits(0);
    insta::assert_snapshot!(bench.read("flows/orders.toml").unwrap());

    let asked = model.requests().len();
    let other = [
        "run",
        "agent.toml",
        "-i",
        "customer=Birch Boatyard",
        "-i",
        "product=Receipt rolls",
        "-i",
        "quantity=3",
    ];
    assert_eq!(gantry(&bench, &other).exits(0).stdout, "HS-1002\n");
    assert_eq!(model.requests().len(), asked);
    let order = &shop.orders()[1];
    assert_eq!(
        (order.customer, order.product, order.quantity),
        ("Birch Boatyard", "Receipt rolls", 3)
    );

    place_order(&bench, &["--record", "agent.toml"])
        .exits(1)
        .says("agent.toml exists and is not a flow");
}

/// A list of parcels, each with a button that shows its code.
fn parcels(layout: &str, names: [&str; 3], button: &str, code: u32) -> String {
    let row = |name: &str| {
        let button = format!(
            "<button id='{layout}-{name}' onclick=\"out.textContent='Released {name}, code {code}'\">{button}</button>"
        );
        match layout {
            "table" => format!("<tr><td>{name}</td><td>{button}</td></tr>"),
            _ => format!("<li>{button} <span>{name}</span></li>"),
        }
    };
    format!(
        "<title>Parcels</title><h1>Parcels</h1><{layout}>{}</{layout}><p id=out role=status></p>",
        names.map(row).concat()
    )
}

/// Clicks the button of Oslo's row, whatever it is called, and answers with the code.
fn releaser(seen: &Conversation) -> Answer {
    let view = seen.view();
    if let Some((_, code)) = view.split_once("code ") {
        return Answer::text(&code[..4]);
    }
    let row: Vec<_> = view
        .lines()
        .skip_while(|line| !line.contains("Oslo"))
        .take(2)
        .collect();
    let button = ["Release", "Let go"]
        .iter()
        .find_map(|name| find_ref(&row.join("\n"), "button", name));
    Answer::call("browser_click", json!({ "ref": button }))
}

#[test]
fn a_flow_survives_a_new_layout_and_heals_after_a_rename() {
    let page = Arc::new(Mutex::new(parcels(
        "table",
        ["Lima", "Oslo", "Pune"],
        "Release",
        4711,
    )));
    let served = Arc::clone(&page);
    let site = axum::Router::new().fallback(async move || Html(served.lock().unwrap().clone()));
    let site = Loopback::serve(site);
    let url = &site.origin;

    let (bench, model) = (
        workbench(),
        StandIn::new(Format::Responses, releaser).start(),
    );
    let define = |flow: &str, model: &str| {
        let wiring = format!(
            "[perception.page]\nkind = \"web_page\"\nurl = \"{url}\"\n[tools.browser]\nweb_page = \"page\""
        );
        bench.define(&format!(
            "task = \"Release {{city}}.\"\n{flow}\n[inputs]\ncity = \"string\"\n{wiring}\n{model}"
        ));
    };
    let run = |city: &str, more: &[&str]| {
        gantry(
            &bench,
            &[&["run", "agent.toml", "-i", &format!("city={city}")], more].concat(),
        )
    };
    let with_flow = "flow = \"flow.toml\"";

    define("", &model.model_table());
    assert_eq!(
        run("Oslo", &["--record", "flow.toml"]).exits(0).stdout,
        "4711\n"
    );

    define(with_flow, "");
    *page.lock().unwrap() = parcels("ul", ["Pune", "Lima", "Oslo"], "Release", 5822);
    assert_eq!(run("Lima", &[]).exits(0).stdout, "5822\n");

    *page.lock().unwrap() = parcels("table", ["Oslo", "Pune", "Lima"], "Let go", 6933);
    let failed = run("Oslo", &["--json"])
        .exits(1)
        .says("flow step 1 (browser_click) failed")
        .json();
    assert_eq!(
        (&failed["status"], &failed["answer"]),
        (&json!("flow_failed"), &json!(null))
    );

    define(with_flow, &model.model_table());
    assert_eq!(
        run("Oslo", &["--record", "flow.toml"])
            .exits(0)
            .says("The model takes over")
            .stdout,
        "6933\n"
    );
    insta::assert_snapshot!(bench.read("flow.toml").unwrap());
    define(with_flow, "");
    assert_eq!(run("Pune", &[]).exits(0).stdout, "6933\n");
}

#[test]
fn a_step_that_ran_but_failed_its_check_is_not_a_success() {
    let bench = workbench();
    bench.write("flow.toml", "version = 1\n[[steps]]\ntool = \"shell_run\"\nargs = { command = \"echo 3 failed\" }\nexpect = \"all passed\"");
    bench.define(&format!("flow = \"flow.toml\"\n{}", super::SHELL));
    let ran = gantry(&bench, &["run", "agent.toml"])
        .exits(1)
        .says("flow step 1 (shell_run) failed: it ran, but \"all passed\" did not appear");
    assert_eq!(ran.stdout, "");
}

#[test]
fn an_input_is_text_in_a_command_however_it_is_quoted() {
    let bench = workbench();
    let step = r#"args = { command = "printf '%s|' {who} '{who}' \"{who}\" $(({n} + 1)) > out" }"#;
    bench.write(
        "flow.toml",
        format!("version = 1\n[[steps]]\ntool = \"shell_run\"\n{step}"),
    );
    bench.define(&format!(
        "flow = \"flow.toml\"\n[inputs]\nwho = \"string\"\nn = \"integer\"\n{}",
        super::SHELL
    ));
    let who = "O'Neil \"x\"; touch ran $(touch ran)";
    gantry(
        &bench,
        &[
            "run",
            "agent.toml",
            "-i",
            &format!("who={who}"),
            "-i",
            "n=2",
        ],
    )
    .exits(0);
    assert_eq!(
        (bench.read("out"), bench.read("ran")),
        (Some(format!("{who}|{who}|{who}|3|")), None)
    );
}

#[test]
fn a_recorded_message_is_checked_so_that_an_error_in_its_place_is_no_answer() {
    let site = gantry_tests::site::Site::start();
    let page = site.page("<title>Shop</title><h1>Shop</h1><button onclick=\"out.textContent = location.hash ? 'Error: out of stock' : 'Order saved'\">Save</button><p id=out></p>");
    let model = StandIn::scripted(
        Format::Chat,
        [
            Answer::call("browser_click", json!({ "ref": "e1" })),
            Answer::text("Order saved"),
        ],
    )
    .start();
    let bench = workbench();
    let define = |flow: &str, url: &str, model: &str| {
        bench.define(&format!("task = \"Save.\"\n{flow}\n[perception.page]\nkind = \"web_page\"\nurl = \"{url}\"\n[tools.browser]\nweb_page = \"page\"\n{model}"));
    };
    define("", &page, &model.model_table());
    gantry(&bench, &["run", "agent.toml", "--record", "flow.toml"]).exits(0);
    define("flow = \"flow.toml\"", &format!("{page}#empty"), "");
    gantry(&bench, &["run", "agent.toml"])
        .exits(1)
        .says("\"Order saved\" did not appear");
}

#[test]
fn a_click_in_a_long_table_is_recorded_by_what_singles_out_its_row() {
    let (site, bench) = (gantry_tests::site::Site::start(), workbench());
    let rows: String = (1..=900)
        .map(|n| {
            format!(
                "<tr><td>Box {}<td>Item {n}<td><button>Open</button>",
                n % 800
            )
        })
        .collect();
    let page = site.page(&format!("<table>{rows}</table>"));
    let click = Answer::call("browser_click", json!({ "ref": "e5" }));
    let model = StandIn::scripted(Format::Chat, [click, Answer::text("Done")]).start();
    bench.define(&format!(
        "task = \"Open.\"\n[perception.page]\nkind = \"web_page\"\nurl = \"{page}\"\n[tools.browser]\nweb_page = \"page\"\n{}",
        model.model_table()
    ));
    gantry(&bench, &["run", "agent.toml", "--record", "flow.toml"]).exits(0);
    let flow = bench.read("flow.toml").unwrap();
    assert!(flow.contains("within = \"Item 5\""), "{flow}");
}

#[test]
fn a_target_must_be_the_only_one_in_a_long_table_too() {
    let (site, bench) = (gantry_tests::site::Site::start(), workbench());
    let button = |label: &str, text: &str, says: &str| {
        format!("<button {label} onclick=\"out.textContent = 'Did {says}'\">{text}</button>")
    };
    let row = |n| {
        let extra = match n {
            300 => button("aria-label='Export'", "↓", "row"),
            500 | 700 => button("", "Flag", "row"),
            _ => String::new(),
        };
        let open = button("", "Open", &format!("row {n}."));
        let class = if n == 500 { "parcels" } else { "" };
        format!("<tr class='{class}'><td>Item {n}<td>{open}<td>{extra}")
    };
    let page = site.page(&format!(
        "<p id=out role=status style='position: fixed; right: 0'></p>{}<table><caption>Parcels</caption>{}</table>",
        button("", "Export", "all"),
        (1..=800).map(row).collect::<String>()
    ));
    bench.define(&format!(
        "flow = \"flow.toml\"\n[perception.page]\nkind = \"web_page\"\nurl = \"{page}\"\n[tools.browser]\nweb_page = \"page\""
    ));
    let click = |target: &str| {
        let step = format!("tool = \"browser_click\"\ntarget = {{ role = \"button\", {target} }}");
        bench.write("flow.toml", format!("version = 1\n[[steps]]\n{step}"));
        gantry(&bench, &["run", "agent.toml"])
    };
    let opened = click(r#"name = "Open", within = "Item 64""#).exits(0);
    assert!(opened.stdout.contains("Did row 64."), "{}", opened.stdout);
    click(r#"name = "Export""#).exits(1).says("2 elements are");
    // The caption stands over both rows, though the markup of only one has its word.
    click(r#"name = "Flag", within = "Parcels""#)
        .exits(1)
        .says("nothing on the page is");
}
