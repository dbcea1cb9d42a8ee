//! `[model]` and `[budget]`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MAX_SECONDS, seconds, whole, yes};

/// The model that decides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelConfig {
    /// Whose wire format the server speaks.
    pub provider: Provider,
    /// The model's id, as the provider spells it.
    #[schemars(length(min = 1))]
    pub name: String,
    /// The server's address, as the provider's own SDK takes it. Required for `openai_compatible`.
    pub base_url: Option<String>,
    /// The name of the environment variable that holds the key. By default `ANTHROPIC_API_KEY` or
    /// `OPENAI_API_KEY`; `openai_compatible` sends a key only if this names one.
    pub api_key_env: Option<String>,
    /// The most tokens in one reply. By default 16384 for `anthropic`, which requires a figure,
    /// and otherwise the server's own limit.
    #[schemars(range(min = 1))]
    pub max_tokens: Option<u32>,
    /// How many tokens the model's context holds. History is cut as it nears this.
    #[serde(default = "whole::<200_000>")]
    #[schemars(range(min = 1))]
    pub context_window: u32,
    /// Set to `false` for a text-only model, which is never sent an image.
    #[serde(default = "yes")]
    pub vision: bool,
    /// How hard the model thinks. By default the provider decides.
    pub effort: Option<Effort>,
    /// How long one request may take, in seconds.
    #[serde(default = "seconds::<600>")]
    #[schemars(range(min = 0.001, max = MAX_SECONDS))]
    pub timeout: f64,
    /// How many times a request is sent again after a passing failure.
    #[serde(default = "whole::<2>")]
    #[schemars(range(max = 100))]
    pub max_retries: u32,
    /// What the model costs, for the run's bill and `max_dollars`.
    pub prices: Option<Prices>,
}

impl ModelConfig {
    /// The reply limit for a provider that requires one, when `max_tokens` is not set.
    pub const DEFAULT_MAX_TOKENS: u32 = 16_384;

    /// A model with every other key at its default.
    pub fn new(provider: Provider, name: impl Into<String>) -> Self {
        let keys = serde_json::json!({ "provider": provider, "name": name.into() });
        serde_json::from_value(keys).expect("every other key has a default")
    }

    /// The address in force: `base_url`, or the provider's own.
    pub fn url(&self) -> Option<&str> {
        self.base_url.as_deref().or(match self.provider {
            Provider::Anthropic => Some("https://api.anthropic.com"),
            Provider::Openai => Some("https://api.openai.com/v1"),
            Provider::OpenaiCompatible => None,
        })
    }

    /// The environment variable that holds the key, or `None` if no key is sent.
    pub fn key_env(&self) -> Option<&str> {
        self.api_key_env.as_deref().or(match self.provider {
            Provider::Anthropic => Some("ANTHROPIC_API_KEY"),
            Provider::Openai => Some("OPENAI_API_KEY"),
            Provider::OpenaiCompatible => None,
        })
    }
}

/// Whose wire format a model server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Provider {
    /// Anthropic Messages.
    Anthropic,
    /// OpenAI Responses.
    Openai,
    /// Chat Completions: Ollama, llama.cpp, Gemini, OpenRouter and others.
    OpenaiCompatible,
}

impl Provider {
    /// Every provider.
    pub const ALL: [Self; 3] = [Self::Anthropic, Self::Openai, Self::OpenaiCompatible];

    /// The provider as a definition spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::Openai => "openai",
            Self::OpenaiCompatible => "openai_compatible",
        }
    }
}

/// How hard a model thinks. It serializes as the providers spell it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effort {
    /// No thinking. Not offered by `anthropic`.
    None,
    /// Hardly any. Not offered by `anthropic`.
    Minimal,
    /// Little.
    Low,
    /// Some.
    Medium,
    /// Much.
    High,
    /// More than `high`.
    Xhigh,
    /// As much as the model can.
    Max,
}

/// US dollars for a million tokens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    /// Input that is not cached.
    #[schemars(range(min = 0))]
    pub input: f64,
    /// Output, thinking included.
    #[schemars(range(min = 0))]
    pub output: f64,
    /// Input read from the cache. By default a tenth of `input`.
    #[schemars(range(min = 0))]
    pub cache_read: Option<f64>,
    /// Input written to the cache. By default 1.25 times `input`.
    #[schemars(range(min = 0))]
    pub cache_write: Option<f64>,
}

impl Prices {
    /// The price in force for input read from the cache.
    pub fn for_cache_read(&self) -> f64 {
        self.cache_read.unwrap_or(self.input * 0.1)
    }

    /// The price in force for input written to the cache.
    pub fn for_cache_write(&self) -> f64 {
        self.cache_write.unwrap_or(self.input * 1.25)
    }
}

/// Limits on what one run may spend, checked before each model call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BudgetConfig {
    /// The most tokens, input and output together.
    #[schemars(range(min = 1))]
    pub max_tokens: Option<u64>,
    /// The most US dollars, worked out from `[model.prices]`.
    #[schemars(range(min = 0.000_001))]
    pub max_dollars: Option<f64>,
    /// The most wall time, in seconds.
    #[schemars(range(min = 0.001, max = MAX_SECONDS))]
    pub max_seconds: Option<f64>,
}
