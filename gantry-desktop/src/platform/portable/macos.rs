//! What is particular to macOS.

use xa11y_core::{ElementData, Provider};
pub(super) use xa11y_macos::{MacOSInputProvider as Input, MacOSProvider as Trees};

use super::accessibility::toplevels;
use crate::{Error, Point, Result, Stack, Window};

pub(super) const DISPLAY_HELP: &str = "allow the program that runs Gantry under System Settings > Privacy & Security > \
    Screen & System Audio Recording, and start it again";

#[link(name = "CoreGraphics", kind = "framework")]
unsafe extern "C" {
    safe fn CGPreflightScreenCaptureAccess() -> bool;
}

/// Without these, macOS shows only the wallpaper and drops input, and reports no error.
pub(super) fn check_permissions() -> Result<()> {
    if !CGPreflightScreenCaptureAccess() {
        return Err(Error::NoDisplay(format!(
            "screen recording is not permitted; {DISPLAY_HELP}"
        )));
    }
    Ok(Trees::new().map(drop)?)
}

/// xcap calls every window of the active application focused, so accessibility is asked which one is.
pub(super) fn refine(windows: &mut [Window]) -> Result<()> {
    let Some(active) = windows
        .iter()
        .find(|window| window.focused)
        .map(|window| window.identity.process_id)
    else {
        return Ok(());
    };
    let elements = toplevels(&Trees::new()?, active).unwrap_or_default();
    let mut found = false;
    for window in windows.iter_mut().filter(|window| window.focused) {
        let element = elements.iter().find(|element| shows(element, window));
        window.modal = element.is_some_and(|element| element.states.modal);
        window.focused = !found && element.is_some_and(|element| element.states.active);
        found |= window.focused;
    }
    Ok(())
}

pub(super) fn window_at(stack: &Stack, point: Point) -> Option<&Window> {
    // The Dock keeps a clear window over the whole screen.
    stack
        .0
        .iter()
        .find(|window| !window.hidden && window.rect.contains(point) && window.app != "Dock")
}

pub(super) fn activate(window: &Window) -> Result<()> {
    let trees = Trees::new()?;
    let element = toplevels(&trees, window.identity.process_id)?
        .into_iter()
        .find(|element| shows(element, window));
    Ok(trees.activate(&element.ok_or_else(|| Error::Closed(window.to_string()))?)?)
}

pub(super) fn is_password(element: &ElementData) -> bool {
    ["ax_role", "ax_subrole"].iter().any(|key| {
        element
            .raw
            .get(*key)
            .is_some_and(|role| role == "AXSecureTextField")
    })
}

fn shows(element: &ElementData, window: &Window) -> bool {
    element.bounds.map(super::accessibility::rect) == Some(window.rect)
}
