//! Follows a flow, through the same guards and tools as a model's calls.

use std::time::Duration;

use gantry_spec::flow::{Answer, Step, Target};
use gantry_spec::{Flow, catalog, template};
use serde_json::Value;
use tokio::time::Instant;

use super::Run;
use crate::flow::{Move, Reading};
use crate::{EventKind, ToolCall, ToolError, Unfinished, shell};

/// How long a target or an expected text may take to appear. Looking again repeats no action.
const PATIENCE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(50);

impl Run {
    pub(super) async fn follow(&mut self, next: Move) -> Result<EventKind, Unfinished> {
        let definition = self.session.env().definition.clone();
        let gone = || Unfinished::Flow("the flow has changed since the run began".into());
        let flow = definition.flow.as_ref().ok_or_else(gone)?;
        let cause = match next {
            Move::Run(index) => {
                return self
                    .run_step(index, flow.steps.get(index).ok_or_else(gone)?)
                    .await;
            }
            Move::Check(index) => match self
                .check_step(flow.steps.get(index).ok_or_else(gone)?)
                .await?
            {
                Ok(()) => return Ok(EventKind::Followed { step: index + 1 }),
                Err(cause) => self.blame(&cause),
            },
            Move::ReadAnswer => match self.flow_answer(flow).await? {
                Ok(answer) => return Ok(EventKind::Ended { answer: Ok(answer) }),
                Err(cause) => self.blame(&cause),
            },
            Move::Break(cause) => cause,
        };
        match self.model {
            Some(_) => Ok(EventKind::FlowBroke { cause }),
            None => Err(Unfinished::Flow(cause)),
        }
    }

    async fn run_step(&mut self, index: usize, template: &Step) -> Result<EventKind, Unfinished> {
        let schema = self
            .session
            .spec(&template.tool)
            .map_or(&Value::Null, |spec| &spec.input_schema);
        let Step {
            tool,
            target,
            to,
            mut args,
            ..
        } = template.filled(&self.state.brief.inputs, schema);
        let mut call = ToolCall {
            id: format!("flow-{}", index + 1),
            name: tool,
            arguments: "{}".into(),
        };
        if let (catalog::shell::RUN, Some(Value::String(command))) =
            (call.name.as_str(), template.args.get("command"))
        {
            match shell::fill_command(command, &self.state.brief.inputs) {
                Ok(command) => args.insert("command".into(), command.into()),
                Err(error) => return Ok(self.called(call, Err(error)).await),
            };
        }
        for (key, target) in [("ref", &target), ("to", &to)] {
            let Some(target) = target else { continue };
            match self.locate(&call.name, target).await {
                Ok(reference) => args.insert(key.into(), reference.into()),
                Err(error) => return Ok(self.called(call, Err(error)).await),
            };
        }
        call.arguments = self
            .session
            .env()
            .secrets
            .redactor()
            .redact(&Value::Object(args).to_string())
            .into_owned();
        self.act(call, target).await
    }

    async fn locate(&self, tool: &str, target: &Target) -> Result<String, ToolError> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.session.locate(tool, target).await {
                Err(_) if Instant::now() < deadline => tokio::time::sleep(POLL).await,
                located => return located,
            }
        }
    }

    async fn check_step(&mut self, step: &Step) -> Result<Result<(), String>, Unfinished> {
        let expected = step
            .expect
            .as_ref()
            .map(|text| template::fill(text, &self.state.brief.inputs));
        let check = |reading: &Reading| match &expected {
            Some(text) if !reading.shows(text) => {
                Err(format!("it ran, but {text:?} did not appear"))
            }
            _ => Ok(()),
        };
        let checked = self.read_patiently(check).await?;
        if let Some(recorder) = &mut self.recorder {
            recorder.followed(step, checked.is_ok());
        }
        Ok(checked)
    }

    /// The text at `[answer]`. Without one: what a last step that only reads gave, or else the view.
    async fn flow_answer(&mut self, flow: &Flow) -> Result<Result<Value, String>, Unfinished> {
        let fill = |text: &String| template::fill(text, &self.state.brief.inputs);
        let marks = flow.answer.as_ref().map(|marks| Answer {
            after: fill(&marks.after),
            before: marks.before.as_ref().map(fill),
        });
        let last = flow
            .steps
            .last()
            .and_then(|step| self.session.spec(&step.tool).ok());
        let only_read = last.is_some_and(|spec| spec.read_only);
        let read = |reading: &Reading| match &marks {
            Some(marks) => reading.answer(marks),
            None if reading.view.is_empty() || only_read && !reading.result.is_empty() => {
                Ok(reading.result.to_owned())
            }
            None => Ok(reading.view.to_owned()),
        };
        let answer = self
            .read_patiently(read)
            .await?
            .and_then(|text| self.read_answer(&text));
        if let (Some(recorder), Ok(_)) = (&mut self.recorder, &answer) {
            recorder.answered_by(flow.answer.clone());
        }
        Ok(answer)
    }

    /// Reads the last result and the view, looking again for a while if that fails.
    async fn read_patiently<T>(
        &mut self,
        read: impl Fn(&Reading) -> Result<T, String>,
    ) -> Result<Result<T, String>, Unfinished> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let view = self.session.viewer.text();
            let result = self.state.flow.as_ref().map_or("", |cursor| &cursor.result);
            let outcome = match self.session.viewer.failure() {
                Some(failure) => Err(failure.to_owned()),
                None => read(&Reading {
                    result,
                    view: &view,
                }),
            };
            if outcome.is_ok()
                || self.session.viewer.sources().sources().len() == 0
                || Instant::now() >= deadline
            {
                return Ok(outcome);
            }
            tokio::time::sleep(POLL).await;
            if let event @ EventKind::Observed { changed: true, .. } = self.observe(false).await {
                self.commit(event).await?;
            }
        }
    }

    fn blame(&self, cause: &str) -> String {
        let blamed = self
            .state
            .flow
            .as_ref()
            .map(|cursor| cursor.blame(cause))
            .unwrap_or_default();
        self.session
            .env()
            .secrets
            .redactor()
            .redact(&blamed)
            .into_owned()
    }
}
