//! Clients for hosted and local models: one HTTP client, and a thin codec for each wire format.

mod anthropic;
mod chat;
mod codec;
mod failure;
mod responses;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::StreamExt as _;
use gantry_spec::{ModelConfig, Provider};
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use serde_json::Value;
use sse_stream::SseByteStream;
use url::Url;

use crate::{Model, ModelError, ModelId, OnText, Redactor, Reply, Request, StartError, Turn, http};
use codec::Codec;
use failure::Failure;

/// A stream that is silent for this long is taken to be dead.
const IDLE_LIMIT: Duration = Duration::from_secs(300);
/// Several times the stream of the longest reply that any model gives.
const MAX_STREAM_BYTES: usize = 256 << 20;

/// [`ModelClient::new`], as a shared [`Model`].
pub fn connect(config: &ModelConfig) -> Result<Arc<dyn Model>, StartError> {
    Ok(Arc::new(ModelClient::new(config)?))
}

/// The model that a definition's `[model]` table describes.
pub struct ModelClient {
    id: ModelId,
    codec: Box<dyn Codec>,
    http: reqwest::Client,
    endpoint: Url,
    /// Servers quote a key that they refuse.
    key_redactor: Redactor,
    timeout: Duration,
    max_retries: u32,
}

impl ModelClient {
    /// A client with the key that `config` names. Fails if that is not in the environment.
    /// Nothing is sent yet.
    pub fn new(config: &ModelConfig) -> Result<Self, StartError> {
        let key = config.key_env().map(|variable| {
            http::key_from(variable).ok_or_else(|| StartError::MissingKey {
                variable: variable.to_owned(),
            })
        });
        Self::with_key(config, key.transpose()?.as_deref())
    }

    /// A client that sends `key`, whatever the environment holds.
    pub fn with_key(config: &ModelConfig, key: Option<&str>) -> Result<Self, StartError> {
        let codec: Box<dyn Codec> = match config.provider {
            Provider::Anthropic => Box::new(anthropic::Messages(config.clone())),
            Provider::Openai => Box::new(responses::Responses(config.clone())),
            Provider::OpenaiCompatible => Box::new(chat::Chat::new(config)),
        };
        let base = config
            .url()
            .and_then(|url| Url::parse(url).ok())
            .filter(Url::has_host);
        let mut endpoint = base.ok_or_else(|| {
            StartError::setup("the model needs a `base_url`, such as \"http://localhost:11434/v1\"")
        })?;
        endpoint.set_path(&format!(
            "{}/{}",
            endpoint.path().trim_end_matches('/'),
            codec.path()
        ));

        let mut headers = Vec::from([
            (CONTENT_TYPE, "application/json".to_owned()),
            (ACCEPT, "text/event-stream".to_owned()),
        ]);
        headers.extend(key.map(|key| (AUTHORIZATION, format!("Bearer {key}"))));
        headers.extend(codec.headers(key));
        let headers = headers.into_iter().map(|(name, value)| {
            let mut value = HeaderValue::try_from(value)
                .map_err(|_| StartError::setup("the model's key holds a control character"))?;
            value.set_sensitive(true);
            Ok((name, value))
        });
        let headers = headers.collect::<Result<_, StartError>>()?;
        let http = http::client_for(&endpoint).default_headers(headers).build();
        let keys = key.filter(|key| key.len() >= crate::secrets::MIN_HIDDEN_KEY_LEN);
        Ok(Self {
            id: ModelId {
                provider: config.provider.name().into(),
                name: config.name.clone(),
            },
            codec,
            http: http.map_err(|error| StartError::setup(http::explain(&error)))?,
            endpoint,
            key_redactor: Redactor::new(keys.map(|key| ("api_key", key)).into_iter().collect())
                .map_err(|_| StartError::SecretTooLong)?,
            timeout: Duration::try_from_secs_f64(config.timeout).map_err(StartError::setup)?,
            max_retries: config.max_retries,
        })
    }

    async fn attempt(&self, body: Bytes, on_text: &OnText<'_>) -> Result<Reply, Failure> {
        let sent = self
            .http
            .post(self.endpoint.clone())
            .body(body)
            .send()
            .await;
        let response = sent.map_err(|error| {
            let origin = self.endpoint.origin().ascii_serialization();
            Failure::passing(format!(
                "no reply from {origin}: {}",
                http::explain(&error.without_url())
            ))
        })?;
        let kind = response
            .headers()
            .get(CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok());
        let is_document = kind.is_some_and(|kind| kind.contains("html") || kind.contains("/json"));
        if !response.status().is_success() || is_document {
            return Err(Failure::from_response(response).await);
        }

        let mut received = 0;
        let bytes = response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(|error| std::io::Error::other(error.without_url()))?;
            received += chunk.len();
            match received > MAX_STREAM_BYTES {
                true => Err(std::io::Error::other("it does not end")),
                false => Ok(chunk),
            }
        });
        let mut events = std::pin::pin!(SseByteStream::new(bytes));
        let mut decoder = self.codec.decoder();
        let broke =
            |cause: &dyn fmt::Display| Failure::passing(format!("the reply broke off: {cause}"));
        while let Some(event) = tokio::time::timeout(IDLE_LIMIT, events.next())
            .await
            .map_err(|e| broke(&e))?
        {
            let data = event
                .map_err(|error| broke(&error))?
                .data
                .unwrap_or_default();
            let event: Value = match data.trim() {
                "" => continue,
                "[DONE]" => break,
                json => serde_json::from_str(json).map_err(|error| broke(&error))?,
            };
            if event["type"] == "error" || !event["error"].is_null() {
                return Err(Failure::from_event(&event));
            }
            if decoder.take(event, on_text)?.is_break() {
                // Reading on to the end lets the next request reuse the connection.
                let _ = tokio::time::timeout(Duration::from_millis(50), events.next()).await;
                break;
            }
        }
        decoder
            .finish()
            .ok_or_else(|| broke(&"its final event never came"))
    }
}

#[async_trait]
impl Model for ModelClient {
    async fn reply(
        &self,
        request: &Request<'_>,
        on_text: &OnText<'_>,
    ) -> Result<Reply, ModelError> {
        let mut retries = 0;
        loop {
            let body = Bytes::from(self.codec.body(request).to_string());
            let mut failure =
                match tokio::time::timeout(self.timeout, self.attempt(body, on_text)).await {
                    Ok(Ok(reply)) => return Ok(codec::with_usage(reply, request)),
                    Ok(Err(failure)) => failure,
                    Err(_) => Failure::passing(format!("timed out after {:?}", self.timeout)),
                };
            self.key_redactor.scrub(&mut failure.message);
            if self.codec.adapt_to(&failure.message) {
                continue;
            }
            match failure.delay(retries) {
                Some(delay) if retries < self.max_retries => {
                    tracing::warn!(?delay, "the model's provider failed; retrying");
                    tokio::time::sleep(delay).await;
                }
                _ => return Err(failure.into_error()),
            }
            retries += 1;
        }
    }

    fn id(&self) -> ModelId {
        self.id.clone()
    }

    fn message_count(&self, turn: &Turn) -> usize {
        self.codec.message_count(turn)
    }

    fn wire_body(&self, request: &Request<'_>) -> Value {
        self.codec.body(request)
    }
}

impl fmt::Debug for ModelClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModelClient")
            .field("id", &self.id)
            .finish_non_exhaustive()
    }
}
