//! The HTTP side of a stand-in: limits common to every format, faults and streaming.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::body::Body;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use futures_util::{StreamExt as _, stream};
use serde_json::Value;

use super::prompt::{Checked, Outgoing, Prompt, ensure, string};
use super::{Answer, Entry, Exchange, Fault, Format, State};

const MAX_REQUEST_BYTES: usize = 32_000_000;

pub(super) fn routes(format: Format, state: Arc<Mutex<State>>) -> Router {
    let handle = move |headers: HeaderMap, raw: String| async move {
        state
            .lock()
            .expect("the policy panicked")
            .handle(headers, raw)
    };
    Router::new()
        .route(format.wire().path(), post(handle))
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
}

impl State {
    fn handle(&mut self, headers: HeaderMap, raw: String) -> Response {
        let (format, received) = (self.setup.format, Instant::now());
        let mut exchange = Exchange {
            headers,
            raw,
            usage: None,
            rejection: None,
            handled: received..received,
        };
        let keyed = format == Format::Chat || exchange.headers.contains_key("authorization");
        let (status, answered) = match keyed {
            true => (400, self.answer(&mut exchange)),
            false => (401, Err("an API key is required".to_owned())),
        };
        let response =
            answered.unwrap_or_else(|rule| error(format, status, exchange.rejection.insert(rule)));
        exchange.handled.end = Instant::now();
        self.exchanges.push(exchange);
        response
    }

    fn answer(&mut self, exchange: &mut Exchange) -> Checked<Response> {
        let (format, limit) = (self.setup.format, self.setup.context_limit);
        let (wire, count_tokens) = (format.wire(), &*self.setup.count_tokens);
        let body: Value = serde_json::from_str(&exchange.raw).map_err(|error| error.to_string())?;
        string(&body, "model")?;
        ensure(body["stream"] == true, "this server only streams")?;
        let mut prompt = Prompt::new(count_tokens, self.setup.thinking);
        wire.read(&exchange.headers, &body, &mut prompt)?;
        check_images(&prompt, self.setup.image_limit)?;
        ensure(
            prompt.tokens() <= limit,
            &wire.too_long(prompt.tokens(), limit),
        )?;

        let number = self.exchanges.len();
        let events = |answer: &Answer, usage| {
            wire.events(&Outgoing {
                number,
                answer,
                prompt: &prompt,
                usage,
            })
        };
        let Some(fault) = self.faults.pop_front().flatten() else {
            let answer = (self.setup.policy)(&prompt.conversation);
            let mut usage = self.cache.bill(format, &prompt, self.setup.cache_minimum);
            let calls = answer
                .calls
                .iter()
                .map(|(name, arguments)| count_tokens(name) + count_tokens(arguments));
            usage.output_tokens = count_tokens(&answer.text) + calls.sum::<u64>();
            exchange.usage = Some(usage);
            return Ok(event_stream(frames(events(&answer, usage)).into()));
        };

        // A whole call, which a client must not run since its reply never ends.
        let lost = Answer::text("lost").and_call("lost", serde_json::json!({}));
        let mut unfinished = events(&lost, Default::default());
        unfinished.truncate(unfinished.len() - if format == Format::Chat { 3 } else { 2 });
        Ok(match fault {
            Fault::Http {
                status,
                headers,
                message,
            } => (AppendHeaders(headers), error(format, status, &message)).into_response(),
            Fault::TooLong => error(format, 400, &wire.too_long(limit + 1, limit)),
            Fault::BrokenStream => event_stream(frames(unfinished).into()),
            Fault::StreamError => {
                unfinished.push(wire.error(529, "Overloaded"));
                event_stream(frames(unfinished).into())
            }
            Fault::Stall => {
                let start = stream::iter([Ok::<_, Infallible>(frames(unfinished))]);
                event_stream(Body::from_stream(start.chain(stream::pending())))
            }
        })
    }
}

fn check_images(prompt: &Prompt, limit: usize) -> Checked {
    let count = prompt.conversation.images();
    ensure(
        count <= limit,
        &format!("too many images: {count} > {limit}"),
    )?;
    let max_side = if count > 20 { 2000 } else { 8000 };
    let too_large = |entry: &Entry| matches!(entry, Entry::Image(w, h) if *w.max(h) > max_side);
    ensure(
        !prompt.conversation.entries.iter().any(too_large),
        &format!("an image exceeds {max_side} pixels"),
    )
}

fn error(format: Format, status: u16, message: &str) -> Response {
    let code = StatusCode::from_u16(status).expect("an HTTP status");
    (code, Json(format.wire().error(status, message))).into_response()
}

fn frames(events: Vec<Value>) -> String {
    let frames = events
        .iter()
        .map(|event| match (event.as_str(), event["type"].as_str()) {
            (Some(text), _) => format!("data: {text}\n\n"),
            (_, Some(kind)) => format!("event: {kind}\ndata: {event}\n\n"),
            _ => format!("data: {event}\n\n"),
        });
    frames.collect()
}

fn event_stream(body: Body) -> Response {
    ([("content-type", "text/event-stream")], body).into_response()
}
