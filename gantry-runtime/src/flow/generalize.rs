//! Puts placeholders back where a run's inputs stand, so that a recorded step fits other inputs.

use gantry_spec::template;
use serde_json::{Map, Value};

/// A shorter input, such as a quantity, stands for itself only as a word of its own.
const MIN_EMBEDDED_INPUT_CHARS: usize = 3;

/// Does as [`text`] does to every string in `given`, and to a number that is an input.
pub(super) fn value(given: &mut Value, inputs: &Map<String, Value>) {
    match given {
        Value::String(words) => *words = text(words, inputs),
        Value::Array(items) => items.iter_mut().for_each(|item| value(item, inputs)),
        Value::Object(fields) => fields.values_mut().for_each(|field| value(field, inputs)),
        Value::Number(_) => {
            if let Some((name, _)) = inputs.iter().find(|(_, input)| *input == given) {
                *given = format!("{{{name}}}").into();
            }
        }
        _ => {}
    }
}

/// `text` as a template, with `{name}` wherever an input's value stands whole.
pub(super) fn text(text: &str, inputs: &Map<String, Value>) -> String {
    let spelled = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let mut values: Vec<_> = inputs
        .iter()
        .map(|(name, value)| (name, spelled(value)))
        .collect();
    values.retain(|(_, value)| !value.is_empty());
    values.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));

    let (mut general, mut plain_from, mut at) = (String::new(), 0, 0);
    while let Some(first) = text[at..].chars().next() {
        let stands_here = |(_, value): &&(_, String)| {
            let short = value.chars().count() < MIN_EMBEDDED_INPUT_CHARS;
            let apart = |c: Option<char>| {
                c.is_none_or(|c| {
                    if short {
                        c.is_whitespace() || "=&#".contains(c)
                    } else {
                        !c.is_alphanumeric() && !"{}".contains(c)
                    }
                })
            };
            text[at..].strip_prefix(value.as_str()).is_some_and(|rest| {
                apart(text[..at].chars().next_back()) && apart(rest.chars().next())
            })
        };
        if let Some((name, value)) = values.iter().find(stands_here) {
            general.extend([&template::escape(&text[plain_from..at]), "{", name, "}"]);
            at += value.len();
            plain_from = at;
        } else {
            at += first.len_utf8();
        }
    }
    general + &template::escape(&text[plain_from..])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn inputs_become_placeholders_only_where_they_stand_whole() {
        let inputs = json!({ "count": 1, "month": "May", "word": "password" });
        let inputs = inputs.as_object().unwrap();
        let cases = [
            ("1", "{count}"),
            (
                "http://127.0.0.1/May?n=1",
                "http://127.0.0.1/{month}?n={count}",
            ),
            ("Mayor of May {x}", "Mayor of {month} \\{x}"),
            ("{{password}}", "{{password}}"),
        ];
        for (text, general) in cases {
            assert_eq!(super::text(text, inputs), general);
            assert_eq!(template::fill(general, inputs), text);
        }
    }
}
