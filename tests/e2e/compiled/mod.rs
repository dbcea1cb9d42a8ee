//! `#[gantry_agent]`, and the commands that check and write definitions.

mod agents;
mod commands;
mod manual;
mod outside;
mod rust_side;
mod twins;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::command::{GANTRY, Ran, run};

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Every file below `folder` with this extension.
fn files_below(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let name = path.file_name().unwrap().to_string_lossy();
        if path.is_dir() && !name.starts_with('.') && name != "target" && name != "node_modules" {
            files.extend(files_below(&path, extension));
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    files
}

/// The command, in a folder of the test's choosing.
fn gantry(folder: &Path, arguments: &[&str]) -> Ran {
    run(Command::new(GANTRY).current_dir(folder).args(arguments))
}
