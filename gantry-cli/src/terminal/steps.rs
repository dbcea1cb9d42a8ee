//! Shows a run step by step: action, result, tokens and time.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use gantry_runtime::{Content, Event, EventKind, Outcome, Usage, escape_controls};
use indicatif::ProgressBar;

use super::{BAD, FAINT, GOOD, STRONG, say};

const LINE_CHARS: usize = 160;
const STREAMED_CHARS: usize = 60;

pub struct Steps {
    spinner: ProgressBar,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    step: usize,
    last_ms: f64,
    /// Whether the call in hand has been shown.
    announced: bool,
    streamed: String,
}

impl Steps {
    pub fn new() -> Self {
        Self {
            spinner: ProgressBar::new_spinner(),
            state: Mutex::default(),
        }
    }

    pub fn spinner(&self) -> ProgressBar {
        self.spinner.clone()
    }

    pub fn show(&self, event: &Event) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        match &event.kind {
            EventKind::Text { text } => {
                state.streamed.push_str(text);
                let start = state
                    .streamed
                    .char_indices()
                    .rev()
                    .nth(STREAMED_CHARS)
                    .map_or(0, |(at, _)| at);
                state.streamed.drain(..start);
                return self
                    .spinner
                    .set_message(escape_controls(&state.streamed.replace('\n', " ")));
            }
            EventKind::Started(_) | EventKind::Resumed(_) if !self.spinner.is_hidden() => {
                self.spinner.enable_steady_tick(Duration::from_millis(100))
            }
            EventKind::Ended { .. } => self.spinner.finish_and_clear(),
            _ => self.spinner.set_message(""),
        }
        for line in state.lines(event) {
            self.spinner.suspend(|| say(line));
        }
    }
}

impl State {
    fn lines(&mut self, event: &Event) -> Vec<String> {
        let took = event.at_ms - std::mem::replace(&mut self.last_ms, event.at_ms);
        let remark = |text: &str| vec![format!("{FAINT}{}{FAINT:#}", one_line(text))];
        match &event.kind {
            EventKind::Started(brief) => {
                let flow = brief
                    .flow
                    .as_ref()
                    .map(|steps| format!("a flow of {} steps", steps.len()));
                let model = brief
                    .model
                    .as_ref()
                    .map(|model| format!("{}:{}", model.provider, model.name));
                let means: Vec<_> = flow.into_iter().chain(model).collect();
                vec![format!(
                    "{STRONG}{}{STRONG:#} with {}",
                    one_line(&brief.agent),
                    one_line(&means.join(", then "))
                )]
            }
            EventKind::Resumed(brief) => remark(&format!("Resuming {}", brief.agent)),
            EventKind::Cut { kept } => remark(&format!("History cut to {kept} turns")),
            EventKind::FlowBroke { cause } => remark(&format!("The model takes over: {cause}")),
            EventKind::Replied { reply, .. } => {
                self.step += 1;
                self.streamed.clear();
                let mut lines = vec![format!(
                    "{:>3} model {FAINT}{}, {took:.0} ms{FAINT:#}",
                    self.step,
                    tokens(reply.usage)
                )];
                if !reply.calls.is_empty() && !reply.text.trim().is_empty() {
                    lines.push(format!("    {}", one_line(&reply.text)));
                }
                lines
            }
            EventKind::Corrected { message } => {
                vec![format!("    {BAD}{}{BAD:#}", one_line(message))]
            }
            EventKind::Calling { call, target } => {
                self.announced = true;
                vec![self.call_line(&call.id, &call.summary(target.as_ref()))]
            }
            EventKind::Called { call, result, .. } => {
                let unannounced = (!std::mem::take(&mut self.announced))
                    .then(|| self.call_line(&call.id, &call.summary(None)));
                let (style, verdict) = if result.is_error {
                    (BAD, "failed")
                } else {
                    (GOOD, "ok")
                };
                let text = one_line(&Content::text_of(&result.content));
                unannounced
                    .into_iter()
                    .chain([format!(
                        "      {style}{verdict}{style:#} {text} {FAINT}({took:.0} ms){FAINT:#}"
                    )])
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// A flow's call is a step of its own; a model's belongs to its reply.
    fn call_line(&mut self, id: &str, summary: &str) -> String {
        // A model's server chooses its own ids, so only a number is shown.
        let number = id
            .strip_prefix("flow-")
            .and_then(|number| number.parse::<usize>().ok());
        self.step += usize::from(number.is_some());
        let number = number.map(|number| number.to_string()).unwrap_or_default();
        format!("{number:>3} {STRONG}{}{STRONG:#}", one_line(summary))
    }
}

/// The last line of a run.
pub fn totals(outcome: &Outcome) {
    let style = if outcome.answer.is_ok() { GOOD } else { BAD };
    let cost = outcome
        .dollars
        .map(|dollars| format!(", ${dollars:.4}"))
        .unwrap_or_default();
    let run = outcome
        .run
        .as_ref()
        .map(|run| format!(" (run {run})"))
        .unwrap_or_default();
    let status = outcome.status();
    say(format_args!(
        "{style}{status}{style:#} after {} steps: {}{cost}{FAINT}{run}{FAINT:#}",
        outcome.steps,
        tokens(outcome.usage)
    ));
}

fn tokens(usage: Usage) -> String {
    format!(
        "{} tokens in ({} cached), {} out",
        usage.input_tokens, usage.cached_tokens, usage.output_tokens
    )
}

fn one_line(text: &str) -> String {
    let mut characters = text.trim().chars().map(|c| if c == '\n' { ' ' } else { c });
    let line: String = characters.by_ref().take(LINE_CHARS).collect();
    escape_controls(&line)
        + if characters.next().is_some() {
            "…"
        } else {
            ""
        }
}

#[cfg(test)]
mod tests {
    use super::State;

    #[test]
    fn the_id_of_a_call_cannot_control_the_terminal() {
        let line = |id| State::default().call_line(id, "note");
        assert!(line("flow-7").starts_with("  7 "));
        assert_eq!(line("flow-\u{1b}[2J"), line("call_1"));
    }
}
