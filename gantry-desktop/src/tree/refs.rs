//! Refs: a number for each element, and what that element was when it was last shown.

use std::collections::HashMap;

use super::Element;
use crate::{Error, Result, quote};

#[derive(Default)]
pub(crate) struct Refs {
    numbers: HashMap<String, u64>,
    shown: HashMap<String, Element>,
    last: u64,
}

impl Refs {
    pub(crate) fn skip_to(&mut self, first: u64) {
        self.last = self.last.max(first.saturating_sub(1));
    }

    /// Notes that `element` is being shown, and gives its ref.
    pub(crate) fn show(&mut self, element: &Element) -> String {
        let number = self
            .numbers
            .entry(element.node.key.clone())
            .or_insert_with(|| {
                self.last += 1;
                self.last
            });
        let reference = format!("e{number}");
        self.shown.insert(reference.clone(), element.clone());
        reference
    }

    pub(crate) fn shown(&self, reference: &str) -> Result<&Element> {
        self.shown
            .get(reference)
            .ok_or_else(|| Error::UnknownRef(quote(reference)))
    }
}
