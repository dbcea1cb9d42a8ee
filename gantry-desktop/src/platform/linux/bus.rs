//! Calls to one application's AT-SPI objects, each with a time limit.

use std::sync::{Arc, OnceLock};

use atspi_common::{Role, State};
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::Semaphore;
use zbus::{
    Connection,
    zvariant::{DynamicType, OwnedObjectPath, OwnedValue, Type},
};

use crate::{Error, Rect, Result, desktop::PATIENCE};

pub(super) const ROOT: &str = "/org/a11y/atspi/accessible/root";
const NULL: &str = "/org/a11y/atspi/null";
/// Enough calls under way to keep the application busy. Each reply wakes every waiting call, so more cost more.
const CALLS_AT_ONCE: usize = 8;
/// AT-SPI's names for coordinates that count from the corner of the screen, and of the window.
const SCREEN: u32 = 0;
const WINDOW: u32 = 1;

pub(super) const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
pub(super) const COMPONENT: &str = "org.a11y.atspi.Component";
pub(super) const TEXT: &str = "org.a11y.atspi.Text";

/// An object as AT-SPI names it: a bus name and a path.
pub(super) type Address = (String, OwnedObjectPath);

/// One program on the accessibility bus.
pub(super) struct App {
    connection: Connection,
    bus_name: String,
    /// What to call it in errors.
    label: String,
    calls: Semaphore,
    toolkit: OnceLock<Toolkit>,
}

/// The toolkits that depart from the others.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Toolkit {
    /// Knows no screen coordinates, and calls what is showing visible.
    Gtk4,
    /// Takes the length of a text in UTF-16 units, not bytes.
    Qt,
    Other,
}

/// The way back to a node.
#[derive(Clone, Default)]
pub(crate) struct Handle {
    pub(super) object: Option<Object>,
    /// What it is in, from its parent to its window. An object's own idea of its parent can differ.
    pub(super) ancestors: Vec<(Object, Role)>,
    /// Its table, row and column, if it is a cell.
    pub(super) cell: Option<(Object, (i32, i32))>,
}

#[derive(Clone)]
pub(super) struct Object {
    app: Arc<App>,
    bus_name: String,
    path: String,
}

#[derive(Clone, Copy)]
pub(super) struct States(u64);

impl States {
    pub(super) fn has(self, state: State) -> bool {
        self.0 & state as u64 != 0
    }
}

impl Object {
    pub(super) fn new(connection: Connection, bus_name: &str, path: &str, label: String) -> Self {
        let app = App {
            connection,
            bus_name: bus_name.to_owned(),
            label,
            calls: Semaphore::new(CALLS_AT_ONCE),
            toolkit: OnceLock::new(),
        };
        Self {
            bus_name: app.bus_name.clone(),
            app: Arc::new(app),
            path: path.to_owned(),
        }
    }

    /// Another object, which an answer named.
    pub(super) fn follow(&self, (bus_name, path): Address) -> Option<Self> {
        (path.as_str() != NULL).then(|| Self {
            app: Arc::clone(&self.app),
            bus_name,
            path: path.to_string(),
        })
    }

    /// Bus names are never reused, and toolkits number their objects upwards.
    pub(super) fn key(&self) -> String {
        format!("{}{}", self.bus_name, self.path)
    }

    /// `None` if the object is gone, or does not have the method.
    pub(super) async fn call<R: DeserializeOwned + Type>(
        &self,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType + Sync),
    ) -> Result<Option<R>> {
        let app = &self.app;
        let _turn = app.calls.acquire().await;
        let call = app.connection.call_method(
            Some(self.bus_name.as_str()),
            self.path.as_str(),
            Some(interface),
            method,
            arguments,
        );
        match tokio::time::timeout(PATIENCE, call).await {
            Ok(Ok(reply)) => Ok(reply.body().deserialize().ok()),
            Ok(Err(zbus::Error::InputOutput(error))) => Err(Error::NoAccessibility(format!(
                "the accessibility connection to {} was lost: {error}",
                app.label
            ))),
            Ok(Err(_)) => Ok(None),
            Err(_) => Err(Error::Frozen(app.label.clone())),
        }
    }

    pub(super) async fn property<T: TryFrom<OwnedValue>>(
        &self,
        interface: &str,
        name: &str,
    ) -> Result<Option<T>> {
        let value: Option<OwnedValue> = self
            .call("org.freedesktop.DBus.Properties", "Get", &(interface, name))
            .await?;
        Ok(value.and_then(|value| value.try_into().ok()))
    }

    /// No state at all if the object is gone.
    pub(super) async fn states(&self) -> Result<States> {
        let words: Vec<u32> = self
            .call(ACCESSIBLE, "GetState", &())
            .await?
            .unwrap_or_default();
        Ok(States(
            words
                .iter()
                .take(2)
                .rev()
                .fold(0, |bits, word| bits << 32 | u64::from(*word)),
        ))
    }

    pub(super) async fn name(&self) -> Result<String> {
        Ok(self.property(ACCESSIBLE, "Name").await?.unwrap_or_default())
    }

    pub(super) async fn children(&self) -> Result<Vec<Object>> {
        let addresses: Vec<Address> = self
            .call(ACCESSIBLE, "GetChildren", &())
            .await?
            .unwrap_or_default();
        Ok(addresses
            .into_iter()
            .filter_map(|address| self.follow(address))
            .collect())
    }

    pub(super) async fn extents(&self) -> Result<Option<Rect>> {
        let extents = self
            .call(COMPONENT, "GetExtents", &self.coordinates())
            .await?;
        Ok(extents.map(|(x, y, width, height)| Rect::new(x, y, width, height)))
    }

    /// The number of characters, if it has text.
    pub(super) async fn length(&self) -> Result<Option<i32>> {
        self.property(TEXT, "CharacterCount").await
    }

    pub(super) async fn caret(&self) -> Result<i32> {
        Ok(self
            .property(TEXT, "CaretOffset")
            .await?
            .unwrap_or(0)
            .max(0))
    }

    /// The characters from `start` to `end`, or to the last if `end` is -1.
    pub(super) async fn text(&self, start: i32, end: i32) -> Result<String> {
        Ok(self
            .call(TEXT, "GetText", &(start, end))
            .await?
            .unwrap_or_default())
    }

    /// Asks the root of an application what it is made with.
    pub(super) async fn learn_toolkit(&self) -> Result<()> {
        let name: Option<String> = self
            .property("org.a11y.atspi.Application", "ToolkitName")
            .await?;
        self.app.toolkit.get_or_init(|| match name.as_deref() {
            // Earlier versions write it in lower case.
            Some("GTK") => Toolkit::Gtk4,
            Some("Qt") => Toolkit::Qt,
            _ => Toolkit::Other,
        });
        Ok(())
    }

    pub(super) fn toolkit(&self) -> Toolkit {
        self.app.toolkit.get().copied().unwrap_or(Toolkit::Other)
    }

    /// The kind of coordinates that it is asked in.
    pub(super) fn coordinates(&self) -> u32 {
        if self.toolkit() == Toolkit::Gtk4 {
            WINDOW
        } else {
            SCREEN
        }
    }

    pub(super) fn is_showing(&self, states: States) -> bool {
        states.has(if self.toolkit() == Toolkit::Gtk4 {
            State::Visible
        } else {
            State::Showing
        })
    }
}
