//! The demo's flow for many rows, beside the same steps through Playwright MCP.

use std::collections::HashSet;
use std::io::{BufRead as _, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use gantry_demo::{CUSTOMERS, EMAIL, PRODUCTS, Shop};
use gantry_tests::orders::{self, PASSWORD};
use serde_json::json;

use super::peers::{Peer, Tool, is_chromium, processes_of};
use crate::measure::{gantry, memory_mb, table};

const ROWS: usize = 500;
const CONCURRENCY: usize = 8;
const PEER_ROWS_EACH: usize = 3;

/// A row's customer, product and quantity. The quantity tells rows apart.
fn row(number: usize) -> (&'static str, &'static str, usize) {
    (
        CUSTOMERS[number % CUSTOMERS.len()].0,
        PRODUCTS[number % PRODUCTS.len()].0,
        number,
    )
}

pub fn run() -> Result<()> {
    let (rate, memory) = with_gantry()?;
    eprintln!("Gantry: {rate:.2} rows a second, {memory:?}");
    let rows = [
        ("`gantry batch`, an isolated context for each row", rate),
        (
            "Playwright MCP, an isolated context for each row",
            with_playwright(true)?,
        ),
        (
            "Playwright MCP, one context for all of a worker's rows",
            with_playwright(false)?,
        ),
    ];
    table(
        &["Concurrency 8", "Rows a second"],
        &rows.map(|(name, rate)| vec![name.into(), format!("{rate:.2}")]),
    );
    table(&["After row", "Gantry, MB", "Chromium, MB (PSS)"], &memory);
    Ok(())
}

/// Fails unless each row was placed once, rightly, under a sign-in of its own.
fn audit(shop: &Shop, rows: usize) -> Result<()> {
    let orders = shop.orders();
    let sessions: HashSet<_> = orders.iter().map(|order| &order.session).collect();
    let quantities: HashSet<_> = orders.iter().map(|order| order.quantity).collect();
    ensure!(
        [orders.len(), sessions.len(), quantities.len()] == [rows; 3],
        "{} orders under {} sign-ins",
        orders.len(),
        sessions.len()
    );
    let is_right = |order: &gantry_demo::Order| {
        (order.customer, order.product, order.quantity as usize) == row(order.quantity as usize)
    };
    ensure!(orders.iter().all(is_right), "an order is not its row's");
    Ok(())
}

fn with_gantry() -> Result<(f64, Vec<Vec<String>>)> {
    let ((shop, _server), folder) = (Shop::in_background(PASSWORD)?, tempfile::tempdir()?);
    let sheet: String = (1..=ROWS)
        .map(row)
        .map(|(customer, product, quantity)| format!("{customer},{product},{quantity}\n"))
        .collect();
    std::fs::create_dir(folder.path().join("flows"))?;
    std::fs::write(folder.path().join("flows/orders.toml"), orders::FLOW)?;
    std::fs::write(
        folder.path().join("agent.toml"),
        orders::definition(shop.url()),
    )?;
    std::fs::write(
        folder.path().join("rows.csv"),
        format!("customer,product,quantity\n{sheet}"),
    )?;

    let mut command = Command::new(gantry()?);
    command.args([
        "batch",
        "agent.toml",
        "rows.csv",
        "--concurrency",
        &CONCURRENCY.to_string(),
    ]);
    let start = Instant::now();
    let mut batch = command
        .env("SHOP_PASSWORD", PASSWORD)
        .current_dir(&folder)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let mut memory = Vec::new();
    for (line, done) in BufReader::new(batch.stdout.take().context("no output")?)
        .lines()
        .zip(1..)
    {
        let line = line?;
        ensure!(line.contains("\"status\":\"done\""), "{line}");
        if [50, 250, 450].contains(&done) {
            let chromium = processes_of(&folder).filter(is_chromium);
            let shared: f64 = chromium
                .filter_map(|process| process.memory_mb("Pss"))
                .sum();
            memory.push(vec![
                done.to_string(),
                format!("{:.0}", memory_mb(batch.id(), "VmRSS")?),
                format!("{shared:.0}"),
            ]);
        }
    }
    batch.wait()?;
    let rate = ROWS as f64 / start.elapsed().as_secs_f64();
    audit(&shop, ROWS).map(|()| (rate, memory))
}

/// At its fastest: no snapshots, no settling, selectors for refs, and its start-up not counted.
fn with_playwright(isolated: bool) -> Result<f64> {
    let (shop, _server) = Shop::in_background(PASSWORD)?;
    let warmed = (0..CONCURRENCY).map(|_| {
        let home = tempfile::tempdir()?;
        let mut peer = Peer::with(
            Tool::Playwright,
            Tool::Playwright.command(&home)?.arg("--snapshot-mode=none"),
            home,
        );
        peer.navigate(shop.url()).map(|_| peer)
    });
    let mut workers = warmed.collect::<Result<Vec<_>>>()?;

    let start = Instant::now();
    std::thread::scope(|scope| {
        let threads = workers.iter_mut().enumerate().map(|(worker, peer)| {
            let (mut rows, shop) = (
                worker * PEER_ROWS_EACH + 1..=(worker + 1) * PEER_ROWS_EACH,
                &shop,
            );
            scope.spawn(move || {
                rows.try_for_each(|number| place_order(peer, shop, number, isolated))
            })
        });
        threads
            .collect::<Vec<_>>()
            .into_iter()
            .try_for_each(|thread| thread.join().map_err(|_| anyhow!("a worker failed"))?)
    })?;
    let rows = CONCURRENCY * PEER_ROWS_EACH;
    let rate = rows as f64 / start.elapsed().as_secs_f64();
    eprintln!("Playwright MCP: {rate:.2} rows a second");
    audit(&shop, rows).map(|()| rate)
}

fn place_order(peer: &mut Peer, shop: &Shop, number: usize, isolated: bool) -> Result<()> {
    let (customer, product, quantity) = row(number);
    peer.navigate(&format!("{}/sign-in", shop.url()))?;
    let steps = [
        (
            "browser_type",
            json!({ "target": "[name=email]", "text": EMAIL }),
        ),
        (
            "browser_type",
            json!({ "target": "[name=password]", "text": PASSWORD }),
        ),
        ("browser_click", json!({ "target": "button" })),
        (
            "browser_type",
            json!({ "target": "[name=name]", "text": customer, "submit": true }),
        ),
        ("browser_wait_for", json!({ "text": "Results for" })),
        (
            "browser_click",
            json!({ "target": format!("tr:has-text(\"{customer}\") a") }),
        ),
        (
            "browser_select_option",
            json!({ "target": "select", "values": [product] }),
        ),
        (
            "browser_type",
            json!({ "target": "[name=quantity]", "text": quantity.to_string() }),
        ),
        ("browser_click", json!({ "target": "button" })),
    ];
    for (tool, arguments) in steps {
        peer.call(tool, arguments)?;
    }
    ensure!(peer.observe()?.contains("HS-"), "no order number is shown");
    if isolated {
        peer.call("browser_close", json!({}))?;
    }
    Ok(())
}
