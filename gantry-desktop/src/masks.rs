//! The places that a secret was typed into. A field outlives the run that filled it, so they belong to the
//! process, and are marked on their window for the next one.

use std::sync::Mutex;

use futures_util::future::join_all;

use crate::{Desktop, Element, Identity, Rect, Result, Stack, Window, lock, tree::Node};

/// A run of this many characters from a secret counts as a part of it.
const PIECE: usize = 4;

/// The mark of a secret that may be anywhere in its window. Any other is the key of a field.
const WHOLE_WINDOW: &str = "*";

#[derive(Clone, PartialEq)]
struct Place {
    window: Identity,
    /// The key of the field; absent when the place is not known more closely than its window.
    field: Option<String>,
}

#[derive(Clone)]
struct Mask {
    place: Place,
    secret: String,
}

static MASKS: Mutex<Vec<Mask>> = Mutex::new(Vec::new());

fn add(window: &Window, field: Option<&str>, secret: &str) {
    let place = Place {
        window: window.identity.clone(),
        field: field.map(str::to_owned),
    };
    let mut masks = lock(&MASKS);
    masks.retain(|mask| mask.place != place || mask.secret != secret);
    masks.push(Mask {
        place,
        secret: secret.to_owned(),
    });
}

/// Whether the value of `node` may hold a secret in a form that the caller's redaction would not recognise.
pub(crate) fn hides(window: &Window, node: &Node) -> bool {
    let here = |place: &Place| {
        place.window == window.identity && place.field.as_ref().is_none_or(|key| *key == node.key)
    };
    let value = node.value.as_deref().unwrap_or_default();
    lock(&MASKS)
        .iter()
        .any(|mask| here(&mask.place) && !holds_only_whole(value, &mask.secret))
}

/// Whether `value` holds `secret` exactly, and no piece of it besides.
fn holds_only_whole(value: &str, secret: &str) -> bool {
    let rest = value.replace(secret, "\0").to_lowercase();
    let characters: Vec<char> = secret.to_lowercase().chars().collect();
    value.contains(secret)
        && !characters
            .windows(PIECE)
            .any(|piece| rest.contains(&String::from_iter(piece)))
}

/// A part of a window to paint over.
pub(crate) struct Patch {
    window: Window,
    rect: Rect,
}

impl Patch {
    /// Where it is in `now`: the whole window, if that has moved since the field was measured.
    pub(crate) fn place(&self, now: &Stack) -> Option<Rect> {
        let window = now
            .find(&self.window.identity)
            .filter(|window| !window.hidden)?;
        Some(if window.rect == self.window.rect {
            self.rect
        } else {
            window.rect
        })
    }
}

impl Desktop {
    /// Masks the place that `secret` is about to be typed into.
    pub(crate) async fn mask(
        &self,
        window: &Window,
        field: Option<&Element>,
        secret: &str,
    ) -> Result<()> {
        // A field in a popup is not in the rectangle of its window.
        let window = field.map_or(window, |field| &field.surface).clone();
        let key = field.map(|field| field.node.key.clone());
        add(&window, key.as_deref(), secret);
        self.with_display(move |display| {
            display.mark(&window, key.as_deref().unwrap_or(WHOLE_WINDOW))
        })
        .await
    }

    /// Masks the places that an earlier process typed a secret into, taking it for any of `secrets`.
    pub async fn mask_marked(&self, secrets: &[String]) -> Result<()> {
        let secrets = secrets.to_vec();
        self.with_display(move |display| {
            for window in &display.stack()?.0 {
                for mark in display.marks(window)? {
                    let field = Some(mark.as_str()).filter(|mark| *mark != WHOLE_WINDOW);
                    for secret in &secrets {
                        add(window, field, secret);
                    }
                }
            }
            Ok(())
        })
        .await
    }

    /// Masks the fields whose text holds one of `secrets`, whoever put it there.
    pub async fn mask_existing(&self, secrets: &[String]) -> Result<()> {
        let stack = self.windows().await?;
        let processes = stack.one_for_each_process(|_| true);
        let trees = join_all(
            processes
                .iter()
                .map(|window| self.read_process(&stack, window)),
        )
        .await;
        for element in trees.into_iter().flatten().flatten() {
            for secret in secrets.iter().filter(|secret| element.node.repeats(secret)) {
                add(&element.surface, Some(&element.node.key), secret);
            }
        }
        Ok(())
    }

    /// What a screenshot must hide.
    pub(crate) async fn patches(&self) -> Result<Vec<Patch>> {
        if lock(&MASKS).is_empty() {
            return Ok(Vec::new());
        }
        let stack = self.windows().await?;
        let masks = lock(&MASKS).clone();
        let mut patches = Vec::new();
        for mask in &masks {
            let Some(window) = stack.find(&mask.place.window) else {
                continue;
            };
            let rects = self
                .places(mask, window, &stack)
                .await
                .unwrap_or_else(|_| vec![window.rect]);
            let inside = rects
                .into_iter()
                .filter_map(|rect| rect.intersect(window.rect));
            patches.extend(inside.map(|rect| Patch {
                window: window.clone(),
                rect,
            }));
            let titled = stack
                .listed()
                .filter(|other| other.title.contains(&mask.secret));
            patches.extend(titled.map(|window| Patch {
                window: window.clone(),
                rect: window.rect,
            }));
        }
        Ok(patches)
    }

    /// The field, and whatever else in its window repeats the secret.
    async fn places(&self, mask: &Mask, window: &Window, stack: &Stack) -> Result<Vec<Rect>> {
        let Some(field) = &mask.place.field else {
            return Ok(vec![window.rect]);
        };
        let elements = self.read_process(stack, window).await?;
        let shows_secret = |element: &&Element| {
            let node = &element.node;
            element.surface.identity == window.identity
                && (node.repeats(&mask.secret) || node.key == *field && node.value.is_some())
        };
        let mut rects = Vec::new();
        for element in elements.iter().filter(shows_secret) {
            rects.extend(self.0.accessibility.bounds(&element.node, window).await?);
        }
        Ok(rects)
    }
}

#[cfg(test)]
mod tests {
    use super::holds_only_whole;

    #[test]
    fn a_cut_or_altered_secret_is_not_left_to_redaction() {
        assert!(holds_only_whole("token: hunter2-xyz.", "hunter2-xyz"));
        for value in ["hu", "hunter2-xy", "HUNTER2-XYZ", "hunter2-xyz hunter"] {
            assert!(!holds_only_whole(value, "hunter2-xyz"), "{value}");
        }
    }
}
