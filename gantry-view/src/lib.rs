//! The syntax of a view, which Gantry's drivers write and its runtime and a model read.
//!
//! A view has one node a line, and indentation is containment. A line that can be acted on starts
//! with its ref, and all text from a page or an application stands in quotes:
//! `e9 textbox "Email" value="a@b.c"`.

/// Quotes and escapes `text`, so that it cannot end its line or pass for anything but data.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text)
        .to_string()
        .replace('\u{85}', "\\u0085")
        .replace('\u{2028}', "\\u2028")
        .replace('\u{2029}', "\\u2029")
}

/// Quotes at most `most` characters of `text`, cutting at a separator so that no secret is halved.
pub fn quote_short(text: &str, most: usize) -> String {
    let Some((end, _)) = text.char_indices().nth(most) else {
        return quote(text);
    };
    let end = text[..end].rfind([' ', '&', '?', ',']).unwrap_or(end);
    quote(&format!("{}…", &text[..end]))
}

/// The ref that starts `line`.
pub fn ref_of(line: &str) -> Option<&str> {
    let word = line.trim_start_matches(' ').split(' ').next()?;
    let digits = word.strip_prefix('e')?;
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(word)
}

/// Whether `line` gives a page's title and address, which are not part of its text.
pub fn names_page(line: &str) -> bool {
    line.starts_with("page \"")
}

/// The line that holds `line`: the nearest of those `above` it that is indented less.
pub fn enclosing<'a>(above: &[&'a str], line: &str) -> Option<&'a str> {
    let depth = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let own = Some(depth(line)).filter(|own| *own > 0)?;
    above.iter().copied().rfind(|outer| depth(outer) < own)
}

/// The pieces of text that a person would read in a line of a view: its quoted strings, or all of
/// a line that has none.
pub fn texts_of_line(line: &str) -> Vec<String> {
    let (mut texts, mut rest) = (Vec::new(), line);
    while let Some(start) = rest.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else {
            return vec![line.trim().to_owned()];
        };
        texts.push(text);
        rest = &rest[start + strings.byte_offset()..];
    }
    if texts.is_empty() {
        vec![line.trim().to_owned()]
    } else {
        texts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_stays_on_one_line() {
        assert_eq!(quote("a\"\n\u{2028}é"), r#""a\"\n\u2028é""#);
    }

    #[test]
    fn a_line_reads_back_as_it_was_written() {
        let texts = ["say \"e1\"\n", "\u{2028}\\"];
        let line = format!(" e9 textbox {} value={}", quote(texts[0]), quote(texts[1]));
        assert_eq!(ref_of(&line), Some("e9"));
        assert_eq!(texts_of_line(&line), texts);
        assert_eq!(ref_of("\"e9\""), None);
    }

    #[test]
    fn a_cut_falls_between_words() {
        assert_eq!(quote_short("key=1&token=abcdef", 14), "\"key=1…\"");
        assert_eq!(quote_short("ééé", 3), "\"ééé\"");
    }
}
