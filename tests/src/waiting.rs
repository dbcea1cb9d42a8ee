//! Waiting for something that another process does.

use std::time::{Duration, Instant};

/// What one look gives: whether a thing holds, or a value if there is one yet.
pub trait Attempt {
    /// What a success yields.
    type Value;

    /// `None` to look again.
    fn value(self) -> Option<Self::Value>;
}

impl Attempt for bool {
    type Value = ();

    fn value(self) -> Option<()> {
        self.then_some(())
    }
}

impl<T> Attempt for Option<T> {
    type Value = T;

    fn value(self) -> Self {
        self
    }
}

/// Polls until `attempt` succeeds, and panics with `what` after a minute.
pub fn eventually<A: Attempt>(what: &str, mut attempt: impl FnMut() -> A) -> A::Value {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(value) = attempt().value() {
            return value;
        }
        assert!(Instant::now() < deadline, "timed out waiting for: {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}
