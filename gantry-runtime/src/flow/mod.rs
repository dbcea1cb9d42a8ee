//! Flows at run time: following one, and recording one.

mod cursor;
mod follow;
mod generalize;
mod reading;
mod record;

pub(crate) use cursor::{Cursor, Move};
pub(crate) use record::Recorder;
