//! Hides a typed secret that a page gives back reformatted or cut short, which the redaction of
//! whole values cannot recognise.

use std::ops::Range;

/// Fewer letters and digits than this turn up in ordinary text by chance.
const SHORTEST: usize = 6;
/// The start of a secret gives it away from about this many characters on.
const TELLING_START: Range<usize> = 8..12;
/// The most characters that a mask puts between two of the secret's: `) `.
const WIDEST_GAP: usize = 3;

/// The secrets that have been typed into a page.
#[derive(Default)]
pub(super) struct Echoes(Vec<(String, Vec<char>)>);

fn essence(text: &str) -> impl Iterator<Item = (usize, char)> {
    let kept = text.char_indices().filter(|(_, c)| c.is_alphanumeric());
    kept.map(|(at, c)| (at, c.to_lowercase().next().unwrap_or(c)))
}

impl Echoes {
    pub fn expect(&mut self, name: &str, value: &str) {
        let secret = (
            crate::secrets::placeholder(name),
            essence(value).map(|(_, c)| c).collect::<Vec<_>>(),
        );
        if secret.1.len() >= SHORTEST && !self.0.contains(&secret) {
            self.0.push(secret);
        }
    }

    pub fn hide(&self, mut text: String) -> String {
        for (placeholder, secret) in &self.0 {
            for echo in echoes_of(secret, &text).into_iter().rev() {
                text.replace_range(echo, placeholder);
            }
        }
        text
    }
}

fn echoes_of(secret: &[char], text: &str) -> Vec<Range<usize>> {
    let least = (secret.len() * 3 / 4)
        .clamp(TELLING_START.start, TELLING_START.end)
        .min(secret.len());
    let letters: Vec<_> = essence(text).collect();
    let end_of = |at: usize| {
        letters[at].0
            + text[letters[at].0..]
                .chars()
                .next()
                .map_or(0, char::len_utf8)
    };
    // An echo stays inside one quoted string.
    let joins = |at: usize| {
        let gap = &text[end_of(at - 1)..letters[at].0];
        gap.chars().count() <= WIDEST_GAP && !gap.contains(['"', '\n'])
    };
    let (mut echoes, mut start) = (Vec::new(), 0);
    while start < letters.len() {
        let follows = |(at, wanted): &(usize, &char)| {
            letters[*at].1 == **wanted && (*at == start || joins(*at))
        };
        let length = (start..letters.len())
            .zip(secret)
            .take_while(follows)
            .count();
        if length >= least && !text[..letters[start].0].ends_with(['\\', '{']) {
            echoes.push(letters[start].0..end_of(start + length - 1));
            start += length;
        } else {
            start += 1;
        }
    }
    echoes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(secret: &str, text: &str) -> String {
        let mut echoes = Echoes::default();
        echoes.expect("s", secret);
        echoes.hide(text.into())
    }

    #[test]
    fn a_reformatted_or_shortened_secret_is_hidden() {
        assert_eq!(
            hidden("4111222233334444", "\"Card 4111 2222 3333 4444 saved\""),
            "\"Card {{s}} saved\""
        );
        assert_eq!(
            hidden("tok-Über-9f8e7d6c5b4a", "\"TOK_ÜBER_9F8E7D…\""),
            "\"{{s}}…\""
        );
    }

    #[test]
    fn ordinary_words_and_the_line_syntax_are_left_alone() {
        for (secret, text) in [
            ("password1234", "textbox \"Password\""),
            ("abcdefgh", "row \"abcd\" \"efgh\""),
            ("12", "12"),
        ] {
            assert_eq!(hidden(secret, text), text);
        }
    }
}
