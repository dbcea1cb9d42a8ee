//! Longer text: scrolling, copying, highlighting, the rich editor and the terminal.

use anyhow::{Context, Result};
use serde_json::json;

use super::Solvers;
use super::player::{Line, Player, captured};
use super::shapes::{hue_named, nearest_in_hue};

pub const SOLVERS: Solvers = &[
    ("scroll-text", last_word),
    ("scroll-text-2", |p| {
        scroll_to_end(p).and_then(|()| p.submit())
    }),
    ("sign-agreement", agreement),
    ("copy-paste", |p| copy(p, 0)),
    ("copy-paste-2", |p| copy(p, p.place("text area")?)),
    ("highlight-text", |p| paragraph(p, 0)),
    ("highlight-text-2", |p| paragraph(p, p.place("paragraph")?)),
    ("text-editor", editor),
    ("terminal", terminal),
];

fn last_word(p: &mut Player) -> Result<()> {
    let [word] = captured(
        r"^\[[^\]]*?(\w+)\W*?\]",
        p.read()?.first().context("no text")?,
    )?;
    p.answer(&word)
}

fn scroll_to_end(p: &mut Player) -> Result<()> {
    let [end] = p.asked("(top|bottom)")?;
    let area = p.first("^textbox")?;
    p.act("scroll", &area, json!({ "direction": end }))
}

fn agreement(p: &mut Player) -> Result<()> {
    let Ok([name, button]) = p.asked(r#"name "(.*)" then press "(.*)""#) else {
        return p.push("Cancel");
    };
    scroll_to_end(p)?;
    p.fill("^textbox", 1, &name)?;
    p.push(&button)
}

/// Through the clipboard, and not by typing the text again.
fn copy(p: &mut Player, place: usize) -> Result<()> {
    let source = p.nth("^textbox.* value=", place)?;
    let empty = p
        .all("^textbox")?
        .into_iter()
        .find(|field| field.attribute("value").is_none());
    p.press(&source, "ctrl+a")?;
    p.press(&source, "ctrl+c")?;
    p.press(&empty.context("no field is empty")?, "ctrl+v")?;
    p.submit()
}

fn highlight(p: &mut Player, holder: &Line, text: &str) -> Result<()> {
    p.act("highlight", holder, json!({ "text": text }))
}

fn paragraph(p: &mut Player, place: usize) -> Result<()> {
    let text = p.nth("^\"", place + 1)?.name;
    let holder = p.find(&text)?;
    highlight(p, &holder, &text)?;
    p.submit()
}

fn editor(p: &mut Player) -> Result<()> {
    let [word, style] = p.asked(r"(?:the text (\S+)|everything) the (?:style|color) (\w+)")?;
    let editor = p.first("^textbox")?;
    if word.is_empty() {
        p.press(&editor, "ctrl+a")?;
    } else {
        highlight(p, &editor, &word)?;
    }
    if let Some(hue) = hue_named(&style) {
        p.click(r#"hint=".*picker"#)?;
        let swatches = p.all(" color=")?;
        p.click_on(nearest_in_hue(&swatches, hue)?)?;
    } else {
        // The instruction says "italics" and "underlined".
        p.click(&format!(r#"^button hint=".*{}"#, &style[..4]))?;
    }
    p.submit()
}

fn enter_command(p: &mut Player, command: &str) -> Result<()> {
    let field = p.first("^textbox")?;
    p.act("type", &field, json!({ "text": command }))?;
    p.press(&field, "Enter")
}

fn terminal(p: &mut Player) -> Result<()> {
    let [extension] = p.asked(r"extension (\.\S+)|no file extension")?;
    enter_command(p, "ls")?;
    let view = p.view()?;
    let listing = view
        .iter()
        .skip_while(|line| !line.name.ends_with("$ ls"))
        .nth(1)
        .context("nothing was listed")?;
    let file = listing
        .name
        .split(' ')
        .find(|file| file.find('.').map_or("", |dot| &file[dot..]) == extension);
    enter_command(p, &format!("rm {}", file.context("no file fits")?))
}
