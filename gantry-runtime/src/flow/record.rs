//! Turns a successful run into a flow.

use std::collections::HashSet;

use gantry_spec::catalog::Effect;
use gantry_spec::flow::{self, Answer, Step, Target};
use gantry_spec::{Flow, template};
use gantry_view::{names_page, ref_of, texts_of_line};
use serde_json::{Map, Value};

use super::generalize;
use super::reading::Reading;
use crate::session::Prepared;
use crate::text::split_at_char;
use crate::{Content, ToolResult};

const MAX_EXPECT_CHARS: usize = 60;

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
            .for_each(|value| generalize::value(value, &self.inputs));
        let general = |Target { role, name, within }| Target {
            role,
            name: name.map(|text: String| generalize::text(&text, &self.inputs)),
            within: within.map(|text: String| generalize::text(&text, &self.inputs)),
        };
        let step = Step {
            tool: call.spec.name.clone(),
            target: target.map(general),
            to: to.map(general),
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
                .filter(|line| line.contains('"') && !names_page(line))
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
        let text = generalize::text(split_at_char(text, MAX_EXPECT_CHARS).0, &self.inputs);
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
                after: generalize::text(&marks.after, &self.inputs),
                before: marks
                    .before
                    .as_deref()
                    .map(|text| generalize::text(text, &self.inputs)),
            };
            (!marks.after.is_empty() && reading.answer(&marks).is_ok_and(|read| read == answer))
                .then_some(general)
        })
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
