//! Groups a journal's events into steps.

use serde_json::Value;

use super::requests::Requests;
use crate::journal::StoredRun;
use crate::providers::ModelClient;
use crate::run::RunState;
use crate::{Brief, Content, EventKind, Reply, Spend, ToolResult, Unfinished, Usage};

#[derive(Default)]
pub(super) struct Step<'a> {
    /// What happened between the last step and this one, such as a cut.
    pub remarks: Vec<String>,
    pub saw: Vec<&'a Content>,
    /// `None` for a step of a flow.
    pub reply: Option<&'a Reply>,
    /// The request's index in [`Timeline::requests`].
    pub request: Option<usize>,
    pub correction: Option<&'a str>,
    pub actions: Vec<Action<'a>>,
    pub model_ms: f64,
    pub tools_ms: f64,
}

pub(super) struct Action<'a> {
    pub summary: String,
    pub arguments: &'a str,
    pub asked: bool,
    pub started: bool,
    /// `None` if the journal ends first.
    pub result: Option<&'a ToolResult>,
}

impl Step<'_> {
    pub fn usage(&self) -> Usage {
        self.reply.map(|reply| reply.usage).unwrap_or_default()
    }

    pub fn failed(&self) -> bool {
        self.correction.is_some()
            || self
                .actions
                .iter()
                .any(|action| action.result.is_none_or(|result| result.is_error))
    }
}

#[derive(Default)]
pub(super) struct Timeline<'a> {
    pub brief: Brief,
    pub steps: Vec<Step<'a>>,
    /// What was seen and happened after the last step.
    pub after: Step<'a>,
    pub ending: Option<&'a Result<Value, Unfinished>>,
    pub spent: Spend,
    pub requests: Requests,
}

impl<'a> Timeline<'a> {
    /// Replays the run, so that each request is built again by the code that built it then.
    pub fn of(run: &'a StoredRun) -> Self {
        let (mut timeline, mut state) = (Self::default(), RunState::default());
        let mut last_ms = 0.0;
        for event in &run.events {
            let took = event.at_ms - std::mem::replace(&mut last_ms, event.at_ms);
            match &event.kind {
                EventKind::Started(brief) | EventKind::Resumed(brief) => {
                    timeline.requests.history_changed();
                    timeline.requests.client = brief
                        .model_config
                        .as_ref()
                        .and_then(|config| ModelClient::with_key(config, None).ok());
                }
                EventKind::Cut { .. } | EventKind::FlowBroke { .. } => {
                    timeline.requests.history_changed()
                }
                EventKind::Observed { content, .. } => timeline.requests.shown(content),
                EventKind::Called { result, .. } => timeline.requests.shown(&result.content),
                EventKind::Replied { .. } => {
                    timeline.after.request = Some(timeline.requests.add(state.request()));
                }
                _ => {}
            }
            timeline.add(&event.kind, took, state.flow.is_some());
            state.apply(event.kind.clone());
        }
        Self {
            brief: state.brief,
            spent: state.spent,
            ..timeline
        }
    }

    fn add(&mut self, event: &'a EventKind, took: f64, in_flow: bool) {
        let next = &mut self.after;
        match event {
            EventKind::Resumed(_) => {
                next.remarks
                    .push("The run stopped, and was resumed.".into());
                self.ending = None;
            }
            EventKind::Cut { kept } => {
                next.remarks
                    .push(format!("The history was cut to its last {kept} turns."));
                next.saw.clear();
            }
            EventKind::FlowBroke { cause } => {
                next.remarks.push(format!("The model took over: {cause}"));
                next.saw.clear();
            }
            EventKind::Observed { content, .. } => {
                next.saw.extend(content);
                next.tools_ms += took;
            }
            EventKind::Replied { reply, .. } => self.steps.push(Step {
                reply: Some(reply),
                model_ms: took,
                ..std::mem::take(next)
            }),
            EventKind::Corrected { message } => self
                .steps
                .last_mut()
                .into_iter()
                .for_each(|step| step.correction = Some(message)),
            EventKind::Asking { .. } | EventKind::Calling { .. } | EventKind::Called { .. } => {
                self.add_to_action(event, took, in_flow)
            }
            EventKind::Ended { answer } => self.ending = Some(answer),
            EventKind::Started(_) | EventKind::Text { .. } | EventKind::Followed { .. } => {}
        }
    }

    fn add_to_action(&mut self, event: &'a EventKind, took: f64, in_flow: bool) {
        let (EventKind::Asking { call }
        | EventKind::Calling { call, .. }
        | EventKind::Called { call, .. }) = event
        else {
            return;
        };
        let last = self.steps.last().and_then(|step| step.actions.last());
        let goes_on = last.is_some_and(|action| {
            action.result.is_none()
                && (!action.started || matches!(event, EventKind::Called { .. }))
        });
        if in_flow && !goes_on {
            self.steps.push(std::mem::take(&mut self.after));
        }
        let Some(step) = self.steps.last_mut() else {
            return;
        };
        if !goes_on {
            step.actions.push(Action {
                summary: call.summary(None),
                arguments: &call.arguments,
                asked: false,
                started: false,
                result: None,
            });
        }
        step.tools_ms += took;
        let Some(action) = step.actions.last_mut() else {
            return;
        };
        match event {
            EventKind::Calling { target, .. } => {
                (action.summary, action.started) = (call.summary(target.as_ref()), true)
            }
            EventKind::Called { result, .. } => action.result = Some(result),
            _ => action.asked = true,
        }
    }
}
