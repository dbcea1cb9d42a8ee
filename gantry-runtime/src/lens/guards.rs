//! The guards: pure functions of a lens's facts and the action at hand.

use std::time::Duration;

use gantry_spec::{Fluent, Guard, TargetKind};
use serde::Serialize;
use serde_json::Value;

use super::Lens;

/// The least confidence at which focus and place are trusted.
const TRUSTED: f64 = 0.90;
/// A window that moved more recently than this may move again.
const QUIET: Duration = Duration::from_millis(250);
const JUST_MOVED_CONFIDENCE: f64 = 0.6;
/// Controls that can have the focus and still take no keys.
const KEYLESS: [&str; 5] = ["text", "img", "status", "titlebar", "toolbar"];

/// The window or tab that an action would reach.
#[derive(Debug, Clone)]
pub(crate) struct Destination {
    pub(crate) identity: Value,
    /// What to call it, already quoted.
    pub(crate) label: String,
    /// The windows that it is a menu of, or a dialog of if the action names it.
    pub(crate) part_of: Vec<Value>,
}

/// How far a page must have loaded.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Readiness {
    Complete,
    /// For a navigation.
    Interactive,
    /// For a click on an element that is already in view.
    Loading,
    /// For the answer to a dialog, during which a page says nothing.
    Blocked,
}

/// What an action is. Guards go by this and never by a tool's name.
#[derive(Debug, Clone)]
pub(crate) enum Action {
    /// No input: a reading, or a switch to another window or tab.
    Look,
    /// Keys through the window system, for the lens's own window unless another is named.
    Key(Option<Destination>),
    /// The pointer, at final screen points.
    Pointer {
        points: Vec<((i32, i32), Destination)>,
        /// Why the points would not reach their windows now.
        obstacle: Option<String>,
    },
    /// Anything done to a page through the browser.
    Page {
        tab: Option<Destination>,
        keys: bool,
        needs: Readiness,
    },
}

impl Action {
    /// Whether `guard` gates this action. Lack of focus stops typing, but not the click that would restore it.
    pub(super) fn is_gated_by(&self, guard: Guard, kind: TargetKind) -> bool {
        match (guard, self) {
            (_, Self::Look) => false,
            (Guard::IdentityStable, _)
            | (Guard::KeyboardTarget, Self::Key(_))
            | (Guard::ClickCoordinates | Guard::StableRect, Self::Pointer { .. })
            | (Guard::BrowserReady, Self::Page { .. }) => true,
            (Guard::KeyboardTarget, Self::Page { keys, .. }) => {
                *keys && kind == TargetKind::BrowserTab
            }
            _ => false,
        }
    }
}

/// What one guard found.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Verdict {
    pub(super) kind: Guard,
    pub(super) ok: bool,
    confidence: f64,
    /// Why it failed, or a note on why it passed early.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suggested_action: Option<&'static str>,
}

/// A failure's reason and next move.
type Refusal = (String, &'static str);

const READ_AGAIN: &str = "Wait a moment, then try again.";
const LOOK_AGAIN: &str = "Observe, and aim inside the lens's window; window_focus brings it to the front. \
    Name one of its dialogs with ref or windowTitle.";

impl Lens {
    /// The verdict of each of its guards, in order.
    pub(super) fn verdicts(&self, action: &Action) -> Vec<Verdict> {
        let guards = self.config.guards.as_deref().unwrap_or(Guard::ALL);
        guards
            .iter()
            .map(|guard| self.verdict(*guard, action))
            .collect()
    }

    fn verdict(&self, kind: Guard, action: &Action) -> Verdict {
        let outcome = match (kind, self.kind()) {
            _ if !kind.suits(self.kind()) => Ok(None),
            (Guard::IdentityStable, _) => self.identity(action).map(|()| None),
            (Guard::KeyboardTarget, TargetKind::Window) => self.keyboard(action).map(|()| None),
            (Guard::KeyboardTarget, TargetKind::BrowserTab) if matches!(action, Action::Key(_)) => {
                Err((
                    "keys from the window system cannot be aimed at a tab".to_owned(),
                    "Use browser_type or browser_press.",
                ))
            }
            (Guard::KeyboardTarget | Guard::BrowserReady, _) => self.ready(action),
            (Guard::ClickCoordinates, _) => self.click(action).map(|()| None),
            (Guard::StableRect, _) => self.still().map(|()| None),
        };
        let evidence = kind
            .needs(self.kind())
            .iter()
            .filter_map(|fluent| self.facts.confidence(*fluent));
        let mut confidence = evidence.fold(1.0, f64::min);
        if kind == Guard::StableRect && self.facts.quiet() < QUIET {
            confidence = JUST_MOVED_CONFIDENCE;
        }
        let (ok, reason, suggested_action) = match outcome {
            Ok(note) => (true, note, None),
            Err((reason, next)) => (false, Some(reason), Some(next)),
        };
        Verdict {
            kind,
            ok,
            confidence: two_decimals(confidence),
            reason,
            suggested_action,
        }
    }

    fn identity(&self, action: &Action) -> Result<(), Refusal> {
        let rebind = if self.declared {
            "The definition pins this target, so it cannot be bound again in this run: report that it is gone."
        } else {
            "Forget the lens, and register it again."
        };
        match (
            self.facts.value(Fluent::Exists).as_bool(),
            self.kind(),
            action,
        ) {
            (None, ..) => Err(("the target cannot be read".to_owned(), READ_AGAIN)),
            (Some(false), ..) => Err(("the target was closed".to_owned(), rebind)),
            (_, TargetKind::Window, _)
                if *self.facts.value(Fluent::Identity) != self.target.identity =>
            {
                Err((
                    "the window now belongs to another process".to_owned(),
                    rebind,
                ))
            }
            (_, TargetKind::BrowserTab, Action::Page { tab: Some(tab), .. })
                if tab.identity != self.target.identity =>
            {
                Err((
                    format!("the tools act on {}", tab.label),
                    "Switch back with browser_tab.",
                ))
            }
            _ => Ok(()),
        }
    }

    fn keyboard(&self, action: &Action) -> Result<(), Refusal> {
        self.identity(action)?;
        if let Action::Key(Some(named)) = action
            && named.identity != self.target.identity
        {
            // A dialog of the target is left to the automatic guard, which checks its focus before each key.
            let elsewhere = || {
                (
                    format!("{} is not the lens's window", named.label),
                    "Type into the lens's window.",
                )
            };
            return if named.part_of.contains(&self.target.identity) {
                Ok(())
            } else {
                Err(elsewhere())
            };
        }
        let known = |fluent| {
            let usable = self.maintained().any(|own| own == fluent) && !self.facts.is_stale(fluent);
            if usable {
                self.facts.value(fluent)
            } else {
                &Value::Null
            }
        };
        if known(Fluent::ModalAbove) == true {
            let next = "Answer or close the dialog first; name it with ref or windowTitle.";
            return Err(("a dialog lies above the window".to_owned(), next));
        }
        if self.trusted(Fluent::Foreground)? != true {
            return Err((
                "the window does not have the keyboard focus".to_owned(),
                "Use window_focus, or click in it.",
            ));
        }
        match known(Fluent::FocusedElement)["controlType"]
            .as_str()
            .filter(|role| KEYLESS.contains(role))
        {
            Some(role) => Err((
                format!("the focused element ({role}) takes no keys"),
                "Click a field first.",
            )),
            None => Ok(()),
        }
    }

    fn click(&self, action: &Action) -> Result<(), Refusal> {
        self.identity(action)?;
        let rect = self.trusted(Fluent::Rect)?;
        let Action::Pointer { points, obstacle } = action else {
            return Ok(());
        };
        let holds = |at: i32, start: &str, length: &str| {
            let span = rect[start].as_i64().zip(rect[length].as_i64());
            span.is_some_and(|(start, length)| (start..=start + length).contains(&at.into()))
        };
        for ((x, y), reached) in points
            .iter()
            .filter(|(_, reached)| !reached.part_of.contains(&self.target.identity))
        {
            if !(holds(*x, "x", "width") && holds(*y, "y", "height")) {
                return Err((
                    format!("the screen point ({x}, {y}) is outside the window"),
                    LOOK_AGAIN,
                ));
            }
            if reached.identity != self.target.identity {
                return Err((
                    format!("{} covers the screen point ({x}, {y})", reached.label),
                    LOOK_AGAIN,
                ));
            }
        }
        obstacle
            .clone()
            .map_or(Ok(()), |reason| Err((reason, LOOK_AGAIN)))
    }

    fn still(&self) -> Result<(), Refusal> {
        self.current(Fluent::Rect).map(drop)
    }

    /// Passes early with a note where the action needs less than a complete page.
    fn ready(&self, action: &Action) -> Result<Option<String>, Refusal> {
        let needs = match action {
            Action::Page { needs, .. } => *needs,
            _ => Readiness::Complete,
        };
        match (self.facts.value(Fluent::BrowserReadyState).as_str(), needs) {
            (_, Readiness::Blocked) => Ok(None),
            (None, _) => Err(("the tab cannot be reached".to_owned(), READ_AGAIN)),
            (Some("complete"), _) => Ok(None),
            (Some(state @ "interactive"), Readiness::Interactive)
            | (Some(state), Readiness::Loading) => {
                Ok(Some(format!("allowed while readyState is {state}")))
            }
            (Some(state), _) => Err((
                format!("readyState is {state}"),
                "Wait for the page to load, then try again.",
            )),
        }
    }

    /// A value that nothing has put in doubt.
    fn current(&self, fluent: Fluent) -> Result<&Value, Refusal> {
        let doubt = match self.facts.value(fluent) {
            Value::Null => "cannot be read",
            _ if fluent == Fluent::Rect && self.facts.is_settling() => {
                "is settling: the window is moving"
            }
            _ if self.facts.is_dirty(fluent) => "is dirty: it changed while it was read",
            _ if self.facts.is_stale(fluent) => "is stale",
            value => return Ok(value),
        };
        Err((format!("{} {doubt}", fluent.name()), READ_AGAIN))
    }

    /// A current value that is also recent.
    fn trusted(&self, fluent: Fluent) -> Result<&Value, Refusal> {
        let value = self.current(fluent)?;
        let recent = self
            .facts
            .confidence(fluent)
            .is_some_and(|confidence| confidence >= TRUSTED);
        if recent {
            Ok(value)
        } else {
            Err((
                format!("the reading of {} is too old", fluent.name()),
                READ_AGAIN,
            ))
        }
    }
}

pub(super) fn two_decimals(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}
