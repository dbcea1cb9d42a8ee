//! A Chat Completions server whose every reply is chosen by the benchmark, and takes no time.

use std::sync::mpsc::{Receiver, channel};
use std::thread::JoinHandle;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use axum::Router;
use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use gantry_tests::loopback::Loopback;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::player::Caller;
use crate::measure::ms_between;

enum Heard {
    Request(Instant, Bytes, oneshot::Sender<Value>),
    Ended(Result<()>),
}

pub struct Puppet {
    heard: Receiver<Heard>,
    /// Takes the reply to the request that is waiting.
    waiting: Option<oneshot::Sender<Value>>,
    calls: usize,
    run: Option<JoinHandle<()>>,
    _server: Loopback,
}

impl Puppet {
    /// Has `run` run an agent with the model that it is given, up to its first request.
    pub fn start(run: impl FnOnce(&str) -> Result<()> + Send + 'static) -> Result<Self> {
        let (tell, heard) = channel();
        let ended = tell.clone();
        let routes = Router::new().fallback(async move |body: Bytes| {
            let (reply, replied) = oneshot::channel();
            _ = tell.send(Heard::Request(Instant::now(), body, reply));
            let delta = replied.await.unwrap_or(json!({ "content": "done" }));
            let event = json!({ "choices": [{ "delta": delta, "finish_reason": "stop" }] });
            format!("data: {event}\n\ndata: [DONE]\n\n")
        });
        let server = Loopback::serve(routes.layer(DefaultBodyLimit::disable()));
        let model = format!("openai_compatible:puppet@{}", server.origin);
        let run = std::thread::spawn(move || _ = ended.send(Heard::Ended(run(&model))));
        let mut puppet = Self {
            heard,
            waiting: None,
            calls: 0,
            run: Some(run),
            _server: server,
        };
        puppet.next_request()?;
        Ok(puppet)
    }

    fn next_request(&mut self) -> Result<(Instant, Bytes)> {
        match self.heard.recv()? {
            Heard::Request(at, body, reply) => {
                self.waiting = Some(reply);
                Ok((at, body))
            }
            Heard::Ended(ending) => bail!("the run ended early: {ending:?}"),
        }
    }
}

impl Caller for Puppet {
    fn timed(&mut self, tool: &str, arguments: Value) -> Result<(String, f64)> {
        self.calls += 1;
        let function = json!({ "name": tool, "arguments": arguments.to_string() });
        let call =
            json!({ "index": 0, "id": format!("call_{}", self.calls), "function": function });
        let (reply, start) = (self.waiting.take().context("no request")?, Instant::now());
        _ = reply.send(json!({ "tool_calls": [call] }));
        let (end, body) = self.next_request()?;

        let body: Value = serde_json::from_slice(&body)?;
        let mut messages = body["messages"].as_array().into_iter().flatten();
        let result = messages.rfind(|message| message["role"] == "tool");
        let text = result.and_then(|result| result["content"].as_str());
        let text = text.with_context(|| format!("{tool} has no result"))?;
        ensure!(!text.starts_with("Error: "), "{tool} failed: {text}");
        Ok((text.to_owned(), ms_between(start, end)))
    }
}

impl Drop for Puppet {
    fn drop(&mut self) {
        // A request that is let go is answered "done".
        self.waiting = None;
        _ = self.run.take().map(JoinHandle::join);
    }
}
