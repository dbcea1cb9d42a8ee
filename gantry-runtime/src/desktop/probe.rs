//! Windows as the targets of lenses.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use gantry_desktop::{Activity, Desktop, Element, Stack, Window};
use gantry_spec::{Fluent, LensMatch};
use gantry_view::quote;
use serde_json::{Value, json};

use crate::lens::{Fact, Finder, Marks, Probe, Target};

/// A lens does not wait out a frozen application: its last reading of the focused element goes stale instead.
const FOCUS_QUERY_LIMIT: Duration = Duration::from_secs(2);
/// An envelope has no room for a longer value. It is left out, since a cut could go through a secret.
const MAX_VALUE_CHARS: usize = 80;

pub(super) struct WindowFinder(pub(super) Desktop);

struct WindowProbe {
    desktop: Desktop,
    bound: Window,
}

#[async_trait]
impl Finder for WindowFinder {
    async fn find(&self, wanted: &LensMatch) -> Result<Target, String> {
        let part = wanted.title_includes.as_deref().unwrap_or_default();
        let stack = self.0.windows().await.map_err(|error| error.to_string())?;
        let best = stack
            .listed()
            .filter(|window| window.title_includes(part))
            .min_by_key(|window| !window.focused);
        let bound = best
            .ok_or_else(|| format!("no window has {} in its title", quote(part)))?
            .clone();
        // Starts the watch on its title and place.
        self.0.activity(&bound);
        Ok(Target {
            identity: json!(bound.identity),
            label: format!("window:{} ({})", bound.identity.window_id, bound.title),
            probe: Box::new(WindowProbe {
                desktop: self.0.clone(),
                bound,
            }),
        })
    }
}

#[async_trait]
impl Probe for WindowProbe {
    async fn read(&self, with_focused_element: bool) -> Vec<(Fluent, Fact)> {
        // The slow query goes first, so that the window system's answers are the fresher ones.
        let element = if with_focused_element {
            self.focused_element().await
        } else {
            None
        };
        let read_at = Instant::now();
        let values = self.values(self.desktop.windows().await.ok().as_ref());
        let element = element.map(|value| (Fluent::FocusedElement, value));
        values
            .into_iter()
            .chain(element)
            .map(|(fluent, value)| (fluent, Fact { value, read_at }))
            .collect()
    }

    fn marks(&self) -> Marks {
        let Activity {
            moved,
            moved_before,
            retitled,
            restacked,
        } = self.desktop.activity(&self.bound);
        Marks {
            moved,
            moved_before,
            retitled,
            restacked,
        }
    }
}

impl WindowProbe {
    fn values(&self, stack: Option<&Stack>) -> [(Fluent, Value); 7] {
        let same_id = |(_, window): &(usize, &Window)| {
            window.identity.window_id == self.bound.identity.window_id
        };
        let (place, window) = stack
            .and_then(|stack| stack.listed().enumerate().find(same_id))
            .unzip();
        let blocked = stack
            .zip(window)
            .map(|(stack, window)| stack.blocker_above(window).is_some());
        [
            (Fluent::Title, json!(window.map(|window| &window.title))),
            (
                Fluent::Identity,
                json!(window.map(|window| &window.identity)),
            ),
            (Fluent::Rect, json!(window.map(|window| window.rect))),
            (Fluent::ZOrder, json!(place)),
            (
                Fluent::Foreground,
                json!(window.map(|window| window.focused)),
            ),
            (Fluent::ModalAbove, json!(blocked)),
            (Fluent::Exists, json!(stack.map(|_| window.is_some()))),
        ]
    }

    /// `None` if the application did not answer.
    async fn focused_element(&self) -> Option<Value> {
        let describe = |element: Element| {
            let mut fields = json!({ "name": element.name(), "controlType": element.role() });
            if let Some(value) = element
                .value()
                .filter(|value| value.chars().count() <= MAX_VALUE_CHARS)
            {
                fields["value"] = value.into();
            }
            fields
        };
        let answer =
            tokio::time::timeout(FOCUS_QUERY_LIMIT, self.desktop.focused_element(&self.bound))
                .await
                .ok()?;
        Some(answer.ok().flatten().map_or(Value::Null, describe))
    }
}
