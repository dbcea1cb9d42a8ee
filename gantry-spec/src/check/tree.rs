//! A parsed file that remembers where everything stands, and cursors into it.

use std::ops::Range;

use indexmap::IndexMap;

use super::report::Spot;

#[derive(Clone)]
pub struct Node {
    /// The key that names this value; for a list item, the item.
    pub key: Range<usize>,
    pub span: Range<usize>,
    pub raw: Raw,
    /// Already reported: the definition holds a stand-in, or nothing, in its place.
    pub broken: bool,
}

#[derive(Clone)]
pub enum Raw {
    Text(String),
    /// `None` if it does not fit 64 bits.
    Integer(Option<i64>),
    Float(f64),
    Boolean(bool),
    Date,
    List(Vec<Node>),
    Table(IndexMap<String, Node>),
}

impl Node {
    pub fn new(span: Range<usize>, raw: Raw) -> Self {
        Self {
            key: span.clone(),
            span,
            raw,
            broken: false,
        }
    }
}

pub struct Document {
    pub file: usize,
    pub root: Node,
}

impl Document {
    pub fn root(&self) -> Place<'_> {
        Place {
            file: self.file,
            node: &self.root,
            given: true,
            broken: self.root.broken,
        }
    }
}

/// A place in a document. One that the file leaves out points at the nearest that it has.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    file: usize,
    node: &'a Node,
    given: bool,
    broken: bool,
}

impl<'a> Place<'a> {
    pub fn get(self, key: &str) -> Self {
        self.descend(match &self.node.raw {
            Raw::Table(entries) => entries.get(key),
            _ => None,
        })
    }

    /// The place at a dotted path of fixed keys.
    pub fn path(self, path: &str) -> Self {
        path.split('.').fold(self, Self::get)
    }

    pub fn item(self, index: usize) -> Self {
        self.descend(match &self.node.raw {
            Raw::List(items) => items.get(index),
            _ => None,
        })
    }

    /// Each value of a list with its place.
    pub fn items<T>(self, values: &[T]) -> impl Iterator<Item = (Self, &T)> {
        values
            .iter()
            .enumerate()
            .map(move |(index, value)| (self.item(index), value))
    }

    /// The places directly inside this one.
    pub fn children(self) -> Vec<Self> {
        match &self.node.raw {
            Raw::List(items) if self.given => {
                items.iter().map(|item| self.descend(Some(item))).collect()
            }
            Raw::Table(entries) if self.given => entries
                .values()
                .map(|entry| self.descend(Some(entry)))
                .collect(),
            _ => Vec::new(),
        }
    }

    fn descend(self, child: Option<&'a Node>) -> Self {
        match child.filter(|_| self.given) {
            Some(node) => Self {
                node,
                broken: self.broken || node.broken,
                ..self
            },
            None => Self {
                given: false,
                ..self
            },
        }
    }

    pub fn is_given(&self) -> bool {
        self.given
    }

    pub fn is_broken(&self) -> bool {
        self.broken
    }

    /// Whether this place, or one directly inside it, is broken.
    pub fn has_broken_entry(&self) -> bool {
        self.broken || self.children().iter().any(Self::is_broken)
    }

    pub fn node(&self) -> Option<&'a Node> {
        self.given.then_some(self.node)
    }

    pub fn text(&self) -> Option<&'a str> {
        match &self.node.raw {
            Raw::Text(text) if self.given => Some(text),
            _ => None,
        }
    }

    /// The value, or a table's header.
    pub fn value(&self) -> Spot {
        Spot {
            file: self.file,
            span: self.node.span.clone(),
            broken: self.broken,
        }
    }

    pub fn key(&self) -> Spot {
        Spot {
            span: self.node.key.clone(),
            ..self.value()
        }
    }
}
