//! Turns each `{{name}}` in a command into a reference to a variable.
//!
//! The value is never part of the command, so it cannot become syntax. The command is scanned
//! only to learn how the reference must be quoted in order to expand to exactly the value.

use std::collections::VecDeque;
use std::ops::Range;

use crate::ToolError;

#[derive(Clone, Copy, PartialEq)]
enum Within {
    SingleQuotes,
    DoubleQuotes,
    Backticks,
    Parentheses,
    /// `$((`, and each parenthesis inside it.
    Arithmetic,
    Comment,
    /// The body of a here-document.
    Document,
}

struct Document {
    delimiter: String,
    /// Its delimiter was quoted, so nothing in it expands.
    literal: bool,
    strips_tabs: bool,
    /// Where its delimiter stands in the output.
    word: Range<usize>,
}

struct Scan<'a> {
    command: &'a str,
    /// Where each placeholder stands and the variable that it becomes, in order.
    uses: &'a [(Range<usize>, String)],
    at: usize,
    out: String,
    stack: Vec<Within>,
    /// Here-documents whose bodies begin after this line.
    waiting: VecDeque<Document>,
    /// Delimiters in `out` to write without their quotes.
    unquoted: Vec<(Range<usize>, String)>,
}

/// `command` with each of `uses` replaced by a reference to its variable.
pub(super) fn refer(command: &str, uses: &[(Range<usize>, String)]) -> Result<String, ToolError> {
    if uses.is_empty() {
        return Ok(command.to_owned());
    }
    let (out, stack, waiting, unquoted) = Default::default();
    let mut scan = Scan {
        command,
        uses,
        at: 0,
        out,
        stack,
        waiting,
        unquoted,
    };
    scan.until(command.len())?;
    scan.unquoted
        .sort_by_key(|(word, _)| std::cmp::Reverse(word.start));
    for (word, delimiter) in scan.unquoted {
        scan.out.replace_range(word, &delimiter);
    }
    Ok(scan.out)
}

/// `text` as one word. Nothing has a meaning inside single quotes but the quote itself.
pub(super) fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

impl<'a> Scan<'a> {
    fn rest(&self) -> &'a str {
        &self.command[self.at..]
    }

    fn copy(&mut self, bytes: usize) {
        self.out.push_str(&self.rest()[..bytes]);
        self.at += bytes;
    }

    fn use_at(&self, at: usize) -> Option<&'a (Range<usize>, String)> {
        self.uses
            .binary_search_by_key(&at, |(span, _)| span.start)
            .ok()
            .map(|found| &self.uses[found])
    }

    fn until(&mut self, end: usize) -> Result<(), ToolError> {
        while let Some(c) = self.rest().chars().next().filter(|_| self.at < end) {
            match self.use_at(self.at) {
                Some((span, variable)) => self.reference(span, variable)?,
                None => self.character(c)?,
            }
        }
        Ok(())
    }

    fn reference(&mut self, span: &Range<usize>, variable: &str) -> Result<(), ToolError> {
        if self.stack.contains(&Within::Arithmetic) {
            return Err(ToolError::new(
                "refused: a secret or a text cannot be used in arithmetic",
            ));
        }
        self.out += &match self.stack.last() {
            Some(Within::SingleQuotes) => format!("'\"${{{variable}}}\"'"),
            Some(Within::DoubleQuotes | Within::Document) => format!("${{{variable}}}"),
            _ => format!("\"${{{variable}}}\""),
        };
        self.at = span.end;
        Ok(())
    }

    fn character(&mut self, c: char) -> Result<(), ToolError> {
        use Within::*;
        let (within, rest) = (self.stack.last().copied(), self.rest());
        let is_text = matches!(within, Some(DoubleQuotes | Document));
        let starts_word = self.out.is_empty() || self.out.ends_with(ends_word);
        let mut length = c.len_utf8();
        match (within, c) {
            (Some(SingleQuotes), '\'')
            | (Some(DoubleQuotes), '"')
            | (Some(Backticks), '`')
            | (Some(Parentheses | Arithmetic), ')') => {
                self.stack.pop();
            }
            (Some(Comment), '\n') => {
                self.stack.pop();
                return self.character(c);
            }
            (Some(SingleQuotes | Comment), _) => {}
            // Left single, either would change the meaning of the reference that follows.
            (_, '\\' | '$') if self.use_at(self.at + 1).is_some() => self.out.push('\\'),
            (_, '\\') => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            (_, '`') => self.stack.push(Backticks),
            (_, '$') if rest.starts_with("$((") => {
                self.stack.extend([Arithmetic; 2]);
                length = 3;
            }
            (_, '$') if rest.starts_with("$(") => {
                self.stack.push(Parentheses);
                length = 2;
            }
            _ if is_text => {}
            (Some(Arithmetic), '(') => self.stack.push(Arithmetic),
            (Some(Arithmetic), _) => {}
            (_, '(') => self.stack.push(Parentheses),
            (_, '\'') => self.stack.push(SingleQuotes),
            (_, '"') => self.stack.push(DoubleQuotes),
            (_, '#') if starts_word => self.stack.push(Comment),
            (_, '<') if rest.starts_with("<<<") => length = 3,
            (_, '<') if rest.starts_with("<<") => {
                self.document_start();
                return Ok(());
            }
            (_, '\n') if !self.stack.contains(&Document) => {
                self.copy(1);
                return self.document_bodies();
            }
            _ => {}
        }
        self.copy(length);
        Ok(())
    }

    fn document_start(&mut self) {
        let strips_tabs = self.rest().starts_with("<<-");
        let after = self.rest()[2 + usize::from(strips_tabs)..].trim_start_matches([' ', '\t']);
        self.copy(self.rest().len() - after.len());
        let word = after.split(ends_word).next().unwrap_or_default();
        let delimiter = word.replace(['\'', '"', '\\'], "");
        let (literal, start) = (delimiter != word, self.out.len());
        self.copy(word.len());
        self.waiting.push_back(Document {
            delimiter,
            literal,
            strips_tabs,
            word: start..self.out.len(),
        });
    }

    fn document_bodies(&mut self) -> Result<(), ToolError> {
        while let Some(Document {
            delimiter,
            literal,
            strips_tabs,
            word,
        }) = self.waiting.pop_front()
        {
            let is_last = |line: &&str| {
                let line = if strips_tabs {
                    line.trim_start_matches('\t')
                } else {
                    line
                };
                line.trim_end_matches('\n') == delimiter
            };
            let body = self
                .rest()
                .split_inclusive('\n')
                .take_while(|line| !is_last(line));
            let end = self.at + body.map(str::len).sum::<usize>();
            if !literal {
                let depth = self.stack.len();
                self.stack.push(Within::Document);
                self.until(end)?;
                self.stack.truncate(depth);
            } else if self
                .uses
                .iter()
                .any(|(span, _)| (self.at..end).contains(&span.start))
            {
                self.unquoted.push((word, delimiter));
                self.escape_until(end);
            } else {
                self.copy(end - self.at);
            }
            self.copy(self.rest().split_inclusive('\n').next().map_or(0, str::len));
        }
        Ok(())
    }

    /// Rewrites a literal body as an expanding one in which only the references expand.
    fn escape_until(&mut self, end: usize) {
        while let Some(c) = self.rest().chars().next().filter(|_| self.at < end) {
            if let Some((span, variable)) = self.use_at(self.at) {
                self.out += &format!("${{{variable}}}");
                self.at = span.end;
                continue;
            }
            self.out
                .extend(matches!(c, '\\' | '$' | '`').then_some('\\'));
            self.copy(c.len_utf8());
        }
    }
}

fn ends_word(c: char) -> bool {
    c.is_ascii_whitespace() || ";&|<>()".contains(c)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const VALUE: &str = "a  b'\"; echo no $(echo no) `echo no` \\n * \nEOF\nc";

    fn rewrite(command: &str) -> Result<String, ToolError> {
        let uses: Vec<_> = command
            .match_indices("{{s}}")
            .map(|(at, _)| (at..at + 5, "S".to_owned()))
            .collect();
        refer(command, &uses)
    }

    #[test]
    fn the_value_arrives_exactly_in_every_kind_of_quoting() {
        let cases = [
            ("printf %s {{s}}", "@"),
            ("printf %s \"é {{s}} it's\"", "é @ it's"),
            ("printf %s '\" {{s}} $x'{{s}}", "\" @ $x@"),
            (
                r#"printf %s \'{{s}} "\"{{s}}" "\{{s}}" "${{s}}""#,
                r#"'@"@\@$@"#,
            ),
            ("printf %s \"$(printf %s '{{s}}' {{s}}){{s}}\"", "@@@"),
            ("printf %s \"`printf %s {{s}}`\"", "@"),
            ("# it's {{s}}\nprintf %s a#'{{s}}' $((1 << (1)))", "a#@2"),
            (
                "x=1; cat <<EOF\n'{{s}}' \"$x\nEOF\nprintf %s {{s}}",
                "'@' \"1\n@",
            ),
            (
                "cat <<'EOF' # it's\n$x `y` \\ {{s}}\nEOF\nprintf %s '{{s}}'",
                "$x `y` \\ @\n@",
            ),
            (
                "cat <<\"A\"; cat <<-\\B\nit's $x\nA\n\t{{s}}\n\tB",
                "it's $x\n@\n",
            ),
        ];
        for (command, expected) in cases {
            let mut sh = std::process::Command::new("/bin/sh");
            let output = sh
                .env("S", VALUE)
                .arg("-c")
                .arg(rewrite(command).unwrap())
                .output()
                .unwrap();
            assert_eq!(
                String::from_utf8_lossy(&output.stdout),
                expected.replace('@', VALUE),
                "{command}"
            );
        }
    }

    #[test]
    fn arithmetic_is_refused_since_some_shells_evaluate_its_variables() {
        assert!(rewrite("echo $((1 + ({{s}})))").is_err());
    }

    #[test]
    fn no_command_makes_it_panic() {
        let mut random = fastrand::Rng::with_seed(3);
        let pieces = [
            "{{s}}", "'", "\"", "\\", "$(", "$((", ")", "`", "<<", "<<-", "E", "\n", "#", " ", "é",
        ];
        for _ in 0..20_000 {
            let command: String = (0..14)
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            if let Ok(rewritten) = rewrite(&command) {
                assert!(rewritten.len() >= command.len() / 2, "{command:?}");
            }
        }
    }
}
