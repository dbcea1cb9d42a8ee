//! How far roles and names agree with Chromium's accessibility tree, on the real pages.

use anyhow::Result;
use gantry_tests::oracle::{Agreement, DEFINITION};
use gantry_tests::workbench::Workbench;

use super::corpus::{Corpus, PAGES};
use crate::measure::{gantry, table};

pub fn run() -> Result<()> {
    let (corpus, bench) = (Corpus::serve()?, Workbench::new(gantry()?));
    let (mut gantry, mut agreement) = (bench.serve(DEFINITION).0, Agreement::default());
    for page in PAGES {
        agreement.compare(&mut gantry, &corpus.url(page), 3);
    }
    let row = vec![
        agreement.agreed.to_string(),
        agreement.differences.len().to_string(),
        format!("{:.1}%", agreement.share() * 100.0),
    ];
    table(&["Controls that agree", "Differences", "Agreement"], &[row]);
    for difference in agreement.differences {
        println!("- {}", difference.replace(&corpus.url(""), ""));
    }
    Ok(())
}
