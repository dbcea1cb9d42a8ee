//! The connection to the X server: monitors and the pointer.

use std::{env, sync::Mutex, time::Instant};

use x11rb::{
    CURRENT_TIME, NONE,
    connection::{Connection, RequestConnection},
    errors::{ConnectionError, ReplyError, ReplyOrIdError},
    protocol::{
        randr::ConnectionExt as _,
        xproto::{self, ClientMessageEvent, ConnectionExt as _, EventMask, GrabMode, GrabStatus},
        xtest::{self, ConnectionExt as _},
    },
    rust_connection::RustConnection,
    wrapper::ConnectionExt as _,
};

use super::{Keyboard, events::Events, pixels::Segment};
use crate::{Activity, Button, Error, Point, Rect, Result, Stack, Window, screen::Monitor};

x11rb::atom_manager! {
    pub(super) Atoms: AtomsCookie {
        WM_PROTOCOLS,
        _GANTRY_BORROWED_KEYCODES,
        _GANTRY_SECRET_PLACES,
        _GTK_FRAME_EXTENTS,
        _NET_ACTIVE_WINDOW,
        _NET_CLIENT_LIST_STACKING,
        _NET_WM_NAME,
        _NET_WM_PID,
        _NET_WM_PING,
        _NET_WM_STATE,
        _NET_WM_STATE_ABOVE,
        _NET_WM_STATE_MODAL,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_DESKTOP,
        _NET_WM_WINDOW_TYPE_DIALOG,
        _NET_WM_WINDOW_TYPE_DOCK,
        _NET_WM_WINDOW_TYPE_TOOLTIP,
    }
}

const WAYLAND: &str = "this is a Wayland session, and Wayland lets no program see which window has the focus or lies \
    under a point, so input cannot be guarded; log in to an X11 session, or start `Xvfb :9` with a window manager, \
    set DISPLAY=:9 and unset WAYLAND_DISPLAY";
const START_X: &str =
    "run inside a desktop session, or start `Xvfb :9` with a window manager and set DISPLAY=:9";

pub(crate) struct Display {
    pub(super) x: RustConnection,
    pub(super) root: xproto::Window,
    pub(super) atoms: Atoms,
    /// A window that is never shown. Grabbing it always fails, and the reason tells whether somebody else has a grab.
    probe: xproto::Window,
    events: Events,
    pub(super) segment: Mutex<Option<Segment>>,
}

/// While it lives the server handles no other program's requests, so no window can move or take the focus.
pub(crate) struct Still<'a>(&'a RustConnection);

impl Drop for Still<'_> {
    fn drop(&mut self) {
        // If this fails the connection is gone, and the grab with it.
        _ = self.0.ungrab_server().map(|_| self.0.flush());
    }
}

impl Display {
    /// Whether [`Self::hold_still`] makes a check and an input one step.
    pub(crate) const HOLDS_STILL: bool = true;

    pub(crate) fn connect() -> Result<Self> {
        let wayland = env::var_os("WAYLAND_DISPLAY").is_some_and(|name| !name.is_empty());
        let name = env::var("DISPLAY").unwrap_or_default();
        if name.is_empty() {
            let reason = if wayland {
                WAYLAND.to_owned()
            } else {
                format!("there is no display: DISPLAY is not set; {START_X}")
            };
            return Err(Error::NoDisplay(reason));
        }
        let open = || {
            x11rb::connect(Some(&name)).map_err(|error| {
                Error::NoDisplay(format!(
                    "cannot open the display {name}: {error}; {START_X}, and set XAUTHORITY if the server asks for it"
                ))
            })
        };
        let (x, screen) = open()?;
        // Xwayland shows only some of the windows, and GTK prefers Wayland to any X server.
        if wayland || x.extension_information("XWAYLAND")?.is_some() {
            return Err(Error::NoDisplay(WAYLAND.to_owned()));
        }
        if x.extension_information(xtest::X11_EXTENSION_NAME)?
            .is_none()
        {
            let reason = format!(
                "the display {name} permits no synthetic input; start it with the XTEST extension"
            );
            return Err(Error::NoDisplay(reason));
        }
        let root = x.setup().roots[screen].root;
        let atoms = Atoms::new(&x)?.reply()?;
        let probe = x.generate_id()?;
        x.create_window(
            0,
            probe,
            root,
            0,
            0,
            1,
            1,
            0,
            xproto::WindowClass::INPUT_ONLY,
            0,
            &Default::default(),
        )?
        .check()?;
        let events = Events::start(open()?.0, root, atoms, probe)?;
        Ok(Self {
            x,
            root,
            atoms,
            probe,
            events,
            segment: Mutex::default(),
        })
    }

    pub(crate) fn hold_still(&self) -> Result<Still<'_>> {
        self.x.grab_server()?;
        Ok(Still(&self.x))
    }

    pub(crate) fn monitors(&self) -> Result<Vec<Monitor>> {
        let rect = |x: i16, y: i16, width: u16, height: u16| {
            Rect::new(x.into(), y.into(), width.into(), height.into())
        };
        let whole = self.x.get_geometry(self.root)?.reply()?;
        let whole = rect(0, 0, whole.width, whole.height);
        let listed = self
            .x
            .randr_get_monitors(self.root, true)
            .ok()
            .and_then(|cookie| cookie.reply().ok());
        let monitors: Vec<_> = (listed.iter().flat_map(|reply| &reply.monitors))
            .filter_map(|m| {
                Some(Monitor {
                    rect: rect(m.x, m.y, m.width, m.height).intersect(whole)?,
                    primary: m.primary,
                })
            })
            .collect();
        Ok(if monitors.is_empty() {
            vec![Monitor {
                rect: whole,
                primary: true,
            }]
        } else {
            monitors
        })
    }

    /// The window that a click at `point` would reach, by its real shape. The bare desktop is a window too.
    pub(crate) fn window_at<'a>(
        &self,
        stack: &'a Stack,
        point: Point,
    ) -> Result<Option<&'a Window>> {
        let (Ok(x), Ok(y)) = (point.x.try_into(), point.y.try_into()) else {
            return Ok(None);
        };
        let frame = match self
            .x
            .translate_coordinates(self.root, self.root, x, y)?
            .reply()?
            .child
        {
            NONE => self.root,
            child => child,
        };
        Ok(stack
            .0
            .iter()
            .find(|window| window.frame == u64::from(frame) && window.rect.contains(point)))
    }

    pub(crate) fn activate(&self, window: &Window) -> Result<()> {
        let id = window.identity.window_id as u32;
        let root_events = self
            .x
            .get_window_attributes(self.root)?
            .reply()?
            .all_event_masks;
        if root_events.contains(EventMask::SUBSTRUCTURE_REDIRECT) {
            // Source 2 is a pager: window managers take its word as the user's.
            let message = ClientMessageEvent::new(
                32,
                id,
                self.atoms._NET_ACTIVE_WINDOW,
                [2, CURRENT_TIME, 0, 0, 0],
            );
            let mask = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
            self.x.send_event(false, self.root, mask, message)?;
        } else {
            self.x.configure_window(
                id,
                &xproto::ConfigureWindowAux::new().stack_mode(xproto::StackMode::ABOVE),
            )?;
            self.x
                .set_input_focus(xproto::InputFocus::PARENT, id, CURRENT_TIME)?;
        }
        Ok(self.x.sync()?)
    }

    /// Waits until the application has handled everything sent to it. False if it is frozen.
    pub(crate) fn caught_up(&self, window: &Window) -> Result<bool> {
        self.events.ping(window)
    }

    pub(crate) fn activity(&self, window: &Window) -> Activity {
        self.events.activity(window)
    }

    /// When a window last opened, closed or took the focus.
    pub(crate) fn last_change(&self) -> Option<Instant> {
        self.events.last_change()
    }

    pub(crate) fn keyboard(&self) -> Result<Keyboard<'_>> {
        Keyboard::new(self)
    }

    pub(crate) fn keyboard_grabbed(&self) -> Result<bool> {
        let grab = self.x.grab_keyboard(
            false,
            self.probe,
            CURRENT_TIME,
            GrabMode::ASYNC,
            GrabMode::ASYNC,
        )?;
        Ok(grab.reply()?.status == GrabStatus::ALREADY_GRABBED)
    }

    pub(crate) fn pointer_grabbed(&self) -> Result<bool> {
        let mode = GrabMode::ASYNC;
        let grab = self.x.grab_pointer(
            false,
            self.probe,
            EventMask::NO_EVENT,
            mode,
            mode,
            NONE,
            NONE,
            CURRENT_TIME,
        )?;
        Ok(grab.reply()?.status == GrabStatus::ALREADY_GRABBED)
    }

    pub(crate) fn move_pointer(&self, to: Point) -> Result<()> {
        self.x.xtest_fake_input(
            xproto::MOTION_NOTIFY_EVENT,
            0,
            CURRENT_TIME,
            self.root,
            to.x as i16,
            to.y as i16,
            0,
        )?;
        Ok(self.x.sync()?)
    }

    pub(crate) fn set_button(&self, button: Button, down: bool) -> Result<()> {
        let event = if down {
            xproto::BUTTON_PRESS_EVENT
        } else {
            xproto::BUTTON_RELEASE_EVENT
        };
        self.fake([(event, button_number(button))])
    }

    pub(crate) fn click(&self, _at: Point, button: Button, count: u8) -> Result<()> {
        self.tap(button_number(button), count.into())
    }

    pub(crate) fn scroll(&self, _at: Point, right: i32, down: i32) -> Result<()> {
        self.tap(if down < 0 { 4 } else { 5 }, down.unsigned_abs())?;
        self.tap(if right < 0 { 6 } else { 7 }, right.unsigned_abs())
    }

    fn tap(&self, button: u8, times: u32) -> Result<()> {
        self.fake((0..times).flat_map(|_| {
            [
                (xproto::BUTTON_PRESS_EVENT, button),
                (xproto::BUTTON_RELEASE_EVENT, button),
            ]
        }))
    }

    /// Sends key or button events in one write, so that no press goes without its release, and waits for the server.
    pub(super) fn fake(&self, events: impl IntoIterator<Item = (u8, u8)>) -> Result<()> {
        for (event, code) in events {
            self.x
                .xtest_fake_input(event, code, CURRENT_TIME, NONE, 0, 0, 0)?;
        }
        Ok(self.x.sync()?)
    }
}

fn button_number(button: Button) -> u8 {
    match button {
        Button::Left => 1,
        Button::Middle => 2,
        Button::Right => 3,
    }
}

impl From<ConnectionError> for Error {
    fn from(error: ConnectionError) -> Self {
        Self::NoDisplay(format!("the connection to the display was lost: {error}"))
    }
}

impl From<ReplyOrIdError> for Error {
    fn from(error: ReplyOrIdError) -> Self {
        match error {
            ReplyOrIdError::ConnectionError(error) => error.into(),
            other => Self::Platform(format!("the display refused a request: {other}")),
        }
    }
}

impl From<ReplyError> for Error {
    fn from(error: ReplyError) -> Self {
        ReplyOrIdError::from(error).into()
    }
}
