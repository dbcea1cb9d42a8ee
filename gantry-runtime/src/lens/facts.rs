//! The latest value of each fluent, and how far it can be trusted.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use gantry_spec::Fluent;
use serde_json::Value;

/// The confidence of a reading at the end of its life.
const FLOOR: f64 = 0.40;
/// Moves that follow each other within this time are one gesture, which is taken to go on for as long again.
const GESTURE_GAP: Duration = Duration::from_millis(150);

/// One reading of one fluent. Null where the target gave no answer.
#[derive(Debug, Clone)]
pub(crate) struct Fact {
    pub(crate) value: Value,
    pub(crate) read_at: Instant,
}

/// When the system last announced changes. An event never sets a value: it only casts doubt on older readings.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Marks {
    pub(crate) moved: Option<Instant>,
    pub(crate) moved_before: Option<Instant>,
    pub(crate) retitled: Option<Instant>,
    pub(crate) restacked: Option<Instant>,
}

pub(super) struct Facts {
    latest: BTreeMap<Fluent, Fact>,
    marks: Marks,
    /// The moment at which ages are judged.
    now: Instant,
    /// The fluents whose value differs from the last envelope's, oldest first, each with the value it had there.
    undelivered: Vec<(Fluent, Value)>,
}

impl Facts {
    pub(super) fn new() -> Self {
        Self {
            latest: BTreeMap::new(),
            marks: Marks::default(),
            now: Instant::now(),
            undelivered: Vec::new(),
        }
    }

    pub(super) fn update(&mut self, reading: Vec<(Fluent, Fact)>, marks: Marks, now: Instant) {
        (self.marks, self.now) = (marks, now);
        for (fluent, fact) in reading {
            let value = fact.value.clone();
            let Some(old) = self
                .latest
                .insert(fluent, fact)
                .filter(|old| old.value != value)
            else {
                continue;
            };
            let place = self
                .undelivered
                .iter()
                .position(|(changed, _)| *changed == fluent);
            let delivered = place.map_or(old.value, |place| self.undelivered.remove(place).1);
            if delivered != value {
                self.undelivered.push((fluent, delivered));
            }
        }
    }

    /// The fluents that have changed since this was last called, oldest first.
    pub(super) fn take_changes(&mut self) -> Vec<Fluent> {
        self.undelivered
            .drain(..)
            .map(|(fluent, _)| fluent)
            .collect()
    }

    /// Null if it was never read.
    pub(super) fn value(&self, fluent: Fluent) -> &Value {
        self.latest
            .get(&fluent)
            .map_or(&Value::Null, |fact| &fact.value)
    }

    /// `None` if it was never read.
    pub(super) fn confidence(&self, fluent: Fluent) -> Option<f64> {
        let (fresh, lifetime) = decay(fluent);
        let spent = self.age(fluent)?.div_duration_f64(lifetime).min(1.0);
        Some(fresh - (fresh - FLOOR) * spent)
    }

    pub(super) fn is_stale(&self, fluent: Fluent) -> bool {
        self.age(fluent).is_some_and(|age| age > decay(fluent).1)
    }

    /// Whether an event arrived after the reading began.
    pub(super) fn is_dirty(&self, fluent: Fluent) -> bool {
        let mark = match fluent {
            Fluent::Rect if self.is_settling() => None,
            Fluent::Rect => self.marks.moved,
            Fluent::Title => self.marks.retitled,
            Fluent::Foreground | Fluent::ZOrder | Fluent::ModalAbove => self.marks.restacked,
            _ => None,
        };
        mark.zip(self.latest.get(&fluent))
            .is_some_and(|(mark, fact)| mark > fact.read_at)
    }

    /// Whether the target is in the middle of a move or a resize.
    pub(super) fn is_settling(&self) -> bool {
        let moves = self.marks.moved.zip(self.marks.moved_before);
        moves.is_some_and(|(last, before)| {
            last - before < GESTURE_GAP && self.now - last < GESTURE_GAP
        })
    }

    /// The time since the last move or resize.
    pub(super) fn quiet(&self) -> Duration {
        self.marks
            .moved
            .map_or(Duration::MAX, |moved| self.now - moved)
    }

    fn age(&self, fluent: Fluent) -> Option<Duration> {
        Some(self.now - self.latest.get(&fluent)?.read_at)
    }
}

/// The confidence of a fresh reading, and its lifetime.
fn decay(fluent: Fluent) -> (f64, Duration) {
    match fluent {
        Fluent::FocusedElement => (0.90, Duration::from_millis(500)),
        Fluent::BrowserUrl | Fluent::BrowserTitle | Fluent::BrowserReadyState => {
            (0.96, Duration::from_secs(8))
        }
        _ => (0.98, Duration::from_secs(5)),
    }
}
