//! Buttons, links and dialogs.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::Solvers;
use super::player::{Player, named, numbers};

pub const SOLVERS: Solvers = &[
    ("click-test", |p| p.click("^button")),
    ("click-test-2 click-test-transfer", |p| {
        let [name] = p.asked(r"button (\w+)")?;
        p.push(&name)
    }),
    ("click-button unicode-test", |p| p.push(&p.quoted()?)),
    ("click-button-sequence", |p| {
        p.push("ONE").and_then(|()| p.push("TWO"))
    }),
    ("click-link", |p| p.click(&named("clickable", &p.quoted()?))),
    ("click-dialog", |p| p.push("Close")),
    ("click-dialog-2", |p| match p.quoted()?.as_str() {
        "x" => p.push("Close"),
        name => p.push(name),
    }),
    ("click-widget", widget),
    ("button-delay", delay),
    ("ascending-numbers", ascending),
    ("find-greatest", greatest_card),
    ("generate-number", generate),
    ("guess-number", guess),
    ("odd-or-even", odd_or_even),
];

fn widget(p: &mut Player) -> Result<()> {
    let kind = p.quoted()?;
    let is_text = kind.starts_with("text");
    let lines = p.all(if is_text { "^textbox" } else { &kind })?;
    let fits = |said: &str| {
        if is_text {
            said.contains(" multiline") == (kind == "textarea")
        } else {
            said.starts_with(&kind)
        }
    };
    p.click_on(
        lines
            .iter()
            .find(|line| fits(&line.said))
            .context("no such widget")?,
    )
}

fn delay(p: &mut Player) -> Result<()> {
    let [seconds] = p.asked(r"wait (\d+)")?;
    let (one, two) = (
        p.first(&named("button", "ONE"))?,
        p.first(&named("button", "TWO"))?,
    );
    let start = Instant::now();
    p.click_on(&one)?;
    std::thread::sleep(Duration::from_secs(seconds.parse()?).saturating_sub(start.elapsed()));
    p.click_on(&two)
}

/// The first click covers the numbers with tiles, which come in the order that the numbers had.
fn ascending(p: &mut Player) -> Result<()> {
    let mut shown: Vec<_> = p
        .all("^clickable")?
        .into_iter()
        .map(|line| line.name)
        .collect();
    for number in 1..=shown.len() {
        let place = shown
            .iter()
            .position(|name| *name == number.to_string())
            .context("a number is missing")?;
        p.click_nth("^clickable", place)?;
        shown.remove(place);
    }
    Ok(())
}

fn greatest_card(p: &mut Player) -> Result<()> {
    let mut turned = Vec::new();
    for card in p.all("^clickable")? {
        p.click_on(&card)?;
        turned.push((numbers(&p.first(r#"^clickable ""#)?.name), card));
    }
    let (_, greatest) = turned
        .iter()
        .max_by_key(|(value, _)| value)
        .context("no cards")?;
    p.click_on(greatest)?;
    p.submit()
}

fn generate(p: &mut Player) -> Result<()> {
    let [rule, limit] = p.asked(r"(less|greater|odd|even)(?: than (\d+))?")?;
    let limit: i64 = limit.parse().unwrap_or_default();
    loop {
        p.push("Generate")?;
        let number: i64 = p.first(r#"^"\d+"$"#)?.name.parse()?;
        let fits = match rule.as_str() {
            "less" => number < limit,
            "greater" => number > limit,
            parity => (number % 2 == 0) == (parity == "even"),
        };
        if fits {
            return p.submit();
        }
    }
}

fn guess(p: &mut Player) -> Result<()> {
    let (mut low, mut high) = (0, 9);
    while low <= high {
        let middle = (low + high) / 2;
        p.fill("^spinbutton", 0, &middle.to_string())?;
        p.submit()?;
        match p.all("number is (higher|lower)")?.first() {
            Some(hint) if hint.name.contains("higher") => low = middle + 1,
            Some(_) => high = middle - 1,
            None => return Ok(()),
        }
    }
    bail!("the hints rule out every number")
}

fn odd_or_even(p: &mut Player) -> Result<()> {
    for (row, number) in p.all(r#"^"-?\d+"$"#)?.iter().enumerate() {
        let is_even = number.name.parse::<i64>()? % 2 == 0;
        p.click_nth(&named("button", if is_even { "Even" } else { "Odd" }), row)?;
    }
    p.submit()
}
