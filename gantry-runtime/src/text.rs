//! Cutting, naming and escaping text.

/// The first `count` characters of `text`, and the rest.
pub(crate) fn split_at_char(text: &str, count: usize) -> (&str, &str) {
    text.split_at(
        text.char_indices()
            .nth(count)
            .map_or(text.len(), |(at, _)| at),
    )
}

/// At most `count` characters of `text`, then an ellipsis if there were more.
pub(crate) fn clip(text: &str, count: usize) -> String {
    match split_at_char(text, count) {
        (whole, "") => whole.to_owned(),
        (start, _) => format!("{start}…"),
    }
}

/// A short name for `data` that is the same on every machine and in every release (FNV-1a).
pub(crate) fn fingerprint(data: &str) -> u64 {
    use std::hash::Hasher as _;
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(data.as_bytes());
    hasher.finish()
}

/// `text` with control, invisible and direction-changing characters spelled out, so that it is safe
/// to print on a terminal.
pub fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        // Asked after a letter, since a combining mark is escaped only where it stands alone.
        let printable =
            c == ' ' || c.is_ascii_graphic() || format!("a{c}").escape_debug().count() == 2;
        if printable {
            escaped.push(c);
        } else {
            escaped.extend(c.escape_default());
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::escape_controls;

    #[test]
    fn spells_out_what_could_hide_text() {
        assert_eq!(
            escape_controls("ls\r\x1b[2K\u{202e}\u{9b}"),
            r"ls\r\u{1b}[2K\u{202e}\u{9b}"
        );
        assert_eq!(escape_controls("\"Grüße\" नमस्ते \\"), "\"Grüße\" नमस्ते \\");
    }
}
