//! Windows, and the rules that say which one an input would reach.

use std::{fmt, time::Instant};

use crate::{Error, Rect, Result, quote};

/// Windows smaller than this, in square pixels, are taken for tooltips.
const TOOLTIP_AREA: i64 = 10_000;

/// What tells a window from any later one: ids of windows and processes are both reused.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    /// The window system's id.
    pub window_id: u64,
    /// The owning process, or 0 if it is on another machine.
    pub process_id: u32,
    /// The name of that process.
    pub process_name: String,
    /// When it started, in the platform's own unit.
    pub process_start_time: u64,
}

/// What a window is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum WindowKind {
    /// An application's own window.
    #[default]
    Normal,
    /// A dialog.
    Dialog,
    /// A menu, a drop-down list or the like, which the window manager leaves alone.
    Popup,
    /// A tooltip.
    Tooltip,
    /// A panel, a dock or the desktop's background.
    Shell,
}

/// A top-level window at one moment.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Window {
    /// Which window it is.
    pub identity: Identity,
    /// Its title.
    pub title: String,
    /// The name that its application gives itself.
    pub app: String,
    /// Where it is, with its title bar and border.
    pub rect: Rect,
    /// What it is for.
    pub kind: WindowKind,
    /// The id of the window that it belongs to.
    pub owner: Option<u64>,
    /// Whether keys go to it.
    pub focused: bool,
    /// Whether it is minimized or on another workspace.
    pub hidden: bool,
    /// Whether the window system withholds input from it.
    pub disabled: bool,
    /// Whether it stays above ordinary windows.
    pub always_on_top: bool,
    /// Whether it declares that it blocks its owner.
    pub modal: bool,
    /// The part that the application draws, without any shadow.
    pub(crate) content: Rect,
    /// The id of its outermost window, which may be the window manager's.
    pub(crate) frame: u64,
    /// Whether it can be asked to confirm that it has handled its input.
    pub(crate) confirms: bool,
}

impl Window {
    /// Whether a person would call it a window, and not a menu or a tooltip.
    pub fn is_listed(&self) -> bool {
        matches!(self.kind, WindowKind::Normal | WindowKind::Dialog)
    }

    /// Whether one process owns both.
    pub fn same_process(&self, other: &Window) -> bool {
        let process = |window: &Window| {
            (
                window.identity.process_id,
                window.identity.process_start_time,
            )
        };
        self.identity.process_id != 0 && process(self) == process(other)
    }

    /// Whether the name of its application or process holds `part`, in any letter case.
    pub fn app_includes(&self, part: &str) -> bool {
        self.app_names()
            .iter()
            .any(|name| name.contains(&part.to_lowercase()))
    }

    pub(crate) fn app_is(&self, name: &str) -> bool {
        self.app_names().contains(&name.to_lowercase())
    }

    fn app_names(&self) -> [String; 2] {
        [
            self.app.to_lowercase(),
            self.identity.process_name.to_lowercase(),
        ]
    }

    /// Whether its title holds `part`, in any letter case.
    pub fn title_includes(&self, part: &str) -> bool {
        self.title.to_lowercase().contains(&part.to_lowercase())
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            WindowKind::Popup => write!(f, "a menu of {}", quote(&self.identity.process_name)),
            WindowKind::Tooltip => f.write_str("a tooltip"),
            _ => f.write_str(&quote(&self.title)),
        }
    }
}

/// When the window system last announced changes that concern a window.
#[derive(Debug, Clone, Copy, Default)]
pub struct Activity {
    /// The last move or resize.
    pub moved: Option<Instant>,
    /// The one before it.
    pub moved_before: Option<Instant>,
    /// The last change of its title.
    pub retitled: Option<Instant>,
    /// The last change of focus or stacking order, among all windows.
    pub restacked: Option<Instant>,
}

/// All top-level windows at one moment: the frontmost first, hidden ones last.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Stack(pub(crate) Vec<Window>);

impl Stack {
    /// The windows that a person would list.
    pub fn listed(&self) -> impl Iterator<Item = &Window> {
        self.0.iter().filter(|window| window.is_listed())
    }

    /// The window with this identity, if it is still open.
    pub fn find(&self, identity: &Identity) -> Option<&Window> {
        self.0.iter().find(|window| window.identity == *identity)
    }

    /// The window that has the keyboard focus.
    pub fn focused(&self) -> Option<&Window> {
        self.0.iter().find(|window| window.focused)
    }

    /// Whether `window` is a dialog or menu of `owner`, directly or through other dialogs.
    pub fn belongs_to(&self, window: &Window, owner: &Window) -> bool {
        if window.identity == owner.identity {
            return false;
        }
        let parent = |child: &Window| {
            self.0
                .iter()
                .find(|other| Some(other.identity.window_id) == child.owner)
        };
        match parent(window) {
            // Owners can form a cycle, hence the bound.
            Some(first) => std::iter::successors(Some(first), |child| parent(child))
                .take(self.0.len())
                .any(|ancestor| ancestor.identity == owner.identity),
            None => {
                (window.modal || window.kind == WindowKind::Popup) && window.same_process(owner)
            }
        }
    }

    /// A window above `target` that may be waiting for an answer: one that it owns, any dialog, or one that is
    /// always on top.
    pub fn blocker_above(&self, target: &Window) -> Option<&Window> {
        self.above(target).find(|window| {
            let counts =
                window.is_listed() && !window.disabled && window.rect.area() >= TOOLTIP_AREA;
            let blocks = window.kind == WindowKind::Dialog || window.always_on_top;
            counts && (blocks || target.disabled || self.belongs_to(window, target))
        })
    }

    /// The frontmost window of each process, among those that fit.
    pub(crate) fn one_for_each_process(&self, fits: impl Fn(&&Window) -> bool) -> Vec<&Window> {
        let mut found: Vec<&Window> = Vec::new();
        for window in self.listed().filter(fits) {
            if !found.iter().any(|earlier| earlier.same_process(window)) {
                found.push(window);
            }
        }
        found
    }

    pub(crate) fn above<'a>(
        &'a self,
        target: &Window,
    ) -> impl Iterator<Item = &'a Window> + use<'a> {
        let place = self
            .0
            .iter()
            .position(|window| window.identity == target.identity);
        self.0[..place.unwrap_or(0)]
            .iter()
            .filter(|window| !window.hidden)
    }

    /// `window` as it is now.
    pub(crate) fn current(&self, window: &Window) -> Result<&Window> {
        self.find(&window.identity)
            .ok_or_else(|| Error::Closed(window.to_string()))
    }

    /// Fails if a modal dialog of `target` would swallow or take its input.
    pub(crate) fn check_unblocked(&self, target: &Window) -> Result<()> {
        let dialog = self.listed().find(|window| {
            !window.hidden && (window.modal || target.disabled) && self.belongs_to(window, target)
        });
        let by = match dialog {
            Some(dialog) => format!("the dialog {dialog}"),
            None if target.disabled => "a dialog".to_owned(),
            None => return Ok(()),
        };
        Err(Error::Modal {
            window: target.to_string(),
            by,
        })
    }

    /// Fails unless a key sent now would reach `target`.
    pub(crate) fn check_keys_reach(&self, target: &Window) -> Result<()> {
        let target = self.current(target)?;
        self.check_unblocked(target)?;
        if target.focused {
            return Ok(());
        }
        let holder = self
            .focused()
            .map_or_else(|| "no window".to_owned(), Window::to_string);
        Err(Error::NotFocused {
            target: target.to_string(),
            holder,
        })
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn window(id: u64, process_id: u32) -> Window {
        Window {
            identity: Identity {
                window_id: id,
                process_id,
                ..Identity::default()
            },
            title: format!("w{id}"),
            rect: Rect::new(0, 0, 400, 300),
            ..Window::default()
        }
    }

    #[test]
    fn what_counts_as_a_blocker() {
        let target = window(1, 10);
        let other = || window(2, 20);
        let dialog = || Window {
            kind: WindowKind::Dialog,
            ..other()
        };
        for (above, blocks) in [
            (other(), false),
            (
                Window {
                    title: "Save As dialog".into(),
                    ..other()
                },
                false,
            ),
            (dialog(), true),
            (
                Window {
                    always_on_top: true,
                    ..other()
                },
                true,
            ),
            (
                Window {
                    owner: Some(1),
                    ..other()
                },
                true,
            ),
            (
                Window {
                    hidden: true,
                    ..dialog()
                },
                false,
            ),
            (
                Window {
                    disabled: true,
                    ..dialog()
                },
                false,
            ),
            (
                Window {
                    rect: Rect::new(0, 0, 99, 100),
                    ..dialog()
                },
                false,
            ),
            (
                Window {
                    kind: WindowKind::Shell,
                    always_on_top: true,
                    ..other()
                },
                false,
            ),
        ] {
            let stack = Stack(vec![above.clone(), target.clone()]);
            assert_eq!(stack.blocker_above(&target).is_some(), blocks, "{above:?}");
        }
        assert_eq!(
            Stack(vec![target.clone(), dialog()]).blocker_above(&target),
            None
        );
        let disabled = Window {
            disabled: true,
            ..target
        };
        assert!(
            Stack(vec![other(), disabled.clone()])
                .blocker_above(&disabled)
                .is_some()
        );
    }

    #[test]
    fn a_reused_window_id_is_another_window() {
        let stack = Stack(vec![Window {
            focused: true,
            ..window(1, 11)
        }]);
        assert!(matches!(
            stack.check_keys_reach(&window(1, 10)),
            Err(Error::Closed(_))
        ));
    }

    #[test]
    fn owners_in_a_cycle_end() {
        let (a, b) = (
            Window {
                owner: Some(2),
                ..window(1, 10)
            },
            Window {
                owner: Some(1),
                ..window(2, 10)
            },
        );
        let stack = Stack(vec![a.clone(), b.clone(), window(3, 10)]);
        assert!(stack.belongs_to(&a, &b));
        assert!(!stack.belongs_to(&a, &window(3, 10)));
    }
}
