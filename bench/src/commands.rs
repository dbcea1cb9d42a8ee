//! The commands that take no definition.

use anyhow::Result;
use gantry_tests::workbench::Workbench;

use crate::measure::{gantry, median_ms, succeed, table};

const COMMANDS: [&str; 6] = [
    "new greeter",
    "new greeter --crate",
    "explain G101",
    "schema",
    "completions bash",
    "doctor",
];

pub fn run() -> Result<()> {
    let (gantry, mut rows) = (gantry()?, Vec::new());
    for line in COMMANDS {
        // `new` overwrites nothing, so each run has a folder of its own.
        let benches = [(); 3].map(|()| Workbench::new(&gantry));
        let mut commands = benches.iter().map(Workbench::gantry).collect::<Vec<_>>();
        let ms = median_ms(benches.len(), || {
            succeed(commands.remove(0).args(line.split(' '))).map(drop)
        })?;
        rows.push(vec![format!("`gantry {line}`"), format!("{ms:.1}")]);
    }
    table(&["Command", "Median ms"], &rows);
    Ok(())
}
