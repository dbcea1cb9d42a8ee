//! All that the command prints. Colour and animation appear only on a terminal, and text from
//! pages and models cannot control one.

mod prompt;
mod steps;

use std::fmt::Display;
use std::io::{self, IsTerminal as _, Write as _};

use anstyle::{AnsiColor, Style};
use gantry_runtime::escape_controls;
pub use prompt::with_prompt;
pub use steps::{Steps, totals};

const FAINT: Style = Style::new().dimmed();
const STRONG: Style = Style::new().bold();
const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default().bold();

/// Prints a result on stdout: exactly, unless a person is reading.
pub fn result(text: impl Display) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    if stdout.is_terminal() {
        writeln!(stdout, "{}", harmless(&text))
    } else {
        writeln!(stdout, "{text}")
    }
}

/// Prints progress on stderr, which nobody may be reading any more.
pub fn say(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn warning(text: impl Display) {
    say(format_args!(
        "{STRONG}warning{STRONG:#}: {}",
        harmless(&text)
    ));
}

pub fn error(text: impl Display) {
    say(format_args!("{BAD}error{BAD:#}: {}", harmless(&text)));
}

fn harmless(text: &impl Display) -> String {
    text.to_string()
        .split('\n')
        .map(|line| escape_controls(&line.replace('\t', "    ")))
        .collect::<Vec<_>>()
        .join("\n")
}
