//! What the loop needs to follow a flow, and to record one. Nothing here does I/O.

mod cursor;
mod generalize;
mod reading;
mod record;

pub(crate) use cursor::{Cursor, Move};
pub(crate) use reading::Reading;
pub(crate) use record::Recorder;
