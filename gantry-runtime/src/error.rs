//! Why a run could not begin.

use gantry_spec::Diagnostics;

/// Any error, for sources and tools that have their own.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A run that never began. Once it has, every ending is an [`Outcome`](crate::Outcome).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// The definition has mistakes.
    #[error("{0}")]
    Definition(#[from] Diagnostics),
    /// The definition uses a part of Gantry that was not compiled in.
    #[error(
        "this agent needs the `{0}` feature: add `features = [\"{0}\"]` to gantry-runtime in \
         Cargo.toml, or install the command with `--features {0}`"
    )]
    MissingFeature(&'static str),
    /// Nothing would decide what to do.
    #[error("there is no model and no flow: add a [model] table, or give `--model PROVIDER:NAME`")]
    NoModel,
    /// Nothing says what to do.
    #[error("there is no task: give one for this run, or set `task` under [agent]")]
    NoTask,
    /// The model's key is not in the environment.
    #[error("the model's key is missing: set the environment variable {variable}")]
    MissingKey {
        /// The variable that should hold it.
        variable: String,
    },
    /// A secret's value is not in the environment.
    #[error("the secret `{name}` has no value: set the environment variable {variable}")]
    MissingSecret {
        /// The secret.
        name: String,
        /// The variable that should hold it.
        variable: String,
    },
    /// The secrets could not be kept out of the output.
    #[error("the secrets are too long to redact: keep them under 32 KiB in all")]
    SecretTooLong,
    /// An input is missing, unknown or of the wrong type.
    #[error("input `{name}` {problem}")]
    Input {
        /// The input.
        name: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A `custom` source has nothing behind it.
    #[error(
        "the source `{0}` is `custom`, so it needs Rust: give it a #[perception] method, or \
         pass it to `GantryEngine::source`"
    )]
    MissingSource(String),
    /// The journal could not be made or read.
    #[error(transparent)]
    Journal(#[from] crate::journal::JournalError),
    /// A run is resumed with another definition than it began with. Holds the tables that differ.
    #[error(
        "the definition has changed since the run began, in: {0}. Undo that, or resume with \
         `--accept-changes`"
    )]
    Changed(String),
    /// A source, a toolset or the model could not be set up.
    #[error("{0}")]
    Setup(BoxError),
}

impl StartError {
    /// A source, a toolset or the model could not be set up.
    pub fn setup(cause: impl Into<BoxError>) -> Self {
        Self::Setup(cause.into())
    }
}
