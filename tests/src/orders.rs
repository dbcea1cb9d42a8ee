//! The demo's agent, aimed at a shop of the test's own, and a stand-in model that can do its task.

use gantry_demo::Shop;
use gantry_runtime::testing::{current_view, find_ref};
use serde_json::{Value, json};

use crate::stand_in::{Answer, Conversation};

/// The shop's password, to be given to the agent as `SHOP_PASSWORD`.
pub const PASSWORD: &str = "shop-secret-5150";
/// The demo's flow, which its definition expects in `flows/orders.toml`.
pub const FLOW: &str = include_str!("../../agents/flows/orders.toml");
/// The demo's inputs, as arguments of `gantry run`.
pub const INPUTS: [&str; 3] = [
    "--input=customer=Harbour Cafe",
    "--input=product=Paper cups",
    "--input=quantity=250",
];

/// A shop on a free port and a thread of its own, so that blocking code can use it.
pub fn shop() -> (Shop, tokio::runtime::Runtime) {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .expect("a runtime");
    let shop = runtime
        .block_on(async { Shop::serve(0, PASSWORD) })
        .expect("a free port");
    (shop, runtime)
}

/// The demo's definition, for `shop`.
pub fn definition(shop: &Shop) -> String {
    include_str!("../../agents/orders.toml").replace(
        &format!("http://127.0.0.1:{}", gantry_demo::PORT),
        shop.url(),
    )
}

/// Does the task of [`INPUTS`], knowing nothing but the text that it is sent.
pub fn clerk(seen: &Conversation) -> Answer {
    let view = current_view(&seen.texts().collect::<Vec<_>>().join("\n"));
    let on = |shown: &str, role: &str, name: &str, mut arguments: Value| {
        arguments["ref"] = find_ref(shown, role, name).into();
        arguments
    };
    let fill = |role, name, text: &str| on(&view, role, name, json!({ "text": text }));
    let button = |name| on(&view, "button", name, json!({}));

    if let Some((_, rest)) = view.split_once("Order number") {
        Answer::text(
            rest.split('"')
                .find(|text| text.starts_with("HS-"))
                .unwrap_or("none"),
        )
    } else if view.contains("Sign in") {
        Answer::call("browser_type", fill("textbox", "Email", gantry_demo::EMAIL))
            .and_call("browser_type", fill("textbox", "Password", "{{password}}"))
            .and_call("browser_click", button("Sign in"))
    } else if view.contains("Place order") {
        Answer::call(
            "browser_select",
            on(
                &view,
                "combobox",
                "Product",
                json!({ "option": "Paper cups" }),
            ),
        )
        .and_call("browser_type", fill("spinbutton", "Quantity", "250"))
        .and_call("browser_click", button("Place order"))
    } else if let Some((_, row)) = view.split_once("row \"Harbour Cafe\"") {
        Answer::call(
            "browser_click",
            on(
                row.split("row ").next().unwrap_or(row),
                "link",
                "New order",
                json!({}),
            ),
        )
    } else {
        Answer::call("browser_type", fill("searchbox", "Name", "Harbour Cafe"))
            .and_call("browser_click", button("Search"))
    }
}
