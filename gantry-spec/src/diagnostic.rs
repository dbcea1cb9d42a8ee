//! What the checker reports.

use std::fmt;

use serde::Serialize;

/// Whether a diagnostic fails the check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The definition is refused.
    Error,
    /// The definition is accepted.
    Warning,
}

/// One mistake. It displays as rustc's errors do, and serializes as `gantry check --json` prints it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnostic {
    /// The stable code, which `gantry explain` takes.
    pub code: &'static str,
    /// Whether it fails the check.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// The file that holds the mistake.
    pub file: String,
    /// Its line, from 1.
    pub line: usize,
    /// Its column in characters, from 1.
    pub column: usize,
    /// The edit that fixes it.
    pub help: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file, self.message)
    }
}

/// Why a definition was refused: at least one error, and any warnings.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rendered: Vec<String> = self.0.iter().map(ToString::to_string).collect();
        f.write_str(&rendered.join("\n\n"))
    }
}

impl std::error::Error for Diagnostics {}
