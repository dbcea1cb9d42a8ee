//! `{input}` and `{{secret}}` placeholders.
//!
//! A placeholder is a name (letters, digits and `_`, not starting with a digit) in braces. Any
//! other brace is plain text, so JSON needs no escaping. `\{name}` is the plain text `{name}`,
//! and `\{{name}}` is `{{name}}`.

use std::ops::Range;

use serde_json::{Map, Value};

/// A stretch of a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// Plain text.
    Text(&'a str),
    /// `{name}`.
    Input(&'a str),
    /// `{{name}}`.
    Secret(&'a str),
}

/// Whether `text` can name an input or a secret.
pub fn is_name(text: &str) -> bool {
    !text.is_empty() && leading_name(text) == text
}

fn leading_name(text: &str) -> &str {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return "";
    }
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    &text[..end.unwrap_or(text.len())]
}

/// The name that `text` starts with, if it stands between `open` and `close`.
fn enclosed<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    let inside = text.strip_prefix(open)?;
    let name = leading_name(inside);
    (!name.is_empty() && inside[name.len()..].starts_with(close)).then_some(name)
}

/// Splits a template, giving each piece with the bytes that spell it.
pub fn pieces(template: &str) -> impl Iterator<Item = (Range<usize>, Piece<'_>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let rest = &template[at..];
        let first = rest.chars().next()?.len_utf8();
        let (length, piece) = if let Some(name) = enclosed(rest, "{{", "}}") {
            (name.len() + 4, Piece::Secret(name))
        } else if let Some(name) = enclosed(rest, "{", "}") {
            (name.len() + 2, Piece::Input(name))
        } else if let Some(name) = enclosed(rest, "\\{", "}") {
            (name.len() + 3, Piece::Text(&rest[1..name.len() + 3]))
        } else if let Some(name) = enclosed(rest, "\\{{", "}}") {
            (name.len() + 5, Piece::Text(&rest[1..name.len() + 5]))
        } else {
            let end = rest[first..]
                .find(['{', '\\'])
                .map_or(rest.len(), |next| first + next);
            (end, Piece::Text(&rest[..end]))
        };
        at += length;
        Some((at - length..at, piece))
    })
}

/// Fills each `{input}` in one pass, so that a value is never read as a template. `{{secret}}` and
/// names with no value stay as they are.
pub fn fill(template: &str, inputs: &Map<String, Value>) -> String {
    let mut filled = String::with_capacity(template.len());
    for (range, piece) in pieces(template) {
        match piece {
            Piece::Text(text) => filled.push_str(text),
            Piece::Secret(_) => filled.push_str(&template[range]),
            Piece::Input(name) => match inputs.get(name) {
                Some(Value::String(text)) => filled.push_str(text),
                Some(value) => filled.push_str(&value.to_string()),
                None => filled.push_str(&template[range]),
            },
        }
    }
    filled
}

/// The template that [`fill`] turns back into exactly `text`.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (range, piece) in pieces(text) {
        match piece {
            Piece::Input(_) => escaped.extend(["\\", &text[range]]),
            Piece::Text(plain) if plain.len() < range.len() => escaped.extend(["\\\\", plain]),
            _ => escaped.push_str(&text[range]),
        }
    }
    escaped
}

/// The input's name, if the template is one `{input}` and nothing else.
pub fn sole_input(template: &str) -> Option<&str> {
    enclosed(template, "{", "}").filter(|name| name.len() + 2 == template.len())
}

/// Fills every string inside a value.
pub fn fill_value(value: &Value, inputs: &Map<String, Value>) -> Value {
    match value {
        Value::String(template) => fill(template, inputs).into(),
        Value::Array(items) => items.iter().map(|item| fill_value(item, inputs)).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key.clone(), fill_value(field, inputs)))
            .collect(),
        other => other.clone(),
    }
}
