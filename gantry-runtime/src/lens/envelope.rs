//! The report that follows an action, trimmed towards a budget.

use gantry_spec::{Fluent, Guard, TargetKind};
use serde_json::{Map, Value, json};

use super::guards::{Verdict, two_decimals};
use super::{Action, Lens, Readiness};

/// The keys of `latest` that may go, in the order in which they do.
const DISPENSABLE_FOR_WINDOW: &[&str] = &["zOrder", "focusedElement", "modalAbove", "rect"];
const DISPENSABLE_FOR_TAB: &[&str] = &["title", "url"];

impl Lens {
    /// Reports the latest reading. `before` holds what the guards said of the action that it follows.
    pub(super) fn envelope(&mut self, before: &[Verdict], budget: u32) -> Value {
        let now = self.verdicts(&Action::Look);
        let can_act = self.can_act(&now);
        let earlier = |verdict: &Verdict| {
            before
                .iter()
                .find(|old| old.kind == verdict.kind && !old.ok)
        };
        let verdicts: Vec<&Verdict> = now
            .iter()
            .map(|verdict| earlier(verdict).unwrap_or(verdict))
            .collect();
        let failed = verdicts.iter().find(|verdict| !verdict.ok);
        let changes = self.facts.take_changes();
        let reported = |fluent: &Fluent| self.maintained().any(|own| own == *fluent);
        let changed: Vec<_> = changes
            .into_iter()
            .filter(reported)
            .filter_map(|fluent| self.phrase(fluent))
            .collect();
        let guards: Map<_, _> = verdicts
            .iter()
            .map(|verdict| (verdict.kind.name().to_owned(), verdict.ok.into()))
            .collect();
        let (section, dispensable) = match self.kind() {
            TargetKind::Window => ("target", DISPENSABLE_FOR_WINDOW),
            TargetKind::BrowserTab => ("browser", DISPENSABLE_FOR_TAB),
        };
        let mut envelope = json!({
            "seq": self.seq,
            "lens": self.id,
            "attention": self.attention(failed.map(|verdict| verdict.kind), !changed.is_empty()),
            "changed": changed,
            "guards": guards,
            "canAct": can_act,
            "latest": { section: self.latest() },
        });
        if let Some(lost) = failed.filter(|verdict| verdict.kind == Guard::IdentityStable) {
            let reason = if self.facts.value(Fluent::Exists) == true {
                "identity_changed"
            } else {
                "target_missing"
            };
            envelope["warnings"] = json!([lost.reason]);
            envelope["rebindSuggestion"] = json!({ "action": "forget_and_register_again", "reason": reason, "lensId": self.id });
        }
        trim(&mut envelope, budget, section, dispensable);
        envelope
    }

    fn attention(&self, first_failed: Option<Guard>, changed: bool) -> &'static str {
        match first_failed {
            Some(Guard::IdentityStable) => "identity_changed",
            Some(_) => "guard_failed",
            None if self.maintained().any(|fluent| self.facts.is_dirty(fluent)) => "dirty",
            None if self.facts.is_settling() => "settling",
            None if changed => "changed",
            None if self.maintained().any(|fluent| self.facts.is_stale(fluent)) => "stale",
            None => "ok",
        }
    }

    fn can_act(&self, verdicts: &[Verdict]) -> Value {
        let page = |keys| Action::Page {
            tab: None,
            keys,
            needs: Readiness::Complete,
        };
        let [keyboard, mouse] = match self.kind() {
            TargetKind::Window => [
                Action::Key(None),
                Action::Pointer {
                    points: Vec::new(),
                    obstacle: None,
                },
            ],
            TargetKind::BrowserTab => [page(true), page(false)],
        }
        .map(|action| {
            verdicts
                .iter()
                .all(|verdict| verdict.ok || !action.is_gated_by(verdict.kind, self.kind()))
        });
        json!({ "keyboard": keyboard, "mouse": mouse })
    }

    fn latest(&self) -> Map<String, Value> {
        let present: Vec<_> = self
            .maintained()
            .filter_map(|fluent| Some((fluent, self.facts.confidence(fluent)?)))
            .collect();
        let mean = present
            .iter()
            .map(|(_, confidence)| confidence)
            .sum::<f64>()
            / present.len().max(1) as f64;
        let values = present.iter().filter_map(|(fluent, _)| {
            Some((key(*fluent)?.to_owned(), self.facts.value(*fluent).clone()))
        });
        values
            .chain([("confidence".to_owned(), two_decimals(mean).into())])
            .collect()
    }

    /// The new value is in `latest`, so a phrase only points at it.
    fn phrase(&self, fluent: Fluent) -> Option<String> {
        let phrase = match (fluent, self.facts.value(fluent).as_bool()) {
            (Fluent::Exists, Some(false)) => "target closed",
            (Fluent::Foreground, Some(true)) => "gained focus",
            (Fluent::Foreground, Some(false)) => "lost focus",
            (Fluent::ModalAbove, Some(true)) => "modal appeared",
            (Fluent::ModalAbove, Some(false)) => "modal dismissed",
            _ => return Some(format!("{} changed", key(fluent)?)),
        };
        Some(phrase.to_owned())
    }
}

/// A fluent's key in `latest`. The identity has none.
fn key(fluent: Fluent) -> Option<&'static str> {
    match fluent {
        Fluent::Identity => None,
        Fluent::ModalAbove => Some("modalAbove"),
        _ => fluent.name().split('.').next_back(),
    }
}

/// The size of an envelope in tokens, as lenses count them.
pub(super) fn tokens(envelope: &Value) -> usize {
    envelope.to_string().chars().count().div_ceil(4)
}

fn trim(envelope: &mut Value, budget: u32, section: &str, dispensable: &[&str]) {
    let mut dispensable = dispensable.iter();
    while tokens(envelope) > budget as usize {
        if let Some(changed) = envelope["changed"]
            .as_array_mut()
            .filter(|changed| changed.len() > 1)
        {
            changed.remove(0);
        } else if let (Some(key), Some(latest)) = (
            dispensable.next(),
            envelope["latest"][section].as_object_mut(),
        ) {
            latest.shift_remove(*key);
        } else {
            break;
        }
    }
}
