//! Drag and drop.

use anyhow::{Context, Result};

use super::Solvers;
use super::player::{Player, named, numbers};

pub const SOLVERS: Solvers = &[
    ("drag-box", |p| {
        let (small, large) = (p.first(&named(r"\w+", "s"))?, p.first(&named(r"\w+", "L"))?);
        p.drag(&small, &large.id)?;
        p.submit()
    }),
    ("drag-circle drag-single-shape", nudge),
    ("drag-items", |p| reorder(p, 1)),
    ("drag-items-grid", |p| reorder(p, 3)),
    ("drag-sort-numbers", sort),
    ("resize-textarea", resize),
];

fn nudge(p: &mut Player) -> Result<()> {
    let [direction] = p.asked("(left|right|up|down)")?;
    let by = match direction.as_str() {
        "left" => "-25,0",
        "right" => "+25,0",
        "up" => "0,-25",
        _ => "0,+25",
    };
    let shape = p.first(" color=")?;
    p.drag(&shape, by)?;
    p.submit()
}

/// Moves a name to another's place, in a list with this many columns.
fn reorder(p: &mut Player, columns: usize) -> Result<()> {
    let [name, place] =
        p.asked(r"Drag (.*?) (?:to the )?((?:top|bottom|center|up|down|left|right|\d).*)\.")?;
    let items = p.all("^listitem")?;
    let from = items
        .iter()
        .position(|item| item.name == name)
        .context("the name is not listed")?;
    let to = match place.split(' ').collect::<Vec<_>>()[..] {
        ["up", ..] => from - columns,
        ["down", ..] => from + columns,
        ["left", ..] => from - 1,
        ["right", ..] => from + 1,
        ["top"] => 0,
        ["bottom"] => items.len() - 1,
        ["center"] => items.len() / 2,
        [_, "position"] => p.place("position")?,
        ref words => words.iter().fold(0, |at, word| {
            at * columns
                + match *word {
                    "top" | "left" => 0,
                    "center" => 1,
                    _ => 2,
                }
        }),
    };
    p.drag(&items[from], &items[to].id)
}

fn sort(p: &mut Player) -> Result<()> {
    for place in 0..p.all("^listitem")?.len() {
        let unsorted = p.all("^listitem")?.split_off(place);
        let least = unsorted
            .iter()
            .min_by_key(|item| numbers(&item.name))
            .context("the list shrank")?;
        if least.id != unsorted[0].id {
            p.drag(least, &unsorted[0].id)?;
        }
    }
    p.submit()
}

fn resize(p: &mut Player) -> Result<()> {
    let [side, change] = p.asked("(width|height) is (larger|smaller)")?;
    let by = if change == "larger" { "+15" } else { "-15" };
    let corner = p.first(r#"^draggable hint=".*-se""#)?;
    p.drag(
        &corner,
        &if side == "width" {
            format!("{by},0")
        } else {
            format!("0,{by}")
        },
    )?;
    p.submit()
}
