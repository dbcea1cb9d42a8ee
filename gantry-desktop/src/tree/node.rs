//! What each platform's accessibility API is translated into.

use crate::{Rect, platform::Handle};

/// The most nodes read from one application.
pub(crate) const MAX_NODES: usize = 4000;
/// The most characters shown of one value.
pub(crate) const MAX_VALUE_CHARS: usize = 2000;

/// One element, without its children.
#[derive(Clone, Default)]
pub(crate) struct Node {
    /// The same for as long as the element lives, and never the same for another.
    pub(crate) key: String,
    pub(crate) handle: Handle,
    /// An ARIA role, `window` or `text`; `group` for anything that only lays out others.
    pub(crate) role: &'static str,
    pub(crate) name: String,
    /// For a password, only whether it is empty.
    pub(crate) value: Option<String>,
    /// Where `value` starts, and the whole length, when it is a part of a longer text.
    pub(crate) excerpt: Option<(usize, usize)>,
    pub(crate) password: bool,
    pub(crate) editable: bool,
    pub(crate) multiline: bool,
    /// Whether it takes all input of its window, as a popover does.
    pub(crate) modal: bool,
    pub(crate) focused: bool,
    pub(crate) disabled: bool,
    pub(crate) selected: bool,
    pub(crate) checked: bool,
    pub(crate) mixed: bool,
    pub(crate) expanded: Option<bool>,
    /// What was left out of its children, in words.
    pub(crate) omitted: Option<String>,
}

impl Node {
    /// Whether one can act on it.
    pub(crate) fn has_ref(&self) -> bool {
        const PASSIVE: [&str; 15] = [
            "window",
            "dialog",
            "alert",
            "group",
            "text",
            "heading",
            "img",
            "menubar",
            "menu",
            "toolbar",
            "tablist",
            "row",
            "status",
            "progressbar",
            "tooltip",
        ];
        !PASSIVE.contains(&self.role) || self.editable
    }

    /// Whether its name or value holds `text`.
    pub(crate) fn repeats(&self, text: &str) -> bool {
        self.name.contains(text)
            || self
                .value
                .as_ref()
                .is_some_and(|value| value.contains(text))
    }

    /// Sets the value to `text`, which starts at character `start` of `length`.
    ///
    /// A word that the cut went through is dropped: redaction would not recognise half a secret.
    pub(crate) fn set_excerpt(&mut self, mut text: &str, mut start: usize, length: usize) {
        let end = start + text.chars().count();
        let cut_end = end < length && length > MAX_VALUE_CHARS;
        let whole = start == 0 && !cut_end;
        if let Some((word, rest)) = text.split_once(char::is_whitespace).filter(|_| start > 0) {
            (start, text) = (start + word.chars().count() + 1, rest);
        }
        if let Some((rest, _)) = text.rsplit_once(char::is_whitespace).filter(|_| cut_end) {
            text = rest;
        }
        self.value = Some(text.to_owned());
        self.excerpt = (!whole).then_some((start, length));
    }

    /// Whether `value`, read from this field, shows that `typed` arrived. A password shows only its length.
    pub(crate) fn holds(&self, value: &str, typed: &str) -> bool {
        if self.password {
            return value.chars().count() >= typed.chars().count();
        }
        let unix = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n");
        unix(value).contains(&unix(typed))
    }
}

/// A node with its visible children.
#[derive(Default)]
pub(crate) struct Branch {
    pub(crate) node: Node,
    pub(crate) children: Vec<Branch>,
}

impl Branch {
    /// Visits every node of `branches`, parents first.
    pub(crate) fn each_node(branches: &mut [Branch], visit: &mut impl FnMut(&mut Node)) {
        for branch in branches {
            visit(&mut branch.node);
            Self::each_node(&mut branch.children, visit);
        }
    }
}

/// The tree of one window.
pub(crate) struct Toplevel {
    pub(crate) branch: Branch,
    /// Where the application believes it to be, which tells windows with one title apart.
    pub(crate) rect: Rect,
    pub(crate) active: bool,
}
