//! The reference text that is generated from the schema and the codes.

use std::fmt::Write as _;

use crate::codes::{self, Code};
use crate::shape::{self, Key, Shape, describe_range};

/// One code at length, in Markdown that also reads well in a terminal.
pub fn explanation(code: &Code) -> String {
    let mut why = code.why.to_owned();
    why[..1].make_ascii_uppercase();
    let mut text = format!("{}: {}\n\n{why}.\n", code.id, code.title);
    for (file, diff) in code.changes() {
        let _ = write!(text, "\n```diff\n # {file}\n{diff}```\n");
    }
    text
}

/// Every code, under a heading for each family.
pub fn diagnostics() -> String {
    let mut text = String::new();
    for (family, codes) in codes::FAMILIES {
        let _ = write!(text, "\n## {family}\n");
        for code in *codes {
            let _ = write!(text, "\n### {}", explanation(code));
        }
    }
    text
}

/// Every key of a definition and of a flow, in a table for each of theirs.
pub fn keys() -> String {
    let mut text = String::new();
    for (heading, shape) in [
        ("Keys of a definition", &*shape::DEFINITION),
        ("Keys of a flow", &*shape::FLOW),
    ] {
        let _ = write!(text, "\n## {heading}\n");
        shape.tables("", &mut |path, kind, keys| {
            let _ = match (path, kind) {
                ("", _) => Ok(()),
                (_, Some(kind)) => write!(
                    text,
                    "\n### `{path}` with `kind = \"{}\"`\n\n{}\n",
                    kind.text, kind.doc
                ),
                _ if keys.is_empty() => return,
                _ => write!(text, "\n### `{path}`\n"),
            };
            let rows: String = keys
                .iter()
                .filter(|key| kind.is_none() || key.name != "kind")
                .map(row)
                .collect();
            if !rows.is_empty() {
                let _ = write!(
                    text,
                    "\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n{rows}"
                );
            }
        });
    }
    text
}

fn row(key: &Key) -> String {
    let default = match &key.default {
        Some(value) => format!(
            "`{}`",
            value
                .as_f64()
                .map_or_else(|| value.to_string(), |number| number.to_string())
        ),
        None if key.required => "required".into(),
        None => String::new(),
    };
    let mut shape = &key.shape;
    while let Shape::List { item: inner, .. } | Shape::Named(inner) = shape {
        shape = inner;
    }
    let mut meaning = key.doc.clone();
    if let Shape::Word(words) = shape {
        meaning.extend(
            words
                .iter()
                .map(|word| format!("<br>`{}`: {}", word.text, word.doc)),
        );
    }
    format!(
        "| `{}` | {} | {default} | {meaning} |\n",
        key.name,
        type_of(&key.shape)
    )
}

fn type_of(shape: &Shape) -> String {
    let plain = shape.describe().trim_start_matches("a ").to_owned();
    match shape {
        Shape::Number { min, max, .. } => {
            describe_range(*min, *max).map_or(plain.clone(), |range| format!("{plain}, {range}"))
        }
        Shape::List { item, max, .. } if *max > 2 => format!("list of {}s", type_of(item)),
        Shape::Named(entry) if matches!(**entry, Shape::Table(_) | Shape::Kinds(_)) => {
            "named tables".into()
        }
        _ => plain,
    }
}
