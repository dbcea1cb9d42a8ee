//! The checker, through its public interface.

mod accepted;
mod codes;
mod limits;
mod mistakes;
mod properties;

use std::path::Path;

use gantry_spec::{Accepted, Checker, Diagnostic, Diagnostics, Program};

/// Uses every table. Its includes lie beside it.
const FULL: &str = include_str!("fixtures/full.toml");

fn fixtures() -> &'static Path {
    Path::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/checker/fixtures"
    ))
}

fn check_beside_fixtures(text: &str) -> Result<Accepted, Diagnostics> {
    Checker {
        folder: Some(fixtures()),
        program: None,
    }
    .text(text, Path::new("agent.toml"))
    .result
}

/// Writes the files into a fresh folder, and checks `agent.toml`.
fn check_files(
    files: &[(String, String)],
    program: Option<&Program>,
) -> Result<Accepted, Diagnostics> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    Checker {
        folder: Some(folder.path()),
        program,
    }
    .file(Path::new("agent.toml"))
    .result
}

fn diagnostics(result: Result<Accepted, Diagnostics>) -> Vec<Diagnostic> {
    result.map_or_else(|refusal| refusal.0, |accepted| accepted.warnings)
}

fn codes_of(result: Result<Accepted, Diagnostics>) -> Vec<&'static str> {
    diagnostics(result)
        .iter()
        .map(|diagnostic| diagnostic.code)
        .collect()
}
