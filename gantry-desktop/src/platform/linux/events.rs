//! A thread that listens to the X server: when windows changed, and which pings were answered.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Condvar, Mutex, PoisonError},
    time::{Duration, Instant},
};

use x11rb::{
    connection::Connection,
    protocol::{
        Event,
        xproto::{
            self, AtomEnum, ChangeWindowAttributesAux, ClientMessageEvent, ConnectionExt,
            EventMask, MapState,
        },
    },
    rust_connection::RustConnection,
};

use super::display::Atoms;
use crate::{Activity, Error, Result, Window, desktop::PATIENCE, lock};

/// What an application that answers no pings is given to handle one input.
const UNCONFIRMED_PAUSE: Duration = Duration::from_millis(3);
/// How often a wait for a ping looks whether the window has closed instead.
const CLOSE_POLL: Duration = Duration::from_millis(20);

/// A window that is not shown this long after it was created is taken to be one that never will be.
const OPENING_LIMIT: Duration = Duration::from_millis(1500);

pub(super) struct Events(Arc<Listener>);

struct Listener {
    x: RustConnection,
    atoms: Atoms,
    log: Mutex<Log>,
    answered: Condvar,
}

#[derive(Default)]
struct Log {
    moves: HashMap<xproto::Window, Moves>,
    /// Has an entry for each window whose title is watched.
    retitled: HashMap<xproto::Window, Option<Instant>>,
    restacked: Option<Instant>,
    changed: Option<Instant>,
    /// The window that was created last, until it is shown. Its application may already be giving it the keys.
    opening: Option<(xproto::Window, Instant)>,
    pings_sent: u32,
    awaited: HashSet<u32>,
}

struct Moves {
    rect: (i16, i16, u16, u16),
    last: Option<Instant>,
    before: Option<Instant>,
}

impl Events {
    /// The thread ends when `lifeline` is destroyed, which the server does when the main connection closes.
    pub(super) fn start(
        x: RustConnection,
        root: xproto::Window,
        atoms: Atoms,
        lifeline: xproto::Window,
    ) -> Result<Self> {
        let mask = EventMask::SUBSTRUCTURE_NOTIFY | EventMask::PROPERTY_CHANGE;
        x.change_window_attributes(root, &ChangeWindowAttributesAux::new().event_mask(mask))?
            .check()?;
        let listener = Arc::new(Listener {
            x,
            atoms,
            log: Mutex::default(),
            answered: Condvar::new(),
        });
        let events = Self(Arc::clone(&listener));
        let listen = move || {
            while let Ok(event) = listener.x.wait_for_event() {
                match event {
                    Event::DestroyNotify(event) if event.window == lifeline => break,
                    event => listener.note(event),
                }
            }
        };
        let thread = std::thread::Builder::new().name("gantry-x11".to_owned());
        thread
            .spawn(listen)
            .map_err(|error| Error::Platform(error.to_string()))?;
        Ok(events)
    }

    pub(super) fn activity(&self, window: &Window) -> Activity {
        let (id, rect) = (window.identity.window_id as u32, window.rect);
        let mut log = lock(&self.0.log);
        let retitled = *log.retitled.entry(id).or_insert_with(|| {
            let mask = ChangeWindowAttributesAux::new()
                .event_mask(EventMask::PROPERTY_CHANGE | EventMask::STRUCTURE_NOTIFY);
            // The window may be gone already, and the next reading will say so.
            _ = self
                .0
                .x
                .change_window_attributes(id, &mask)
                .map(|_| self.0.x.flush());
            None
        });
        let restacked = log.restacked;
        let rect = (
            rect.x as i16,
            rect.y as i16,
            rect.width as u16,
            rect.height as u16,
        );
        let moves = log.moves.entry(window.frame as u32).or_insert(Moves {
            rect,
            last: None,
            before: None,
        });
        Activity {
            moved: moves.last,
            moved_before: moves.before,
            retitled,
            restacked,
        }
    }

    pub(super) fn last_change(&self) -> Option<Instant> {
        let log = lock(&self.0.log);
        let opening = log
            .opening
            .is_some_and(|(_, created)| created.elapsed() < OPENING_LIMIT);
        if opening {
            Some(Instant::now())
        } else {
            log.changed
        }
    }

    /// An application handles events in order, so its answer to a ping shows that it has handled all before it.
    pub(super) fn ping(&self, window: &Window) -> Result<bool> {
        if !window.confirms {
            std::thread::sleep(UNCONFIRMED_PAUSE);
            return Ok(true);
        }
        let serial = {
            let mut log = lock(&self.0.log);
            log.pings_sent = log.pings_sent.wrapping_add(1);
            let serial = log.pings_sent;
            log.awaited.insert(serial);
            serial
        };
        let answered = self.await_answer(window.identity.window_id as u32, serial);
        lock(&self.0.log).awaited.remove(&serial);
        answered
    }

    fn await_answer(&self, id: xproto::Window, serial: u32) -> Result<bool> {
        let Listener {
            x,
            atoms,
            log,
            answered,
        } = &*self.0;
        // The last word is echoed like the rest, and tells our pings from other programs'.
        let data = [
            atoms._NET_WM_PING,
            x11rb::CURRENT_TIME,
            id,
            serial,
            x.setup().resource_id_base,
        ];
        x.send_event(
            false,
            id,
            EventMask::NO_EVENT,
            ClientMessageEvent::new(32, id, atoms.WM_PROTOCOLS, data),
        )?;
        x.flush()?;
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            let waited = answered
                .wait_timeout_while(lock(log), CLOSE_POLL, |log| log.awaited.contains(&serial));
            if !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out() {
                return Ok(true);
            }
            if !x
                .get_window_attributes(id)?
                .reply()
                .is_ok_and(|window| window.map_state == MapState::VIEWABLE)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Listener {
    fn note(&self, event: Event) {
        let (atoms, now) = (&self.atoms, Some(Instant::now()));
        let mut log = lock(&self.log);
        match event {
            Event::ClientMessage(message) => {
                let [protocol, _, _, serial, sender] = message.data.as_data32();
                if protocol == atoms._NET_WM_PING && sender == self.x.setup().resource_id_base {
                    log.awaited.remove(&serial);
                    self.answered.notify_all();
                }
            }
            // The same event announces a change of stacking order.
            Event::ConfigureNotify(event) => {
                let rect = (event.x, event.y, event.width, event.height);
                if let Some(moves) = log
                    .moves
                    .get_mut(&event.window)
                    .filter(|moves| moves.rect != rect)
                {
                    *moves = Moves {
                        rect,
                        last: now,
                        before: moves.last,
                    };
                }
            }
            Event::PropertyNotify(event) => {
                if [atoms._NET_ACTIVE_WINDOW, atoms._NET_CLIENT_LIST_STACKING].contains(&event.atom)
                {
                    (log.restacked, log.changed) = (now, now);
                    log.opening
                        .take_if(|_| event.atom == atoms._NET_CLIENT_LIST_STACKING);
                } else if [atoms._NET_WM_NAME, AtomEnum::WM_NAME.into()].contains(&event.atom) {
                    log.retitled.entry(event.window).and_modify(|at| *at = now);
                }
            }
            Event::DestroyNotify(event) => {
                log.opening.take_if(|(window, _)| *window == event.window);
                log.moves.remove(&event.window);
                log.retitled.remove(&event.window);
                log.changed = now;
            }
            // Toolkits keep tiny windows for their own purposes.
            Event::CreateNotify(event)
                if !event.override_redirect && event.width.min(event.height) > 10 =>
            {
                log.opening = now.map(|now| (event.window, now));
            }
            Event::MapNotify(event) => {
                log.opening.take_if(|(window, _)| *window == event.window);
                log.changed = now;
            }
            Event::CreateNotify(_) | Event::UnmapNotify(_) => log.changed = now,
            _ => {}
        }
    }
}
