//! A run's decisions, apart from all I/O: [`RunState::apply`] takes in what happened, and
//! [`RunState::next`] says what to do. Resuming a run is applying its journal.

use std::collections::BTreeMap;

use gantry_spec::Definition;
use gantry_spec::catalog::core::{GIVE_UP, NOTE, WAIT};
use gantry_spec::catalog::{Effect, Family};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::digest::Digest;
use super::history::{Capacity, History};
use super::progress::Progress;
use crate::flow::{Cursor, Move};
use crate::session::own_tools::{GiveUp, Note, Wait};
use crate::{
    Brief, Content, EventKind, Model, Reply, Request, Spend, Stop, ToolCall, ToolResult, Turn,
    Unfinished,
};

/// For a model of the program's own, in a definition without `[model]`.
const ASSUMED_CONTEXT_TOKENS: usize = 128_000;

const UNKNOWN: &str = "outcome unknown: the run was interrupted during this call, which may or may not have taken effect. It was not run again; check before you repeat it.";
pub(crate) const AFTER_FAILURE: &str = "not run: an earlier call in this turn failed";
const AFTER_WATCHING: &str = "not run: look at the new view first";
const CUT_OFF: &str = "not run: the reply was cut off. Send less at once.";
const SCREEN_GONE: &str = "not run: the run was interrupted, and the view it was meant for is gone";
const RESUMED: &str = "The run was interrupted and has resumed. Pages were reopened: unsaved input and earlier refs are gone.";

/// What to do next.
pub(super) enum Next {
    Observe {
        whole: bool,
    },
    Cut {
        keep: usize,
    },
    Think,
    Act(ToolCall),
    /// Answer a call without running it.
    Decline(ToolCall, &'static str),
    /// Decide whether a reply without calls is an answer.
    Judge(Reply),
    Follow(Move),
    End(Result<Value, Unfinished>),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Sight {
    Fresh,
    Stale,
    /// The model has no view that a change could be told against.
    #[default]
    Lost,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct RunState {
    pub brief: Brief,
    pub history: History,
    /// `None` without a flow, and once the model has taken over.
    pub flow: Option<Cursor>,
    pub spent: Spend,
    pub urls: BTreeMap<String, String>,
    /// An ending that no resume can change.
    pub verdict: Option<Result<Value, Unfinished>>,
    /// The estimated size of instructions and tools.
    fixed_tokens: usize,
    replies: u32,
    flow_steps: u32,
    sight: Sight,
    progress: Progress,
    /// The call whose intent is recorded and whose result is not, with its summary.
    in_flight: Option<(ToolCall, String)>,
    /// The last turn has not been counted in `progress` yet.
    uncounted: bool,
    /// The run was resumed, and has not observed since.
    resumed: bool,
}

impl RunState {
    pub fn steps(&self) -> u32 {
        self.replies + self.flow_steps
    }

    pub fn request(&self) -> Request<'_> {
        Request {
            instructions: &self.brief.instructions,
            tools: &self.brief.tools,
            opening: self.history.opening(),
            turns: self.history.turns(),
            caching: self.brief.caching,
        }
    }

    pub(super) fn next(&self, definition: &Definition, model: Option<&dyn Model>) -> Next {
        let agent = &definition.agent;
        if let Some(verdict) = &self.verdict {
            return Next::End(verdict.clone());
        }
        if let Some((call, _)) = &self.in_flight {
            return Next::Decline(call.clone(), UNKNOWN);
        }
        if let Some(next) = self
            .history
            .turns()
            .last()
            .and_then(|turn| self.finish_turn(turn))
        {
            return next;
        }
        if self.sight != Sight::Fresh {
            return Next::Observe {
                whole: self.sight == Sight::Lost,
            };
        }
        if let Some(cursor) = &self.flow {
            return Next::Follow(cursor.next());
        }
        if let Some(unfinished) = self.progress.verdict(agent.max_consecutive_errors) {
            return Next::End(Err(unfinished));
        }
        if self.replies >= agent.max_steps {
            return Next::End(Err(Unfinished::MaxSteps(agent.max_steps)));
        }
        let tokens = definition
            .model
            .as_ref()
            .map_or(ASSUMED_CONTEXT_TOKENS, |model| {
                model.context_window as usize
            });
        let capacity = Capacity {
            messages: agent.message_window,
            tokens,
        };
        match model.and_then(|model| self.history.cut_needed(capacity, self.fixed_tokens, model)) {
            Some(keep) => Next::Cut { keep },
            None => Next::Think,
        }
    }

    /// What the last turn still needs, if anything.
    fn finish_turn(&self, turn: &Turn) -> Option<Next> {
        let Some(call) = self.history.pending_call().cloned() else {
            let unjudged =
                self.uncounted && turn.reply.calls.is_empty() && turn.followup.is_empty();
            return unjudged.then(|| Next::Judge(turn.reply.clone()));
        };
        let watched = |call: &ToolCall| {
            call.name == WAIT
                && arguments::<Wait>(call).is_some_and(|wait| wait.until_change == Some(true))
        };
        let on_screen = matches!(
            Family::of(&call.name),
            Some(Family::Browser | Family::Desktop)
        ) && Effect::of(&call.name) != Effect::Opens;
        Some(if turn.reply.stop == Stop::CutOff {
            Next::Decline(call, CUT_OFF)
        } else if turn.results.iter().any(|result| result.is_error) {
            Next::Decline(call, AFTER_FAILURE)
        } else if on_screen && self.resumed {
            Next::Decline(call, SCREEN_GONE)
        } else if on_screen && turn.reply.calls[..turn.results.len()].iter().any(watched) {
            Next::Decline(call, AFTER_WATCHING)
        } else {
            Next::Act(call)
        })
    }

    pub fn apply(&mut self, event: EventKind) {
        self.spent += event.spend();
        match event {
            EventKind::Started(brief) => {
                self.history = History::new(brief.task.clone());
                self.flow = brief.flow.clone().map(Cursor::new);
                self.set_brief(*brief);
            }
            EventKind::Resumed(brief) => self.resume(*brief),
            EventKind::Observed {
                content,
                changed,
                urls,
            } => self.observed(content, changed, urls),
            EventKind::Cut { kept } => {
                self.history.cut(kept);
                self.sight = Sight::Lost;
            }
            EventKind::Replied { reply, .. } => {
                self.replies += 1;
                if reply.stop == Stop::Refused {
                    self.verdict = Some(Err(Unfinished::Refused(reply.text.clone())));
                }
                // Sending a paused reply back continues it.
                self.uncounted = reply.stop != Stop::Paused || !reply.calls.is_empty();
                self.sight = if self.uncounted {
                    Sight::Stale
                } else {
                    Sight::Fresh
                };
                self.history.add_reply(reply);
            }
            EventKind::Corrected { message } => self.history.tell(message),
            EventKind::Calling { call, target } => {
                let summary = call.summary(target.as_ref());
                self.in_flight = Some((call, summary));
            }
            EventKind::Called { call, result, .. } => self.called(&call, result),
            EventKind::Followed { .. } => {
                self.flow_steps += 1;
                self.flow.iter_mut().for_each(Cursor::passed);
            }
            EventKind::FlowBroke { cause } if self.brief.model.is_some() => {
                self.flow = None;
                self.history.cut(0);
                let cause = crate::perception::defuse(&cause);
                self.history.tell(format!("Known steps were followed until this happened; finish the task from here.\n<untrusted>\n{cause}\n</untrusted>"));
                self.sight = Sight::Lost;
            }
            EventKind::Ended {
                answer: answer @ Ok(_),
            } => self.verdict = Some(answer),
            EventKind::FlowBroke { .. }
            | EventKind::Ended { .. }
            | EventKind::Text { .. }
            | EventKind::Asking { .. } => {}
        }
    }

    fn set_brief(&mut self, brief: Brief) {
        let tools = brief
            .tools
            .iter()
            .map(|tool| tool.description.len() + tool.input_schema.to_string().len());
        self.fixed_tokens = (brief.instructions.len() + tools.sum::<usize>()) / 3;
        self.brief = brief;
    }

    fn resume(&mut self, brief: Brief) {
        let old = &self.brief;
        if (&old.instructions, &old.tools, &old.model)
            != (&brief.instructions, &brief.tools, &brief.model)
        {
            self.history.mark_edited();
        }
        self.set_brief(brief);
        if self
            .flow
            .as_mut()
            .is_some_and(|flow| flow.reopened(self.in_flight.is_some()))
        {
            self.in_flight = None;
        }
        self.progress = Progress::default();
        self.sight = Sight::Lost;
        self.resumed = true;
    }

    fn observed(&mut self, content: Vec<Content>, changed: bool, urls: BTreeMap<String, String>) {
        if std::mem::take(&mut self.uncounted)
            && let Some(warning) = self
                .history
                .turns()
                .last()
                .and_then(|turn| self.progress.count(turn, changed))
        {
            self.history.tell(warning);
        }
        if std::mem::take(&mut self.resumed) && !content.is_empty() {
            self.history.tell(RESUMED.into());
        }
        if urls
            .iter()
            .any(|(source, url)| self.urls.get(source) != Some(url))
        {
            self.flow.iter_mut().for_each(Cursor::page_changed);
            self.urls.extend(urls);
        }
        self.history.show(content);
        self.sight = Sight::Fresh;
    }

    fn called(&mut self, call: &ToolCall, result: ToolResult) {
        let summary = self
            .in_flight
            .take()
            .map_or_else(|| call.summary(None), |(_, summary)| summary);
        self.sight = self.sight.max(Sight::Stale);
        if !result.is_error {
            if call.name == NOTE
                && let Some(Note { text }) = arguments(call)
            {
                self.history.digest.add_note(&text);
            }
            if call.name == GIVE_UP
                && let Some(GiveUp { reason }) = arguments(call)
            {
                self.verdict = Some(Err(Unfinished::GaveUp(reason)));
            }
        }
        match &mut self.flow {
            Some(cursor) => {
                self.history
                    .digest
                    .add_action(Digest::line(&summary, &result));
                cursor.called(Content::text_of(&result.content), result.is_error);
            }
            None => self.history.add_result(&summary, result),
        }
    }
}

fn arguments<T: serde::de::DeserializeOwned>(call: &ToolCall) -> Option<T> {
    serde_json::from_str(&call.arguments).ok()
}
