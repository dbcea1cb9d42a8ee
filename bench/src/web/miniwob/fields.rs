//! Text fields, passwords and tables.

use anyhow::{Context, Result};
use gantry_view::texts_of_line;
use serde_json::json;

use super::Solvers;
use super::player::{Player, captured, named};

pub const SOLVERS: Solvers = &[
    ("focus-text", |p| p.click("^textbox")),
    ("focus-text-2", |p| {
        p.click_nth("^textbox", p.place("input")?)
    }),
    ("enter-text enter-text-dynamic", |p| p.answer(&p.quoted()?)),
    ("enter-text-2", |p| match p.quoted()? {
        text if p.task.contains("upper case") => p.answer(&text.to_uppercase()),
        text => p.answer(&text.to_lowercase()),
    }),
    ("enter-password", |p| {
        p.fill("^textbox", 0, &p.quoted()?)?;
        p.answer(&p.quoted()?)
    }),
    ("login-user login-user-popup", log_in),
    ("text-transform", |p| {
        let letters = p.nth("^\"", 1)?.name;
        p.answer(&letters.replace(' ', ""))
    }),
    ("find-word", word),
    ("simple-arithmetic", arithmetic),
    ("simple-algebra", algebra),
    ("read-table", |p| {
        let [key] = p.asked("value of (.*) into")?;
        let value = cell_beside(p, &key)?;
        p.answer(&value)
    }),
    ("read-table-2", copy_cells),
    ("multi-layouts multi-orderings", film_search),
];

/// A popup may take the place of the form when a field gets the focus.
fn log_in(p: &mut Player) -> Result<()> {
    let texts: [_; 2] = p.asked(r#"username "(.*)" and the password "(.*)""#)?;
    for (field, text) in p.all("^textbox")?.iter().zip(texts) {
        p.click_on(field)?;
        if let Some(cancel) = p.all(&named("button", "Cancel"))?.first() {
            p.click_on(cancel)?;
        }
        p.act("type", field, json!({ "text": text }))?;
    }
    p.click("^button")
}

fn word(p: &mut Player) -> Result<()> {
    let paragraph = p.nth("^\"", 1)?.name;
    let word = paragraph
        .split(' ')
        .nth(p.place("word")?)
        .context("too few words")?;
    p.answer(word.trim_matches(['.', ',']))
}

fn arithmetic(p: &mut Player) -> Result<()> {
    let [left, sign, right] = captured(r"(\d+) (.) (\d+)", &p.first("=")?.name)?;
    let (left, right): (i64, i64) = (left.parse()?, right.parse()?);
    let result = match sign.as_str() {
        "+" => left + right,
        "-" => left - right,
        _ => left * right,
    };
    p.answer(&result.to_string())
}

fn algebra(p: &mut Player) -> Result<()> {
    let [left, sign, right, result] = captured(r"(\w+) (.) (\w+) = (\d+)", &p.first("=")?.name)?;
    let known: i64 = left.parse().or(right.parse())?;
    let result: i64 = result.parse()?;
    let x = match (left.as_str(), sign.as_str()) {
        (_, "+") => result - known,
        ("x", _) => result + known,
        _ => known - result,
    };
    p.answer(&x.to_string())
}

fn cell_beside(p: &mut Player, key: &str) -> Result<String> {
    let row = p.first(&named("row", key))?;
    texts_of_line(&row.said).pop().context("the row is empty")
}

fn copy_cells(p: &mut Player) -> Result<()> {
    for (place, label) in p.all(r#"^".*:"$"#)?.iter().enumerate() {
        let value = cell_beside(p, label.name.trim_end_matches(':'))?;
        p.fill("^textbox", place, &value)?;
    }
    p.submit()
}

/// The labels are worded in several ways, and stand before or after their fields.
fn film_search(p: &mut Player) -> Result<()> {
    let [genre, director, year] = p.asked(r"for (.*) movies directed by (.*) from year (\d+)")?;
    for (place, label) in p.all("Genre|Director|Year|Date")?.iter().enumerate() {
        let text = match &label.name {
            name if name.contains("Genre") => &genre,
            name if name.contains("Director") => &director,
            _ => &year,
        };
        p.fill("^textbox", place, text)?;
    }
    p.click(r#"^(button|clickable) "(Submit|Search|Go!)""#)
}
