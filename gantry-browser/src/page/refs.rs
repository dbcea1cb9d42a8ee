//! Ref numbers: unique across frames and documents, and never reused.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::cdp::lock;
use crate::scene::World;
use crate::text::quote_short;

/// The name of one element, written `e7`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ref(pub(crate) u64);

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "e{}", self.0)
    }
}

impl FromStr for Ref {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let number = text
            .trim()
            .strip_prefix('e')
            .and_then(|digits| digits.parse().ok());
        number.map(Self).ok_or_else(|| {
            Error::refused(format!(
                "{} is not a ref. Use one from the view or from browser_find, such as e7.",
                quote_short(text, 40)
            ))
        })
    }
}

/// Older refs than these are only ever refused, and a document that still shows one renumbers it.
const MOST_RANGES: usize = 4096;

pub(super) struct Refs {
    ledger: Mutex<Ledger>,
    /// Held by the one call that may hand out numbers.
    pub turn: tokio::sync::Mutex<()>,
}

struct Ledger {
    next: u64,
    ranges: VecDeque<(Range<u64>, Arc<World>)>,
}

impl Refs {
    pub fn starting_at(first: u64) -> Self {
        Self {
            ledger: Mutex::new(Ledger {
                next: first.max(1),
                ranges: VecDeque::new(),
            }),
            turn: tokio::sync::Mutex::new(()),
        }
    }

    pub fn next(&self) -> u64 {
        lock(&self.ledger).next
    }

    /// The first free number, and the end of those that `world` is known to have used.
    pub fn offer(&self, world: &Arc<World>) -> [u64; 2] {
        let ledger = lock(&self.ledger);
        let last = ledger
            .ranges
            .iter()
            .rev()
            .find(|(_, owner)| Arc::ptr_eq(owner, world));
        [ledger.next, last.map_or(0, |(range, _)| range.end)]
    }

    pub fn record(&self, world: &Arc<World>, next: u64) {
        let ledger = &mut *lock(&self.ledger);
        if next <= ledger.next {
            return;
        }
        match ledger.ranges.back_mut() {
            Some((range, owner)) if Arc::ptr_eq(owner, world) => range.end = next,
            _ => ledger.ranges.push_back((ledger.next..next, world.clone())),
        }
        if ledger.ranges.len() > MOST_RANGES {
            ledger.ranges.pop_front();
        }
        ledger.next = next;
    }

    pub fn world_of(&self, target: Ref) -> Option<Arc<World>> {
        let ledger = lock(&self.ledger);
        ledger
            .ranges
            .iter()
            .rev()
            .find(|(range, _)| range.contains(&target.0))
            .map(|(_, world)| world.clone())
    }
}
