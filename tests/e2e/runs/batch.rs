//! `gantry batch`.

use std::collections::HashSet;
use std::process::Stdio;

use gantry_tests::eventually;
use gantry_tests::processes::signal;
use gantry_tests::stand_in::{Answer, Conversation, Format, StandIn};
use serde_json::{Value, json};

use super::{Ran, SHELL, gantry, order_desk, workbench};

fn column(ran: &Ran, key: &str) -> Vec<Value> {
    ran.stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()[key].take())
        .collect()
}

#[test]
fn rows_are_isolated_a_bad_one_stops_no_other_and_a_rerun_skips_the_finished() {
    let (shop, _server) = super::shop();
    let bench = order_desk(&shop, "");
    let sheet = "\u{feff}Orders for May;;\r\nCustomer;Product;Quantity\r\nHarbour Cafe;Paper cups;1\r\nAlder Bakery;Paper bags;many\r\n;;\r\n\
                 Nobody;Paper bags;3\r\nHarbour Cafe;Paper cups;1\r\nCedar Cycles;Receipt rolls;5\r\n";
    bench.write("rows.csv", sheet);
    let batch = || {
        gantry(
            &bench,
            &["batch", "agent.toml", "rows.csv", "--concurrency", "3"],
        )
    };

    let first = batch()
        .exits(1)
        .says("3 rows done, 0 skipped as done before, 2 not done");
    assert_eq!(
        column(&first, "status"),
        ["done", "invalid", "flow_failed", "done", "done"]
    );
    assert_eq!(
        column(&first, "error")[1],
        "line 4: input `quantity` must be of type integer, which \"many\" is not"
    );

    bench.write(
        "rows.csv",
        sheet
            .replace("many", "2")
            .replace("Nobody", "Harbour Books"),
    );
    let second = batch().exits(0);
    assert_eq!(column(&second, "skipped"), [true, false, false, true, true]);
    assert_eq!(column(&second, "answer")[4], column(&first, "answer")[4]);

    let placed = shop.orders();
    assert_eq!(
        placed
            .iter()
            .map(|order| &order.session)
            .collect::<HashSet<_>>()
            .len(),
        5
    );
    for (answer, inputs) in column(&second, "answer")
        .iter()
        .zip(column(&second, "inputs"))
    {
        let order = placed.iter().find(|order| *answer == order.number).unwrap();
        assert_eq!(
            json!({ "customer": order.customer, "product": order.product, "quantity": order.quantity }),
            inputs
        );
    }
    gantry(
        &bench,
        &["report", column(&second, "run")[0].as_str().unwrap()],
    )
    .exits(0);
}

#[test]
fn rows_share_one_budget() {
    let model = StandIn::new(Format::Chat, |seen: &Conversation| {
        Answer::text(seen.latest())
    })
    .start();
    let bench = workbench();
    bench.define(&format!(
        "[budget]\nmax_tokens = 1\n{}",
        model.model_table()
    ));
    bench.write(
        "rows.jsonl",
        "{\"task\": \"one\"}\n{\"task\": \"two\"}\n{\"task\": \"three\"}\n",
    );
    let ran = gantry(&bench, &["batch", "agent.toml", "rows.jsonl", "-c", "1"]).exits(1);
    assert_eq!(column(&ran, "status"), ["done", "budget", "budget"]);

    let more = [
        "batch",
        "agent.toml",
        "rows.jsonl",
        "--max-tokens",
        "9999",
        "--requests-per-minute",
        "6000",
    ];
    assert_eq!(
        column(&gantry(&bench, &more).exits(0), "answer"),
        ["one", "two", "three"]
    );
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn ctrl_c_finishes_the_rows_that_have_started() {
    let bench = workbench();
    let command = "echo {n} >> effects; until [ -e go ]; do sleep 0.02; done";
    bench.write(
        "flow.toml",
        format!(
            "version = 1\n[[steps]]\ntool = \"shell_run\"\nargs = {{ command = \"{command}\" }}"
        ),
    );
    bench.define(&format!(
        "flow = \"flow.toml\"\n[inputs]\nn = \"integer\"\n{SHELL}"
    ));
    bench.write("rows.csv", "n\n1\n2\n3\n");
    let arguments = ["batch", "agent.toml", "rows.csv", "-c", "1"];
    let log = std::fs::File::create(bench.path("log")).unwrap();
    let batch = bench
        .gantry()
        .args(arguments)
        .stdout(Stdio::piped())
        .stderr(log)
        .spawn()
        .unwrap();
    eventually("the first row runs", || bench.read("effects").is_some());
    gantry(&bench, &arguments).exits(1).says("is in use");

    signal("INT", [batch.id()]);
    eventually("the signal arrives", || {
        bench.read("log").unwrap().contains("Finishing the rows")
    });
    bench.write("go", "");
    assert_eq!(
        column(&batch.wait_with_output().unwrap().into(), "status"),
        ["done", "cancelled", "cancelled"]
    );
    gantry(&bench, &arguments).exits(0);
    assert_eq!(bench.read("effects").unwrap(), "1\n2\n3\n");
}

#[test]
fn a_row_killed_in_an_action_is_not_run_again_unasked_nor_skipped_under_another_flow() {
    let bench = workbench();
    let flow = |command: &str| {
        bench.write(
            "flow.toml",
            format!(
                "version = 1\n[[steps]]\ntool = \"shell_run\"\nargs = {{ command = \"{command}\" }}"
            ),
        )
    };
    flow("echo {n} >> effects; [ -e go ] || sleep 600");
    bench.define(&format!(
        "flow = \"flow.toml\"\n[inputs]\nn = \"integer\"\n{SHELL}"
    ));
    bench.write("rows.csv", "n\n1\n");
    let batch = |flags: &[&str]| {
        gantry(
            &bench,
            &[&["batch", "agent.toml", "rows.csv"], flags].concat(),
        )
    };
    let mut first = bench
        .gantry()
        .args(["batch", "agent.toml", "rows.csv"])
        .spawn()
        .unwrap();
    eventually("the row runs", || bench.read("effects").is_some());
    first.kill().and_then(|()| first.wait()).unwrap();

    bench.write("go", "");
    assert_eq!(column(&batch(&[]).exits(1), "status"), ["flow_failed"]);
    assert_eq!(column(&batch(&[]).exits(1), "status"), ["unknown"]);
    assert_eq!(bench.read("effects").unwrap(), "1\n");
    batch(&["--retry-unknown"]).exits(0);

    flow("echo other {n}");
    batch(&[])
        .exits(1)
        .says("the instructions or the flow have changed");
    assert_eq!(
        column(&batch(&["--accept-changes"]).exits(0), "skipped"),
        [true]
    );
}

#[test]
fn a_row_that_cannot_be_read_does_not_quote_a_secret() {
    let bench = workbench().env("TOKEN", "dummy-Zq7Xk2");
    bench.write(
        "flow.toml",
        "version = 1\n[[steps]]\ntool = \"shell_run\"\nargs = { command = \": {n} {{token}}\" }",
    );
    bench.define(&format!(
        "flow = \"flow.toml\"\n[inputs]\nn = \"integer\"\n{SHELL}[secrets.token]\nenv = \"TOKEN\"\ntools = [\"shell_run\"]"
    ));
    bench.write("rows.csv", "n\ndummy-Zq7Xk2\n");
    let ran = gantry(&bench, &["batch", "agent.toml", "rows.csv"]).exits(1);
    assert_eq!(
        column(&ran, "error"),
        ["line 2: input `n` must be of type integer, which \"{{token}}\" is not"]
    );
}
