//! Key input through XTEST. A character that the layout lacks borrows a spare keycode for a moment.

use std::{collections::VecDeque, time::Duration};

use x11rb::{
    connection::Connection,
    protocol::xproto::{
        AtomEnum, ConnectionExt as _, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, KeyButMask, Keycode,
        PropMode,
    },
    wrapper::ConnectionExt as _,
};
use xkeysym::Keysym;

use super::Display;
use crate::{Chord, Error, Key, Modifier, Result};

/// Applications look a keycode up when they handle it, so it must keep its meaning until they have.
const REBIND_PAUSE: Duration = Duration::from_millis(30);
/// The bits of the modifier state that hold the active layout.
const LAYOUT_BITS: u16 = 0x6000;

pub(crate) struct Keyboard<'a> {
    display: &'a Display,
    /// The symbol of each usable key, plain and with Shift.
    layout: Vec<(Keycode, [u32; 2])>,
    /// Whether a layout other than the first is active, so that `layout` is wrong about characters.
    other_layout: bool,
    spare: Vec<Keycode>,
    /// The oldest first.
    borrowed: VecDeque<(Keycode, Keysym)>,
}

/// The keycodes to press in order, and release in reverse.
pub(crate) struct Stroke(Vec<Keycode>);

impl<'a> Keyboard<'a> {
    pub(super) fn new(display: &'a Display) -> Result<Self> {
        let Display { x, root, atoms, .. } = display;
        let (first, last) = (x.setup().min_keycode, x.setup().max_keycode);
        let mapping = x.get_keyboard_mapping(first, last - first + 1)?.reply()?;
        // A process that was killed while typing left its keycodes bound, and listed here.
        let abandoned = display
            .property(*root, atoms._GANTRY_BORROWED_KEYCODES)?
            .numbers();
        let other_layout = u16::from(x.query_pointer(*root)?.reply()?.mask) & LAYOUT_BITS != 0;
        let mut keyboard = Self {
            display,
            layout: Vec::new(),
            other_layout,
            spare: Vec::new(),
            borrowed: VecDeque::new(),
        };
        // Toolkits take the lowest keycode for no key at all.
        for (code, symbols) in (first..=last)
            .zip(
                mapping
                    .keysyms
                    .chunks(mapping.keysyms_per_keycode.max(1).into()),
            )
            .skip(1)
        {
            if abandoned.contains(&code.into()) {
                keyboard.borrowed.push_back((code, Keysym::NoSymbol));
            } else if symbols.iter().all(|symbol| *symbol == 0) {
                keyboard.spare.push(code);
            } else {
                keyboard
                    .layout
                    .push((code, [symbols[0], symbols.get(1).copied().unwrap_or(0)]));
            }
        }
        Ok(keyboard)
    }

    pub(crate) fn prepare(&mut self, chord: &Chord) -> Result<Stroke> {
        let symbol = key_symbol(chord.key);
        let native = self
            .find(symbol)
            .filter(|_| !(self.other_layout && matches!(chord.key, Key::Char(_))));
        let (code, shifted) = match native {
            Some(found) => found,
            None => (self.borrow(symbol)?, false),
        };
        let shift =
            (shifted && !chord.modifiers.contains(&Modifier::Shift)).then_some(&Modifier::Shift);
        let held = chord
            .modifiers
            .iter()
            .chain(shift)
            .map(|modifier| self.require(modifier_symbol(*modifier)));
        Ok(Stroke(held.chain([Ok(code)]).collect::<Result<_>>()?))
    }

    pub(crate) fn send(&mut self, Stroke(codes): &Stroke) -> Result<()> {
        let state = self
            .display
            .x
            .query_pointer(self.display.root)?
            .reply()?
            .mask;
        if state.intersects(
            KeyButMask::SHIFT | KeyButMask::CONTROL | KeyButMask::MOD1 | KeyButMask::MOD4,
        ) {
            return Err(Error::ModifierHeld);
        }
        let caps_lock = state
            .contains(KeyButMask::LOCK)
            .then(|| self.require(Keysym::Caps_Lock))
            .transpose()?;
        let toggle = caps_lock
            .into_iter()
            .flat_map(|code| [(KEY_PRESS_EVENT, code), (KEY_RELEASE_EVENT, code)]);
        let presses = codes.iter().map(|code| (KEY_PRESS_EVENT, *code));
        let releases = codes.iter().rev().map(|code| (KEY_RELEASE_EVENT, *code));
        self.display
            .fake(toggle.clone().chain(presses).chain(releases).chain(toggle))
    }

    /// The key for a symbol, and whether it needs Shift.
    fn find(&self, symbol: Keysym) -> Option<(Keycode, bool)> {
        let at = |level: usize| {
            self.layout
                .iter()
                .find(|(_, symbols)| symbols[level] == symbol.raw())
        };
        at(0)
            .map(|key| (key.0, false))
            .or_else(|| at(1).map(|key| (key.0, true)))
    }

    fn require(&self, symbol: Keysym) -> Result<Keycode> {
        let missing = || Error::BadInput(format!("the keyboard layout has no {symbol:?} key"));
        self.find(symbol).map(|(code, _)| code).ok_or_else(missing)
    }

    fn borrow(&mut self, symbol: Keysym) -> Result<Keycode> {
        if let Some((code, _)) = self.borrowed.iter().find(|(_, bound)| *bound == symbol) {
            return Ok(*code);
        }
        if self.spare.is_empty() {
            self.give_back()?;
        }
        let full = || {
            Error::BadInput(
                "the keyboard layout has no spare key for a character that it lacks".to_owned(),
            )
        };
        let code = self.spare.pop().ok_or_else(full)?;
        self.borrowed.push_back((code, symbol));
        self.record()?;
        self.bind(code, symbol)?;
        Ok(code)
    }

    fn give_back(&mut self) -> Result<()> {
        if self.borrowed.is_empty() {
            return Ok(());
        }
        std::thread::sleep(REBIND_PAUSE);
        while let Some((code, _)) = self.borrowed.pop_front() {
            self.bind(code, Keysym::NoSymbol)?;
            self.spare.push(code);
        }
        self.record()
    }

    fn bind(&self, code: Keycode, symbol: Keysym) -> Result<()> {
        // Given for both levels, or the server would put a letter's lower case on the first.
        Ok(self
            .display
            .x
            .change_keyboard_mapping(1, code, 2, &[symbol.raw(); 2])?
            .check()?)
    }

    fn record(&self) -> Result<()> {
        let Display { x, root, atoms, .. } = self.display;
        let codes: Vec<u32> = self
            .borrowed
            .iter()
            .map(|(code, _)| (*code).into())
            .collect();
        let name = atoms._GANTRY_BORROWED_KEYCODES;
        Ok(
            x.change_property32(PropMode::REPLACE, *root, name, AtomEnum::CARDINAL, &codes)?
                .check()?,
        )
    }
}

impl Drop for Keyboard<'_> {
    fn drop(&mut self) {
        // What cannot be given back now stays on record for the next keyboard.
        _ = self.give_back();
    }
}

fn modifier_symbol(modifier: Modifier) -> Keysym {
    match modifier {
        Modifier::Ctrl => Keysym::Control_L,
        Modifier::Shift => Keysym::Shift_L,
        Modifier::Alt => Keysym::Alt_L,
        Modifier::Meta => Keysym::Super_L,
    }
}

fn key_symbol(key: Key) -> Keysym {
    match key {
        Key::Char(character) if u32::from(character) < 0x100 => Keysym::new(character.into()),
        // The older symbols for other scripts do not all map back to the same character.
        Key::Char(character) => Keysym::new(0x0100_0000 | u32::from(character)),
        Key::Function(number) => Keysym::new(Keysym::F1.raw() + u32::from(number) - 1),
        Key::Enter => Keysym::Return,
        Key::Tab => Keysym::Tab,
        Key::Escape => Keysym::Escape,
        Key::Backspace => Keysym::BackSpace,
        Key::Delete => Keysym::Delete,
        Key::Insert => Keysym::Insert,
        Key::Home => Keysym::Home,
        Key::End => Keysym::End,
        Key::PageUp => Keysym::Page_Up,
        Key::PageDown => Keysym::Page_Down,
        Key::Up => Keysym::Up,
        Key::Down => Keysym::Down,
        Key::Left => Keysym::Left,
        Key::Right => Keysym::Right,
    }
}
