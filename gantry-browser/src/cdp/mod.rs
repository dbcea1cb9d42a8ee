//! A DevTools protocol client: commands out, replies and events in.

mod transport;

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll};

use chromiumoxide_cdp::cdp::browser_protocol::fetch::ContinueRequestParams;
use chromiumoxide_cdp::cdp::browser_protocol::target::DetachFromTargetParams;
use chromiumoxide_cdp::cdp::js_protocol::runtime::RunIfWaitingForDebuggerParams;
use chromiumoxide_types::Method;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use crate::{Error, Result};

/// The session of commands meant for the browser itself.
pub(crate) const BROWSER: &str = "";

/// A function in our world by which a script answers its command, with a string, and runs on. The
/// argument is the command's number, a space and the answer.
pub(crate) const EARLY_REPLY: &str = "gantryReply";

/// Hears every event, in order, before any later reply is delivered.
pub(crate) trait Listener: Send + Sync {
    /// Returns whether the event was this listener's.
    fn hear(&self, event: &Event<'_>) -> bool;
    fn disconnected(&self);
}

pub(crate) struct Event<'a> {
    pub session: &'a str,
    pub method: &'a str,
    params: Option<&'a RawValue>,
}

impl Event<'_> {
    pub fn params(&self) -> Value {
        self.params.map(parse).unwrap_or_default()
    }
}

#[derive(Clone)]
pub(crate) struct Connection(Arc<Shared>);

struct Shared {
    outgoing: mpsc::UnboundedSender<String>,
    routes: Mutex<Routes>,
}

#[derive(Default)]
struct Routes {
    last_id: u64,
    waiting: HashMap<u64, (String, oneshot::Sender<Result<Value>>)>,
    listeners: Vec<Weak<dyn Listener>>,
    closed: bool,
}

/// A command that has been sent. Dropping this ignores the answer.
pub(crate) struct Reply(oneshot::Receiver<Result<Value>>);

impl Future for Reply {
    type Output = Result<Value>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0)
            .poll(context)
            .map(|answer| answer.unwrap_or(Err(Error::Disconnected)))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outgoing<'a, C> {
    id: u64,
    method: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    session_id: &'a str,
    params: C,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Incoming<'a> {
    id: Option<u64>,
    #[serde(default)]
    method: &'a str,
    #[serde(default)]
    session_id: &'a str,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Connection {
    fn new() -> (Self, mpsc::UnboundedReceiver<String>) {
        let (outgoing, queue) = mpsc::unbounded_channel();
        (
            Self(Arc::new(Shared {
                outgoing,
                routes: Mutex::default(),
            })),
            queue,
        )
    }

    /// Sends at once, whether or not the reply is awaited, so that commands can be pipelined.
    pub fn send<C: Method + Serialize>(&self, session: &str, command: C) -> Reply {
        self.send_numbered(session, |_| command)
    }

    /// For a command that needs its own number, to give an [`EARLY_REPLY`].
    pub fn send_numbered<C: Method + Serialize>(
        &self,
        session: &str,
        command: impl FnOnce(u64) -> C,
    ) -> Reply {
        let (answer, reply) = oneshot::channel();
        let mut routes = lock(&self.0.routes);
        routes.last_id += 1;
        let command = command(routes.last_id);
        let (id, method) = (routes.last_id, command.identifier());
        let message = Outgoing {
            id,
            method: &method,
            session_id: session,
            params: command,
        };
        match serde_json::to_string(&message) {
            Err(error) => drop(answer.send(Err(error.into()))),
            Ok(text) => {
                if !routes.closed && self.0.outgoing.send(text).is_ok() {
                    routes.waiting.insert(id, (session.to_owned(), answer));
                }
            }
        }
        Reply(reply)
    }

    /// Sends a command whose answer does not matter.
    pub fn post<C: Method + Serialize>(&self, session: &str, command: C) {
        drop(self.send(session, command));
    }

    pub fn listen(&self, listener: Weak<dyn Listener>) {
        let mut routes = lock(&self.0.routes);
        routes.listeners.retain(|other| other.strong_count() > 0);
        routes.listeners.push(listener);
    }

    pub fn is_closed(&self) -> bool {
        lock(&self.0.routes).closed
    }

    fn listeners(&self) -> Vec<Arc<dyn Listener>> {
        lock(&self.0.routes)
            .listeners
            .iter()
            .filter_map(Weak::upgrade)
            .collect()
    }

    fn receive(&self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        let Ok(message) = serde_json::from_str::<Incoming<'_>>(&text) else {
            return;
        };
        if let Some(id) = message.id {
            if let Some((_, answer)) = lock(&self.0.routes).waiting.remove(&id)
                && !answer.is_closed()
            {
                let result = message.result.map(parse).unwrap_or_default();
                drop(
                    answer.send(
                        message
                            .error
                            .map_or(Ok(result), |error| Err(rejection(error))),
                    ),
                );
            }
            return;
        }
        let event = Event {
            session: message.session_id,
            method: message.method,
            params: message.params,
        };
        if event.method == "Runtime.bindingCalled" {
            return self.answer_early(&event);
        }
        let claimed = self
            .listeners()
            .iter()
            .filter(|listener| listener.hear(&event))
            .count()
            > 0;
        match event.method {
            "Target.attachedToTarget" if !claimed => self.release(&event),
            "Fetch.requestPaused" if !claimed => {
                let request = text_of(&event.params()["requestId"]).to_owned();
                self.post(event.session, ContinueRequestParams::new(request));
            }
            "Target.detachedFromTarget" => self.abandon(text_of(&event.params()["sessionId"])),
            _ => {}
        }
    }

    fn answer_early(&self, called: &Event<'_>) {
        let params = called.params();
        if let Some((id, value)) = text_of(&params["payload"]).split_once(' ')
            && let Ok(id) = id.parse()
            && let Entry::Occupied(waiting) = lock(&self.0.routes).waiting.entry(id)
            && waiting.get().0 == called.session
        {
            drop(
                waiting
                    .remove()
                    .1
                    .send(Ok(json!({ "result": { "value": value } }))),
            );
        }
    }

    /// Lets go of a target that nobody wants, such as a worker, which is paused until told otherwise.
    fn release(&self, attached: &Event<'_>) {
        let params = attached.params();
        let session = text_of(&params["sessionId"]);
        let resumed = self.send(session, RunIfWaitingForDebuggerParams::default());
        let detach = DetachFromTargetParams::builder()
            .session_id(session.to_owned())
            .build();
        let (connection, parent) = (self.clone(), attached.session.to_owned());
        tokio::spawn(async move {
            drop(resumed.await);
            connection.post(&parent, detach);
        });
    }

    /// Fails what was asked of a session that has ended: Chromium will not answer.
    fn abandon(&self, ended: &str) {
        let mut routes = lock(&self.0.routes);
        for (_, (_, answer)) in routes
            .waiting
            .extract_if(|_, (session, _)| session == ended)
        {
            drop(answer.send(Err(Error::Navigated)));
        }
    }

    /// Fails every call, and ends the transport.
    pub fn close(&self) {
        let mut routes = lock(&self.0.routes);
        routes.closed = true;
        routes.waiting.clear();
        drop(routes);
        drop(self.0.outgoing.send(String::new()));
        self.listeners()
            .iter()
            .for_each(|listener| listener.disconnected());
    }
}

/// A string field of a message, or the empty string.
pub(crate) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn rejection(error: &RawValue) -> Error {
    const GONE: [&str; 6] = [
        "context was destroyed",
        "Cannot find context",
        "uniqueContextId not found",
        "navigated or closed",
        "Session with given id not found",
        "Promise was collected",
    ];
    let error = parse(error);
    match text_of(&error["message"]) {
        message if message.contains("crashed") => Error::Crashed,
        message if GONE.iter().any(|sign| message.contains(sign)) => Error::Navigated,
        message => Error::Protocol(message.to_owned()),
    }
}

fn parse(raw: &RawValue) -> Value {
    serde_json::from_str(raw.get())
        .or_else(|_| serde_json::from_str(&without_lone_surrogates(raw.get())))
        .unwrap_or_default()
}

/// Page text may hold half a surrogate pair, which is JSON but no Rust string.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut mended = Cow::Borrowed(json);
    let mut at = 0;
    while let Some(offset) = json.get(at..).and_then(|rest| rest.find('\\')) {
        at += offset;
        at += match (unit(at), unit(at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 12,
            (Some(0xd800..=0xdfff), _) => {
                mended.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_loses_one_character_and_not_the_message() {
        let raw =
            RawValue::from_string(r#"["\ud83d a \ud83d\ude00 \\ud83d \ude00"]"#.into()).unwrap();
        assert_eq!(parse(&raw)[0], "\u{fffd} a 😀 \\ud83d \u{fffd}");
    }
}
