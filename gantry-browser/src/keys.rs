//! Key names, such as `Enter` and `ctrl+s`, as the events of a US keyboard.

use chromiumoxide_cdp::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType,
};

use crate::text::quote_short;
use crate::{Error, Result};

const ALT: i64 = 1;
pub(crate) const CONTROL: i64 = 2;
pub(crate) const META: i64 = 4;
pub(crate) const SHIFT: i64 = 8;

/// The key, its virtual key code, and other names for it.
const NAMED: [(&str, i64, &[&str]); 19] = [
    ("Enter", 13, &["return"]),
    ("Tab", 9, &[]),
    ("Escape", 27, &["esc"]),
    ("Backspace", 8, &[]),
    ("Delete", 46, &["del"]),
    ("Insert", 45, &[]),
    ("Home", 36, &[]),
    ("End", 35, &[]),
    ("PageUp", 33, &["pgup"]),
    ("PageDown", 34, &["pgdn"]),
    ("ArrowLeft", 37, &["left"]),
    ("ArrowUp", 38, &["up"]),
    ("ArrowRight", 39, &["right"]),
    ("ArrowDown", 40, &["down"]),
    ("ContextMenu", 93, &["menu"]),
    ("Shift", 16, &[]),
    ("Control", 17, &["ctrl"]),
    ("Alt", 18, &["option"]),
    ("Meta", 91, &["cmd", "command", "super", "win"]),
];

/// Each key's plain and shifted character, its code and its virtual key code.
const PUNCTUATION: [(&str, &str, i64); 12] = [
    ("  ", "Space", 32),
    (";:", "Semicolon", 186),
    ("=+", "Equal", 187),
    (",<", "Comma", 188),
    ("-_", "Minus", 189),
    (".>", "Period", 190),
    ("/?", "Slash", 191),
    ("`~", "Backquote", 192),
    ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220),
    ("]}", "BracketRight", 221),
    ("'\"", "Quote", 222),
];

/// One key with its modifiers.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Chord {
    key: String,
    code: String,
    virtual_code: i64,
    text: String,
    modifiers: i64,
}

impl Chord {
    /// What an on-screen keyboard sends around text, for pages that listen for keys and not input.
    pub fn unidentified() -> Self {
        Self::silent("Unidentified", 229)
    }

    fn silent(key: &str, virtual_code: i64) -> Self {
        Self {
            key: key.into(),
            code: key.into(),
            virtual_code,
            text: String::new(),
            modifiers: 0,
        }
    }

    pub fn parse(written: &str) -> Result<Self> {
        let unknown = || {
            Error::refused(format!(
                "{} is not a key. Write one key, as in Enter, ArrowDown or ctrl+s.",
                quote_short(written, 40)
            ))
        };
        let last = written.char_indices().last().ok_or_else(unknown)?.0;
        let (held, key) = written.split_at(written[..last].rfind('+').map_or(0, |plus| plus + 1));
        let mut modifiers = 0;
        for name in held.split_terminator('+') {
            modifiers |= match Self::named(name).ok_or_else(unknown)?.key.as_str() {
                "Alt" => ALT,
                "Control" => CONTROL,
                "Meta" => META,
                "Shift" => SHIFT,
                _ => return Err(unknown()),
            };
        }
        let key = Some(key.trim())
            .filter(|key| !key.is_empty() && !key.eq_ignore_ascii_case("space"))
            .unwrap_or(" ");
        let mut chord = Self::named(key)
            .or_else(|| Self::character(key, modifiers))
            .ok_or_else(unknown)?;
        chord.modifiers |= modifiers;
        if chord.modifiers & !SHIFT != 0 {
            chord.text.clear();
        }
        Ok(chord)
    }

    fn named(name: &str) -> Option<Self> {
        let name = name.trim().to_ascii_lowercase().replace(['_', ' '], "");
        if let Some(number @ 1..=24) = name
            .strip_prefix('f')
            .and_then(|number| number.parse().ok())
        {
            return Some(Self::silent(&format!("F{number}"), 111 + number));
        }
        let (key, code, _) = NAMED.iter().find(|(key, _, aliases)| {
            key.eq_ignore_ascii_case(&name) || aliases.contains(&name.as_str())
        })?;
        let text = if *key == "Enter" { "\r" } else { "" }.into();
        Some(Self {
            text,
            ..Self::silent(key, *code)
        })
    }

    fn character(key: &str, modifiers: i64) -> Option<Self> {
        let mut character: char = key.parse().ok().filter(|c: &char| !c.is_control())?;
        if modifiers & SHIFT != 0 {
            character.make_ascii_uppercase();
        } else if modifiers != 0 {
            character.make_ascii_lowercase();
        }
        let upper = character.to_ascii_uppercase();
        let digit = ")!@#$%^&*("
            .find(character)
            .and_then(|digit| char::from_digit(digit as u32, 10));
        let (code, virtual_code, shifted) = match (character, digit) {
            ('a'..='z' | 'A'..='Z', _) => (format!("Key{upper}"), upper as i64, character == upper),
            ('0'..='9', _) => (format!("Digit{character}"), character as i64, false),
            (_, Some(digit)) => (format!("Digit{digit}"), digit as i64, true),
            _ => match PUNCTUATION
                .iter()
                .find(|(pair, ..)| pair.contains(character))
            {
                Some((pair, code, number)) => {
                    ((*code).into(), *number, !pair.starts_with(character))
                }
                None => (String::new(), 0, false),
            },
        };
        let modifiers = if shifted { SHIFT } else { 0 };
        Some(Self {
            key: character.into(),
            code,
            virtual_code,
            text: character.into(),
            modifiers,
        })
    }

    /// Whether the key moves the focus or the selection, and confirms nothing.
    pub fn moves(&self) -> bool {
        self.key == "Tab" || (33..=40).contains(&self.virtual_code)
    }

    pub fn is_harmless(&self) -> bool {
        self.moves() || self.key == "Escape"
    }

    pub fn is_shortcut(&self) -> bool {
        self.modifiers & !SHIFT != 0
    }

    /// macOS leaves these shortcuts to the menu bar, which protocol input does not pass through.
    fn editing_command(&self) -> Option<&'static str> {
        let command = match self.key.as_str() {
            "a" => "selectAll",
            "c" => "copy",
            "x" => "cut",
            "v" => "paste",
            "z" => "undo",
            "Z" => "redo",
            _ => return None,
        };
        (cfg!(target_os = "macos") && self.modifiers & (META | CONTROL) != 0).then_some(command)
    }

    pub fn events(&self) -> [DispatchKeyEventParams; 2] {
        let event = |kind| DispatchKeyEventParams {
            modifiers: Some(self.modifiers),
            key: Some(self.key.clone()),
            code: Some(self.code.clone()),
            windows_virtual_key_code: Some(self.virtual_code),
            ..DispatchKeyEventParams::new(kind)
        };
        let kind = if self.text.is_empty() {
            DispatchKeyEventType::RawKeyDown
        } else {
            DispatchKeyEventType::KeyDown
        };
        let down = DispatchKeyEventParams {
            text: Some(self.text.clone()),
            unmodified_text: Some(self.text.clone()),
            commands: self.editing_command().map(|command| vec![command.into()]),
            ..event(kind)
        };
        [down, event(DispatchKeyEventType::KeyUp)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(written: &str) -> (String, String, i64) {
        let chord = Chord::parse(written).unwrap();
        (chord.key, chord.text, chord.modifiers)
    }

    #[test]
    fn keys_are_read_as_people_write_them() {
        assert_eq!(parts("enter"), ("Enter".into(), "\r".into(), 0));
        assert_eq!(parts("Ctrl+S"), ("s".into(), String::new(), CONTROL));
        assert_eq!(
            parts("control + shift + z"),
            ("Z".into(), String::new(), CONTROL | SHIFT)
        );
        assert_eq!(
            parts("ctrl++"),
            ("+".into(), String::new(), CONTROL | SHIFT)
        );
        assert_eq!(parts("Space"), (" ".into(), " ".into(), 0));
        assert_eq!(parts("é"), ("é".into(), "é".into(), 0));
        assert_eq!(Chord::parse("F5").unwrap().virtual_code, 116);
    }

    #[test]
    fn what_is_not_one_key_is_refused() {
        for written in ["", "hello", "a+b", "ctrl+", "F99", "\u{7}"] {
            assert!(Chord::parse(written).is_err(), "{written}");
        }
    }
}
