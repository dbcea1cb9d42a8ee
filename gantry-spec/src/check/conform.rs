//! Checks a document against a [`Shape`], and gives its value with stand-ins for the faulty parts.

use std::ops::Range;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::report::{Finding, Report, Spot};
use super::tree::{Node, Raw};
use super::words::{clip, closest, code, either, suggest};
use crate::codes::{self, Code};
use crate::shape::{Key, Shape, Word, describe_range};
use crate::{InputType, template};

pub struct Conform<'a> {
    pub report: &'a mut Report,
    pub file: usize,
    /// The shape of the whole file, to tell where a misplaced key belongs.
    pub whole: &'a Shape,
    /// Set for the arguments of a flow's step: the tool's name, and the inputs that `"{name}"` may
    /// stand for.
    pub call: Option<(&'a str, &'a IndexMap<String, InputType>)>,
}

impl Conform<'_> {
    /// The value at `node`, or `None` if it was reported.
    pub fn value(&mut self, node: &mut Node, shape: &Shape, path: &str) -> Option<Value> {
        if node.broken || self.report.is_full() {
            node.broken = true;
            return None;
        }
        let value = self
            .fit(node, shape, path)
            .map_err(|finding| self.report.add(*finding))
            .ok()
            .flatten();
        node.broken |= value.is_none();
        value
    }

    pub(super) fn spot(&self, span: &Range<usize>) -> Spot {
        Spot::new(self.file, span.clone())
    }

    /// Every fault in a step's arguments has one code.
    pub(super) fn finding(
        &self,
        kind: &'static Code,
        span: &Range<usize>,
        message: String,
    ) -> Finding {
        let kind = if self.call.is_some() {
            &codes::FLOW_ARGUMENTS
        } else {
            kind
        };
        kind.at(self.spot(span), message)
    }

    fn fit(
        &mut self,
        node: &mut Node,
        shape: &Shape,
        path: &str,
    ) -> Result<Option<Value>, Box<Finding>> {
        let span = node.span.clone();
        let name = code(path.rsplit('.').next().unwrap_or(path));
        let out_of_range = |this: &Self, rule: &str, help: &str| {
            Box::new(
                this.finding(&codes::OUT_OF_RANGE, &span, format!("{name} must {rule}"))
                    .help(help),
            )
        };
        Ok(Some(match (&mut node.raw, shape) {
            (Raw::Text(text), _) if self.is_filled_to_fit(text, shape) => text.as_str().into(),
            (Raw::Boolean(flag), Shape::Boolean | Shape::Any) => (*flag).into(),
            (
                Raw::Text(text),
                Shape::Text {
                    may_be_empty: false,
                },
            ) if text.trim().is_empty() => {
                return Err(out_of_range(self, "not be blank", "give it a value"));
            }
            (Raw::Text(text), Shape::Text { .. } | Shape::TextOrTable | Shape::Any) => {
                text.as_str().into()
            }
            (Raw::Text(text), Shape::Word(words)) => {
                let words = words.iter().map(|word| word.text.as_str());
                if !words.clone().any(|word| word == text) {
                    let message = format!("unknown value {} for {name}", code(text));
                    let finding = self.finding(&codes::UNKNOWN_VALUE, &span, message);
                    return Err(Box::new(finding.help(suggest(text, words, ""))));
                }
                text.as_str().into()
            }
            (raw @ Raw::Integer(_), Shape::Number { .. } | Shape::Any)
            | (raw @ Raw::Float(_), Shape::Number { whole: false, .. } | Shape::Any) => {
                number(raw, shape).map_err(|range| {
                    out_of_range(
                        self,
                        &format!("be {range}"),
                        &format!("write a number that is {range}"),
                    )
                })?
            }
            (Raw::List(items), Shape::List { min, max, .. })
                if !(*min..=*max).contains(&items.len()) =>
            {
                return Err(if min == max {
                    out_of_range(
                        self,
                        &format!("have {min} items"),
                        &format!("write {}", shape.describe()),
                    )
                } else {
                    out_of_range(self, "not be empty", "list something, or remove the key")
                });
            }
            (Raw::List(items), Shape::List { item, .. }) => self.items(items, item, path),
            (Raw::List(items), Shape::Any) => self.items(items, shape, path),
            (Raw::Table(entries), Shape::Named(entry)) => self.named(entries, entry, path),
            (Raw::Table(entries), Shape::Any | Shape::TextOrTable) => {
                self.named(entries, &Shape::Any, path)
            }
            (Raw::Table(entries), Shape::Table(keys)) => {
                self.table(entries, keys, &span, path).into()
            }
            (Raw::Table(entries), Shape::Kinds(kinds)) => {
                return Ok(self.kind(entries, kinds, &span, path));
            }
            _ => return Err(Box::new(self.wrong_type(node, shape, path))),
        }))
    }

    /// Whether a step's argument takes its value from an input of a fitting type.
    fn is_filled_to_fit(&self, text: &str, shape: &Shape) -> bool {
        let Some((_, inputs)) = self.call else {
            return false;
        };
        let Some(name) = template::sole_input(text) else {
            return false;
        };
        match (inputs.get(name), shape) {
            // An unknown input is reported on its own.
            (None, _)
            | (Some(InputType::Boolean), Shape::Boolean)
            | (Some(InputType::Integer), Shape::Number { .. })
            | (Some(InputType::Number), Shape::Number { whole: false, .. })
            | (Some(InputType::String), Shape::Word(_)) => true,
            _ => false,
        }
    }

    fn items(&mut self, items: &mut [Node], shape: &Shape, path: &str) -> Value {
        items
            .iter_mut()
            .map(|item| {
                self.value(item, shape, path)
                    .unwrap_or_else(|| shape.stand_in())
            })
            .collect()
    }

    fn named(&mut self, entries: &mut IndexMap<String, Node>, shape: &Shape, path: &str) -> Value {
        if let Some(finding) = self.lacks_a_name(entries, shape, path) {
            self.report.add(finding);
            entries.values_mut().for_each(|node| node.broken = true);
        }
        let entry = |(name, node): (&String, &mut Node)| {
            let value = self.value(node, shape, &format!("{path}.{}", clip(name)));
            (name.clone(), value.unwrap_or_else(|| shape.stand_in()))
        };
        entries.iter_mut().map(entry).collect()
    }

    /// `[perception]` where `[perception.NAME]` was meant is one mistake, not one for each key.
    fn lacks_a_name(
        &self,
        entries: &IndexMap<String, Node>,
        shape: &Shape,
        path: &str,
    ) -> Option<Finding> {
        let (first, node) = entries
            .first()
            .filter(|(_, node)| !matches!(node.raw, Raw::Table(_)))?;
        let is_inner_key = match shape {
            Shape::Table(keys) => keys.iter().any(|key| key.name == *first),
            Shape::Kinds(kinds) => kinds
                .iter()
                .flat_map(|(_, keys)| keys)
                .any(|key| key.name == *first),
            _ => false,
        };
        let finding = self.finding(
            &codes::WRONG_TYPE,
            &node.key,
            format!("the table `[{path}]` needs a name"),
        );
        is_inner_key.then(|| {
            finding.help(format!(
                "write the header as `[{path}.NAME]`, with a name of your choice"
            ))
        })
    }

    fn kind(
        &mut self,
        entries: &mut IndexMap<String, Node>,
        kinds: &[(Word, Vec<Key>)],
        header: &Range<usize>,
        path: &str,
    ) -> Option<Value> {
        let names = kinds.iter().map(|(kind, _)| kind.text.as_str());
        let Some(node) = entries.get("kind") else {
            let finding = self.finding(
                &codes::MISSING_KEY,
                header,
                format!("`[{path}]` has no `kind`"),
            );
            self.report
                .add(finding.help(format!("add `kind`, set to {}", either(names))));
            return None;
        };
        let written = match &node.raw {
            _ if node.broken => return None,
            Raw::Text(text) => text.as_str(),
            _ => "",
        };
        if !names.clone().any(|name| name == written) {
            let finding = self.finding(
                &codes::UNKNOWN_VALUE,
                &node.span,
                format!("unknown kind of source {}", code(written)),
            );
            self.report
                .add(finding.help(suggest(written, names.clone(), "")));
        }
        let (kind, keys) = closest(written, names)
            .and_then(|meant| kinds.iter().find(|(kind, _)| kind.text == meant))?;
        entries["kind"].raw = Raw::Text(kind.text.clone());
        Some(Value::Object(self.table(entries, keys, header, path)))
    }

    fn table(
        &mut self,
        entries: &mut IndexMap<String, Node>,
        keys: &[Key],
        header: &Range<usize>,
        path: &str,
    ) -> Map<String, Value> {
        self.resolve_unknown_keys(entries, keys, path);
        let mut table = Map::new();
        for key in keys {
            let inner = format!("{path}.{}", key.name);
            let inner = inner.trim_start_matches('.');
            let value = entries
                .get_mut(&key.name)
                .and_then(|node| self.value(node, &key.shape, inner));
            // A missing page is a matter of wiring, and that rule knows which pages there are.
            if key.required && !entries.contains_key(&key.name) && inner != "tools.browser.web_page"
            {
                self.report.add(self.missing(key, header, path));
                entries.insert(
                    key.name.clone(),
                    Node {
                        broken: true,
                        ..Node::new(header.clone(), Raw::Date)
                    },
                );
            }
            if let Some(value) = value.or_else(|| key.required.then(|| key.shape.stand_in())) {
                table.insert(key.name.clone(), value);
            }
        }
        table
    }
}

/// The number, or the range that it misses, in words.
fn number(raw: &Raw, shape: &Shape) -> Result<Value, String> {
    let (min, max) = match shape {
        Shape::Number { min, max, .. } => (*min, *max),
        _ => (f64::MIN, f64::MAX),
    };
    let value = match raw {
        Raw::Integer(whole) => Value::from(*whole),
        Raw::Float(number) => Value::from(*number),
        _ => Value::Null,
    };
    match value.as_f64() {
        None => Err("finite and within 64 bits".into()),
        Some(size) if size > max && min < max => Err(format!("at most {max}")),
        Some(size) if size < min || size > max => Err(describe_range(min, max).unwrap_or_default()),
        Some(_) => Ok(value),
    }
}
