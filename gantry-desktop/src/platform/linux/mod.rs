//! Linux: X11 for windows, pixels and input, and AT-SPI for trees.

mod accessibility;
mod bus;
mod display;
mod events;
mod keyboard;
mod marks;
mod pixels;
mod place;
mod roles;
mod table;
mod walk;
mod windows;

pub(crate) use accessibility::Accessibility;
pub(crate) use bus::Handle;
pub(crate) use display::Display;
pub(crate) use keyboard::Keyboard;
