//! From a call's `ref`, `windowTitle` and coordinates to the window that they stand for.

use gantry_desktop::{Aim, Element, Point, Stack, Window, WindowKind};
use gantry_view::quote;
use serde_json::{Value, json};

use super::arguments::Spot;
use super::automatic::{Refusal, Status};
use super::tools::DesktopTools;
use crate::lens::Destination;

/// What one call knows of the desktop before it acts.
pub(super) struct Scene<'a> {
    tools: &'a DesktopTools,
    stack: Stack,
    /// The window that `windowTitle` names.
    named: Option<Window>,
    /// The identity of the lens's window.
    pinned: Option<Value>,
}

impl<'a> Scene<'a> {
    pub(super) async fn read(
        tools: &'a DesktopTools,
        title: Option<&str>,
        pinned: Option<Value>,
    ) -> Result<Self, Refusal> {
        let mut scene = Self {
            tools,
            stack: tools.view.desktop.windows().await?,
            named: None,
            pinned,
        };
        scene.named = title.map(|title| scene.titled(title)).transpose()?;
        Ok(scene)
    }

    /// The one window that `title` stands for, unless it has stood for another process's until now.
    fn titled(&self, title: &str) -> Result<Window, Refusal> {
        if title.trim().is_empty() {
            return Err(Refusal::new(
                Status::DestinationRequired,
                "windowTitle is empty",
            ));
        }
        let id = |window: &Window| format!("#{}", window.identity.window_id);
        let mut found: Vec<_> = self
            .stack
            .listed()
            .filter(|window| window.title == title || id(window) == title)
            .collect();
        if found.is_empty() {
            found = self
                .stack
                .listed()
                .filter(|window| window.title_includes(title))
                .collect();
        }
        let window = match found[..] {
            [window] => window,
            [] => {
                return Err(Refusal::new(
                    Status::TargetNotFound,
                    format!("no window has {} in its title", quote(title)),
                ));
            }
            _ => {
                let choices: Vec<_> = found
                    .iter()
                    .map(|window| format!("{window} (windowTitle {})", id(window)))
                    .collect();
                let reason = format!("{} windows match: {}", found.len(), choices.join(", "));
                return Err(Refusal::new(Status::AmbiguousTarget, reason));
            }
        };
        let mut seen = self.tools.view.seen();
        let used = seen.named.insert(title.to_lowercase(), window.clone());
        let unseen = seen.windows.find(&window.identity).is_none();
        let mut earlier = used.iter().chain(
            seen.windows
                .listed()
                .filter(|old| unseen && old.title_includes(title)),
        );
        if earlier.any(|old| old.identity != window.identity && !old.same_process(window)) {
            return Err(Refusal::new(
                Status::IdentityChanged,
                format!("{window} now belongs to another process than before"),
            ));
        }
        Ok(window.clone())
    }

    /// The window that the call names, or else the lens's.
    pub(super) fn window(&self) -> Result<Window, Refusal> {
        match (&self.named, &self.pinned) {
            (Some(named), _) => Ok(named.clone()),
            (None, Some(pinned)) => (self
                .stack
                .listed()
                .find(|window| json!(window.identity) == *pinned)
                .cloned())
            .ok_or_else(|| Refusal::new(Status::TargetNotFound, "the lens's window was closed")),
            (None, None) => Err(Refusal::new(
                Status::DestinationRequired,
                "the call names no window, so the input could land anywhere",
            )),
        }
    }

    /// The window for keys, and the element within it.
    pub(super) async fn for_keys(
        &self,
        reference: Option<&str>,
    ) -> Result<(Window, Option<Element>), Refusal> {
        let Some(reference) = reference else {
            return Ok((self.window()?, None));
        };
        let element = self.element(reference).await?;
        self.check_named(&element.window, Status::AmbiguousTarget)?;
        Ok((element.window.clone(), Some(element)))
    }

    /// Where the pointer goes, and what to call that place.
    pub(super) async fn aim(&self, spot: &Spot) -> Result<(Aim, String), Refusal> {
        let desktop = &self.tools.view.desktop;
        let aim = match spot {
            Spot::Ref(reference) => {
                let element = self.element(reference).await?;
                return Ok((desktop.aim_at_element(&element).await?, element.to_string()));
            }
            Spot::Middle => self.window().map(|window| Aim {
                point: window.rect.center(),
                window,
            })?,
            Spot::Pixel(pixel) => match self.tools.screenshot().await? {
                Some(screenshot) => desktop.aim_at_pixel(&screenshot, *pixel).await?,
                // With no image, the only coordinates that a model has met are those of a window's rectangle.
                None => {
                    self.window()?;
                    desktop.aim_at_screen(*pixel).await?
                }
            },
        };
        let place = match spot {
            Spot::Pixel(Point { x, y }) => format!("({x}, {y}) in {}", aim.window),
            _ => aim.window.to_string(),
        };
        Ok((aim, place))
    }

    /// Fails if the call names one window and would reach another.
    pub(super) fn check_named(&self, reached: &Window, status: Status) -> Result<(), Refusal> {
        match &self.named {
            Some(named)
                if named.identity != reached.identity && !self.stack.belongs_to(reached, named) =>
            {
                Err(Refusal::new(
                    status,
                    format!("the call names {named}, but would reach {reached}"),
                ))
            }
            _ => Ok(()),
        }
    }

    /// `window` as a lens sees it. A dialog counts as a part of its owner only where the call itself names it.
    pub(super) fn destination(&self, window: &Window, by_ref: bool) -> Destination {
        let named = by_ref
            || self
                .named
                .as_ref()
                .is_some_and(|named| named.identity == window.identity);
        let owners = self
            .stack
            .listed()
            .filter(|owner| self.stack.belongs_to(window, owner));
        let part_of = owners
            .filter(|_| named || window.kind == WindowKind::Popup)
            .map(|owner| json!(owner.identity));
        Destination {
            identity: json!(window.identity),
            label: window.to_string(),
            part_of: part_of.collect(),
        }
    }

    async fn element(&self, reference: &str) -> Result<Element, Refusal> {
        let element = self.tools.view.desktop.element(reference).await?;
        // A dialog need not carry the name of its application.
        let of_app = |app: &String| {
            self.stack
                .listed()
                .any(|own| own.same_process(&element.window) && own.app_includes(app))
        };
        if !self
            .tools
            .apps
            .iter()
            .any(|app| app.as_ref().is_none_or(of_app))
        {
            return Err(Refusal::new(
                Status::TargetNotFound,
                format!("{reference} is of a source that these tools may only watch"),
            ));
        }
        Ok(element)
    }
}
