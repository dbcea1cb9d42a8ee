//! What a failed attempt means: wait and retry, shorten the request, or give up.

use std::time::{Duration, SystemTime};

use reqwest::Response;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::ModelError;

/// A server that asks for a longer wait is reported, not waited for.
const MAX_WAIT: Duration = Duration::from_secs(120);
const MAX_BODY_BYTES: usize = 64 << 10;
const MAX_MESSAGE_CHARS: usize = 600;

/// How servers say that a request is too long, in a message or an error code.
const TOO_LONG: &[&str] = &[
    "prompt is too long",
    "input is too long",
    "request_too_large",
    "context_length_exceeded",
    "exceed_context_size_error",
    "context length",
    "context limit",
    "context size",
    "context window",
    "exceeds the maximum number of tokens",
    "too many images",
    "too much media",
];
/// A 429 that no wait clears.
const OUT_OF_CREDIT: &str = "insufficient_quota";

/// One attempt that gave no reply.
#[derive(Debug)]
pub(super) struct Failure {
    pub message: String,
    kind: Kind,
    asked_wait: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Passing,
    TooLong,
    StaleThinking,
    Rejected,
}

impl Failure {
    /// A failure that may not happen again.
    pub fn passing(message: String) -> Self {
        Self {
            message,
            kind: Kind::Passing,
            asked_wait: None,
        }
    }

    /// A reply that is not an event stream.
    pub async fn from_response(mut response: Response) -> Self {
        let mut body = Vec::new();
        while body.len() < MAX_BODY_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
        let body =
            serde_json::from_slice(&body).unwrap_or_else(|_| String::from_utf8_lossy(&body).into());
        let (status, headers) = (response.status().as_u16(), response.headers());
        let mut failure = Self::from_error(status, &body);
        let hint = match status {
            200..=299 => " but not an event stream (check `base_url`)",
            300..=399 => " (a redirect to another server is not followed: set `base_url` to it)",
            401 => " (check the key)",
            404 => " (check `base_url` and the model's name)",
            _ => "",
        };
        failure.message = format!("HTTP {status}{hint}: {}", failure.message);
        failure.asked_wait = asked_wait(headers);
        failure.kind = match (header(headers, "x-should-retry"), failure.kind) {
            (Some("true"), Kind::Rejected) => Kind::Passing,
            (Some("false"), Kind::Passing) => Kind::Rejected,
            (_, kind) => kind,
        };
        failure
    }

    /// An error that came inside a stream, after a 200.
    pub fn from_event(event: &Value) -> Self {
        let error = error_in(event);
        let labels = [&error["type"], &error["code"]];
        let is_invalid = labels
            .iter()
            .filter_map(|label| label.as_str())
            .any(|label| {
                label.starts_with("invalid") || label == OUT_OF_CREDIT || TOO_LONG.contains(&label)
            });
        let status = error["code"]
            .as_u64()
            .and_then(|code| u16::try_from(code).ok());
        Self::from_error(status.unwrap_or(if is_invalid { 400 } else { 500 }), event)
    }

    fn from_error(status: u16, body: &Value) -> Self {
        let error = error_in(body);
        let whole = error.to_string();
        let says = whole.to_lowercase();
        let kind = match status {
            413 => Kind::TooLong,
            429 if says.contains(OUT_OF_CREDIT) => Kind::Rejected,
            408 | 409 | 429 => Kind::Passing,
            _ if says.contains("bound to a different conversation") => Kind::StaleThinking,
            400.. if TOO_LONG.iter().any(|phrase| says.contains(phrase)) => Kind::TooLong,
            500.. => Kind::Passing,
            _ => Kind::Rejected,
        };
        let message = error["message"]
            .as_str()
            .or(error.as_str())
            .unwrap_or(&whole)
            .to_owned();
        Self {
            message,
            kind,
            asked_wait: None,
        }
    }

    /// How long to wait after `retries` earlier retries, or `None` if waiting is no use.
    pub fn delay(&self, retries: u32) -> Option<Duration> {
        let backoff =
            Duration::from_millis(500 << retries.min(4)).mul_f64(1.0 - fastrand::f64() / 4.0);
        Some(self.asked_wait.unwrap_or(backoff))
            .filter(|wait| self.kind == Kind::Passing && *wait <= MAX_WAIT)
    }

    /// The error to report. Redact the message first, since this shortens it.
    pub fn into_error(self) -> ModelError {
        let mut message: String = self
            .message
            .trim()
            .chars()
            .take(MAX_MESSAGE_CHARS)
            .collect();
        if let Some(wait) = self.asked_wait.filter(|wait| *wait > MAX_WAIT) {
            message += &format!(" (it asks for a wait of {} s)", wait.as_secs());
        }
        match self.kind {
            Kind::Passing => ModelError::Unavailable(message),
            Kind::TooLong => ModelError::TooLong(message),
            Kind::StaleThinking => ModelError::StaleThinking(message),
            Kind::Rejected => ModelError::Rejected(message),
        }
    }
}

/// The error object in a body, which Gemini wraps in an array.
fn error_in(body: &Value) -> &Value {
    let body = body.get(0).unwrap_or(body);
    body.get("error")
        .filter(|error| !error.is_null())
        .unwrap_or(body)
}

fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let number = |name, per_second: f64| {
        Duration::try_from_secs_f64(header(headers, name)?.parse::<f64>().ok()? / per_second).ok()
    };
    number("retry-after-ms", 1000.0)
        .or_else(|| number("retry-after", 1.0))
        .or_else(|| {
            let date = httpdate::parse_http_date(header(headers, "retry-after")?).ok()?;
            Some(date.duration_since(SystemTime::now()).unwrap_or_default())
        })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_each_spelling_of_retry_after() {
        let wait = |name: &str, value: &str| {
            asked_wait(&HeaderMap::from_iter([(
                name.parse().unwrap(),
                value.parse().unwrap(),
            )]))
        };
        assert_eq!(
            wait("retry-after-ms", "250"),
            Some(Duration::from_millis(250))
        );
        assert_eq!(
            wait("retry-after", "1.5"),
            Some(Duration::from_millis(1500))
        );
        assert_eq!(
            wait("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"),
            Some(Duration::ZERO)
        );
        assert!(wait("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT").unwrap() > MAX_WAIT);
        for nonsense in ["-1", "NaN", "soon"] {
            assert_eq!(wait("retry-after", nonsense), None);
        }
    }

    #[test]
    fn classifies_what_real_servers_say() {
        let gemini = "The input token count (9) exceeds the maximum number of tokens allowed (8).";
        let cases = [
            (
                400,
                json!([{"error": {"code": 400, "message": gemini}}]),
                Kind::TooLong,
            ),
            (
                400,
                json!({"error": {"type": "exceed_context_size_error"}}),
                Kind::TooLong,
            ),
            (
                429,
                json!({"error": {"code": "insufficient_quota"}}),
                Kind::Rejected,
            ),
            (
                429,
                json!({"error": {"message": "reduce your context length"}}),
                Kind::Passing,
            ),
            (404, json!({"error": "model not found"}), Kind::Rejected),
            (502, json!("<html>Bad gateway</html>"), Kind::Passing),
        ];
        for (status, body, kind) in cases {
            assert_eq!(Failure::from_error(status, &body).kind, kind, "{body}");
        }
        let event = json!({"type": "error", "code": "context_length_exceeded", "message": "no"});
        assert_eq!(Failure::from_event(&event).kind, Kind::TooLong);
    }
}
