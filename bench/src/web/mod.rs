//! The topics that drive a browser, with the peers and pages that they share.

pub mod batch;
pub mod browser;
mod corpus;
pub mod cost;
pub mod miniwob;
pub mod names;
pub mod peers;
pub mod soak;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// The folder of the peers and of MiniWoB++, installed on first use.
fn installed() -> Result<PathBuf> {
    let status = Command::new(repository().join("scripts/install-peers")).status()?;
    ensure!(status.success(), "the peers could not be installed");
    Ok(repository().join("target/peers").canonicalize()?)
}
