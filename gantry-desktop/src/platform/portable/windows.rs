//! What is particular to Windows.

use windows::Win32::{
    Foundation::{HWND, POINT},
    UI::{
        Input::KeyboardAndMouse::IsWindowEnabled,
        WindowsAndMessaging::{
            GA_ROOT, GW_OWNER, GWL_EXSTYLE, GetAncestor, GetWindow, GetWindowLongW, IsIconic,
            SW_RESTORE, SetForegroundWindow, ShowWindow, WS_EX_DLGMODALFRAME, WS_EX_TOPMOST,
            WindowFromPoint,
        },
    },
};
use xa11y_core::{ElementData, Role};
pub(super) use xa11y_windows::{WindowsInputProvider as Input, WindowsProvider as Trees};

use crate::{Point, Result, Stack, Window, WindowKind};

pub(super) const DISPLAY_HELP: &str =
    "run Gantry in a signed-in, unlocked desktop session, not as a service";

/// Windows asks for no permission.
pub(super) fn check_permissions() -> Result<()> {
    Ok(())
}

/// Adds what xcap does not tell.
pub(super) fn refine(windows: &mut [Window]) -> Result<()> {
    for window in windows {
        let handle = handle(window);
        // SAFETY: these calls take no pointers, and accept the handle of a window that has closed.
        let (style, owner, enabled) = unsafe {
            (
                GetWindowLongW(handle, GWL_EXSTYLE) as u32,
                GetWindow(handle, GW_OWNER),
                IsWindowEnabled(handle),
            )
        };
        window.owner = owner.ok().map(id);
        window.disabled = !enabled.as_bool();
        window.always_on_top = style & WS_EX_TOPMOST.0 != 0;
        if style & WS_EX_DLGMODALFRAME.0 != 0 {
            window.kind = WindowKind::Dialog;
        }
    }
    Ok(())
}

/// `None` also for a window that xcap does not list, so that a click on it is refused.
pub(super) fn window_at(stack: &Stack, point: Point) -> Option<&Window> {
    // SAFETY: these calls take no pointers, and accept a null handle.
    let top = id(unsafe {
        GetAncestor(
            WindowFromPoint(POINT {
                x: point.x,
                y: point.y,
            }),
            GA_ROOT,
        )
    });
    stack
        .0
        .iter()
        .find(|window| window.identity.window_id == top)
}

/// The caller waits for the focus, and so learns of a refusal.
pub(super) fn activate(window: &Window) -> Result<()> {
    let handle = handle(window);
    // SAFETY: these calls take no pointers, and accept the handle of a window that has closed.
    unsafe {
        if IsIconic(handle).as_bool() {
            _ = ShowWindow(handle, SW_RESTORE);
        }
        _ = SetForegroundWindow(handle);
    }
    Ok(())
}

/// xa11y does not report `IsPassword`. UI Automation refuses the value of such a field, or gives its dots.
pub(super) fn is_password(element: &ElementData) -> bool {
    let dots = |value: &String| {
        !value.is_empty() && value.chars().all(|character| "●•*".contains(character))
    };
    element.role == Role::TextField && element.value.as_ref().is_some_and(dots)
}

fn handle(window: &Window) -> HWND {
    HWND(window.identity.window_id as usize as _)
}

/// Only the low 32 bits of a handle matter, and xcap keeps no more.
fn id(handle: HWND) -> u64 {
    (handle.0 as usize as u32).into()
}
