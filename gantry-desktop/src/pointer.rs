//! Pointer input, checked against the window under the point.

use std::{thread::sleep, time::Duration};

use crate::{
    Desktop, Error, Point, Result, Screenshot, Stack, Window, WindowKind,
    desktop::{await_quiet, check_responding, past_brief_grabs, settle},
    platform::Display,
};

/// Toolkits start a drag only after several moves, a frame or so apart.
const DRAG_STEPS: i32 = 10;
const DRAG_PAUSE: Duration = Duration::from_millis(15);

/// A mouse button.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    /// The primary button.
    #[default]
    Left,
    /// The wheel.
    Middle,
    /// The button for context menus.
    Right,
}

/// A point on the screen, with the window that is meant to be there.
#[derive(Debug, Clone)]
pub struct Aim {
    /// The point, in screen coordinates.
    pub point: Point,
    /// The window, where it was when the point was chosen.
    pub window: Window,
}

/// What to do at a point.
#[derive(Debug, Clone)]
pub enum Gesture {
    /// Only move there.
    Move,
    /// Press and release a button, this many times.
    Click(Button, u8),
    /// Turn the wheel by notches.
    Scroll {
        /// To the right, or left if negative.
        right: i32,
        /// Down, or up if negative.
        down: i32,
    },
    /// Hold the left button, and release it at the other end.
    Drag(Box<Aim>),
}

impl Desktop {
    /// Aims at whatever window is at a point of the screen now.
    pub async fn aim_at_screen(&self, point: Point) -> Result<Aim> {
        self.with_display(move |display| {
            let stack = display.stack()?;
            let window = display
                .window_at(&stack, point)?
                .ok_or_else(|| in_no_window(point))?;
            Ok(Aim {
                point,
                window: window.clone(),
            })
        })
        .await
    }

    /// Aims at the window that `screenshot` shows at `pixel`.
    pub async fn aim_at_pixel(&self, screenshot: &Screenshot, pixel: Point) -> Result<Aim> {
        let point = screenshot.to_screen(pixel)?;
        let seen = screenshot.windows.clone();
        self.with_display(move |display| {
            let now = display.stack()?;
            let top = display.window_at(&now, point)?;
            let window = seen_at(&seen, &now, top, point).ok_or_else(|| in_no_window(pixel))?;
            Ok(Aim {
                point,
                window: window.clone(),
            })
        })
        .await
    }

    /// Fails unless a click now would reach the window aimed at, in the place where it was seen.
    pub async fn check_aim(&self, aim: &Aim) -> Result<()> {
        let aim = aim.clone();
        self.with_display(move |display| check_reaches(display, &display.stack()?, &aim))
            .await
    }

    /// Makes a gesture, and waits for the application to handle it.
    pub async fn point(&self, aim: &Aim, gesture: Gesture) -> Result<()> {
        let aim = aim.clone();
        self.with_display(move |display| {
            check_responding(display, &aim.window)?;
            await_quiet(display);
            past_brief_grabs(|| begin(display, &aim, &gesture))?;
            if let Gesture::Drag(to) = &gesture {
                finish_drag(display, &aim, to)?;
            }
            settle(display, &aim.window)
        })
        .await
    }
}

fn in_no_window(point: Point) -> Error {
    Error::Outside {
        point,
        area: "every window".to_owned(),
    }
}

/// The window that was visible at `point`, leaving out tooltips and overlays that let clicks through.
fn seen_at<'a>(
    seen: &'a Stack,
    now: &Stack,
    top: Option<&Window>,
    point: Point,
) -> Option<&'a Window> {
    let lets_through = |window: &Window| {
        top.is_some_and(|top| {
            now.above(top)
                .any(|over| over.identity == window.identity && over.rect == window.rect)
        })
    };
    seen.0.iter().find(|window| {
        !window.hidden
            && window.rect.contains(point)
            && window.kind != WindowKind::Tooltip
            && !lets_through(window)
    })
}

fn check_reaches(display: &Display, stack: &Stack, aim: &Aim) -> Result<()> {
    let window = stack.current(&aim.window)?;
    if window.hidden {
        return Err(Error::OffScreen(window.to_string()));
    }
    if window.rect != aim.window.rect {
        return Err(Error::Moved(window.to_string()));
    }
    stack.check_unblocked(window)?;
    match display.window_at(stack, aim.point)? {
        Some(top) if top.identity == window.identity => Ok(()),
        Some(top) => Err(Error::Covered {
            window: window.to_string(),
            by: top.to_string(),
        }),
        None => Err(in_no_window(aim.point)),
    }
}

/// Checks and sends in one step, as far as the platform allows.
fn begin(display: &Display, aim: &Aim, gesture: &Gesture) -> Result<()> {
    let _still = display.hold_still()?;
    let stack = display.stack()?;
    check_reaches(display, &stack, aim)?;
    if let Gesture::Drag(to) = gesture {
        check_reaches(display, &stack, to)?;
    }
    // A click beside an open menu only closes the menu.
    if aim.window.kind != WindowKind::Popup && display.pointer_grabbed()? {
        return Err(Error::Grabbed("mouse"));
    }
    display.move_pointer(aim.point)?;
    match *gesture {
        Gesture::Move => Ok(()),
        Gesture::Click(button, count) => display.click(aim.point, button, count),
        Gesture::Scroll { right, down } => display.scroll(aim.point, right, down),
        Gesture::Drag(_) => display.set_button(Button::Left, true),
    }
}

/// Releases the button whatever happens: at the far end if that is still the window aimed at, or else where it began.
fn finish_drag(display: &Display, from: &Aim, to: &Aim) -> Result<()> {
    let between = |start: i32, end: i32, step: i32| start + (end - start) * step / DRAG_STEPS;
    let arrive = || {
        for step in 1..=DRAG_STEPS {
            let (x, y) = (
                between(from.point.x, to.point.x, step),
                between(from.point.y, to.point.y, step),
            );
            display.move_pointer(Point { x, y })?;
            sleep(DRAG_PAUSE);
        }
        let still = display.hold_still()?;
        let stack = display.stack()?;
        stack.current(&to.window)?;
        // What is being dragged travels with the pointer: an icon, or the window itself.
        let ours = |top: &Window| {
            top.identity == to.window.identity || top.same_process(&from.window) && !top.modal
        };
        match display.window_at(&stack, to.point)? {
            Some(top) if !ours(top) => Err(Error::Covered {
                window: to.window.to_string(),
                by: top.to_string(),
            }),
            _ => Ok(still),
        }
    };
    let arrived = arrive();
    let returned = if arrived.is_err() {
        display.move_pointer(from.point)
    } else {
        Ok(())
    };
    display.set_button(Button::Left, false)?;
    arrived.and(returned)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::window::tests::window;

    const POINT: Point = Point { x: 10, y: 10 };

    #[test]
    fn the_aim_is_what_was_seen_and_not_what_has_come_forward() {
        let (front, back) = (window(1, 10), window(2, 20));
        let seen = Stack(vec![front.clone(), back.clone()]);
        let now = Stack(vec![back.clone(), front.clone()]);
        assert_eq!(seen_at(&seen, &now, Some(&back), POINT), Some(&front));
    }

    #[test]
    fn an_overlay_that_lets_clicks_through_is_not_aimed_at() {
        let (overlay, back) = (window(1, 10), window(2, 20));
        let stack = Stack(vec![overlay, back.clone()]);
        assert_eq!(seen_at(&stack, &stack, Some(&back), POINT), Some(&back));
    }
}
