//! Tabs, collapsibles, menus and trees.

use anyhow::{Context, Result};
use serde_json::json;

use super::Solvers;
use super::player::{Player, named};

pub const SOLVERS: Solvers = &[
    ("click-tab", |p| {
        let [tab] = p.asked(r"(Tab #\d)")?;
        p.click(&named("tab", &tab))
    }),
    (
        "click-tab-2 click-tab-2-easy click-tab-2-medium click-tab-2-hard click-collapsible-2 click-collapsible-2-nodelay",
        |p| open_until_shown(p, "^tab .*collapsed"),
    ),
    ("click-collapsible click-collapsible-nodelay", |p| {
        p.click("^tab").and_then(|()| p.submit())
    }),
    ("navigate-tree", |p| {
        open_until_shown(p, r#"hint=".*hitarea"#)
    }),
    ("click-menu", menu),
    ("click-pie click-pie-nodelay", pie),
];

/// Clicks each of the `openers` once, until what the instruction names shows.
fn open_until_shown(p: &mut Player, openers: &str) -> Result<()> {
    let wanted = named("clickable|listitem", &p.quoted()?);
    let mut opened = Vec::new();
    loop {
        if let Some(line) = p.all(&wanted)?.first() {
            return p.click_on(line);
        }
        let next = p
            .all(openers)?
            .into_iter()
            .find(|line| !opened.contains(&line.id));
        // One task ends as soon as the right tab is opened.
        let Some(next) = next else { return Ok(()) };
        p.click_on(&next)?;
        opened.push(next.id);
    }
}

fn menu(p: &mut Player) -> Result<()> {
    let [parents, item] = p.asked("Select (?:(.*)>)?(.*)")?;
    for parent in parents.split_terminator('>') {
        let parent = p.first(&named("menuitem", parent))?;
        p.act("hover", &parent, json!({}))?;
    }
    p.click(&named("menuitem", &item))
}

/// Each slice has its line just before its label's.
fn pie(p: &mut Player) -> Result<()> {
    let label = p.quoted()?;
    p.click(&named("clickable", "+"))?;
    p.first(&named("clickable", &label))?;
    let view = p.view()?;
    let pair = view.windows(2).find(|pair| pair[1].name == label);
    p.click_on(&pair.context("the label is gone")?[0])
}
