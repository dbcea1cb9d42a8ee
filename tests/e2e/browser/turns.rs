//! Several calls that a model decided on from one view, and that run with no view between them.

use gantry_runtime::testing::{ScriptedModel, calls, find_ref, text_of};
use gantry_runtime::{GantryEngine, Job, spec};
use gantry_tests::site::Site;
use serde_json::{Value, json};

use super::{assert_has, assert_lacks};

/// A tool, its target's role and name, and its other arguments.
type Call = (&'static str, &'static str, &'static str, Value);

/// Plays one turn on `html`, and gives all that the model was sent.
async fn turn(html: &str, turn: Vec<Call>) -> String {
    let site = Site::start();
    let definition = format!(
        "[agent]\nname = \"clerk\"\n[perception.page]\nkind = \"web_page\"\nurl = \"{}\"\n[tools.browser]\nweb_page = \"page\"",
        site.page(html)
    );
    let model = ScriptedModel::new().respond(move |request| {
        let aimed = turn.into_iter().map(|(tool, role, name, mut arguments)| {
            arguments["ref"] = find_ref(&text_of(request), role, name).into();
            (tool, arguments)
        });
        Ok(calls(aimed))
    });
    let model = model.answer("Done.");
    let definition = spec::check_text(&definition, "clerk.toml")
        .unwrap()
        .definition;
    let engine = GantryEngine::new(definition).model(model.clone());
    let outcome = engine.run(Job::new().task("Go on.")).await.unwrap();
    assert_eq!(outcome.status(), "done");
    model.transcript()
}

fn type_in(name: &'static str, text: &str) -> Call {
    ("browser_type", "textbox", name, json!({ "text": text }))
}

fn click(name: &'static str) -> Call {
    ("browser_click", "button", name, json!({}))
}

#[tokio::test]
async fn what_an_edit_itself_changes_does_not_stop_the_turn() {
    let preview = "<main><form><input aria-label=Title oninput='shown.innerText = value'><input aria-label=Body>
        <button type=button onclick=\"innerText = 'Published'\">Publish</button></form><div><h1 id=shown>Untitled</h1></div></main>";
    let steps = vec![
        type_in("Title", "Harbour"),
        type_in("Body", "News"),
        click("Publish"),
    ];
    assert_has(&turn(preview, steps).await, "\"Published\"");

    let items = "<table><tr><td><input aria-label=Amount oninput=\"total.innerText = '$' + value * 120\"><td id=total>$120<td><input aria-label=Note>
        <tr><td><input aria-label=Other><td>$45<td><input aria-label=More></table>";
    let steps = vec![type_in("Amount", "2"), type_in("Note", "Urgent")];
    assert_has(&turn(items, steps).await, "value=\"Urgent\"");

    let labels = "<label>Email <input oninput=\"after(document.createElement('i'))\"></label><label>Town <input></label>";
    let steps = vec![type_in("Email", "ann"), type_in("Email", "ann@x.org")];
    assert_has(&turn(labels, steps).await, "value=\"ann@x.org\"");

    let dialog = "<div role=dialog><h2>Rename</h2><p id=fault>That name is taken.</p>
        <input aria-label=Name oninput=fault.remove()><button onclick=\"innerText = 'Renamed'\">Rename</button></div>";
    let steps = vec![type_in("Name", "b.txt"), click("Rename")];
    assert_has(&turn(dialog, steps).await, "\"Renamed\"");
}

#[tokio::test]
async fn an_edit_that_sorts_the_rows_again_stops_the_turn() {
    let rows = "<table><tr><td id=first>Ann<td><input aria-label=Rank oninput=\"first.innerText = 'Bob'; second.innerText = 'Ann'\">
        <td><button onclick=\"first.innerText = 'Removed'\">Remove</button>
        <tr><td id=second>Bob<td><input aria-label=Other><td><button>Keep</button></table>";
    let seen = turn(
        rows,
        vec![type_in("Rank", "Bob"), click("Remove"), click("Keep")],
    )
    .await;
    assert_has(&seen, "in a different row");
    assert_has(&seen, "not run");
    assert_lacks(&seen, "Removed");
}

#[tokio::test]
async fn a_heading_that_only_has_the_edit_in_it_names_another_record() {
    let pane = "<div><h2 id=order>Order 2041</h2><input aria-label=Amount oninput=\"order.innerText = 'Order 1007'\">
        <button onclick=\"innerText = 'Refunded'\">Refund</button></div>";
    let seen = turn(pane, vec![type_in("Amount", "100"), click("Refund")]).await;
    assert_has(&seen, "different heading");
    assert_lacks(&seen, "Refunded");
}
