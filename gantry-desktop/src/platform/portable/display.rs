//! Windows, pixels and input where no program can stop the others: a check and its input are two steps.

use std::time::{Duration, Instant};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
use xa11y_core::{InputProvider, Key as NativeKey, MouseButton, ScrollDelta};

use super::native;
use crate::{
    Activity, Button, Chord, Error, Identity, Key, Modifier, Point, Rect, Result, Stack, Window,
    screen::{Frame, Monitor},
};

/// What an application is given to handle one input, since it cannot be asked.
const INPUT_PAUSE: Duration = Duration::from_millis(10);

pub(crate) struct Display {
    input: native::Input,
}

/// Holds nothing still.
pub(crate) struct Still;

pub(crate) struct Keyboard<'a>(&'a native::Input);

impl Display {
    /// Whether [`Self::hold_still`] makes a check and an input one step.
    pub(crate) const HOLDS_STILL: bool = false;

    pub(crate) fn connect() -> Result<Self> {
        native::check_permissions()?;
        Ok(Self {
            input: native::Input::new()?,
        })
    }

    pub(crate) fn hold_still(&self) -> Result<Still> {
        Ok(Still)
    }

    pub(crate) fn stack(&self) -> Result<Stack> {
        let mut system = System::new().map_err(|error| Error::Platform(error.to_string()))?;
        // A window that closes while it is being read is left out.
        let mut windows: Vec<_> = xcap::Window::all()?
            .iter()
            .filter_map(|window| describe(window, &mut system).ok())
            .collect();
        native::refine(&mut windows)?;
        windows.sort_by_key(|window| window.hidden);
        Ok(Stack(windows))
    }

    pub(crate) fn monitors(&self) -> Result<Vec<Monitor>> {
        let describe = |m: &xcap::Monitor| {
            Ok(Monitor {
                rect: Rect::new(m.x()?, m.y()?, m.width()? as i32, m.height()? as i32),
                primary: m.is_primary()?,
            })
        };
        xcap::Monitor::all()?.iter().map(describe).collect()
    }

    pub(crate) fn capture(&self, area: Rect) -> Result<Frame> {
        let Point { x, y } = area.center();
        let image = xcap::Monitor::from_point(x, y)?.capture_image()?;
        Ok(Frame {
            size: image.dimensions(),
            blue_first: false,
            pixels: image.into_raw(),
        })
    }

    pub(crate) fn window_at<'a>(
        &self,
        stack: &'a Stack,
        point: Point,
    ) -> Result<Option<&'a Window>> {
        Ok(native::window_at(stack, point))
    }

    pub(crate) fn activate(&self, window: &Window) -> Result<()> {
        native::activate(window)
    }

    pub(crate) fn caught_up(&self, _window: &Window) -> Result<bool> {
        std::thread::sleep(INPUT_PAUSE);
        Ok(true)
    }

    /// Another program's window cannot be written on here.
    pub(crate) fn mark(&self, _window: &Window, _mark: &str) -> Result<()> {
        Ok(())
    }

    pub(crate) fn marks(&self, _window: &Window) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// No events are listened to here.
    pub(crate) fn activity(&self, _window: &Window) -> Activity {
        Activity::default()
    }

    pub(crate) fn last_change(&self) -> Option<Instant> {
        None
    }

    pub(crate) fn keyboard(&self) -> Result<Keyboard<'_>> {
        Ok(Keyboard(&self.input))
    }

    /// Grabs are a notion of X11.
    pub(crate) fn keyboard_grabbed(&self) -> Result<bool> {
        Ok(false)
    }

    pub(crate) fn pointer_grabbed(&self) -> Result<bool> {
        Ok(false)
    }

    pub(crate) fn move_pointer(&self, to: Point) -> Result<()> {
        Ok(self.input.pointer_move(to.into())?)
    }

    pub(crate) fn set_button(&self, button: Button, down: bool) -> Result<()> {
        Ok(if down {
            self.input.pointer_down(button.into())
        } else {
            self.input.pointer_up(button.into())
        }?)
    }

    pub(crate) fn click(&self, at: Point, button: Button, count: u8) -> Result<()> {
        Ok(self
            .input
            .pointer_click(at.into(), button.into(), count.into())?)
    }

    /// A positive turn of xa11y's wheel moves the view up.
    pub(crate) fn scroll(&self, at: Point, right: i32, down: i32) -> Result<()> {
        Ok(self
            .input
            .pointer_scroll(at.into(), ScrollDelta::new(right, -down))?)
    }
}

impl Keyboard<'_> {
    pub(crate) fn prepare(&mut self, chord: &Chord) -> Result<Chord> {
        Ok(chord.clone())
    }

    pub(crate) fn send(&mut self, chord: &Chord) -> Result<()> {
        if let (Key::Char(character), []) = (chord.key, &chord.modifiers[..]) {
            return Ok(self.0.type_text(&character.to_string())?);
        }
        let keys: Vec<NativeKey> = chord
            .modifiers
            .iter()
            .map(|held| (*held).into())
            .chain([chord.key.into()])
            .collect();
        let pressed = keys.iter().try_for_each(|key| self.0.key_down(key));
        // Every key is released, whichever failed.
        let released: Vec<_> = keys.iter().rev().map(|key| self.0.key_up(key)).collect();
        pressed
            .and(released.into_iter().collect())
            .map_err(Error::from)
    }
}

fn describe(window: &xcap::Window, system: &mut System) -> Result<Window> {
    let (window_id, process_id) = (window.id()?.into(), window.pid()?);
    let pid = Pid::from_u32(process_id);
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        false,
        ProcessRefreshKind::nothing(),
    );
    let process = system.process(pid).map(|process| {
        (
            process.name().to_string_lossy().into_owned(),
            process.start_time(),
        )
    });
    let (process_name, process_start_time) = process.unwrap_or_default();
    Ok(Window {
        app: window.app_name().unwrap_or_else(|_| process_name.clone()),
        identity: Identity {
            window_id,
            process_id,
            process_name,
            process_start_time,
        },
        title: window.title().unwrap_or_default(),
        rect: Rect::new(
            window.x()?,
            window.y()?,
            window.width()? as i32,
            window.height()? as i32,
        ),
        focused: window.is_focused()?,
        hidden: window.is_minimized()?,
        ..Window::default()
    })
}

impl From<Point> for xa11y_core::Point {
    fn from(point: Point) -> Self {
        Self::new(point.x, point.y)
    }
}

impl From<Button> for MouseButton {
    fn from(button: Button) -> Self {
        match button {
            Button::Left => Self::Left,
            Button::Middle => Self::Middle,
            Button::Right => Self::Right,
        }
    }
}

impl From<Modifier> for NativeKey {
    fn from(modifier: Modifier) -> Self {
        match modifier {
            Modifier::Ctrl => Self::Ctrl,
            Modifier::Shift => Self::Shift,
            Modifier::Alt => Self::Alt,
            Modifier::Meta => Self::Meta,
        }
    }
}

impl From<Key> for NativeKey {
    fn from(key: Key) -> Self {
        match key {
            Key::Char(' ') => Self::Space,
            Key::Char(character) => Self::Char(character),
            Key::Function(number) => Self::F(number),
            Key::Enter => Self::Enter,
            Key::Tab => Self::Tab,
            Key::Escape => Self::Escape,
            Key::Backspace => Self::Backspace,
            Key::Delete => Self::Delete,
            Key::Insert => Self::Insert,
            Key::Home => Self::Home,
            Key::End => Self::End,
            Key::PageUp => Self::PageUp,
            Key::PageDown => Self::PageDown,
            Key::Up => Self::ArrowUp,
            Key::Down => Self::ArrowDown,
            Key::Left => Self::ArrowLeft,
            Key::Right => Self::ArrowRight,
        }
    }
}
