//! The manual agrees with the checker.

use std::fs;

use gantry_spec::{check_text, manual};

use super::{files_below, repository};

const MARKER: &str = "<!-- Generated from gantry-spec. To renew the rest of this page, run the tests with RENEW_DOCS=1. -->\n";

#[test]
fn the_generated_pages_are_current() {
    for (page, generated) in [
        ("docs/definitions.md", manual::keys()),
        ("docs/diagnostics.md", manual::diagnostics()),
    ] {
        let path = repository().join(page);
        let text = fs::read_to_string(&path).unwrap();
        let (written, stored) = text.split_once(MARKER).unwrap();
        if std::env::var_os("RENEW_DOCS").is_some() {
            fs::write(path, [written, MARKER, &generated].concat()).unwrap();
        } else {
            assert!(
                stored == generated,
                "{page} is out of date: run this test with RENEW_DOCS=1"
            );
        }
    }
}

#[test]
fn every_toml_sample_passes_the_checker() {
    let mut pages = files_below(&repository().join("docs"), "md");
    pages.extend(Some(repository().join("README.md")).filter(|readme| readme.exists()));
    let (mut samples, mut faults) = (0, Vec::new());
    for page in pages {
        let text = fs::read_to_string(&page).unwrap();
        for (start, fence) in text.match_indices("```toml\n") {
            let (before, sample) = text.split_at(start + fence.len());
            // Blank lines stand for the page above, so that a diagnostic gives the page's own line.
            let sample = "\n".repeat(before.lines().count()) + sample.split("```").next().unwrap();
            let found = check_text(&sample, &page)
                .map_or_else(|refusal| refusal.0, |accepted| accepted.warnings);
            // A sample may name files and Rust items that the reader is to write.
            faults.extend(
                found
                    .iter()
                    .filter(|one| !["G008", "G505"].contains(&one.code))
                    .map(ToString::to_string),
            );
            samples += 1;
        }
    }
    assert!(samples > 0 && faults.is_empty(), "{}", faults.join("\n\n"));
}
