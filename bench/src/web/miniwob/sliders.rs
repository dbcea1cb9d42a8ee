//! Sliders and spinners.

use anyhow::Result;

use super::Solvers;
use super::player::{Player, numbers};

pub const SOLVERS: Solvers = &[
    ("use-slider use-slider-2", |p| {
        for (place, wanted) in numbers(&p.task).into_iter().enumerate() {
            slide(p, place, wanted)?;
        }
        p.submit()
    }),
    ("form-sequence", |p| {
        let [wanted] = p.asked(r"Select (\S+)")?;
        slide(p, 0, wanted.parse()?)?;
        p.click_nth("^checkbox", p.place("checkbox")?)?;
        p.submit()
    }),
    ("use-spinner", spin),
];

/// Moves by pages while that brings it nearer, and then by single steps.
fn slide(p: &mut Player, place: usize, wanted: i64) -> Result<()> {
    let handle = p.nth(r#"hint=".*slider-handle"#, place)?;
    let left_to_go = |p: &mut Player| -> Result<i64> {
        Ok(wanted - p.nth(r#"^"-?\d+"$"#, place)?.name.parse::<i64>()?)
    };
    let mut left = left_to_go(p)?;
    let mut page = 0;
    while left.abs() > page / 2 {
        p.press(&handle, if left > 0 { "PageUp" } else { "PageDown" })?;
        let before = std::mem::replace(&mut left, left_to_go(p)?);
        page = page.max((before - left).abs());
    }
    for _ in 0..left.abs() {
        p.press(&handle, if left > 0 { "ArrowUp" } else { "ArrowDown" })?;
    }
    Ok(())
}

fn spin(p: &mut Player) -> Result<()> {
    let [wanted] = p.asked(r"Select (\S+)")?;
    let wanted: i64 = wanted.parse()?;
    let arrow = p.first(if wanted > 0 {
        r#"hint=".*-up"#
    } else {
        r#"hint=".*-down"#
    })?;
    for _ in 0..wanted.abs() {
        p.click_on(&arrow)?;
    }
    p.submit()
}
