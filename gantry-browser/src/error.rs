//! Why something was not done. Every message is written for a model: the cause, then the next move.

use std::time::Duration;

/// The result of anything that the driver does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal or a failure.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Chromium could not be started or reached.
    #[error("{0}")]
    Launch(String),
    /// A check failed before anything was done.
    #[error("{message}")]
    Refused {
        /// The cause and the next move.
        message: String,
        /// How long the cause may take to pass by itself.
        patience: Duration,
    },
    /// It was tried, and did not work.
    #[error("{0}")]
    Failed(String),
    /// A native dialog blocks the page.
    #[error("The page is waiting on {0}. Answer it with browser_dialog.")]
    Dialog(String),
    /// A navigation is still waiting for its server, and the page answers nothing meanwhile.
    #[error(
        "The server has not answered yet. browser_wait goes on waiting, and browser_navigate gives it up."
    )]
    Overdue,
    /// The document went away in the middle of a call.
    #[error("The page has changed since it was seen. Observe again.")]
    Navigated,
    /// The tab's process died.
    #[error("The tab crashed. The next call reopens it, without what was typed.")]
    Crashed,
    /// The page's scripts do not yield.
    #[error("The page stopped responding, so its script was ended. Observe again.")]
    Hung,
    /// The browser exited, or the connection to it broke.
    #[error("The browser has exited. The next call starts it again.")]
    Disconnected,
    /// Chromium rejected a command, or answered in a way that was not expected.
    #[error("Chromium reported: {0}")]
    Protocol(String),
}

impl Error {
    pub(crate) fn refused(message: impl Into<String>) -> Self {
        Self::Refused {
            message: message.into(),
            patience: Duration::ZERO,
        }
    }

    /// Whether a call was cut short by something that the action before it may rightly have caused.
    pub(crate) fn is_interruption(&self) -> bool {
        matches!(self, Self::Dialog(_) | Self::Navigated)
    }
}

/// The protocol's builders fail with a string.
impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Protocol(message)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Protocol(error.to_string())
    }
}
