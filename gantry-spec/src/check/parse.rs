//! TOML text to a [`Document`], reading on past the mistakes that are confined to one line.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::report::{Report, Spot};
use super::tree::{Document, Node, Raw};
use crate::codes;
use crate::diagnostic::line_around;

const MAX_DEPTH: usize = 32;
/// Each repair parses the file again.
const MAX_REPAIRS: usize = 10;

pub fn parse(file: usize, report: &mut Report) -> Option<Document> {
    let mut text = report.text(file).to_owned();
    let mut repaired = Vec::new();
    for _ in 0..=MAX_REPAIRS {
        let error = match DeTable::parse(&text) {
            Ok(table) => {
                let table = Spanned::new(0..0, DeValue::Table(table.into_inner()));
                return match convert(&table, 0, &repaired) {
                    Ok(root) => Some(Document { file, root }),
                    Err(span) => too_deep(Spot::new(file, span), report),
                };
            }
            Err(error) => error,
        };
        let span = error.span().unwrap_or(0..0);
        let line = line_around(&text, text.floor_char_boundary(span.start));
        let spot = Spot::new(file, span);
        if error.message().contains("recurs") {
            return too_deep(spot, report);
        }
        let is_duplicate = error.message().contains("duplicate key");
        let help = syntax_help(&text[line.clone()], is_duplicate);
        let message = error.message().lines().next().unwrap_or("invalid TOML");
        report.add(codes::SYNTAX.at(spot, message).help(help));
        repaired.push(repair(&mut text, line, is_duplicate)?);
    }
    None
}

fn too_deep(spot: Spot, report: &mut Report) -> Option<Document> {
    let message = format!("values are nested more than {MAX_DEPTH} deep");
    report.add(
        codes::TOO_LARGE
            .at(spot, message)
            .help("flatten this value"),
    );
    None
}

fn syntax_help(line: &str, is_duplicate: bool) -> &'static str {
    let value = line.split_once('=').map(|(_, value)| value.trim());
    match value {
        _ if is_duplicate => "this is already set above; keep one of the two",
        _ if line.contains('\r') => "save the file with LF or CRLF line ends, not CR alone",
        _ if line.starts_with("```") => "remove this Markdown fence",
        _ if line.contains('\u{a0}') => "replace the no-break space on this line with a plain one",
        _ if line.contains(['“', '”', '‘', '’']) => {
            "replace the curly quotes with straight ones"
        }
        Some("True" | "False" | "TRUE" | "FALSE") => "write `true` or `false` in lower case",
        Some(value) if value.starts_with('"') && value.contains('\\') => {
            "double each backslash, or put the text in single quotes"
        }
        Some(value) if value.starts_with(['"', '\'']) => {
            "close the quotes on this line, or use `\"\"\"` for text of several lines"
        }
        Some(value) if !value.starts_with(['[', '{']) => "put text in quotes: `key = \"text\"`",
        _ => "write `key = value` or `[table]`, with commas between items and every bracket closed",
    }
}

/// Overwrites the faulty part of a `key = value` line, keeping every offset, and gives the offset
/// of the value put there. It declines where the fault may reach over other lines, since what
/// followed would then be misread.
fn repair(text: &mut String, line: Range<usize>, is_duplicate: bool) -> Option<usize> {
    let (key, value) = text[line.clone()].split_once('=')?;
    let is_closed = value.matches(['[', '{']).count() == value.matches([']', '}']).count()
        && !value.contains("\"\"\"")
        && !value.contains("'''");
    let stands_alone =
        DeTable::parse(&format!("{key}=0")).is_ok() && DeTable::parse(&text[..line.start]).is_ok();
    if value.is_empty() || !is_closed || !stands_alone {
        return None;
    }
    let (start, filler) = if is_duplicate {
        (line.start, "#")
    } else {
        (line.end - value.len(), "0")
    };
    text.replace_range(
        start..line.end,
        &(filler.to_owned() + &" ".repeat(line.end - start - 1)),
    );
    Some(start)
}

/// Fails with the span of a value that is nested too deeply.
fn convert(
    value: &Spanned<DeValue<'_>>,
    depth: usize,
    repaired: &[usize],
) -> Result<Node, Range<usize>> {
    if depth > MAX_DEPTH {
        return Err(value.span());
    }
    let inner = |value| convert(value, depth + 1, repaired);
    let raw = match value.get_ref() {
        DeValue::String(text) => Raw::Text(text.to_string()),
        DeValue::Integer(whole) => {
            Raw::Integer(i64::from_str_radix(whole.as_str(), whole.radix()).ok())
        }
        DeValue::Float(number) => Raw::Float(number.as_str().parse().unwrap_or(f64::NAN)),
        DeValue::Boolean(flag) => Raw::Boolean(*flag),
        DeValue::Datetime(_) => Raw::Date,
        DeValue::Array(items) => Raw::List(items.iter().map(inner).collect::<Result<_, _>>()?),
        DeValue::Table(table) => {
            let entries = table.iter().map(|(key, value)| {
                Ok((
                    key.get_ref().to_string(),
                    Node {
                        key: key.span(),
                        ..inner(value)?
                    },
                ))
            });
            let mut entries: indexmap::IndexMap<String, Node> =
                entries.collect::<Result<_, Range<usize>>>()?;
            // The parser moves a table when a later header completes it; file order is what counts.
            entries.sort_by_key(|_, node| node.key.start);
            Raw::Table(entries)
        }
    };
    let broken = depth > 0 && repaired.contains(&value.span().start);
    Ok(Node {
        broken,
        ..Node::new(value.span(), raw)
    })
}
