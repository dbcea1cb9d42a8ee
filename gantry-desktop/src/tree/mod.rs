//! Accessibility trees: reading them, and finding an element again just before acting on it.

mod node;
mod outline;
mod refs;

use std::fmt;

pub(crate) use node::{Branch, MAX_NODES, MAX_VALUE_CHARS, Node, Toplevel};
pub(crate) use refs::Refs;

use crate::{Aim, Desktop, Error, Result, Stack, Window, WindowKind, lock, quote};

/// An application's tree as text.
#[derive(Debug, Clone)]
pub struct Tree {
    /// One element a line; indentation is containment.
    pub text: String,
    /// The application's frontmost window.
    pub window: Window,
    /// All windows at that moment.
    pub windows: Stack,
}

/// An element, named in words that hold from one run to the next.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Description {
    /// Its role, if that matters.
    pub role: Option<String>,
    /// Its name, if that matters.
    pub name: Option<String>,
    /// Text of its row, or of the title of its window.
    pub within: Option<String>,
}

/// An element as it was just read.
#[derive(Clone)]
pub struct Element {
    /// The window that it is in.
    pub window: Window,
    /// The window or popup whose tree it is in.
    pub(crate) surface: Window,
    pub(crate) node: Node,
    /// The first text of its row, which tells it from the same control in other rows.
    pub(crate) row: Option<String>,
    pub(crate) in_menu: bool,
    /// Whether a popover of its window is open, and would take a click meant for it.
    pub(crate) under_popover: bool,
    pub(crate) depth: usize,
}

impl Element {
    /// Its role, in the words of ARIA.
    pub fn role(&self) -> &'static str {
        self.node.role
    }

    /// Its name, which may be empty.
    pub fn name(&self) -> &str {
        &self.node.name
    }

    /// Its value, unless that is a password or may hold a secret.
    pub fn value(&self) -> Option<&str> {
        self.node.value.as_deref().filter(|_| !self.is_hidden())
    }

    pub(crate) fn is_hidden(&self) -> bool {
        self.node.password || crate::masks::hides(&self.surface, &self.node)
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.node.role == "textbox" && !self.node.editable
    }

    pub(crate) fn check_enabled(&self) -> Result<()> {
        if self.node.disabled {
            Err(Error::Disabled(self.to_string()))
        } else {
            Ok(())
        }
    }

    fn fits(&self, wanted: &Description) -> bool {
        let within =
            |text: &String| self.row.as_ref() == Some(text) || self.window.title_includes(text);
        wanted.role.as_ref().is_none_or(|role| role == self.role())
            && wanted.name.as_ref().is_none_or(|name| name == self.name())
            && wanted.within.as_ref().is_none_or(within)
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.role())?;
        if self.name().is_empty() {
            Ok(())
        } else {
            write!(f, " {}", quote(self.name()))
        }
    }
}

impl Desktop {
    /// Gives new refs numbers of `first` or more.
    pub fn start_refs_at(&self, first: u64) {
        lock(&self.0.refs).skip_to(first);
    }

    /// The tree of the application named `app`, or of the focused one.
    pub async fn tree(&self, app: Option<&str>) -> Result<Tree> {
        let windows = self.windows().await?;
        let (window, elements) = self.read_app(&windows, app).await?;
        let text = outline::render(&elements, &mut lock(&self.0.refs));
        Ok(Tree {
            text,
            window,
            windows,
        })
    }

    /// Reads the element behind a ref again, and fails if it is no longer what was shown.
    pub async fn element(&self, reference: &str) -> Result<Element> {
        let shown = lock(&self.0.refs).shown(reference)?.clone();
        let stack = self.windows().await?;
        let window = stack.current(&shown.window)?;
        let stale = |change: String| Error::Stale {
            element: format!("{reference} {shown}"),
            change,
        };
        let mut elements = self.read_process(&stack, window).await?.into_iter();
        let now = elements.find(|element| element.node.key == shown.node.key);
        match now.ok_or_else(|| stale("is no longer shown".to_owned()))? {
            now if (now.role(), now.name()) != (shown.role(), shown.name()) => {
                Err(stale(format!("is now {now}")))
            }
            now if now.row != shown.row => Err(stale("is now in another row".to_owned())),
            now => Ok(now),
        }
    }

    /// Aims at the middle of the visible part of `element`.
    pub async fn aim_at_element(&self, element: &Element) -> Result<Aim> {
        element.check_enabled()?;
        if element.under_popover && !element.in_menu {
            return Err(Error::Modal {
                window: element.to_string(),
                by: "a popover, which Escape closes".to_owned(),
            });
        }
        let off_screen = || Error::OffScreen(element.to_string());
        let bounds = self
            .0
            .accessibility
            .bounds(&element.node, &element.surface)
            .await?
            .ok_or_else(off_screen)?;
        let element = element.clone();
        self.with_display(move |display| {
            let stack = display.stack()?;
            let menu = stack.0.iter().find(|popup| {
                popup.kind == WindowKind::Popup
                    && popup.same_process(&element.window)
                    && popup.rect.contains(bounds.center())
            });
            let window = menu.filter(|_| element.in_menu).unwrap_or(&element.window);
            let inside = bounds.intersect(window.rect);
            let visible = display
                .monitors()?
                .iter()
                .find_map(|monitor| inside?.intersect(monitor.rect));
            let point = visible
                .ok_or_else(|| Error::OffScreen(element.to_string()))?
                .center();
            Ok(Aim {
                point,
                window: window.clone(),
            })
        })
        .await
    }

    /// The element of `window` that has the keyboard focus.
    pub async fn focused_element(&self, window: &Window) -> Result<Option<Element>> {
        let elements = self.read_process(&self.windows().await?, window).await?;
        Ok(elements
            .into_iter()
            .rfind(|element| element.node.focused && element.window.identity == window.identity))
    }

    /// The ref of the one element of `app` that fits `wanted`.
    pub async fn locate(&self, app: Option<&str>, wanted: &Description) -> Result<String> {
        let stack = self.windows().await?;
        let (_, elements) = self.read_app(&stack, app).await?;
        // What lies under a modal dialog cannot be meant.
        let reachable = |element: &&Element| {
            element.node.has_ref() && stack.check_unblocked(&element.window).is_ok()
        };
        let found: Vec<_> = elements
            .iter()
            .filter(reachable)
            .filter(|element| element.fits(wanted))
            .collect();
        match found[..] {
            [element] => Ok(lock(&self.0.refs).show(element)),
            _ => {
                let name = wanted.name.as_deref().map(quote);
                let within = wanted
                    .within
                    .as_deref()
                    .map(|text| format!("within {}", quote(text)));
                let words: Vec<_> = [wanted.role.clone(), name, within]
                    .into_iter()
                    .flatten()
                    .collect();
                Err(Error::NoSingleMatch {
                    wanted: words.join(" "),
                    count: found.len(),
                })
            }
        }
    }

    /// Words for the element behind a ref, as it was last shown.
    pub fn describe(&self, reference: &str) -> Result<Description> {
        let refs = lock(&self.0.refs);
        let element = refs.shown(reference)?;
        let dialog =
            (element.window.kind == WindowKind::Dialog).then(|| element.window.title.clone());
        Ok(Description {
            role: Some(element.role().to_owned()),
            name: Some(element.name().to_owned()),
            within: element
                .row
                .clone()
                .or(dialog)
                .filter(|text| !text.is_empty()),
        })
    }

    async fn read_app(&self, stack: &Stack, app: Option<&str>) -> Result<(Window, Vec<Element>)> {
        let windows = match app {
            Some(name) => named(stack, name)?,
            None => vec![stack.focused().ok_or(Error::NothingFocused)?],
        };
        let trees = windows
            .iter()
            .map(|window| self.read_process(stack, window));
        let elements = futures_util::future::try_join_all(trees).await?;
        Ok((windows[0].clone(), elements.into_iter().flatten().collect()))
    }

    /// The visible elements of every window of the process that owns `window`.
    pub(crate) async fn read_process(
        &self,
        stack: &Stack,
        window: &Window,
    ) -> Result<Vec<Element>> {
        let toplevels = self.0.accessibility.read(window).await?;
        Ok(outline::flatten(toplevels, stack, window))
    }
}

/// The frontmost window of each process that goes by `name`: exactly if any does, or else in part.
fn named<'a>(stack: &'a Stack, name: &str) -> Result<Vec<&'a Window>> {
    let exact = stack.listed().any(|window| window.app_is(name));
    let fits = |window: &&Window| {
        if exact {
            window.app_is(name)
        } else {
            window.app_includes(name)
        }
    };
    let found = stack.one_for_each_process(fits);
    if found.is_empty() {
        let running: std::collections::BTreeSet<_> =
            stack.listed().map(|window| quote(&window.app)).collect();
        let running = if running.is_empty() {
            "none".to_owned()
        } else {
            Vec::from_iter(running).join(", ")
        };
        return Err(Error::AppNotFound {
            name: quote(name),
            running,
        });
    }
    Ok(found)
}
