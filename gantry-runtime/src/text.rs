//! Cutting text by characters.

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
