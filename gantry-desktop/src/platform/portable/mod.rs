//! macOS and Windows: xcap for windows and pixels, and xa11y for trees and input.

mod accessibility;
mod display;

#[cfg(target_os = "macos")]
#[path = "macos.rs"]
mod native;
#[cfg(windows)]
#[path = "windows.rs"]
mod native;

pub(crate) use accessibility::{Accessibility, Handle};
pub(crate) use display::{Display, Keyboard};

use crate::Error;

impl From<xa11y_core::Error> for Error {
    fn from(error: xa11y_core::Error) -> Self {
        match error {
            xa11y_core::Error::PermissionDenied { instructions } => {
                Self::NoAccessibility(instructions)
            }
            other => Self::Platform(other.to_string()),
        }
    }
}

impl From<xcap::XCapError> for Error {
    fn from(error: xcap::XCapError) -> Self {
        Self::NoDisplay(format!(
            "the screen cannot be read: {error}; {}",
            native::DISPLAY_HELP
        ))
    }
}
