//! Checkboxes, radios, lists and autocomplete.

use anyhow::{Context, Result};
use serde_json::json;

use super::Solvers;
use super::player::{Player, named};

pub const SOLVERS: Solvers = &[
    (
        "click-checkboxes click-checkboxes-large click-checkboxes-transfer click-option",
        tick,
    ),
    ("choose-list", choose),
    ("click-scroll-list", scroll_list),
    ("form-sequence-2", radio_and_field),
    ("form-sequence-3", custom_list),
    ("use-autocomplete use-autocomplete-nodelay", autocomplete),
];

fn wanted(p: &Player) -> Result<Vec<String>> {
    let [list] = p.asked("Select (.*?) (?:from the|and click)")?;
    Ok(list
        .split(", ")
        .filter(|name| *name != "nothing")
        .map(Into::into)
        .collect())
}

fn tick(p: &mut Player) -> Result<()> {
    for name in wanted(p)? {
        p.click(&named("checkbox|radio", &name))?;
    }
    p.submit()
}

fn choose(p: &mut Player) -> Result<()> {
    let list = p.first("^combobox")?;
    for option in wanted(p)? {
        p.act("select", &list, json!({ "option": option }))?;
    }
    p.submit()
}

/// As a person picks several options.
fn scroll_list(p: &mut Player) -> Result<()> {
    for name in wanted(p)? {
        let option = p.find(&name)?;
        p.act("click", &option, json!({ "kind": "ctrl" }))?;
    }
    p.submit()
}

fn radio_and_field(p: &mut Player) -> Result<()> {
    p.click_nth("^radio", p.place("radio")?)?;
    p.fill("^textbox", p.place("textbox")?, &p.quoted()?)?;
    p.submit()
}

fn custom_list(p: &mut Player) -> Result<()> {
    let [option] = p.asked("Choose (.*) from")?;
    p.click("^clickable")?;
    let option = p.find(&option)?;
    p.click_on(&option)?;
    p.push(&p.quoted()?)
}

fn autocomplete(p: &mut Player) -> Result<()> {
    let [start, end] = p.asked(r#"with "(.*?)"(?: and ends with "(.*)")?"#)?;
    p.fill("^textbox", 0, &start)?;
    p.first("^listitem")?;
    let offered = p.all("^listitem")?;
    let fitting = offered
        .iter()
        .find(|item| item.name.starts_with(&start) && item.name.ends_with(&end));
    p.click_on(fitting.context("no suggestion fits")?)?;
    p.submit()
}
