//! The loop: observe, think, guard, act. [`RunState`] decides; this file does what it says.

mod digest;
mod follow;
mod history;
pub(crate) mod meter;
pub(crate) mod output;
mod progress;
pub(crate) mod prompt;
pub(crate) mod state;
mod target;

use std::sync::{Arc, Mutex, PoisonError};

use gantry_spec::flow::Target;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument as _, Span};

use crate::flow::{Move, Recorder};
use crate::journal::Journal;
use crate::{
    Event, EventKind, Model, Outcome, Reply, Session, Spend, Stop, ToolCall, ToolError, ToolOutput,
    Unfinished, lock, spans,
};
use meter::Meter;
use output::Output;
use state::Next;
pub(crate) use state::RunState;

pub(crate) type Listener = Arc<dyn Fn(&Event) + Send + Sync>;

/// What an agent called as a tool has spent since its caller last looked.
pub(crate) type Delegated = Arc<Mutex<Option<Spend>>>;

pub(crate) struct Run {
    pub state: RunState,
    pub session: Session,
    pub model: Option<Arc<dyn Model>>,
    pub output: Option<Output>,
    pub meter: Arc<Meter>,
    pub delegated: Delegated,
    pub journal: Option<Journal>,
    pub recorder: Option<Recorder>,
    pub listeners: Vec<Listener>,
}

impl Run {
    /// Runs from `first`, the event that starts or resumes it, to its end.
    pub async fn finish(mut self, first: EventKind, cancel: &CancellationToken) -> Outcome {
        let run = self.journal.as_ref().map(|journal| journal.id().to_owned());
        let span = spans::run(&self.session.env().definition.agent.name, run.as_deref());
        let meter = Arc::clone(&self.meter);
        let answer = match self.commit(first).await {
            Ok(()) => tokio::select! {
                biased;
                () = cancel.cancelled() => Err(Unfinished::Cancelled),
                unfinished = meter.out_of_time() => Err(unfinished),
                answer = self.steps().instrument(span.clone()) => answer,
            },
            Err(unfinished) => Err(unfinished),
        };
        // An answer stands even if the journal cannot take it: no action depends on it any more.
        let _ = self
            .commit(EventKind::Ended {
                answer: answer.clone(),
            })
            .await;

        let Spend { usage, dollars } = meter.spent();
        spans::used(&span, usage);
        if let Err(unfinished) = &answer {
            spans::failed(&span, unfinished.status());
        }
        let flow = self
            .recorder
            .zip(answer.as_ref().ok())
            .map(|(recorder, answer)| recorder.finish(answer));
        self.session.close().await;
        Outcome {
            answer,
            steps: self.state.steps(),
            usage,
            dollars,
            run,
            flow,
        }
    }

    async fn steps(&mut self) -> Result<Value, Unfinished> {
        let mut span = Span::current();
        loop {
            // Lets cancellation in, even if the model and the tools never wait.
            tokio::task::coop::consume_budget().await;
            let next = self
                .state
                .next(&self.session.env().definition, self.model.as_deref());
            if matches!(next, Next::Think | Next::Follow(Move::Run(_))) {
                span = spans::step(self.state.steps() + 1);
            }
            let event = self.perform(next).instrument(span.clone()).await?;
            if let EventKind::Ended { answer } = event {
                return answer;
            }
            self.commit(event).await?;
        }
    }

    /// Does one thing, and says what happened.
    async fn perform(&mut self, next: Next) -> Result<EventKind, Unfinished> {
        Ok(match next {
            Next::Observe { whole } => self.observe(whole).await,
            Next::Cut { keep } => EventKind::Cut { kept: keep },
            Next::Think => self.think().await?,
            Next::Act(call) => self.act(call, None).await?,
            Next::Decline(call, why) => self.called(call, Err(ToolError::new(why))).await,
            Next::Judge(reply) => self.judge(&reply),
            Next::Follow(step) => self.follow(step).await?,
            Next::End(answer) => EventKind::Ended { answer },
        })
    }

    async fn observe(&mut self, whole: bool) -> EventKind {
        let seen = self.session.viewer.observe(whole).await;
        if let Some(recorder) = &mut self.recorder {
            recorder.saw(self.session.viewer.text());
        }
        EventKind::Observed {
            content: seen.content,
            changed: seen.changed,
            urls: seen.urls,
        }
    }

    async fn think(&self) -> Result<EventKind, Unfinished> {
        let model = self
            .model
            .as_deref()
            .ok_or_else(|| Unfinished::Model("there is no model to go on with".into()))?;
        self.meter.turn().await;
        self.meter.check()?;
        let (env, span) = (self.session.env(), spans::chat(&model.id()));
        let redactor = env.secrets.redactor();
        let stream = Mutex::new(redactor.stream());
        let say = |clean: &[u8]| {
            if !clean.is_empty() {
                let text = String::from_utf8_lossy(clean).into_owned();
                self.announce(&self.event(EventKind::Text { text }));
            }
        };
        let on_text = |text: &str| lock(&stream).push(text.as_bytes(), say);
        let reply = model
            .reply(&self.state.request(), &on_text)
            .instrument(span.clone())
            .await;

        match reply {
            Ok(mut reply) => {
                stream
                    .into_inner()
                    .unwrap_or_else(PoisonError::into_inner)
                    .finish(say);
                redactor.scrub_reply(&mut reply);
                spans::used(&span, reply.usage);
                let dollars = meter::price(reply.usage, &env.definition);
                let replied = EventKind::Replied { reply, dollars };
                self.meter.charge(replied.spend());
                Ok(replied)
            }
            Err(error) => {
                spans::failed(&span, "model_error");
                let cut = self.state.history.cut_after(&error);
                cut.map(|kept| EventKind::Cut { kept })
                    .ok_or_else(|| Unfinished::Model(redactor.redact(&error.to_string()).into()))
            }
        }
    }

    /// Asks for approval, puts the intent on disk, and only then calls the tool, whose guards run last.
    /// A flow says which `target` the call's ref was found by.
    async fn act(
        &mut self,
        call: ToolCall,
        target: Option<Target>,
    ) -> Result<EventKind, Unfinished> {
        let prepared = match self.session.prepare(&call) {
            Ok(prepared) => prepared,
            Err(error) => return Ok(self.called(call, Err(error)).await),
        };
        let asks = self.session.needs_approval(&prepared);
        let target = self.target_of(&prepared, target, asks).await;
        if asks {
            self.commit(EventKind::Asking { call: call.clone() })
                .await?;
            if let Err(denial) = self.session.approve(&prepared, target.clone()).await {
                return Ok(self.called(call, Err(denial)).await);
            }
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.calling(
                &prepared,
                target.clone(),
                self.session.describe(&prepared, "to").await,
            );
        }
        self.commit(EventKind::Calling {
            call: call.clone(),
            target,
        })
        .await?;
        let output = self.session.execute(&call, prepared).await;
        Ok(self.called(call, output).await)
    }

    async fn called(&mut self, call: ToolCall, output: Result<ToolOutput, ToolError>) -> EventKind {
        let result = self.session.result(&call, output).await;
        if let Some(recorder) = &mut self.recorder {
            recorder.called(&result);
        }
        let spent = lock(&self.delegated).take();
        EventKind::Called {
            call,
            result,
            spent,
        }
    }

    fn judge(&self, reply: &Reply) -> EventKind {
        let answer = match reply.text.trim() {
            _ if reply.stop == Stop::CutOff => Err("it was cut off, so be briefer".into()),
            "" => Err("it is empty".into()),
            text => self.read_answer(text),
        };
        match answer {
            Ok(answer) => EventKind::Ended { answer: Ok(answer) },
            Err(problem) => EventKind::Corrected {
                message: format!("That is not an answer: {problem}. Answer again, or call a tool."),
            },
        }
    }

    fn read_answer(&self, text: &str) -> Result<Value, String> {
        self.output
            .as_ref()
            .map_or_else(|| Ok(text.into()), |output| output.read(text))
    }

    /// Journals an event, tells the listeners, and moves the state on.
    async fn commit(&mut self, kind: EventKind) -> Result<(), Unfinished> {
        let event = self.event(kind);
        let written = match &mut self.journal {
            Some(journal) => journal.append(&event).await,
            None => Ok(()),
        };
        if written.is_ok() || matches!(event.kind, EventKind::Ended { .. }) {
            self.announce(&event);
            self.state.apply(event.kind);
        }
        written.map_err(|error| Unfinished::Journal(error.to_string()))
    }

    fn event(&self, kind: EventKind) -> Event {
        Event {
            at_ms: self.meter.elapsed().as_micros() as f64 / 1000.0,
            kind,
        }
    }

    fn announce(&self, event: &Event) {
        self.listeners.iter().for_each(|listener| listener(event));
    }
}
