//! Keys, written like `Enter` or `ctrl+s`.

use std::str::FromStr;

use crate::{Error, quote};

/// A key that is held while another is pressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Modifier {
    /// Control.
    Ctrl,
    /// Shift.
    Shift,
    /// Alt, or Option.
    Alt,
    /// Command, Windows or Super.
    Meta,
}

/// One key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants are the keys' own names")]
pub enum Key {
    Char(char),
    Function(u8),
    Enter,
    Tab,
    Escape,
    Backspace,
    Delete,
    Insert,
    Home,
    End,
    PageUp,
    PageDown,
    Up,
    Down,
    Left,
    Right,
}

/// A key with its modifiers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chord {
    /// Pressed first and released last.
    pub modifiers: Vec<Modifier>,
    /// The key itself.
    pub key: Key,
}

impl From<char> for Chord {
    fn from(character: char) -> Self {
        let key = match character {
            '\n' | '\r' => Key::Enter,
            '\t' => Key::Tab,
            other => Key::Char(other),
        };
        Self {
            modifiers: Vec::new(),
            key,
        }
    }
}

impl FromStr for Chord {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let unknown = || {
            Error::BadInput(format!(
                "{} is not a key; write one key with any of ctrl, shift, alt and meta, like Enter, PageDown, F5 or ctrl+s",
                quote(text)
            ))
        };
        let mut modifiers = Vec::new();
        let mut rest = if text == " " { text } else { text.trim() };
        while let Some((held, tail)) = rest.split_once('+').filter(|_| rest != "+") {
            let modifier = modifier(held.trim()).ok_or_else(unknown)?;
            if !modifiers.contains(&modifier) {
                modifiers.push(modifier);
            }
            rest = tail.trim();
        }
        let key = match key(rest).ok_or_else(unknown)? {
            // `ctrl+S` is how menus spell ctrl+s.
            Key::Char(letter) if !modifiers.is_empty() => Key::Char(letter.to_ascii_lowercase()),
            key => key,
        };
        Ok(Self { modifiers, key })
    }
}

fn modifier(name: &str) -> Option<Modifier> {
    Some(match name.to_lowercase().as_str() {
        "ctrl" | "control" => Modifier::Ctrl,
        "shift" => Modifier::Shift,
        "alt" | "option" => Modifier::Alt,
        "meta" | "cmd" | "command" | "super" | "win" => Modifier::Meta,
        _ => return None,
    })
}

fn key(name: &str) -> Option<Key> {
    if let Ok(character) = name.parse::<char>() {
        return (!character.is_control()).then_some(Key::Char(character));
    }
    let name = name.to_lowercase().replace(['_', ' '], "");
    Some(match name.trim_start_matches("arrow") {
        "enter" | "return" => Key::Enter,
        "tab" => Key::Tab,
        "escape" | "esc" => Key::Escape,
        "backspace" => Key::Backspace,
        "delete" | "del" => Key::Delete,
        "insert" => Key::Insert,
        "home" => Key::Home,
        "end" => Key::End,
        "pageup" => Key::PageUp,
        "pagedown" => Key::PageDown,
        "up" => Key::Up,
        "down" => Key::Down,
        "left" => Key::Left,
        "right" => Key::Right,
        "space" => Key::Char(' '),
        "plus" => Key::Char('+'),
        "minus" => Key::Char('-'),
        other => Key::Function(
            other
                .strip_prefix('f')?
                .parse()
                .ok()
                .filter(|n| (1..=24).contains(n))?,
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_read_as_people_write_them() {
        for (text, modifiers, key) in [
            ("Enter", vec![], Key::Enter),
            ("Ctrl + S", vec![Modifier::Ctrl], Key::Char('s')),
            ("S", vec![], Key::Char('S')),
            ("ctrl++", vec![Modifier::Ctrl], Key::Char('+')),
            ("+", vec![], Key::Char('+')),
            (
                "cmd+shift+ArrowUp",
                vec![Modifier::Meta, Modifier::Shift],
                Key::Up,
            ),
            ("Page_Down", vec![], Key::PageDown),
            ("f12", vec![], Key::Function(12)),
        ] {
            assert_eq!(
                text.parse::<Chord>().unwrap(),
                Chord { modifiers, key },
                "{text}"
            );
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "ctrl", "ctrl+", "hello", "a+b", "F0", "F99", "\0"] {
            assert!(text.parse::<Chord>().is_err(), "{text:?}");
        }
    }
}
