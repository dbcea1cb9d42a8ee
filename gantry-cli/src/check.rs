//! `gantry check`.

use std::io::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use gantry_spec::{Diagnostic, Severity, check_file};

use crate::{exit_status, terminal};

#[derive(Args)]
pub struct Check {
    /// The definitions; the files that they include are checked with them
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Print an array of {code, severity, message, file, line, column, help}
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn execute(self) -> Result<ExitCode> {
        let check =
            |file| check_file(file).map_or_else(|refusal| refusal.0, |accepted| accepted.warnings);
        let found: Vec<Diagnostic> = self.files.iter().flat_map(check).collect();
        let errors = found
            .iter()
            .filter(|one| one.severity == Severity::Error)
            .count();
        if self.json {
            terminal::result(serde_json::to_string_pretty(&found)?)?;
        } else {
            // The stream drops the colours when it is not a terminal.
            let mut stdout = anstream::stdout().lock();
            for diagnostic in &found {
                writeln!(stdout, "{}\n", diagnostic.render(true))?;
            }
            let counts = [
                (self.files.len(), "definition"),
                (errors, "error"),
                (found.len() - errors, "warning"),
            ];
            let [files, errors, warnings] =
                counts.map(|(n, noun)| format!("{n} {noun}{}", if n == 1 { "" } else { "s" }));
            terminal::say(format_args!("Checked {files}: {errors}, {warnings}."));
            if let Some(first) = found.first() {
                terminal::say(format_args!(
                    "For an example and its fix, run `gantry explain {}`.",
                    first.code
                ));
            }
        }
        Ok(exit_status(errors == 0))
    }
}
