//! `[lenses.NAME]`.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::whole;

/// The most lenses that may live at once.
pub const MAX_LENSES: usize = 16;
/// The budgets that an envelope may be given, in tokens.
pub const ENVELOPE_TOKENS: RangeInclusive<u32> = 20..=500;

/// A window or tab that is pinned, and checked before each action of the tools attached to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LensConfig {
    /// The window or tab to pin. It is chosen once, on first use.
    pub target: LensTarget,
    /// The facts to keep about the target. By default all that suit it.
    pub maintain: Option<Vec<Fluent>>,
    /// The checks to run before an action, in order. By default all that suit the target.
    pub guards: Option<Vec<Guard>>,
    /// What a failed guard does.
    #[serde(default)]
    pub guard_policy: GuardPolicy,
    /// The size that the report after an action is trimmed towards, in tokens.
    #[serde(default = "whole::<120>")]
    #[schemars(range(min = *ENVELOPE_TOKENS.start(), max = *ENVELOPE_TOKENS.end()))]
    pub max_envelope_tokens: u32,
    /// How closely the target is watched.
    #[serde(default)]
    pub salience: Salience,
}

/// The window or tab that a lens pins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LensTarget {
    /// What sort of thing it is.
    pub kind: TargetKind,
    /// How to find it.
    pub r#match: LensMatch,
}

/// What sort of thing a lens pins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(transform = also_spelled_as_in_tools)]
pub enum TargetKind {
    /// A desktop window.
    Window,
    /// A tab of the agent's browser.
    #[serde(alias = "browserTab")]
    BrowserTab,
}

fn also_spelled_as_in_tools(schema: &mut schemars::Schema) {
    if let Some(serde_json::Value::Array(kinds)) = schema.get_mut("oneOf") {
        let description = "The same as `browser_tab`.";
        kinds.push(serde_json::json!({ "const": "browserTab", "description": description }));
    }
}

/// Text that picks a lens's target. Letter case is ignored, and all that is given must hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LensMatch {
    /// Part of the title. Required for a window.
    #[schemars(length(min = 1))]
    pub title_includes: Option<String>,
    /// Part of a tab's address.
    #[schemars(length(min = 1))]
    pub url_includes: Option<String>,
}

/// Declares an enum whose values have dotted names and each suit one kind of target, or both.
macro_rules! dotted_names {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $text:literal for $kind:pat,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        pub enum $name {
            $($(#[$about])* #[serde(rename = $text)] $variant,)*
        }

        impl $name {
            /// Every value, in the default order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
            /// The name of every value.
            pub const NAMES: &[&str] = &[$($text),*];

            /// The name that definitions and tools use.
            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }

            /// The names of the values that apply to a target of the given kind.
            pub(crate) fn names_for(kind: TargetKind) -> impl Iterator<Item = &'static str> {
                Self::ALL.iter().filter(move |one| one.suits(kind)).map(|one| one.name())
            }

            /// Whether this applies to a target of the given kind.
            pub fn suits(self, kind: TargetKind) -> bool {
                use TargetKind::{BrowserTab, Window};
                match self {
                    $(Self::$variant => matches!(kind, $kind),)*
                }
            }
        }
    };
}

dotted_names! {
    /// A fact that a lens keeps about its target.
    Fluent {
        /// The window is still open.
        Exists = "target.exists" for Window,
        /// The window's title.
        Title = "target.title" for Window,
        /// The window's id and its process.
        Identity = "target.identity" for Window,
        /// The window's place and size.
        Rect = "target.rect" for Window,
        /// The window has keyboard focus.
        Foreground = "target.foreground" for Window,
        /// The window's place in the stack.
        ZOrder = "target.zOrder" for Window,
        /// A dialog or other blocker lies above the window.
        ModalAbove = "modal.above" for Window,
        /// The control that has focus. Needs `salience = "critical"`.
        FocusedElement = "target.focusedElement" for Window,
        /// The tab's address.
        BrowserUrl = "browser.url" for BrowserTab,
        /// The tab's title.
        BrowserTitle = "browser.title" for BrowserTab,
        /// How far the tab has loaded.
        BrowserReadyState = "browser.readyState" for BrowserTab,
    }
}

dotted_names! {
    /// A check that a lens runs before an action.
    Guard {
        /// The target is still the one that was pinned.
        IdentityStable = "target.identityStable" for Window | BrowserTab,
        /// Keys would reach the target.
        KeyboardTarget = "safe.keyboardTarget" for Window | BrowserTab,
        /// The point lies inside the window.
        ClickCoordinates = "safe.clickCoordinates" for Window,
        /// The window is not moving or resizing.
        StableRect = "stable.rect" for Window,
        /// The tab has loaded.
        BrowserReady = "browser.ready" for BrowserTab,
    }
}

impl Guard {
    /// The fluents without which this guard cannot pass on a target of the given kind.
    pub fn needs(self, kind: TargetKind) -> &'static [Fluent] {
        use Fluent::{BrowserReadyState, Exists, Foreground, Identity, Rect};
        match (self, kind) {
            (Self::IdentityStable, TargetKind::Window) => &[Exists, Identity],
            (Self::KeyboardTarget, TargetKind::Window) => &[Exists, Identity, Foreground],
            (Self::ClickCoordinates, TargetKind::Window) => &[Exists, Identity, Rect],
            (Self::StableRect, TargetKind::Window) => &[Rect],
            (Self::KeyboardTarget | Self::BrowserReady, TargetKind::BrowserTab) => {
                &[BrowserReadyState]
            }
            _ => &[],
        }
    }
}

/// What a failed guard does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GuardPolicy {
    /// The action does not run.
    #[default]
    Block,
    /// The action runs, and its result shows the failure.
    Warn,
}

/// How closely a lens watches its target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Salience {
    /// Also reads which control of a window has focus.
    Critical,
    /// Reads the window or tab only.
    #[default]
    Normal,
    /// The same as `normal`.
    Background,
}
