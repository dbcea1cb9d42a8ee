//! Finds secret values in text, however they were escaped on the way.

use std::borrow::Cow;
use std::fmt::Write as _;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::bytes::{Captures, Regex, RegexBuilder};
use serde_json::Value;

use crate::Reply;

/// Shorter runs of base64 would match ordinary words.
const MIN_BASE64_RUN: usize = 6;
/// The longest spelling of one byte: `\\\u0041`, with room for a line break.
const MAX_SPELLING_PER_BYTE: usize = 10;

/// Replaces each secret value with its `{{name}}`.
#[derive(Default)]
pub struct Redactor {
    /// One capture group for each of `placeholders`. `None` when there is nothing to hide.
    pattern: Option<Regex>,
    placeholders: Vec<String>,
    longest_match: usize,
    /// How many spaces a match can hold.
    most_spaces: usize,
}

impl Redactor {
    /// A redactor of `(name, value)` pairs. Fails only on a value of many kilobytes.
    pub(crate) fn new(mut secrets: Vec<(&str, &str)>) -> Result<Self, regex::Error> {
        secrets.retain(|(_, value)| !value.is_empty());
        // The first alternative wins, and one value may begin with another.
        secrets.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        let Some((_, longest)) = secrets.first() else {
            return Ok(Self::default());
        };
        let groups: Vec<_> = secrets
            .iter()
            .map(|(_, v)| format!("({})", spellings(v)))
            .collect();
        Ok(Self {
            pattern: Some(
                RegexBuilder::new(&groups.join("|"))
                    .size_limit(1 << 27)
                    .build()?,
            ),
            placeholders: secrets
                .iter()
                .map(|(name, _)| super::placeholder(name))
                .collect(),
            longest_match: longest.len() * MAX_SPELLING_PER_BYTE,
            most_spaces: secrets
                .iter()
                .map(|(_, value)| value.matches(char::is_whitespace).count())
                .fold(0, usize::max),
        })
    }

    /// `text` without the secrets.
    pub fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let Some(pattern) = &self.pattern else {
            return Cow::Borrowed(text);
        };
        match pattern.replace_all(text.as_bytes(), |found: &Captures| self.placeholder(found)) {
            Cow::Borrowed(_) => Cow::Borrowed(text),
            Cow::Owned(bytes) => Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()),
        }
    }

    /// Redacts `text` where it stands.
    pub fn scrub(&self, text: &mut String) {
        if let Cow::Owned(clean) = self.redact(text) {
            *text = clean;
        }
    }

    /// Redacts every string in `value`.
    pub fn scrub_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.scrub(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.scrub_json(field)),
            _ => {}
        }
    }

    /// A model can only guess a secret, but even a guess must not reach a journal.
    pub(crate) fn scrub_reply(&self, reply: &mut Reply) {
        let arguments = reply.calls.iter_mut().map(|call| &mut call.arguments);
        for text in arguments.chain([&mut reply.text]) {
            if let Cow::Owned(clean) = self.redact(text) {
                *text = clean;
                reply.replay = None;
            }
        }
    }

    /// Redacts output that arrives in pieces, in constant memory.
    pub fn stream(&self) -> RedactingStream<'_> {
        RedactingStream {
            redactor: self,
            held: Vec::new(),
        }
    }

    /// Where the end of `text` that may be the start of a secret begins. Never inside a character.
    fn undecided_from(&self, text: &[u8]) -> usize {
        let far = text.len().saturating_sub(self.longest_match);
        if let Some(space) = memchr::memrchr_iter(b' ', &text[far..]).nth(self.most_spaces) {
            return far + space + 1;
        }
        let starts_character = |at: &usize| text.get(*at).is_none_or(|byte| byte & 0xC0 != 0x80);
        let mut near = (0..=far).rev().take(char::MAX_LEN_UTF8);
        near.find(starts_character).unwrap_or(far)
    }

    fn placeholder(&self, found: &Captures) -> &[u8] {
        let mut groups = found.iter().skip(1).zip(&self.placeholders);
        groups
            .find(|(group, _)| group.is_some())
            .map_or(b"", |(_, name)| name.as_bytes())
    }
}

/// Holds back the end of each piece until it is known not to begin a secret.
pub struct RedactingStream<'a> {
    redactor: &'a Redactor,
    held: Vec<u8>,
}

impl RedactingStream<'_> {
    /// Takes the next piece, and passes what is now known to be clean to `emit`.
    pub fn push(&mut self, piece: &[u8], mut emit: impl FnMut(&[u8])) {
        if self.redactor.pattern.is_none() {
            return emit(piece);
        }
        self.held.extend_from_slice(piece);
        self.release(self.redactor.undecided_from(&self.held), emit);
    }

    /// Passes the rest to `emit`.
    pub fn finish(mut self, emit: impl FnMut(&[u8])) {
        self.release(self.held.len(), emit);
    }

    fn release(&mut self, until: usize, mut emit: impl FnMut(&[u8])) {
        let mut done = 0;
        for found in self
            .redactor
            .pattern
            .iter()
            .flat_map(|p| p.captures_iter(&self.held))
        {
            let whole = found.get_match();
            if whole.start() >= until {
                break;
            }
            emit(&self.held[done..whole.start()]);
            emit(self.redactor.placeholder(&found));
            done = whole.end();
        }
        let until = until.max(done);
        emit(&self.held[done..until]);
        self.held.drain(..until);
    }
}

/// A pattern for `value` with any of its characters escaped, or all of it in base64.
fn spellings(value: &str) -> String {
    let mut alternatives = vec![value.chars().map(character_spellings).collect::<String>()];
    let bytes = value.as_bytes();
    let alone = STANDARD_NO_PAD.encode(bytes);
    let padding = (3 - bytes.len() % 3) % 3;
    let least = if alone.len() < MIN_BASE64_RUN {
        padding
    } else {
        0
    };
    alternatives.push(format!("{}={{{least},{padding}}}", base64_pattern(&alone)));
    // Inside longer data the value starts at any of three offsets, and shares its end characters.
    for offset in 0..3 {
        let encoded = STANDARD_NO_PAD.encode([&[0; 2][..offset], bytes].concat());
        let own = (offset * 8).div_ceil(6)..(offset + bytes.len()) * 8 / 6;
        if own.len() >= MIN_BASE64_RUN {
            alternatives.push(base64_pattern(&encoded[own]));
        }
    }
    alternatives.join("|")
}

/// Either alphabet, percent-encoded or not, wrapped or not.
fn base64_pattern(encoded: &str) -> String {
    let characters = encoded.chars().map(|c| match c {
        '+' => "(?:[+-]|%2[Bb])".to_owned(),
        '/' => "(?:[/_]|%2[Ff])".to_owned(),
        c => c.to_string(),
    });
    characters.collect::<Vec<_>>().join(r"(?:\r?\n)?")
}

fn character_spellings(c: char) -> String {
    let literal = regex::escape(c.encode_utf8(&mut [0; 4]));
    if c.is_ascii_alphanumeric() {
        return literal;
    }
    let (mut percent, mut unicode) = (String::new(), String::new());
    for byte in c.encode_utf8(&mut [0; 4]).bytes() {
        let _ = write!(percent, "%(?:25)?{byte:02x}");
    }
    for unit in c.encode_utf16(&mut [0; 2]) {
        let _ = write!(unicode, r"\\{{1,3}}u{unit:04x}");
    }
    let named = match c {
        ' ' => r"|\+|%2[Bb]",
        '\n' => r"|\\{1,2}n|\r\n| ",
        '\r' => r"|\\{1,2}r",
        '\t' => r"|\\{1,2}t| ",
        '&' => "|&amp;",
        '<' => "|&lt;",
        '>' => "|&gt;",
        '"' => "|&quot;",
        '\'' => "|&#39;|&#x27;",
        _ => "",
    };
    format!(r"(?:\\{{0,3}}{literal}|(?i-u:{percent}|{unicode}){named})")
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};

    use super::*;

    const VALUE: &str = "p@ss w\"rd/é+\\9?";

    fn redactor() -> Redactor {
        Redactor::new(vec![("short", "p@ss"), ("pw", VALUE)]).unwrap()
    }

    #[test]
    fn finds_every_spelling() {
        let json = serde_json::to_string(VALUE).unwrap();
        let form: String = url::form_urlencoded::byte_serialize(VALUE.as_bytes()).collect();
        let spellings = [
            VALUE,
            json.trim_matches('"'),
            r#"p@ss w\"rd\/\u00e9+\\9?"#,
            &form,
            &form.replace('%', "%25"),
            "p%40ss%20w%22rd/%c3%a9%2b%5c9%3f",
            &STANDARD.encode(VALUE),
            &URL_SAFE_NO_PAD.encode(VALUE),
        ];
        for spelling in spellings {
            assert_eq!(
                redactor().redact(&format!("<{spelling}>")),
                "<{{pw}}>",
                "{spelling}"
            );
        }
    }

    #[test]
    fn finds_a_value_inside_longer_base64() {
        for user in ["al:", "bob:", "carl:"] {
            let header = STANDARD.encode(format!("{user}{VALUE}\n"));
            assert!(redactor().redact(&header).contains("{{pw}}"), "{header}");
        }
    }

    #[test]
    fn a_stream_gives_the_same_text_wherever_it_is_split() {
        let filler = "x".repeat(300);
        let text = format!(
            "{filler}{VALUE} p@ss a b {VALUE} c {filler}{}{filler}",
            STANDARD.encode(VALUE)
        );
        let redactor = redactor();
        for size in 1..40 {
            let (mut stream, mut out) = (redactor.stream(), Vec::new());
            for piece in text.as_bytes().chunks(size) {
                stream.push(piece, |clean| out.extend_from_slice(clean));
            }
            stream.finish(|clean| out.extend_from_slice(clean));
            assert_eq!(String::from_utf8(out).unwrap(), redactor.redact(&text));
        }
    }
}
