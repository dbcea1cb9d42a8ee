//! Why the desktop could not be read, or an input was not sent.

use crate::Point;

/// The result of a desktop operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure or refusal. Windows and elements in it are already quoted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no usable display. The text says what to start or grant.
    #[error("{0}")]
    NoDisplay(String),
    /// The accessibility service, or an application's part in it, is missing. The text says what to start or grant.
    #[error("{0}")]
    NoAccessibility(String),
    /// The platform failed a request.
    #[error("{0}")]
    Platform(String),
    /// An application gave no answer in time.
    #[error("{0} is not responding")]
    Frozen(String),
    /// The input was sent, and the application gave no sign of having handled it.
    #[error("the input was sent, but {0} then stopped responding, so its effect is unknown")]
    Unconfirmed(String),
    /// No running application has the name.
    #[error("no application named {name} is running; running: {running}")]
    AppNotFound {
        /// The name that was looked for.
        name: String,
        /// The applications that have a window.
        running: String,
    },
    /// No window has the keyboard focus, so there is no focused application.
    #[error("no window has the focus; set `app_name`, or focus a window")]
    NothingFocused,
    /// The chosen monitor is not connected.
    #[error("there is no monitor {index}: {count} connected, numbered from 0")]
    NoMonitor {
        /// The monitor that was asked for.
        index: usize,
        /// How many there are.
        count: usize,
    },
    /// The ref was never handed out.
    #[error("{0} is not a ref of any desktop element")]
    UnknownRef(String),
    /// No element, or several, fit a description.
    #[error("{count} elements match {wanted}")]
    NoSingleMatch {
        /// The description.
        wanted: String,
        /// How many fit it.
        count: usize,
    },
    /// The element is not what it was when it was last shown.
    #[error("{element} {change}")]
    Stale {
        /// The element as it was shown.
        element: String,
        /// What happened to it.
        change: String,
    },
    /// The element takes no input.
    #[error("{0} is disabled")]
    Disabled(String),
    /// The window is gone, or another process has its id.
    #[error("window {0} was closed or replaced")]
    Closed(String),
    /// The window is not where it was seen.
    #[error("window {0} has moved, or appeared, since it was last seen")]
    Moved(String),
    /// Another window would get the click.
    #[error("{window} is covered at that point by {by}")]
    Covered {
        /// The window aimed at.
        window: String,
        /// What lies over it.
        by: String,
    },
    /// A dialog must be answered first.
    #[error("{window} is blocked by {by}")]
    Modal {
        /// The window aimed at.
        window: String,
        /// The dialog.
        by: String,
    },
    /// Keys would go elsewhere.
    #[error("{target} does not have the keyboard focus; {holder} has it")]
    NotFocused {
        /// The window or element aimed at.
        target: String,
        /// What has the focus.
        holder: String,
    },
    /// A menu, a screen lock or a drag takes all input.
    #[error("an open menu or another program is taking all {0} input")]
    Grabbed(&'static str),
    /// Somebody is holding a key that would change the meaning of ours.
    #[error("a modifier key is being held down")]
    ModifierHeld,
    /// The point is in no window, or outside the image.
    #[error("({}, {}) is outside {area}", point.x, point.y)]
    Outside {
        /// The point as it was given.
        point: Point,
        /// What it should have been in.
        area: String,
    },
    /// The element has no place on the screen.
    #[error("{0} is not on the screen")]
    OffScreen(String),
    /// A key or text cannot be sent.
    #[error("{0}")]
    BadInput(String),
    /// Typing stopped part of the way.
    #[error("stopped after {typed} characters{}: {cause}", doubt(cause))]
    Interrupted {
        /// How many characters arrived.
        typed: usize,
        /// Why the next one was not sent.
        cause: Box<Error>,
    },
    /// The focus moved between the check and the key, which the window system cannot make one step.
    #[error(
        "the focus moved to {0} while a key was being sent, so that one key may have gone there"
    )]
    Raced(String),
    /// The field does not hold the text that was typed.
    #[error("{0} did not take the text as it was typed")]
    Rejected(String),
}

/// An application that opens a dialog of its own accord may hand it a key that was already on its way.
fn doubt(cause: &Error) -> &'static str {
    match cause {
        Error::Modal { .. } | Error::Closed(_) => ", the last of which may have gone to a dialog",
        _ => "",
    }
}
