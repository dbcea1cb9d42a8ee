//! Ref numbers: unique across frames and documents, and never reused.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::sync::{Arc, Mutex, Weak};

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

pub(super) struct Refs {
    ledger: Mutex<Ledger>,
    /// Held by the one call that may hand out numbers.
    pub turn: tokio::sync::Mutex<()>,
}

struct Ledger {
    next: u64,
    ranges: Vec<(Range<u64>, Weak<World>)>,
}

impl Refs {
    pub fn starting_at(first: u64) -> Self {
        Self {
            ledger: Mutex::new(Ledger {
                next: first.max(1),
                ranges: Vec::new(),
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
            .find(|(_, owner)| owner.as_ptr() == Arc::as_ptr(world));
        [ledger.next, last.map_or(0, |(range, _)| range.end)]
    }

    pub fn record(&self, world: &Arc<World>, next: u64) {
        let ledger = &mut *lock(&self.ledger);
        if next <= ledger.next {
            return;
        }
        match ledger.ranges.last_mut() {
            Some((range, owner)) if owner.as_ptr() == Arc::as_ptr(world) => range.end = next,
            _ => ledger
                .ranges
                .push((ledger.next..next, Arc::downgrade(world))),
        }
        ledger.ranges.retain(|(_, owner)| owner.strong_count() > 0);
        ledger.next = next;
    }

    pub fn world_of(&self, target: Ref) -> Option<Arc<World>> {
        let ledger = lock(&self.ledger);
        ledger
            .ranges
            .iter()
            .rev()
            .find(|(range, _)| range.contains(&target.0))
            .and_then(|(_, world)| world.upgrade())
    }
}
