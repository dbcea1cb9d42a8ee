//! Gantry's desktop driver: the screen, windows, accessibility trees and input.
//!
//! [`Desktop`] is the way in. Every input names the [`Window`] that it is meant for, and is checked against the
//! window system just before it is sent.

mod desktop;
mod error;
mod geometry;
mod keyboard;
mod keys;
mod masks;
mod platform;
mod pointer;
mod screen;
mod tree;
mod window;

use gantry_view::quote;

pub use desktop::Desktop;
pub use error::{Error, Result};
pub use geometry::{Point, Rect};
pub use keyboard::Text;
pub use keys::{Chord, Key, Modifier};
pub use pointer::{Aim, Button, Gesture};
pub use screen::{Screen, Screenshot};
pub use tree::{Description, Element, Tree};
pub use window::{Activity, Identity, Stack, Window, WindowKind};

/// Locks state that stays valid when a holder panics.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
