//! Notes, on a window itself, where a secret was typed. They last as long as it does, whichever process made them.

use x11rb::{
    protocol::xproto::{AtomEnum, PropMode},
    wrapper::ConnectionExt as _,
};

use super::Display;
use crate::{Result, Window};

impl Display {
    /// Adds `mark`, one line that holds nothing of the secret, to those of `window`.
    pub(crate) fn mark(&self, window: &Window, mark: &str) -> Result<()> {
        if self.marks(window)?.iter().any(|known| known == mark) {
            return Ok(());
        }
        let changed = self.x.change_property8(
            PropMode::APPEND,
            window.identity.window_id as u32,
            self.atoms._GANTRY_SECRET_PLACES,
            AtomEnum::STRING,
            format!("{mark}\n").as_bytes(),
        )?;
        Ok(changed.check()?)
    }

    pub(crate) fn marks(&self, window: &Window) -> Result<Vec<String>> {
        let id = window.identity.window_id as u32;
        let marks = self.property(id, self.atoms._GANTRY_SECRET_PLACES)?.text();
        Ok(marks.lines().map(str::to_owned).collect())
    }
}
