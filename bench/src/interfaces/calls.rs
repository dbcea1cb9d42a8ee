//! What one call of each tool takes, through each interface.

use anyhow::Result;

use super::{in_scratch, page, workspace};

pub fn run() -> Result<()> {
    in_scratch("calls", || {
        page::time_calls().and_then(|()| workspace::time_calls())
    })
}
