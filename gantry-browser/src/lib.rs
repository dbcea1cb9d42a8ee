//! Gantry's Chromium driver: see a page, act on it.
//!
//! A [`Browser`] is one Chromium, launched or attached to. A [`Page`] is a set of tabs in it with
//! one that is current. [`Page::observe`] gives refs, and every action takes them and checks, as
//! its input lands, that the target is still what was seen.
//!
//! The seeing and checking happen inside the page, in an isolated world: see the `page/` folder.

mod browser;
mod cdp;
mod cookies;
mod error;
mod files;
mod geometry;
mod keys;
mod launch;
mod origins;
mod page;
mod picture;
mod scene;
mod script;

use gantry_view as text;

pub use browser::Browser;
pub use cookies::SignIns;
pub use error::{Error, Result};
pub use geometry::Point;
pub use launch::LaunchOptions;
pub use origins::Origins;
pub use page::{
    Click, Destination, Direction, Found, Page, PageOptions, Query, Ref, Shot, Spot, TabInfo,
    Typing, View,
};
pub use text::quote;
