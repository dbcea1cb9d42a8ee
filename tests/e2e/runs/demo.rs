//! The demo's task, in real Chromium: by its flow, and by a model over each wire format.

use std::sync::{Arc, Mutex};

use gantry_tests::orders::{self, clerk};
use gantry_tests::stand_in::{Conversation, Format, StandIn};

use super::{gantry, journal, order_desk, place_order};

#[test]
fn the_flow_places_the_order_and_shows_each_step() {
    let (shop, _server) = super::shop();
    let bench = order_desk(&shop, "");
    let ran = place_order(&bench, &[]).exits(0);

    assert_eq!(ran.stdout, "HS-1001\n");
    let placed: Vec<_> = shop
        .orders()
        .iter()
        .map(|order| (order.customer, order.product, order.quantity))
        .collect();
    assert_eq!(placed, [("Harbour Cafe", "Paper cups", 250)]);
    assert!(
        !std::fs::read_to_string(journal(&bench))
            .unwrap()
            .contains(orders::PASSWORD)
    );
    let filters = vec![
        (r"\d+ ms", "_ ms"),
        (r"\(run [^)]+\)", "(run _)"),
        (r"127\.0\.0\.1:\d+", "shop"),
    ];
    insta::with_settings!({ filters => filters }, { insta::assert_snapshot!(ran.stderr) });
}

#[test]
fn a_model_places_the_order_through_each_wire_format() {
    for format in Format::ALL {
        let (shop, _server) = super::shop();
        let transcript = Arc::new(Mutex::new(String::new()));
        let kept = Arc::clone(&transcript);
        let model = StandIn::new(format, move |seen: &Conversation| {
            *kept.lock().unwrap() = seen.shown();
            clerk(seen)
        })
        .start();
        let result = place_order(
            &order_desk(&shop, &model.model_table()),
            &["--no-flow", "--json"],
        )
        .exits(0)
        .json();

        assert_eq!(
            (&result["status"], &result["answer"], &result["steps"]),
            (&"done".into(), &"HS-1001".into(), &5.into())
        );
        assert_eq!(result["usage"]["input_tokens"], model.usage().input_tokens);
        assert_eq!(
            (shop.orders().len(), shop.orders()[0].customer),
            (1, "Harbour Cafe")
        );
        assert_eq!(model.rejections(), [""; 0]);
        assert!(
            model
                .exchanges()
                .iter()
                .all(|exchange| !exchange.raw.contains(orders::PASSWORD))
        );
        let transcript = transcript
            .lock()
            .unwrap()
            .replace(&shop.url()["http://".len()..], "shop");
        insta::allow_duplicates! { insta::assert_snapshot!("transcript", transcript) }
    }
}

#[test]
fn what_is_missing_is_reported_before_a_browser_starts() {
    let (shop, _server) = super::shop();
    let bench = order_desk(&shop, "");
    let browser = "executable = \"./browser\"\n[tools.browser]";
    bench.write(
        "agent.toml",
        orders::definition(shop.url()).replace("[tools.browser]", browser),
    );
    bench.sh("printf '#!/bin/sh\\ntouch started' > browser; chmod +x browser");

    let without = |variable: &str, arguments: &[&str]| -> super::Ran {
        bench
            .gantry()
            .env_remove(variable)
            .args(["run", "agent.toml"])
            .args(orders::INPUTS)
            .args(arguments)
            .output()
            .unwrap()
            .into()
    };
    without("ANTHROPIC_API_KEY", &["--model", "anthropic:m"])
        .exits(1)
        .says("set the environment variable ANTHROPIC_API_KEY");
    without("SHOP_PASSWORD", &[])
        .exits(1)
        .says("set the environment variable SHOP_PASSWORD");
    gantry(&bench, &["run", "agent.toml"])
        .exits(2)
        .says("input `customer` is missing");
    assert_eq!(bench.read("started"), None);
}

#[test]
fn observe_shows_the_first_request_and_its_size_without_a_model() {
    let (shop, _server) = super::shop();
    let shown = gantry(&order_desk(&shop, ""), &["observe", "agent.toml"])
        .exits(0)
        .stdout;
    let filters = vec![(r"\d+ tokens", "_ tokens"), (r"127\.0\.0\.1:\d+", "shop")];
    insta::with_settings!({ filters => filters }, { insta::assert_snapshot!(shown) });
}
