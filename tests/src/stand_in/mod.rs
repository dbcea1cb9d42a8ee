//! Loopback servers that stand in for the hosted model APIs.
//!
//! Each one refuses what the real API is documented to refuse, keeps a prompt cache, and answers
//! from a policy that sees the conversation in a form common to all three wire formats.
//!
//! ```
//! # use gantry_tests::stand_in::{Answer, Format, StandIn};
//! # use serde_json::json;
//! let server = StandIn::new(Format::Anthropic, |seen| match seen.replies() {
//!     0 => Answer::call("shell_run", json!({"command": "ls"})),
//!     _ => Answer::text(seen.latest()),
//! })
//! .start();
//! let definition = format!("[agent]\nname = \"a\"\n{}", server.model_table());
//! ```

mod anthropic;
mod cache;
mod chat;
mod conversation;
mod prompt;
mod responses;
mod serve;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use axum::http::HeaderMap;
use gantry_runtime::Usage;
use gantry_spec::{ModelConfig, Provider};
use serde_json::Value;

use crate::loopback::Loopback;
pub use conversation::{Answer, Conversation, Ending, Entry};

/// The variable that [`StandIn::model_table`] takes its key from. Cargo sets it for every test, so
/// no test has to change its own environment. Any key is accepted.
pub const KEY_VARIABLE: &str = "CARGO_PKG_LICENSE";

/// A wire format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Anthropic Messages.
    Anthropic,
    /// OpenAI Responses.
    Responses,
    /// Chat Completions, with Gemini's thought signatures.
    Chat,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 3] = [Self::Anthropic, Self::Responses, Self::Chat];

    /// The `provider` of a definition that speaks this format.
    pub fn provider(self) -> Provider {
        match self {
            Self::Anthropic => Provider::Anthropic,
            Self::Responses => Provider::Openai,
            Self::Chat => Provider::OpenaiCompatible,
        }
    }

    /// The `base_url` of a server at `origin`, as the provider's own SDK takes it.
    pub fn base_url(self, origin: &str) -> String {
        match self {
            Self::Anthropic => origin.to_owned(),
            Self::Responses | Self::Chat => format!("{origin}/v1"),
        }
    }

    fn wire(self) -> &'static dyn prompt::Wire {
        match self {
            Self::Anthropic => &anthropic::Messages,
            Self::Responses => &responses::Responses,
            Self::Chat => &chat::Chat,
        }
    }
}

/// Something that goes wrong with one request.
#[derive(Debug, Clone)]
pub enum Fault {
    /// An error reply in the format's own shape.
    Http {
        /// Its status.
        status: u16,
        /// Its extra headers.
        headers: Vec<(&'static str, String)>,
        /// Its message.
        message: String,
    },
    /// The stream ends after its content and before its final events.
    BrokenStream,
    /// A 200 whose stream turns into an "overloaded" error.
    StreamError,
    /// The stream starts, and then nothing more comes.
    Stall,
    /// The format's "too long" reply, whatever the length.
    TooLong,
}

impl Fault {
    /// An error `status` that asks for a retry at once, if it is of a kind to retry.
    pub fn status(status: u16) -> Self {
        let headers = vec![("retry-after-ms", "1".to_owned())];
        Self::Http {
            status,
            headers,
            message: "injected fault".into(),
        }
    }
}

/// One request, and what came of it.
#[derive(Debug, Clone)]
pub struct Exchange {
    /// The request's headers.
    pub headers: HeaderMap,
    /// The request's body, as it was sent.
    pub raw: String,
    /// What it was billed, if it was answered in full.
    pub usage: Option<Usage>,
    /// The rule that it broke. An injected fault is not one.
    pub rejection: Option<String>,
    /// From when the whole request had come until its response was ready.
    pub handled: Range<Instant>,
}

type Policy = Box<dyn FnMut(&Conversation) -> Answer + Send>;
type TokenCounter = dyn Fn(&str) -> u64 + Send;

/// A stand-in that has not started yet.
pub struct Setup {
    format: Format,
    policy: Policy,
    count_tokens: Box<TokenCounter>,
    context_limit: u64,
    image_limit: usize,
    cache_minimum: u64,
    thinking: bool,
}

impl Setup {
    /// Counts tokens with `count`. The default is one for every four bytes.
    pub fn count_tokens(mut self, count: impl Fn(&str) -> u64 + Send + 'static) -> Self {
        self.count_tokens = Box::new(count);
        self
    }

    /// Refuses a request of more input tokens than this. The default is a million.
    pub fn context_limit(mut self, tokens: u64) -> Self {
        self.context_limit = tokens;
        self
    }

    /// Refuses a request with more images than this. The default is 100.
    pub fn image_limit(mut self, images: usize) -> Self {
        self.image_limit = images;
        self
    }

    /// Caches no prefix of fewer tokens than this. The default is 1,024.
    pub fn cache_minimum(mut self, tokens: u64) -> Self {
        self.cache_minimum = tokens;
        self
    }

    /// Whether replies carry signed thinking, as they do by default.
    pub fn thinking(mut self, on: bool) -> Self {
        self.thinking = on;
        self
    }

    /// Starts serving on a thread of its own, so blocking tests can use it too.
    pub fn start(self) -> StandIn {
        let format = self.format;
        let state = Arc::new(Mutex::new(State {
            setup: self,
            faults: VecDeque::new(),
            exchanges: Vec::new(),
            cache: cache::Cache::default(),
        }));
        StandIn {
            format,
            server: Loopback::serve(serve::routes(format, state.clone())),
            state,
        }
    }
}

struct State {
    setup: Setup,
    faults: VecDeque<Option<Fault>>,
    exchanges: Vec<Exchange>,
    cache: cache::Cache,
}

/// A running stand-in. It stops when dropped.
pub struct StandIn {
    format: Format,
    server: Loopback,
    state: Arc<Mutex<State>>,
}

impl StandIn {
    /// A stand-in for `format` that answers each valid request with `policy`.
    #[expect(clippy::new_ret_no_self, reason = "`start` completes it")]
    pub fn new(
        format: Format,
        policy: impl FnMut(&Conversation) -> Answer + Send + 'static,
    ) -> Setup {
        Setup {
            format,
            policy: Box::new(policy),
            count_tokens: Box::new(|text| text.len().div_ceil(4) as u64),
            context_limit: 1_000_000,
            image_limit: 100,
            cache_minimum: 1024,
            thinking: true,
        }
    }

    /// A stand-in that gives `answers` in order, and after them the text `done`.
    pub fn scripted(format: Format, answers: impl IntoIterator<Item = Answer>) -> Setup {
        let mut answers: VecDeque<_> = answers.into_iter().collect();
        Self::new(format, move |_| {
            answers.pop_front().unwrap_or_else(|| Answer::text("done"))
        })
    }

    /// The `base_url` to give a definition.
    pub fn base_url(&self) -> String {
        self.format.base_url(&self.server.origin)
    }

    /// The address that requests are posted to.
    pub fn endpoint(&self) -> String {
        self.server.origin.clone() + self.format.wire().path()
    }

    /// The value of `--model` that points here. The key comes from the provider's usual variable.
    pub fn choice(&self) -> String {
        format!(
            "{}:stand-in@{}",
            self.format.provider().name(),
            self.base_url()
        )
    }

    /// A `[model]` table that points here. More keys can be appended to it.
    pub fn model_table(&self) -> String {
        format!(
            "[model]\nprovider = \"{}\"\nname = \"stand-in\"\nbase_url = \"{}\"\napi_key_env = \"{KEY_VARIABLE}\"\n",
            self.format.provider().name(),
            self.base_url(),
        )
    }

    /// What [`StandIn::model_table`] says, as a value.
    pub fn config(&self) -> ModelConfig {
        ModelConfig {
            base_url: Some(self.base_url()),
            api_key_env: Some(KEY_VARIABLE.into()),
            ..ModelConfig::new(self.format.provider(), "stand-in")
        }
    }

    /// Queues a fault for the next valid request that has none; `None` lets one request pass.
    /// The policy is not asked for a request that meets a fault.
    pub fn inject(&self, fault: impl Into<Option<Fault>>) {
        self.state().faults.push_back(fault.into());
    }

    /// Every request so far.
    pub fn exchanges(&self) -> Vec<Exchange> {
        self.state().exchanges.clone()
    }

    /// The body of every request so far.
    pub fn requests(&self) -> Vec<Value> {
        self.state()
            .exchanges
            .iter()
            .filter_map(|e| serde_json::from_str(&e.raw).ok())
            .collect()
    }

    /// The rules that requests have broken. A correct client leaves this empty, but for "too long".
    pub fn rejections(&self) -> Vec<String> {
        self.state()
            .exchanges
            .iter()
            .filter_map(|e| e.rejection.clone())
            .collect()
    }

    /// The bill so far.
    pub fn usage(&self) -> Usage {
        let mut total = Usage::default();
        self.state()
            .exchanges
            .iter()
            .filter_map(|e| e.usage)
            .for_each(|usage| total += usage);
        total
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("the stand-in's policy panicked")
    }
}
