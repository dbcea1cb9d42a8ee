//! Keyboard input, checked against the focus before each key.

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use crate::{
    Chord, Desktop, Element, Error, Key, Result, Window, WindowKind,
    desktop::{PATIENCE, POLL, await_quiet, check_responding, confirm, past_brief_grabs, settle},
    platform::{Display, Keyboard},
};

/// Dialogs work in the background around Enter. GTK's file dialog ignores it until 150 ms after the last edit, and
/// then looks for the file before it asks whether to replace it.
const DIALOG_PAUSE: Duration = Duration::from_millis(250);

/// Text to type.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    /// The characters. Line breaks and tabs are the only control characters allowed.
    pub content: &'a str,
    /// The secrets in it. The place that receives them is painted over in screenshots from then on. Trees show
    /// its value only while it holds them whole, for the caller to redact.
    pub secrets: &'a [&'a str],
}

/// What became of text that was offered to a field through accessibility.
#[cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "only AT-SPI inserts text")
)]
pub(crate) enum Insertion {
    /// The field holds it exactly.
    Exact,
    /// The field changed, but not to that.
    Altered,
    /// The field is as it was; keys may still work.
    Unsupported,
}

impl Desktop {
    /// Presses a key in `window`, after moving the focus to `element` if one is given.
    pub async fn press(
        &self,
        window: &Window,
        element: Option<&Element>,
        chord: Chord,
    ) -> Result<()> {
        self.prepare(window, element).await?;
        self.send_keys(window, vec![(chord, 0)]).await
    }

    /// Types at the caret of `window`, after moving the focus to `element` if one is given.
    ///
    /// A text field gets the text as one edit, which is read back. Anything else gets a key for each character.
    pub async fn type_text(
        &self,
        window: &Window,
        element: Option<&Element>,
        text: Text<'_>,
    ) -> Result<()> {
        let Text { content, secrets } = text;
        if let Some(control) = content
            .chars()
            .find(|c| c.is_control() && !"\n\r\t".contains(*c))
        {
            let code = u32::from(control);
            return Err(Error::BadInput(format!(
                "the control character U+{code:04X} cannot be typed"
            )));
        }
        self.prepare(window, element).await?;
        let focused = match element {
            Some(element) => Some(element.clone()),
            None => self
                .focused_element(window)
                .await
                .or_else(|error| match error {
                    Error::NoAccessibility(_) => Ok(None),
                    error => Err(error),
                })?,
        };
        if let Some(field) = element.filter(|field| field.is_read_only()) {
            return Err(Error::BadInput(format!("{field} is read-only")));
        }
        // In a one-line field, Enter and Tab are commands that may take the rest of the text elsewhere.
        let field = focused.filter(|field| {
            field.node.editable && (field.node.multiline || !content.contains(char::is_control))
        });
        for secret in secrets {
            self.mask(window, field.as_ref(), secret).await?;
        }
        let Some(field) = field else {
            return self.send_keys(window, strokes(content)).await;
        };
        let accessibility = &self.0.accessibility;
        let taken = match accessibility.insert(&field.node, content).await? {
            Insertion::Exact => {
                let window = window.clone();
                return self
                    .with_display(move |display| settle(display, &window))
                    .await;
            }
            Insertion::Altered => false,
            Insertion::Unsupported => {
                self.send_keys(window, strokes(content)).await?;
                accessibility.holds(&field.node, content).await?
            }
        };
        if taken {
            Ok(())
        } else {
            Err(Error::Rejected(field.to_string()))
        }
    }

    /// Checks that keys would reach `window`, and gives `element` the focus within it.
    async fn prepare(&self, window: &Window, element: Option<&Element>) -> Result<()> {
        let target = window.clone();
        self.with_display(move |display| {
            check_responding(display, &target)?;
            past_brief_grabs(|| check_destination(display, &target))
        })
        .await?;
        let Some(element) = element else {
            return Ok(());
        };
        element.check_enabled()?;
        let accessibility = &self.0.accessibility;
        if accessibility.has_focus(&element.node).await? {
            return Ok(());
        }
        let started = Instant::now();
        let accepted = accessibility.focus(&element.node).await?;
        while accepted && started.elapsed() < PATIENCE / 5 {
            if accessibility.has_focus(&element.node).await? {
                return Ok(());
            }
            tokio::time::sleep(POLL).await;
        }
        Err(Error::NotFocused {
            target: element.to_string(),
            holder: "something else".to_owned(),
        })
    }

    /// Sends keys, each with the number of characters that come before it.
    async fn send_keys(&self, window: &Window, keys: Vec<(Chord, usize)>) -> Result<()> {
        // What a dialog does on Enter can come at any time, and a key on its way could answer "Replace the file?".
        if window.kind == WindowKind::Dialog
            && keys
                .iter()
                .rev()
                .skip(1)
                .any(|(chord, _)| chord.key == Key::Enter)
        {
            return Err(Error::BadInput(
                "a line break submits a dialog, so it must be the last character".to_owned(),
            ));
        }
        let window = window.clone();
        // The thread outlives a cancelled future, and must not go on typing.
        let caller = Arc::new(());
        let waiting = Arc::downgrade(&caller);
        self.with_display(move |display| {
            send_each(display, &window, &keys, &waiting)?;
            settle(display, &window)
        })
        .await
    }
}

/// One key for each character, with its place in the text. CRLF is one line break.
fn strokes(text: &str) -> Vec<(Chord, usize)> {
    let previous = std::iter::once(' ').chain(text.chars());
    (text.chars().zip(previous).enumerate())
        .filter(|(_, pair)| *pair != ('\n', '\r'))
        .map(|(place, (character, _))| (character.into(), place))
        .collect()
}

fn send_each(
    display: &Display,
    window: &Window,
    keys: &[(Chord, usize)],
    caller: &Weak<()>,
) -> Result<()> {
    let mut keyboard = display.keyboard()?;
    for (chord, typed) in keys.iter().take_while(|_| caller.strong_count() > 0) {
        let stopped = |typed, cause| {
            if typed == 0 {
                cause
            } else {
                Error::Interrupted {
                    typed,
                    cause: Box::new(cause),
                }
            }
        };
        send_one(display, &mut keyboard, window, chord).map_err(|cause| stopped(*typed, cause))?;
        // This key may open a dialog, which the next check must see.
        confirm(display, window)
            .map_err(|cause| stopped(if keys.len() > 1 { typed + 1 } else { 0 }, cause))?;
    }
    Ok(())
}

fn send_one(
    display: &Display,
    keyboard: &mut Keyboard<'_>,
    window: &Window,
    chord: &Chord,
) -> Result<()> {
    let submits = chord.key == Key::Enter && window.kind == WindowKind::Dialog;
    let pause = || {
        std::thread::sleep(if submits {
            DIALOG_PAUSE
        } else {
            Duration::ZERO
        })
    };
    pause();
    await_quiet(display);
    let stroke = keyboard.prepare(chord)?;
    past_brief_grabs(|| {
        let _still = display.hold_still()?;
        check_destination(display, window)?;
        keyboard.send(&stroke)
    })?;
    if !Display::HOLDS_STILL
        && let Some(thief) = display
            .stack()?
            .focused()
            .filter(|focused| !focused.same_process(window))
    {
        return Err(Error::Raced(thief.to_string()));
    }
    pause();
    Ok(())
}

fn check_destination(display: &Display, window: &Window) -> Result<()> {
    let stack = display.stack()?;
    stack.check_keys_reach(window)?;
    // A grab takes keys without moving the focus. The window's own menu may do that; nobody else's may.
    let own_menu = || {
        stack
            .0
            .iter()
            .any(|popup| popup.kind == WindowKind::Popup && popup.same_process(window))
    };
    if display.keyboard_grabbed()? && !own_menu() {
        return Err(Error::Grabbed("keyboard"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crlf_is_one_line_break() {
        let keys: Vec<_> = strokes("a\r\n\né")
            .into_iter()
            .map(|(chord, place)| (chord.key, place))
            .collect();
        assert_eq!(
            keys,
            [
                (Key::Char('a'), 0),
                (Key::Enter, 1),
                (Key::Enter, 3),
                (Key::Char('é'), 4)
            ]
        );
    }
}
