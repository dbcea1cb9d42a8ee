//! Shapes and colours, as far as text can tell them.

use anyhow::{Context, Result};

use super::Solvers;
use super::player::{Line, Player, numbers};

pub const SOLVERS: Solvers = &[
    ("click-color", colour),
    ("click-shades", shades),
    ("use-colorwheel", |p| {
        let [name] = p.asked(r"Select (\w+)")?;
        p.answer(css_colour(&name)?)
    }),
    ("identify-shape", identify),
    ("grid-coordinate", coordinate),
];

const CSS_COLOURS: &str = "aqua 00ffff black 000000 blue 0000ff cyan 00ffff gold ffd700 gray 808080 green 008000 \
    grey 808080 lime 00ff00 magenta ff00ff maroon 800000 navy 000080 olive 808000 orange ffa500 pink ffc0cb \
    purple 800080 red ff0000 silver c0c0c0 teal 008080 white ffffff yellow ffff00";

fn css_colour(name: &str) -> Result<&'static str> {
    let mut words = CSS_COLOURS.split(' ').skip_while(|word| *word != name);
    words.nth(1).with_context(|| format!("{name} is no colour"))
}

/// In degrees, of `rrggbb`. Grey has none.
fn hue_of(hex: &str) -> Option<f64> {
    let [_, red, green, blue] = u32::from_str_radix(hex.trim_start_matches('#'), 16)
        .ok()?
        .to_be_bytes()
        .map(f64::from);
    let angle = (3f64.sqrt() * (green - blue)).atan2(2.0 * red - green - blue);
    (red != green || green != blue).then_some(angle.to_degrees())
}

pub fn hue_named(name: &str) -> Option<f64> {
    hue_of(css_colour(name).ok()?)
}

/// In whole degrees, up to 180.
fn distance_in_hue(swatch: &Line, hue: f64) -> u32 {
    let own = swatch.attribute("color").and_then(|hex| hue_of(&hex));
    own.map_or(180, |own| {
        ((own - hue + 180.0).rem_euclid(360.0) - 180.0).abs() as u32
    })
}

pub fn nearest_in_hue(swatches: &[Line], hue: f64) -> Result<&Line> {
    swatches
        .iter()
        .min_by_key(|swatch| distance_in_hue(swatch, hue))
        .context("there are no swatches")
}

/// The instruction names the colour, or shows a swatch of it.
fn colour(p: &mut Player) -> Result<()> {
    let hex = match p.asked(r"the (\w+) colored") {
        Ok([name]) => format!("#{}", css_colour(&name)?),
        Err(_) => p.first(" color=")?.attribute("color").unwrap_or_default(),
    };
    let swatch = p.all(&hex)?.pop().context("no box has that colour")?;
    p.click_on(&swatch)
}

fn shades(p: &mut Player) -> Result<()> {
    let [name] = p.asked(r"shades of (\w+)")?;
    let hue = hue_named(&name).context("no such hue")?;
    for swatch in p.all(" color=")? {
        if distance_in_hue(&swatch, hue) < 30 {
            p.click_on(&swatch)?;
        }
    }
    p.submit()
}

fn identify(p: &mut Player) -> Result<()> {
    let figure = p.first("^clickable")?;
    p.push(match figure.name.as_str() {
        "rect" => "Rectangle",
        "circle" => "Circle",
        "polygon" => "Triangle",
        digit if digit.parse::<u8>().is_ok() => "Number",
        _ => "Letter",
    })
}

/// A view has no positions. This takes the points to come column by column, from the top left.
fn coordinate(p: &mut Player) -> Result<()> {
    let [x, y] = numbers(&p.task)[..].try_into()?;
    p.click_nth("^clickable", usize::try_from((x + 2) * 5 + 2 - y)?)
}
