//! The demo's agent, aimed at a shop of the test's own, and a stand-in model that can do its task.

use gantry_runtime::testing::find_ref;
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

/// The demo's definition, with its shop moved to `url`.
pub fn definition(url: &str) -> String {
    let text = include_str!("../../agents/orders.toml");
    let own = text.split('"').find(|value| value.starts_with("http://"));
    text.replace(own.expect("the definition names its shop"), url)
}

/// Does the task of [`INPUTS`], knowing nothing but the text that it is sent.
pub fn clerk(seen: &Conversation) -> Answer {
    let view = seen.view();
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
        let mut words = seen.instructions.split([' ', ',']);
        let email = words.find(|word| word.contains('@')).unwrap_or_default();
        Answer::call("browser_type", fill("textbox", "Email", email))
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
