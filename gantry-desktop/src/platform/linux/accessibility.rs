//! Finds an application on the AT-SPI bus, and edits text through it.

use atspi_common::State;
use futures_util::future::try_join_all;
use tokio::sync::Mutex;
use zbus::{Connection, connection::Builder};

use super::{
    bus::{ACCESSIBLE, Address, COMPONENT, Object, ROOT, TEXT, Toolkit},
    place, walk,
};
use crate::{
    Error, Rect, Result, Window,
    desktop::PATIENCE,
    keyboard::Insertion,
    quote,
    tree::{Node, Toplevel},
};

const EDITABLE: &str = "org.a11y.atspi.EditableText";

#[derive(Default)]
pub(crate) struct Accessibility {
    bus: Mutex<Option<Connection>>,
}

impl Accessibility {
    /// The trees of all windows of the process that owns `window`.
    pub(crate) async fn read(&self, window: &Window) -> Result<Vec<Toplevel>> {
        let roots = self.roots(window).await;
        if roots.is_err() {
            *self.bus.lock().await = None;
        }
        let trees = try_join_all(roots?.iter().map(walk::read)).await?;
        let toplevels: Vec<_> = trees.into_iter().flatten().collect();
        if toplevels.is_empty() {
            return Err(Error::NoAccessibility(format!(
                "{} shows no accessibility tree; start it in this D-Bus session with NO_AT_BRIDGE unset (Qt: \
                 QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1; Chromium and Electron: ACCESSIBILITY_ENABLED=1 and \
                 --force-renderer-accessibility), or use a screenshot",
                quote(&window.app)
            )));
        }
        Ok(toplevels)
    }

    /// Asks only the bus, so that other applications cost nothing, frozen or not.
    async fn roots(&self, window: &Window) -> Result<Vec<Object>> {
        let bus = self.connect().await?;
        let service =
            |name, path| Object::new(bus.clone(), name, path, "the accessibility bus".to_owned());
        let apps: Option<Vec<Address>> = service("org.a11y.atspi.Registry", ROOT)
            .call(ACCESSIBLE, "GetChildren", &())
            .await?;
        let apps = apps.ok_or_else(|| no_bus("its registry does not answer"))?;
        let daemon = service("org.freedesktop.DBus", "/org/freedesktop/DBus");
        let process = async |app: &Address| {
            daemon
                .call::<u32>("org.freedesktop.DBus", "GetConnectionUnixProcessID", &app.0)
                .await
        };
        let processes = try_join_all(apps.iter().map(process)).await?;
        let own = apps
            .iter()
            .zip(processes)
            .filter(|(_, id)| *id == Some(window.identity.process_id));
        Ok(own
            .map(|((name, path), _)| Object::new(bus.clone(), name, path, quote(&window.app)))
            .collect())
    }

    async fn connect(&self) -> Result<Connection> {
        let mut bus = self.bus.lock().await;
        if let Some(connection) = &*bus {
            return Ok(connection.clone());
        }
        let open = async {
            let address = match std::env::var("AT_SPI_BUS_ADDRESS") {
                Ok(address) if !address.is_empty() => address,
                _ => {
                    let (session, name) = (Connection::session().await?, Some("org.a11y.Bus"));
                    session
                        .call_method(name, "/org/a11y/bus", name, "GetAddress", &())
                        .await?
                        .body()
                        .deserialize()?
                }
            };
            Builder::address(address.as_str())?.build().await
        };
        let connection = tokio::time::timeout(PATIENCE, open)
            .await
            .map_err(no_bus)?
            .map_err(no_bus)?;
        Ok(bus.insert(connection).clone())
    }

    /// Where the visible part of `node` is on the screen; `None` if it is not shown.
    pub(crate) async fn bounds(&self, node: &Node, window: &Window) -> Result<Option<Rect>> {
        place::on_screen(node, object(node)?, window).await
    }

    pub(crate) async fn has_focus(&self, node: &Node) -> Result<bool> {
        Ok(object(node)?.states().await?.has(State::Focused))
    }

    /// False if the element takes no focus.
    pub(crate) async fn focus(&self, node: &Node) -> Result<bool> {
        Ok(object(node)?
            .call(COMPONENT, "GrabFocus", &())
            .await?
            .unwrap_or(false))
    }

    /// Replaces the selection, or inserts at the caret, and reads the result back.
    pub(crate) async fn insert(&self, node: &Node, text: &str) -> Result<Insertion> {
        let field = object(node)?;
        let Some(mut before) = field.length().await? else {
            return Ok(Insertion::Unsupported);
        };
        let mut start = field.caret().await?;
        let selection: Option<(i32, i32)> = field.call(TEXT, "GetSelection", &0).await?;
        if let Some((from, to)) = selection.filter(|(from, to)| from != to) {
            start = from.min(to);
            field
                .call::<bool>(EDITABLE, "DeleteText", &(start, from.max(to)))
                .await?;
            match field.length().await? {
                Some(left) if left < before => before = left,
                _ => return Ok(Insertion::Unsupported),
            }
        }

        let length = if field.toolkit() == Toolkit::Qt {
            text.encode_utf16().count()
        } else {
            text.len()
        };
        field
            .call::<bool>(EDITABLE, "InsertText", &(start, text, length as i32))
            .await?;
        let added = field.length().await?.ok_or_else(|| gone(node))? - before;
        if added == 0 {
            return Ok(Insertion::Unsupported);
        }
        if field.caret().await? != start + added {
            field
                .call::<bool>(TEXT, "SetCaretOffset", &(start + added))
                .await?;
        }
        // A password reads back as dots. Some toolkits count in UTF-16 units.
        let exact = if node.password {
            [text.chars().count(), text.encode_utf16().count()].contains(&(added as usize))
        } else {
            field.text(start, start + added).await? == text
        };
        Ok(if exact {
            Insertion::Exact
        } else {
            Insertion::Altered
        })
    }

    /// Whether a field that was given `text` as keys now holds it.
    pub(crate) async fn holds(&self, node: &Node, text: &str) -> Result<bool> {
        Ok(node.holds(&object(node)?.text(0, -1).await?, text))
    }
}

fn object(node: &Node) -> Result<&Object> {
    node.handle.object.as_ref().ok_or_else(|| gone(node))
}

fn gone(node: &Node) -> Error {
    Error::Stale {
        element: node.role.to_owned(),
        change: "is gone".to_owned(),
    }
}

fn no_bus(cause: impl std::fmt::Display) -> Error {
    Error::NoAccessibility(format!(
        "there is no accessibility bus ({cause}); install at-spi2-core, and run Gantry and the applications in one \
         D-Bus session, for example under `dbus-run-session`"
    ))
}
