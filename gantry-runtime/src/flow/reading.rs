//! Reads a flow's checks and answers from a live view.

use gantry_spec::flow::Answer;
use gantry_view::{names_page, texts_of_line};

/// What a step left to be read: the lines of its result, and the view after it.
pub(crate) struct Reading<'a> {
    pub result: &'a str,
    pub view: &'a str,
}

impl Reading<'_> {
    /// The pieces of text of the view, and those of the result.
    pub fn texts(&self) -> [Vec<String>; 2] {
        let view = self
            .view
            .lines()
            .filter(|line| !names_page(line))
            .flat_map(texts_of_line)
            .collect();
        let result = self
            .result
            .lines()
            .map(|line| line.trim().to_owned())
            .collect();
        [view, result]
            .map(|texts: Vec<String>| texts.into_iter().filter(|text| !text.is_empty()).collect())
    }

    pub fn shows(&self, expected: &str) -> bool {
        stands_in(self.result, expected)
            || stands_in(self.view, expected)
            || stands_in(&self.texts()[0].join(" "), expected)
    }

    /// The text between the answer's marks: in the view, or else in the result.
    pub fn answer(&self, marks: &Answer) -> Result<String, String> {
        let (texts, after) = (self.texts(), &marks.after);
        let found = texts
            .iter()
            .map(|texts| between(texts, marks))
            .find(|found| !found.is_empty());
        match found.as_deref() {
            None => Err(format!("nothing stands after {after:?}")),
            Some([answer]) => Ok((*answer).to_owned()),
            Some(several) => Err(format!(
                "{} different texts stand after {after:?}",
                several.len()
            )),
        }
    }
}

/// What stands between the marks. After a mark that ends a text, such as a label, that is the next text.
fn between<'a>(texts: &'a [String], Answer { after, before }: &Answer) -> Vec<&'a str> {
    let mut found = Vec::new();
    for (index, text) in texts.iter().enumerate() {
        let rest = match text.split_once(after.trim()) {
            Some((_, rest)) if rest.trim().is_empty() => texts.get(index + 1).map(String::as_str),
            split => split.map(|(_, rest)| rest),
        };
        let answer = match before {
            Some(before) => rest.and_then(|rest| Some(rest.split_once(before.as_str())?.0)),
            None => rest,
        };
        found.extend(answer.map(str::trim).filter(|answer| !answer.is_empty()));
    }
    found.dedup();
    found
}

/// Whether `text` has `expected`, and not as a fragment that means something else: `15` of `150` or
/// of `15.99`, `paid` of `Unpaid`.
fn stands_in(text: &str, expected: &str) -> bool {
    let cased = |c: char| c.is_lowercase() || c.is_uppercase();
    text.match_indices(expected).any(|(at, _)| {
        let before = &text[..at];
        !(before.ends_with(cased) && expected.starts_with(char::is_lowercase)
            || before.ends_with(char::is_uppercase) && expected.starts_with(char::is_uppercase)
            || parts_a_number(text.split_at(at))
            || parts_a_number(text.split_at(at + expected.len())))
    })
}

/// Whether a cut leaves another number. `15.00` is still `15`.
fn parts_a_number((before, after): (&str, &str)) -> bool {
    let digit = |c: char| c.is_ascii_digit();
    match after.strip_prefix(['.', ',']) {
        Some(rest) => {
            let digits = rest.split(|c| !digit(c)).next();
            before.ends_with(digit) && !matches!(digits, Some("" | "0" | "00"))
        }
        None => {
            let before = before.strip_suffix(['.', ',']).unwrap_or(before);
            before.ends_with(digit) && after.starts_with(digit)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fragment_of_a_word_or_number_is_not_the_expected_text() {
        let reading = Reading {
            result: "",
            view: "\"Invoice 150 is Unpaid, INACTIVE. 已保存 Due 12.99, tax 7.00, of 3,000.\"",
        };
        for expected in [
            "Invoice 150",
            "Unpaid",
            "Invoi",
            "保存",
            "12.99",
            "tax 7",
            "3,000",
        ] {
            assert!(reading.shows(expected), "{expected}");
        }
        for expected in [
            "Invoice 15",
            "50 is",
            "paid",
            "ACTIVE",
            "Due 12",
            "99",
            "of 3",
        ] {
            assert!(!reading.shows(expected), "{expected}");
        }
    }

    #[test]
    fn reads_within_a_text_or_from_the_next_and_never_guesses() {
        let view = "status \"Order \\\"A-7\\\" placed\"\nrow \"Total\" \"42.10\"\nrow \"Tax 1\"\nrow \"Tax 2\"";
        let read = |after: &str, before: Option<&str>| {
            Reading { result: "", view }.answer(&Answer {
                after: after.into(),
                before: before.map(Into::into),
            })
        };
        assert_eq!(read("Order ", Some(" placed")).unwrap(), "\"A-7\"");
        assert_eq!(read("Total", None).unwrap(), "42.10");
        assert_eq!(
            read("Tax", None).unwrap_err(),
            "2 different texts stand after \"Tax\""
        );
        assert_eq!(
            read("Order", Some("shipped")).unwrap_err(),
            "nothing stands after \"Order\""
        );
    }
}
