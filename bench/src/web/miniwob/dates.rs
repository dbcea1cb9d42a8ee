//! Dates, times, date pickers and flight booking.

use anyhow::{Context, Result};

use super::Solvers;
use super::player::{Player, captured, named, numbers};

pub const SOLVERS: Solvers = &[
    ("enter-date", |p| {
        let [month, day, year] = p.asked(DATE)?;
        p.fill("^date", 0, &format!("{year}-{month}-{day}"))?;
        p.submit()
    }),
    ("enter-time", time),
    (
        "choose-date choose-date-easy choose-date-medium choose-date-nodelay",
        |p| pick_date(p).and_then(|()| p.submit()),
    ),
    ("buy-ticket", book_best),
    ("book-flight book-flight-nodelay", flight),
];

const DATE: &str = r"(\d+)/(\d+)/(\d+)";
const MONTHS: [&str; 12] = [
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];

fn time(p: &mut Player) -> Result<()> {
    let [hour, minute, half] = p.asked(r"(\d+):(\d+)\s([AP])M")?;
    let hour = hour.parse::<u32>()? % 12 + if half == "P" { 12 } else { 0 };
    p.fill("^time", 0, &format!("{hour:02}:{minute}"))?;
    p.submit()
}

fn pick_date(p: &mut Player) -> Result<()> {
    let [month, day, year] = p.asked(DATE)?;
    let wanted = (year, month.parse::<usize>()? - 1);
    p.click("^textbox.* readonly")?;
    loop {
        let [month, year] = captured(r"(\w{3})\w* (\d+)", &p.first(r#"^"\w+ \d{4}"$"#)?.name)?;
        let shown = (
            year,
            MONTHS
                .iter()
                .position(|name| *name == month)
                .context("no month shows")?,
        );
        if shown == wanted {
            return p.click(&named("link", day.trim_start_matches('0')));
        }
        p.click(&named("link", if shown > wanted { "Prev" } else { "Next" }))?;
    }
}

/// Books the offer with the least or the most of a price or a duration.
fn book_best(p: &mut Player) -> Result<()> {
    let [rule] = p.asked("(cheapest|expensive|shortest|longest)")?;
    let text = p.read()?;
    let by_price = matches!(rule.as_str(), "cheapest" | "expensive");
    let is_measure = |line: &&String| {
        if by_price {
            line.contains('$')
        } else {
            line.contains("h ") && line.ends_with('m')
        }
    };
    let offers = text
        .iter()
        .filter(is_measure)
        .map(|line| numbers(line))
        .zip(0..);
    let best = if matches!(rule.as_str(), "cheapest" | "shortest") {
        offers.min()
    } else {
        offers.max()
    };
    let (_, place): (_, usize) = best.context("nothing is offered")?;
    let buttons = p.all_scrolling(r#"^button "Book"#)?;
    p.click_on(buttons.get(place).context("the offer has no button")?)
}

fn flight(p: &mut Player) -> Result<()> {
    let places: [_; 2] = p.asked("from: (.*) to: (.*) on ")?;
    for (field, place) in places.iter().enumerate() {
        p.fill("^textbox", field, place)?;
        let place = regex::escape(place);
        p.click(&format!(r#"^listitem "(?:{place} \(|.*\({place}\))"#))?;
    }
    pick_date(p)?;
    p.push("Search")?;
    book_best(p)
}
