//! A JSON Schema in the form that the checker and the manual walk.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use crate::schema;

pub static DEFINITION: LazyLock<Shape> = LazyLock::new(|| Shape::of(&schema::definition()));
pub static FLOW: LazyLock<Shape> = LazyLock::new(|| Shape::of(&schema::flow()));

/// What may stand at one place in a file.
#[derive(Debug)]
pub enum Shape {
    Any,
    Boolean,
    Number {
        whole: bool,
        min: f64,
        max: f64,
    },
    Text {
        may_be_empty: bool,
    },
    Word(Vec<Word>),
    List {
        item: Box<Shape>,
        min: usize,
        max: usize,
    },
    Table(Vec<Key>),
    /// A table whose keys the user chooses.
    Named(Box<Shape>),
    /// A table whose `kind` decides its other keys.
    Kinds(Vec<(Word, Vec<Key>)>),
    TextOrTable,
}

#[derive(Debug)]
pub struct Word {
    pub text: String,
    pub doc: String,
}

#[derive(Debug)]
pub struct Key {
    pub name: String,
    pub doc: String,
    pub required: bool,
    pub default: Option<Value>,
    pub shape: Shape,
}

impl Shape {
    /// Reads the subset of JSON Schema that this crate writes.
    pub fn of(schema: &Value) -> Self {
        let bound = |keyword: &str| schema[keyword].as_f64();
        let length = |keyword: &str| {
            schema[keyword]
                .as_u64()
                .and_then(|n| usize::try_from(n).ok())
        };
        if let Some(choices) = schema["oneOf"].as_array() {
            return if choices.iter().all(|choice| choice["const"].is_string()) {
                Self::Word(
                    choices
                        .iter()
                        .map(|choice| word(&choice["const"], choice))
                        .collect(),
                )
            } else {
                let kind = |choice: &Value| {
                    (
                        word(&choice["properties"]["kind"]["const"], choice),
                        keys(choice),
                    )
                };
                Self::Kinds(choices.iter().map(kind).collect())
            };
        }
        if let Some(words) = schema["enum"].as_array() {
            return Self::Word(words.iter().map(|text| word(text, &Value::Null)).collect());
        }
        match schema["type"].as_str() {
            Some("boolean") => Self::Boolean,
            Some("string") => Self::Text {
                may_be_empty: length("minLength").is_none(),
            },
            Some(name @ ("integer" | "number")) => {
                let widest = if schema["format"] == "uint32" {
                    f64::from(u32::MAX)
                } else {
                    f64::MAX
                };
                let (min, max) = (
                    bound("minimum").unwrap_or(f64::MIN),
                    bound("maximum").unwrap_or(widest),
                );
                Self::Number {
                    whole: name == "integer",
                    min,
                    max,
                }
            }
            Some("array") => Self::List {
                item: Box::new(Self::of(&schema["items"])),
                min: length("minItems").unwrap_or(0),
                max: length("maxItems").unwrap_or(usize::MAX),
            },
            Some("object") => match &schema["additionalProperties"] {
                Value::Null | Value::Bool(false) => Self::Table(keys(schema)),
                entry => Self::Named(Box::new(Self::of(entry))),
            },
            None if schema["type"].is_array() => Self::TextOrTable,
            _ => Self::Any,
        }
    }

    /// The shape in words, to follow "expected".
    pub fn describe(&self) -> String {
        match self {
            Self::Any => "any value".into(),
            Self::Boolean => "`true` or `false`".into(),
            Self::Number { whole: true, .. } => "a whole number".into(),
            Self::Number { .. } => "a number".into(),
            Self::Text { .. } | Self::Word(_) => "a string".into(),
            Self::List { min: 2, max: 2, .. } => "`[width, height]`".into(),
            Self::List { .. } => "a list".into(),
            Self::Table(_) | Self::Named(_) | Self::Kinds(_) => "a table".into(),
            Self::TextOrTable => "a table or a path".into(),
        }
    }

    /// A value of this shape, to stand in for a faulty one so that checking can go on.
    pub fn stand_in(&self) -> Value {
        let required = |keys: &[Key]| -> Map<String, Value> {
            let keys = keys.iter().filter(|key| key.required);
            keys.map(|key| (key.name.clone(), key.shape.stand_in()))
                .collect()
        };
        match self {
            Self::Any | Self::Text { .. } => "".into(),
            Self::Boolean => false.into(),
            Self::Number { .. } => 1.into(),
            Self::Word(words) => words.first().map(|word| word.text.as_str()).into(),
            Self::List { item, min, .. } => vec![item.stand_in(); *min].into(),
            Self::Table(keys) => required(keys).into(),
            Self::Named(_) | Self::TextOrTable => json!({}),
            Self::Kinds(kinds) => json!({ "kind": kinds.last().map(|(kind, _)| &kind.text) }),
        }
    }

    /// Every table at or below this shape, as its header and its keys.
    pub fn tables<'a>(
        &'a self,
        path: &str,
        visit: &mut impl FnMut(&str, Option<&'a Word>, &'a [Key]),
    ) {
        match self {
            Self::Table(keys) => {
                visit(path, None, keys);
                for key in keys {
                    key.shape.tables(
                        format!("{path}.{}", key.name).trim_start_matches('.'),
                        visit,
                    );
                }
            }
            Self::Named(entry) => entry.tables(&format!("{path}.NAME"), visit),
            Self::List { item, .. } => item.tables(path, visit),
            Self::Kinds(kinds) => kinds
                .iter()
                .for_each(|(kind, keys)| visit(path, Some(kind), keys)),
            _ => {}
        }
    }
}

/// A range in words, or `None` if it bounds nothing that a person would write.
pub fn describe_range(min: f64, max: f64) -> Option<String> {
    match (min > f64::MIN, max < 1e8) {
        _ if min.total_cmp(&max).is_eq() => Some(format!("exactly {min}")),
        (true, true) => Some(format!("from {min} to {max}")),
        (true, false) => Some(format!("at least {min}")),
        (false, _) => None,
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn word(value: &Value, schema: &Value) -> Word {
    Word {
        text: text(value),
        doc: text(&schema["description"]),
    }
}

fn keys(schema: &Value) -> Vec<Key> {
    let required = schema["required"].as_array();
    let key = |(name, schema): (&String, &Value)| Key {
        name: name.clone(),
        doc: text(&schema["description"]),
        required: required.is_some_and(|names| names.iter().any(|other| other == name)),
        default: schema.get("default").cloned(),
        shape: Shape::of(schema),
    };
    schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(key)
        .collect()
}
