//! The browser's tools, on a form above a table.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::response::Html;
use gantry_runtime::gantry_agent;
use gantry_runtime::testing::find_ref;
use gantry_tests::loopback::Loopback;
use serde_json::json;

use super::player::Player;
use super::{Interface, Subject, Times};

/// The definitions are checked while this compiles, so their address is fixed.
const PORT: u16 = 27631;
const USUAL_ROWS: usize = 200;
const ROUNDS: usize = 3;

const FORM: &str = r#"<!doctype html><title>Customers</title><link rel=icon href=data:,><h1>Customers</h1>
<p><label>Name <input id=who></label> <label>Password <input id=password type=password></label>
<label>Plan <select id=plan><option>Plan 0<option>Plan 1<option>Plan 2</select></label>
<label>Contract <input id=contract type=file></label>
<p><button id=save onclick="out.textContent = 'Saved ' + who.value">Save</button>
<button id=ask onclick="out.textContent = confirm('Sure?')">Ask</button> <a href=/all download>Export</a>
<span id=card role=button draggable=true ondragstart="event.dataTransfer.setData('text', 'card')">Card</span>
<span id=bin role=button ondragover="event.preventDefault()" ondrop="out.textContent = 'Dropped'">Bin</span>
<p id=out role=status style="position: fixed; top: 0; right: 1em"></p><table>"#;

#[gantry_agent("agents/page.toml")]
struct PageAgent;

/// Serves the page at the scale that was last set.
pub struct Customers {
    scale: Arc<AtomicUsize>,
    server: Loopback,
}

impl Customers {
    pub fn serve() -> Result<Self> {
        let scale = Arc::new(AtomicUsize::new(1));
        let current = Arc::clone(&scale);
        let row = |n| {
            format!(
                "<tr><td>Customer {n}<td>c{n}@example.com<td>{n} Quay Street<td>{n}.50\
                 <td><button id=open{n} onclick=\"out.textContent = 'Opened {n}'\">Open</button>"
            )
        };
        let routes = Router::new().fallback(async move || {
            let rows = 1..=USUAL_ROWS * current.load(Ordering::Relaxed);
            Html(FORM.to_owned() + &rows.map(row).collect::<String>())
        });
        let server = Loopback::on(PORT, routes).with_context(|| format!("port {PORT}"))?;
        Ok(Self { scale, server })
    }

    pub fn url(&self) -> &str {
        &self.server.origin
    }

    pub fn set_scale(&self, scale: usize) {
        self.scale.store(scale, Ordering::Relaxed);
    }
}

pub fn time_calls() -> Result<()> {
    let (site, mut times) = (Customers::serve()?, Times::default());
    std::fs::write("contract.txt", "signed")?;
    let subject = Subject::new("page", PageAgent.agent().engine())?;
    subject.play(&Interface::GANTRY, &mut times, |player, scale| {
        site.set_scale(scale);
        player.call("browser_observe", json!({}))?;
        (0..ROUNDS).try_for_each(|round| with_gantry(player, site.url(), round))
    })?;
    subject.play(&[Interface::Playwright], &mut times, |player, scale| {
        site.set_scale(scale);
        player.call("browser_navigate", json!({ "url": site.url() }))?;
        // On the large page one round takes long enough.
        (0..ROUNDS.div_ceil(scale)).try_for_each(|_| with_playwright(player, site.url()))
    })?;
    times.print("Browser");
    Ok(())
}

fn with_gantry(p: &mut Player, url: &str, round: usize) -> Result<()> {
    p.time(
        "Navigate",
        "browser_navigate",
        json!({ "url": format!("{url}/{round}") }),
    )?;
    let view = p.time("Observe", "browser_observe", json!({}))?;
    let on =
        |role, name| find_ref(&view, role, name).with_context(|| format!("no {name} in {view}"));
    let (name, save) = (on("textbox", "Name")?, on("button", "Save")?);
    p.time(
        "Type",
        "browser_type",
        json!({ "ref": name, "text": "Robin" }),
    )?;
    p.time("Press a key", "browser_press", json!({ "key": "Home" }))?;
    p.time(
        "Type a secret",
        "browser_type",
        json!({ "ref": on("textbox", "Password")?, "text": "{{token}}" }),
    )?;
    p.time(
        "Select",
        "browser_select",
        json!({ "ref": on("combobox", "Plan")?, "option": "Plan 1" }),
    )?;
    p.time("Hover", "browser_hover", json!({ "ref": save }))?;
    let saved = p.time("Click", "browser_click", json!({ "ref": save }))?;
    ensure!(saved.contains("Saved Robin"), "{saved}");
    p.time(
        "Wait for text that is there",
        "browser_wait",
        json!({ "text": "Saved" }),
    )?;
    p.time(
        "Drag",
        "browser_drag",
        json!({ "ref": on("button", "Card")?, "to": on("button", "Bin")? }),
    )?;
    p.under_lens("browserTab", "Customers", |p, lens| {
        let arguments = json!({ "ref": save, "lensId": lens });
        p.time("Click under a lens", "browser_click", arguments)
    })?;
    p.time(
        "Upload",
        "browser_upload",
        json!({ "ref": on("button", "Contract")?, "paths": ["contract.txt"] }),
    )?;
    let export = json!({ "ref": on("link", "Export")? });
    let exported = p.time("Download the page", "browser_click", export)?;
    ensure!(exported.contains("Downloaded"), "{exported}");
    p.call("browser_click", json!({ "ref": on("button", "Ask")? }))?;
    p.time(
        "Answer a dialog",
        "browser_dialog",
        json!({ "accept": true }),
    )?;
    p.time("List tabs", "browser_tab", json!({}))?;
    p.time(
        "Evaluate",
        "browser_evaluate",
        json!({ "script": "document.title" }),
    )?;
    let cut = p.call(
        "browser_evaluate",
        json!({ "script": "document.body.innerHTML" }),
    )?;
    let id = cut
        .split_once("read_more id=\"")
        .and_then(|(_, rest)| rest.split('"').next());
    let rest = json!({ "id": id.context("the result was not cut")?, "offset": 20_000 });
    p.time("Read on in a cut result", "read_more", rest)?;
    p.time("Wait for no time", "wait", json!({ "seconds": 0 }))?;
    p.time("Screenshot", "browser_screenshot", json!({}))?;
    p.time(
        "Highlight",
        "browser_highlight",
        json!({ "text": "Customers" }),
    )?;
    p.time("Read", "browser_read", json!({}))?;
    p.time("Scroll", "browser_scroll", json!({ "direction": "down" }))?;
    let found = p.time(
        "Find a button by its row",
        "browser_find",
        json!({ "name": "Open", "within": "Customer 150" }),
    )?;
    let open = find_ref(&found, "button", "Open").context("no button was found")?;
    let opened = p.time(
        "Click it, far below",
        "browser_click",
        json!({ "ref": open }),
    )?;
    ensure!(opened.contains("Opened 150"), "{opened}");
    Ok(())
}

fn with_playwright(p: &mut Player, url: &str) -> Result<()> {
    p.time("Navigate", "browser_navigate", json!({ "url": url }))?;
    p.time("Observe", "browser_snapshot", json!({}))?;
    p.time(
        "Type",
        "browser_type",
        json!({ "target": "#who", "text": "Robin" }),
    )?;
    p.time("Press a key", "browser_press_key", json!({ "key": "Home" }))?;
    p.time(
        "Select",
        "browser_select_option",
        json!({ "target": "#plan", "values": ["Plan 1"] }),
    )?;
    p.time("Hover", "browser_hover", json!({ "target": "#save" }))?;
    p.time("Click", "browser_click", json!({ "target": "#save" }))?;
    p.time(
        "Wait for text that is there",
        "browser_wait_for",
        json!({ "text": "Saved" }),
    )?;
    p.time(
        "Drag",
        "browser_drag",
        json!({ "startTarget": "#card", "endTarget": "#bin" }),
    )?;
    p.call("browser_click", json!({ "target": "#ask" }))?;
    p.time(
        "Answer a dialog",
        "browser_handle_dialog",
        json!({ "accept": true }),
    )?;
    p.time("List tabs", "browser_tabs", json!({ "action": "list" }))?;
    p.time(
        "Evaluate",
        "browser_evaluate",
        json!({ "function": "() => document.title" }),
    )?;
    p.time(
        "Screenshot",
        "browser_take_screenshot",
        json!({ "scale": "css" }),
    )?;
    p.time(
        "Find a button by its row",
        "browser_find",
        json!({ "text": "Customer 150" }),
    )?;
    p.time(
        "Click it, far below",
        "browser_click",
        json!({ "target": "#open150" }),
    )?;
    Ok(())
}
