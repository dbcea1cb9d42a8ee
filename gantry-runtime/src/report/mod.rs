//! A run's journal as one self-contained HTML page.

mod chart;
mod page;
mod requests;
mod timeline;

use std::io::Write as _;
use std::path::PathBuf;

use crate::journal::{self, JournalError, StoredRun};
use timeline::Timeline;

/// The page for `run`. It loads nothing from outside, and all text in it stays text.
pub fn html(run: &StoredRun) -> String {
    page::render(run, &Timeline::of(run)).into_string()
}

/// Writes `report.html` in the run's folder, readable only by its owner, and gives its path.
pub fn write(run: &StoredRun) -> Result<PathBuf, JournalError> {
    let path = run.folder.join("report.html");
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(&run.folder)?;
        file.write_all(html(run).as_bytes())?;
        Ok(file.persist(&path)?)
    };
    write().map_err(journal::at(&path))?;
    Ok(path)
}
