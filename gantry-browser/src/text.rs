//! Text from pages, made safe to show.

/// Quotes and escapes `text`, so that it cannot end its line or pass for anything but data.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text)
        .to_string()
        .replace('\u{85}', "\\u0085")
        .replace('\u{2028}', "\\u2028")
        .replace('\u{2029}', "\\u2029")
}

/// Quotes at most `most` characters of `text`, cutting at a separator so that no secret is halved.
pub(crate) fn quote_short(text: &str, most: usize) -> String {
    let Some((end, _)) = text.char_indices().nth(most) else {
        return quote(text);
    };
    let end = text[..end].rfind([' ', '&', '?', ',']).unwrap_or(end);
    quote(&format!("{}…", &text[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_stays_on_one_line() {
        assert_eq!(quote("a\"\n\u{2028}é"), r#""a\"\n\u2028é""#);
    }

    #[test]
    fn a_cut_falls_between_words() {
        assert_eq!(quote_short("key=1&token=abcdef", 14), "\"key=1…\"");
        assert_eq!(quote_short("ééé", 3), "\"ééé\"");
    }
}
