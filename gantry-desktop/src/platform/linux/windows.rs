//! Reads the stack of windows from the X server, in a few rounds of pipelined requests.

use std::collections::HashMap;

use x11rb::{
    connection::Connection,
    cookie::Cookie,
    protocol::{
        res::{ClientIdMask, ClientIdSpec, ConnectionExt as _, QueryClientIdsReply},
        xproto::{self, AtomEnum, ConnectionExt as _, GetPropertyReply, MapState},
    },
    rust_connection::RustConnection,
};

use super::Display;
use crate::{Identity, Rect, Result, Stack, Window, WindowKind};

/// The longest property read, in 32-bit words.
const PROPERTY_WORDS: u32 = 4096;

pub(super) struct Property<'a>(Cookie<'a, RustConnection, GetPropertyReply>);

/// A property of a window that has closed meanwhile is empty, like one that is not set.
impl Property<'_> {
    pub(super) fn numbers(self) -> Vec<u32> {
        self.0
            .reply()
            .ok()
            .and_then(|reply| Some(reply.value32()?.collect()))
            .unwrap_or_default()
    }

    pub(super) fn text(self) -> String {
        self.0
            .reply()
            .map(|reply| String::from_utf8_lossy(&reply.value).into_owned())
            .unwrap_or_default()
    }
}

/// The requests about one window that are on their way.
struct Pending<'a> {
    titles: [Property<'a>; 2],
    class: Property<'a>,
    shadow: Property<'a>,
    states: Property<'a>,
    types: Property<'a>,
    owner: Property<'a>,
    protocols: Property<'a>,
    claimed_process: Property<'a>,
    process: Option<Cookie<'a, RustConnection, QueryClientIdsReply>>,
    outer: Cookie<'a, RustConnection, xproto::GetGeometryReply>,
    inner: Cookie<'a, RustConnection, xproto::GetGeometryReply>,
    origin: Cookie<'a, RustConnection, xproto::TranslateCoordinatesReply>,
}

impl Display {
    pub(crate) fn stack(&self) -> Result<Stack> {
        // Errors and notices that nobody waits for would pile up.
        while self.x.poll_for_event()?.is_some() {}
        let clients = self.property(self.root, self.atoms._NET_CLIENT_LIST_STACKING)?;
        let focus = self.x.get_input_focus()?;
        let frames = self.x.query_tree(self.root)?.reply()?.children;
        let attributes = frames
            .iter()
            .map(|frame| self.x.get_window_attributes(*frame))
            .collect::<Result<Vec<_>, _>>()?;
        let (clients, focus) = (clients.numbers(), focus.reply()?.focus);
        let frame_of = self.frames_of(clients.iter().copied().chain([focus]))?;
        let client_in: HashMap<_, _> = clients
            .iter()
            .filter_map(|client| Some((*frame_of.get(client)?, *client)))
            .collect();

        let mut pending = Vec::new();
        for (frame, attributes) in frames.into_iter().zip(attributes).rev() {
            let Ok(attributes) = attributes.reply() else {
                continue;
            };
            let (client, hidden) = (
                client_in.get(&frame),
                attributes.map_state != MapState::VIEWABLE,
            );
            if hidden && client.is_none() {
                continue;
            }
            let unmanaged = client.is_none() && attributes.override_redirect;
            let known = Window {
                identity: Identity {
                    window_id: (*client.unwrap_or(&frame)).into(),
                    ..Identity::default()
                },
                kind: if unmanaged {
                    WindowKind::Popup
                } else {
                    WindowKind::Normal
                },
                focused: frame_of.get(&focus) == Some(&frame),
                frame: frame.into(),
                hidden,
                ..Window::default()
            };
            pending.push((self.ask(*client.unwrap_or(&frame), frame)?, known));
        }
        let mut windows: Vec<_> = pending
            .into_iter()
            .filter_map(|(answers, known)| self.complete(known, answers))
            .collect();
        // Window managers park a helper of one pixel off the screen.
        windows.retain(|window| window.rect.area() > 1);
        windows.push(self.background()?);
        windows.sort_by_key(|window| window.hidden);
        Ok(Stack(windows))
    }

    pub(super) fn property(
        &self,
        window: xproto::Window,
        name: impl Into<xproto::Atom>,
    ) -> Result<Property<'_>> {
        Ok(Property(self.x.get_property(
            false,
            window,
            name.into(),
            AtomEnum::ANY,
            0,
            PROPERTY_WORDS,
        )?))
    }

    /// For each window, its ancestor that is a child of the root.
    fn frames_of(
        &self,
        windows: impl Iterator<Item = xproto::Window>,
    ) -> Result<HashMap<xproto::Window, xproto::Window>> {
        let mut frames = HashMap::new();
        let mut climbing: Vec<_> = windows.map(|window| (window, window)).collect();
        while !climbing.is_empty() {
            let trees = climbing
                .iter()
                .map(|(_, at)| self.x.query_tree(*at))
                .collect::<Result<Vec<_>, _>>()?;
            for ((window, at), tree) in std::mem::take(&mut climbing).into_iter().zip(trees) {
                match tree.reply().map(|tree| tree.parent) {
                    Ok(parent) if parent == self.root => _ = frames.insert(window, at),
                    Ok(x11rb::NONE) | Err(_) => {}
                    Ok(parent) => climbing.push((window, parent)),
                }
            }
        }
        Ok(frames)
    }

    fn ask(&self, id: xproto::Window, frame: xproto::Window) -> Result<Pending<'_>> {
        let atoms = &self.atoms;
        Ok(Pending {
            titles: [
                self.property(id, atoms._NET_WM_NAME)?,
                self.property(id, AtomEnum::WM_NAME)?,
            ],
            class: self.property(id, AtomEnum::WM_CLASS)?,
            shadow: self.property(id, atoms._GTK_FRAME_EXTENTS)?,
            states: self.property(id, atoms._NET_WM_STATE)?,
            types: self.property(id, atoms._NET_WM_WINDOW_TYPE)?,
            owner: self.property(id, AtomEnum::WM_TRANSIENT_FOR)?,
            protocols: self.property(id, atoms.WM_PROTOCOLS)?,
            claimed_process: self.property(id, atoms._NET_WM_PID)?,
            process: self
                .x
                .res_query_client_ids(&[ClientIdSpec {
                    client: id,
                    mask: ClientIdMask::LOCAL_CLIENT_PID,
                }])
                .ok(),
            outer: self.x.get_geometry(frame)?,
            inner: self.x.get_geometry(id)?,
            origin: self.x.translate_coordinates(id, self.root, 0, 0)?,
        })
    }

    /// `None` if the window has closed meanwhile.
    fn complete(&self, known: Window, answers: Pending<'_>) -> Option<Window> {
        let atoms = &self.atoms;
        let (outer, inner, origin) = (
            answers.outer.reply().ok()?,
            answers.inner.reply().ok()?,
            answers.origin.reply().ok()?,
        );
        let (states, types) = (answers.states.numbers(), answers.types.numbers());
        let owner = answers.owner.numbers().first().copied();
        let kind = match known.kind {
            _ if types.contains(&atoms._NET_WM_WINDOW_TYPE_TOOLTIP) => WindowKind::Tooltip,
            WindowKind::Popup => WindowKind::Popup,
            _ if types.contains(&atoms._NET_WM_WINDOW_TYPE_DOCK) => WindowKind::Shell,
            _ if types.contains(&atoms._NET_WM_WINDOW_TYPE_DESKTOP) => WindowKind::Shell,
            _ if types.contains(&atoms._NET_WM_WINDOW_TYPE_DIALOG) => WindowKind::Dialog,
            _ if types.is_empty() && owner.is_some() => WindowKind::Dialog,
            _ => WindowKind::Normal,
        };
        // The server knows who is connected; a window's own claim serves for programs on other machines.
        let connected = answers
            .process
            .and_then(|cookie| cookie.reply().ok()?.ids.first()?.value.first().copied());
        let process_id = connected
            .or_else(|| answers.claimed_process.numbers().first().copied())
            .unwrap_or(0);
        let (process_name, process_start_time) = process(process_id).unwrap_or_default();
        let class = answers.class.text();
        let app = class
            .split('\0')
            .rfind(|name| !name.is_empty())
            .unwrap_or(&process_name)
            .to_owned();
        let shadow: [u32; 4] = answers.shadow.numbers().try_into().unwrap_or_default();
        let [left, right, top, bottom] = shadow.map(|width| i32::from(width as u16));
        let border = 2 * i32::from(outer.border_width);
        Some(Window {
            identity: Identity {
                process_id,
                process_name,
                process_start_time,
                ..known.identity
            },
            title: answers
                .titles
                .into_iter()
                .map(Property::text)
                .find(|title| !title.is_empty())
                .unwrap_or_default(),
            rect: Rect::new(
                outer.x.into(),
                outer.y.into(),
                i32::from(outer.width) + border,
                i32::from(outer.height) + border,
            ),
            content: Rect::new(
                i32::from(origin.dst_x) + left,
                i32::from(origin.dst_y) + top,
                i32::from(inner.width) - left - right,
                i32::from(inner.height) - top - bottom,
            ),
            owner: owner.filter(|owner| *owner != self.root).map(u64::from),
            always_on_top: states.contains(&atoms._NET_WM_STATE_ABOVE),
            modal: states.contains(&atoms._NET_WM_STATE_MODAL),
            confirms: answers.protocols.numbers().contains(&atoms._NET_WM_PING),
            app,
            kind,
            ..known
        })
    }

    fn background(&self) -> Result<Window> {
        let size = self.x.get_geometry(self.root)?.reply()?;
        Ok(Window {
            identity: Identity {
                window_id: self.root.into(),
                ..Identity::default()
            },
            title: "Desktop".to_owned(),
            rect: Rect::new(0, 0, size.width.into(), size.height.into()),
            kind: WindowKind::Shell,
            frame: self.root.into(),
            ..Window::default()
        })
    }
}

/// The name of a process and its start time, in clock ticks since boot.
fn process(id: u32) -> Option<(String, u64)> {
    let stat = std::fs::read(format!("/proc/{id}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let (name, fields) = stat.split_once('(')?.1.rsplit_once(')')?;
    Some((
        name.to_owned(),
        fields.split_whitespace().nth(19)?.parse().ok()?,
    ))
}
