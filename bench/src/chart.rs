//! Draws docs/benchmarks.svg from the first table of docs/benchmarks.md, so that the two agree.

use std::path::Path;

use anyhow::{Context, Result};
use maud::{Markup, html};

/// How the rows to draw begin.
const MEASURES: [&str; 6] = [
    "Observation, median page",
    "Observation, docs of",
    "Click a button on a small form",
    "Click a menu on a long page",
    "First observation",
    "Own memory",
];
const PANEL_WIDTH: usize = 420;
const NAME_WIDTH: usize = 145;
const LONGEST_BAR: f64 = 205.0;
const LINE: usize = 20;

/// The chart has a background of its own, so it is legible whatever the page's is.
const STYLE: &str = "text{font:13px system-ui,sans-serif;fill:#1f2328}.strong{font-weight:600}\
    .paper{fill:#fff}.peer{fill:#9aa4af}.ours{fill:#0969da}\
    @media(prefers-color-scheme:dark){text{fill:#e6edf3}.paper{fill:#0d1117}.peer{fill:#656c76}.ours{fill:#4493f8}}";

pub fn run() -> Result<()> {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("docs");
    let page = std::fs::read_to_string(docs.join("benchmarks.md"))?;
    std::fs::write(
        docs.join("benchmarks.svg"),
        draw(&page)?.into_string() + "\n",
    )?;
    println!("Drew docs/benchmarks.svg from the figures in docs/benchmarks.md.\n");
    Ok(())
}

fn draw(page: &str) -> Result<Markup> {
    let rows = page
        .lines()
        .filter_map(|line| line.strip_prefix('|')?.strip_suffix('|'));
    let rows: Vec<Vec<_>> = rows
        .map(|row| row.split('|').map(str::trim).collect())
        .collect();
    let header = rows.iter().position(|row| row.get(1) == Some(&"Gantry"));
    let table = &rows[header.context("no table has Gantry in its first column")?..];
    let (tools, height) = (&table[0][1..], (table[0].len() + 1) * LINE);
    let panels = MEASURES.iter().map(|measure| {
        let row = table.iter().find(|row| row[0].starts_with(measure));
        let row = row.with_context(|| format!("no row begins {measure:?}"))?;
        let figures = row[1..].iter().map(|cell| cell.replace(',', "").parse());
        Ok(panel(
            &row[0].replace('`', ""),
            tools,
            &figures.collect::<Result<Vec<_>, _>>()?,
        ))
    });
    let panels = panels.collect::<Result<Vec<_>>>()?;
    let (width, whole_height) = (
        2 * PANEL_WIDTH + LINE,
        panels.len().div_ceil(2) * height + LINE,
    );
    Ok(html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(whole_height) viewBox={ "0 0 " (width) " " (whole_height) } role="img" {
            title { "Gantry beside its peers. Shorter is better." }
            style { (STYLE) }
            rect.paper width="100%" height="100%" rx="6" {}
            @for (index, panel) in panels.iter().enumerate() {
                g transform={ "translate(" (LINE + index % 2 * PANEL_WIDTH) " " (LINE / 2 + index / 2 * height) ")" } { (panel) }
            }
        }
    })
}

fn panel(title: &str, tools: &[&str], figures: &[f64]) -> Markup {
    let scale = LONGEST_BAR / figures.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    html! {
        text.strong y=(LINE) { (title) }
        @for (index, (tool, figure)) in tools.iter().zip(figures).enumerate() {
            @let (ours, y, length) = (index == 0, (index + 2) * LINE, (figure * scale).ceil() as usize);
            text.strong[ours] y=(y) { (tool) }
            rect.ours[ours].peer[!ours] x=(NAME_WIDTH) y=(y - 12) width=(length) height="14" {}
            text.strong[ours] x=(NAME_WIDTH + length + 6) y=(y) { (format!("{figure:.*}", usize::from(*figure < 10.0))) }
        }
    }
}
