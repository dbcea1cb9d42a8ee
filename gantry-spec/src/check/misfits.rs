//! What is said of a value that is missing, or of the wrong type.

use std::ops::Range;

use super::conform::Conform;
use super::report::Finding;
use super::tree::{Node, Raw};
use super::words::{clip, code, either};
use crate::codes;
use crate::shape::{Key, Shape};

impl Conform<'_> {
    pub(super) fn missing(&self, key: &Key, header: &Range<usize>, path: &str) -> Finding {
        let name = &key.name;
        let (mut message, mut help) = (
            format!("{} has no `{name}`", self.owner(path)),
            format!("add `{name} = {}`", sample(&key.shape)),
        );
        match &key.shape {
            _ if self.call.is_some() && matches!(name.as_str(), "ref" | "to") => {
                let key = if name == "ref" { "target" } else { "to" };
                message = format!("{} has no `{key}`", self.owner(path));
                help = format!("add `{key} = {{ role = \"...\", name = \"...\" }}` to the step");
            }
            _ if self.call.is_some() => help += " to `args`",
            Shape::Table(_) if path.is_empty() => {
                help = format!("start the file with\n[{name}]\nname = \"...\"")
            }
            Shape::Word(words) => {
                help = format!(
                    "add `{name}`, set to {}",
                    either(words.iter().map(|word| word.text.as_str()))
                )
            }
            _ => {}
        }
        self.finding(&codes::MISSING_KEY, header, message)
            .help(help)
    }

    /// The table at `path`, in words.
    pub(super) fn owner(&self, path: &str) -> String {
        match self.call {
            Some((tool, _)) => format!("this call of {}", code(tool)),
            None if path.is_empty() => "the file".into(),
            None if path == "steps" => "this step".into(),
            None => format!("`[{path}]`"),
        }
    }

    pub(super) fn wrong_type(&self, node: &Node, shape: &Shape, path: &str) -> Finding {
        let key = path.rsplit('.').next().unwrap_or(path);
        if matches!(node.raw, Raw::Text(_)) && path.strip_prefix("secrets.") == Some(key) {
            let finding = codes::KEY_IN_FILE.at(
                self.spot(&node.span),
                format!("the secret {} is written into the file", code(key)),
            );
            return finding.help(format!(
                "put it in an environment variable, and name that:\n[{path}]\nenv = \"{}\"",
                key.to_uppercase()
            ));
        }
        let written = clip(&self.report.text(self.file)[node.span.clone()]);
        let found = match &node.raw {
            Raw::Text(_) => "a string",
            Raw::Integer(_) => "a whole number",
            Raw::Float(_) => "a fraction",
            Raw::Boolean(_) => "a boolean",
            Raw::Date => "a date",
            Raw::List(_) => "a list",
            Raw::Table(_) => "a table",
        };
        let help = match (&node.raw, shape) {
            (Raw::Text(text), Shape::Number { .. }) if text.parse::<f64>().is_ok() => {
                format!("remove the quotes: `{}`", clip(text))
            }
            (Raw::Text(text), Shape::Boolean) if text.parse::<bool>().is_ok() => {
                format!("remove the quotes: `{text}`")
            }
            (Raw::Text(_), Shape::List { max, .. }) if *max > 2 => {
                format!("make it a list: `[{written}]`")
            }
            (Raw::Table(_), Shape::List { item, .. }) if matches!(**item, Shape::Table(_)) => {
                format!("write the header as `[[{path}]]`")
            }
            (_, Shape::Word(words)) => format!(
                "use {}",
                either(words.iter().map(|word| word.text.as_str()))
            ),
            (
                Raw::Integer(_) | Raw::Float(_) | Raw::Boolean(_) | Raw::Date,
                Shape::Text { .. } | Shape::Any,
            ) => format!("put it in quotes: `\"{written}\"`"),
            (_, Shape::Table(_) | Shape::Kinds(_) | Shape::Named(_))
                if self.call.is_none() && !path.starts_with("steps") =>
            {
                format!("write it as a table of its own, under the header `[{path}]`")
            }
            _ => format!("write it as `{}`", sample(shape)),
        };
        let message = format!("{} must be {}, not {found}", code(key), shape.describe());
        self.finding(&codes::WRONG_TYPE, &node.span, message)
            .help(help)
    }
}

/// How a value of this shape is written.
fn sample(shape: &Shape) -> String {
    match shape {
        Shape::Boolean => "true".into(),
        Shape::Number { min, .. } => min.max(1.0).to_string(),
        Shape::List { min: 2, max: 2, .. } => "[1280, 720]".into(),
        Shape::List { item, .. } => format!("[{}]", sample(item)),
        Shape::Table(keys) => {
            let required = keys.iter().filter(|key| key.required);
            let keys: Vec<&Key> = if required.clone().count() > 0 {
                required.collect()
            } else {
                keys.iter().take(2).collect()
            };
            let keys: Vec<String> = keys
                .iter()
                .map(|key| format!("{} = {}", key.name, sample(&key.shape)))
                .collect();
            format!("{{ {} }}", keys.join(", "))
        }
        Shape::Named(_) | Shape::Kinds(_) => "{ ... }".into(),
        _ => "\"...\"".into(),
    }
}
