//! Turns a successful run into a flow.

use std::collections::HashSet;

use gantry_spec::catalog::Effect;
use gantry_spec::flow::{self, Answer, Step, Target};
use gantry_spec::{Flow, template};
use gantry_view::{ref_of, texts_of_line};
use serde_json::{Map, Value};

use super::reading::{Reading, is_address};
use crate::session::Prepared;
use crate::text::split_at_char;
use crate::{Content, ToolResult};

const MAX_EXPECT_CHARS: usize = 60;
/// A shorter input, such as a quantity, stands for itself only as a word of its own.
const MIN_EMBEDDED_INPUT_CHARS: usize = 3;

/// A call that succeeded.
struct Taken {
    step: Step,
    read_only: bool,
    result: String,
    /// Pieces of text that came into view because of it, the likeliest to last first.
    appeared: Vec<String>,
    /// The view that was next observed.
    view: Option<String>,
    /// Whether a ref could not be described.
    nameless: bool,
}

pub(crate) struct Recorder {
    inputs: Map<String, Value>,
    calling: Option<Taken>,
    taken: Vec<Taken>,
    view: String,
    /// The marks of a flow that was followed to its end.
    marks: Option<Option<Answer>>,
}

impl Recorder {
    pub fn new(inputs: Map<String, Value>) -> Self {
        Self {
            inputs,
            calling: None,
            taken: Vec::new(),
            view: String::new(),
            marks: None,
        }
    }

    pub fn calling(&mut self, call: &Prepared, target: Option<Target>, to: Option<Target>) {
        let mut args = call.arguments.as_object().cloned().unwrap_or_default();
        let mut nameless = false;
        for (key, target) in [("ref", &target), ("to", &to)] {
            if target.is_some() {
                args.shift_remove(key);
            }
            nameless |= args
                .get(key)
                .and_then(Value::as_str)
                .and_then(ref_of)
                .is_some();
        }
        args.values_mut()
            .for_each(|value| self.generalize_value(value));
        let generalize = |Target { role, name, within }| Target {
            role,
            name: name.map(|text: String| self.generalize(&text)),
            within: within.map(|text: String| self.generalize(&text)),
        };
        let step = Step {
            tool: call.spec.name.clone(),
            target: target.map(generalize),
            to: to.map(generalize),
            args,
            expect: None,
        };
        let taken = Taken {
            step,
            read_only: call.spec.read_only,
            result: String::new(),
            appeared: Vec::new(),
            view: None,
            nameless,
        };
        self.calling = (Effect::of(&call.spec.name) != Effect::Orients).then_some(taken);
    }

    pub fn called(&mut self, result: &ToolResult) {
        if let Some(taken) = self.calling.take().filter(|_| !result.is_error) {
            self.taken.push(Taken {
                result: Content::text_of(&result.content),
                ..taken
            });
        }
    }

    pub fn saw(&mut self, view: String) {
        if let Some(last) = self.taken.last_mut().filter(|last| last.view.is_none()) {
            let old: HashSet<_> = self.view.lines().flat_map(texts_of_line).collect();
            let mut lines: Vec<_> = view
                .lines()
                .filter(|line| line.contains('"') && !is_address(line))
                .collect();
            let rank = |line: &&str| {
                ["status", "alert", "heading"]
                    .iter()
                    .position(|role| line.trim_start().starts_with(role))
            };
            lines.sort_by_key(|line| {
                rank(line).unwrap_or(if ref_of(line).is_some() { 3 } else { 4 })
            });
            last.appeared = lines
                .into_iter()
                .flat_map(texts_of_line)
                .filter(|text| !old.contains(text))
                .collect();
            last.view = Some(view.clone());
        }
        self.view = view;
    }

    /// The last call was a flow's own step: keep it as its author wrote it, and its check if that held.
    pub fn followed(&mut self, step: &Step, passed: bool) {
        if let Some(last) = self
            .taken
            .last_mut()
            .filter(|last| last.step.tool == step.tool)
        {
            last.step = Step {
                expect: step.expect.clone().filter(|_| passed),
                ..step.clone()
            };
            (last.nameless, last.read_only) = (false, false);
        }
    }

    pub fn answered_by(&mut self, marks: Option<Answer>) {
        self.marks = Some(marks);
    }

    pub fn finish(mut self, answer: &Value) -> Result<Flow, String> {
        // Of the calls that only read, just one at the very end can matter: it may hold the answer.
        let mut left = self.taken.len();
        self.taken.retain(|taken| {
            left -= 1;
            !taken.read_only || left == 0
        });
        if let Some(index) = self.taken.iter().position(|taken| taken.nameless) {
            let tool = &self.taken[index].step.tool;
            return Err(format!(
                "the target of step {} ({tool}) has no role, name and row that single it out",
                index + 1
            ));
        }
        let answer = answer
            .as_str()
            .map_or_else(|| answer.to_string(), str::to_owned);
        let steps = self.taken.iter().enumerate().map(|(index, taken)| {
            let expect = taken
                .step
                .expect
                .clone()
                .or_else(|| self.check_for(taken, self.taken.get(index + 1), &answer));
            Step {
                expect,
                ..taken.step.clone()
            }
        });
        let marks = self
            .marks
            .clone()
            .unwrap_or_else(|| self.marks_around(&answer));
        Ok(Flow {
            version: flow::VERSION,
            steps: steps.collect(),
            answer: marks,
        })
    }

    /// Text that shows the step to have worked, and is likely to with other inputs and data too.
    fn check_for(&self, taken: &Taken, next: Option<&Taken>, answer: &str) -> Option<String> {
        let reading = Reading {
            result: &taken.result,
            view: taken.view.as_deref().unwrap_or_default(),
        };
        let fill = |text: &String| template::fill(text, &self.inputs);
        let next_name = next.and_then(|next| next.step.target.as_ref()?.name.clone());
        let revealed = next_name
            .clone()
            .filter(|name| taken.appeared.contains(&fill(name)));
        let entered = ["text", "option"]
            .iter()
            .find_map(|key| taken.step.args.get(*key)?.as_str());
        // The field was read back already, and the page may spell what was entered its own way.
        let field = entered
            .and(taken.step.target.as_ref())
            .and_then(|target| target.name.clone());
        let appeared = taken
            .appeared
            .iter()
            .filter_map(|text| self.lasting_words(text, answer));
        // Where all that appeared is the answer, "Order saved" must be told from "Out of stock".
        let messages = taken
            .appeared
            .iter()
            .filter(|text| is_message(text, reading.view))
            .filter_map(|text| self.lasting_words(text, ""));
        let mut candidates = revealed
            .into_iter()
            .chain(field)
            .chain(appeared)
            .chain(messages)
            .chain(next_name);
        candidates.find(|text| !text.trim().is_empty() && reading.shows(&fill(text)))
    }

    /// The longest run of words in `text` that has no figure and no part of the answer.
    fn lasting_words(&self, text: &str, answer: &str) -> Option<String> {
        let text = self.generalize(split_at_char(text, MAX_EXPECT_CHARS).0);
        let words: Vec<_> = text.split(' ').collect();
        let passing = |word: &&str| {
            word.contains(|c: char| c.is_numeric())
                || word.contains("{{")
                || answer.split(' ').any(|part| part == *word)
        };
        let longest = words
            .split(passing)
            .map(|run| run.join(" "))
            .max_by_key(String::len)?;
        (longest.chars().filter(|c| c.is_alphabetic()).count() >= 2)
            .then(|| longest.trim().to_owned())
    }

    /// Marks that find `answer` in the last view, and nothing else. With none, a flow's answer is
    /// that whole view: never the recorded text.
    fn marks_around(&self, answer: &str) -> Option<Answer> {
        let reading = Reading {
            result: self.taken.last().map_or("", |last| &last.result),
            view: &self.view,
        };
        let texts = reading.texts().concat();
        texts.iter().enumerate().find_map(|(index, text)| {
            let (start, end) = text.split_once(answer)?;
            let after = if start.trim().is_empty() {
                texts.get(index.checked_sub(1)?)?
            } else {
                start
            };
            let after = after.rsplit(char::is_numeric).next()?.trim().to_owned();
            let before = end
                .split(char::is_numeric)
                .next()
                .filter(|end| !end.trim().is_empty())
                .map(|end| end.trim_end().to_owned());
            let marks = Answer { after, before };
            let general = Answer {
                after: self.generalize(&marks.after),
                before: marks.before.as_deref().map(|text| self.generalize(text)),
            };
            (!marks.after.is_empty() && reading.answer(&marks).is_ok_and(|read| read == answer))
                .then_some(general)
        })
    }

    fn generalize_value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.generalize(text),
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| self.generalize_value(item)),
            Value::Object(fields) => fields
                .values_mut()
                .for_each(|field| self.generalize_value(field)),
            Value::Number(_) => {
                if let Some((name, _)) = self.inputs.iter().find(|(_, input)| *input == value) {
                    *value = format!("{{{name}}}").into();
                }
            }
            _ => {}
        }
    }

    /// `text` as a template, with `{name}` wherever an input's value stands whole.
    fn generalize(&self, text: &str) -> String {
        let spelled = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        };
        let mut values: Vec<_> = self
            .inputs
            .iter()
            .map(|(name, value)| (name, spelled(value)))
            .collect();
        values.retain(|(_, value)| !value.is_empty());
        values.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));

        let (mut general, mut plain_from, mut at) = (String::new(), 0, 0);
        while let Some(first) = text[at..].chars().next() {
            let stands_here = |(_, value): &&(_, String)| {
                let short = value.chars().count() < MIN_EMBEDDED_INPUT_CHARS;
                let apart = |c: Option<char>| {
                    c.is_none_or(|c| {
                        if short {
                            c.is_whitespace() || "=&#".contains(c)
                        } else {
                            !c.is_alphanumeric() && !"{}".contains(c)
                        }
                    })
                };
                text[at..].strip_prefix(value.as_str()).is_some_and(|rest| {
                    apart(text[..at].chars().next_back()) && apart(rest.chars().next())
                })
            };
            if let Some((name, value)) = values.iter().find(stands_here) {
                general.extend([&template::escape(&text[plain_from..at]), "{", name, "}"]);
                at += value.len();
                plain_from = at;
            } else {
                at += first.len_utf8();
            }
        }
        general + &template::escape(&text[plain_from..])
    }
}

/// Whether `text` reads as something that the page says, rather than as a name or a code.
fn is_message(text: &str, view: &str) -> bool {
    let announces = |line: &str| {
        ["status ", "alert "]
            .iter()
            .any(|role| line.trim_start().starts_with(role))
    };
    let in_lower_case = |word: &str| word.starts_with(char::is_lowercase);
    text.split(' ').skip(1).any(in_lower_case)
        || text.trim_end_matches(['.', '!']).ends_with("ed")
        || text.contains(char::is_lowercase)
            && view
                .lines()
                .any(|line| announces(line) && line.contains(text))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn inputs_become_placeholders_only_where_they_stand_whole() {
        let inputs = json!({ "count": 1, "month": "May", "word": "password" });
        let recorder = Recorder::new(inputs.as_object().unwrap().clone());
        let cases = [
            ("1", "{count}"),
            (
                "http://127.0.0.1/May?n=1",
                "http://127.0.0.1/{month}?n={count}",
            ),
            ("Mayor of May {x}", "Mayor of {month} \\{x}"),
            ("{{password}}", "{{password}}"),
        ];
        for (text, general) in cases {
            assert_eq!(recorder.generalize(text), general);
            assert_eq!(template::fill(general, &recorder.inputs), text);
        }
    }
}
