//! The topics that drive a browser, with the peers and pages that they share.

pub mod batch;
pub mod browser;
pub mod corpus;
pub mod cost;
pub mod floor;
pub mod miniwob;
pub mod names;
pub mod peers;
pub mod soak;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Result, ensure};

fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// The folder of the peers and of MiniWoB++, installed on first use.
pub fn installed() -> Result<&'static Path> {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    if let Some(folder) = FOLDER.get() {
        return Ok(folder);
    }
    let status = Command::new(repository().join("scripts/install-peers")).status()?;
    ensure!(status.success(), "the peers could not be installed");
    let folder = repository().join("target/peers").canonicalize()?;
    Ok(FOLDER.get_or_init(|| folder))
}
