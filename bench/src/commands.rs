//! The commands that take no definition, and the library's calls behind two of them.

use std::hint::black_box;

use anyhow::{Context, Result};
use gantry_runtime::spec::{codes, manual, schema};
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
    let code = codes::find("G101").context("there is no G101")?;
    let in_library: [(&str, &dyn Fn() -> String); 2] = [
        ("`manual::explanation`", &|| manual::explanation(code)),
        ("`schema::definition`", &|| schema::definition().to_string()),
    ];
    for (name, work) in in_library {
        let ms = median_ms(3, || {
            black_box(work());
            Ok(())
        })?;
        rows.push(vec![name.into(), format!("{ms:.3}")]);
    }
    table(&["Command or call", "Median ms"], &rows);
    Ok(())
}
