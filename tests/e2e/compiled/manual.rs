//! The manual agrees with the checker.

use std::fs;
use std::path::{Path, PathBuf};

use gantry_spec::{Diagnostic, check_text, manual};

use super::{files_below, repository};

const MARKER: &str = "<!-- Generated from gantry-spec. To renew the rest of this page, run the tests with RENEW_DOCS=1. -->\n";
const FLOWS_AGENT: &str = r#"
[agent]
name = "sample"
flow = "flow.toml"
task = "Serve {customer}."
[inputs]
customer = "string"
[perception.page]
kind = "web_page"
[tools.browser]
web_page = "page"
"#;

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

/// The path and text of each page.
fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let front = ["README.md", "CONTRIBUTING.md"].map(|name| repository().join(name));
    let pages = files_below(&repository().join("docs"), "md")
        .into_iter()
        .chain(front);
    pages.map(|page| (page.clone(), fs::read_to_string(page).unwrap()))
}

/// What the checker finds in a definition, or in a flow under a definition that has what it may use.
fn findings(sample: &str, page: &Path) -> Vec<Diagnostic> {
    let folder = tempfile::tempdir().unwrap();
    let checked = if sample.trim_start().starts_with("version =") {
        fs::write(folder.path().join("flow.toml"), sample).unwrap();
        check_text(FLOWS_AGENT, folder.path().join("agent.toml"))
    } else {
        check_text(sample, page)
    };
    checked.map_or_else(|refusal| refusal.0, |accepted| accepted.warnings)
}

#[test]
fn every_toml_sample_passes_the_checker() {
    let (mut samples, mut faults) = (0, Vec::new());
    for (page, text) in pages() {
        for (start, fence) in text.match_indices("```toml\n") {
            let (before, sample) = text.split_at(start + fence.len());
            // Blank lines stand for the page above, so that a diagnostic gives the page's own line.
            let sample = "\n".repeat(before.lines().count()) + sample.split("```").next().unwrap();
            // A sample may name files and Rust items that the reader is to write.
            faults.extend(
                findings(&sample, &page)
                    .iter()
                    .filter(|one| !["G008", "G505"].contains(&one.code))
                    .map(ToString::to_string),
            );
            samples += 1;
        }
    }
    assert!(samples > 0 && faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn every_rust_sample_is_a_doctest() {
    let doctests = include_str!("../../src/lib.rs");
    for (page, text) in pages().filter(|(_, text)| text.contains("```rust")) {
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(
            doctests.contains(&format!("/{name}\")]")),
            "add {name} to `Manual` in tests/src/lib.rs"
        );
        assert!(
            !text.contains("```rust,ignore"),
            "{name} has a sample that is not compiled"
        );
    }
}

#[test]
fn every_link_within_the_repository_leads_somewhere() {
    let anchor = |heading: &str| {
        let words = heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let mut broken = Vec::new();
    for (page, text) in pages() {
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let has_heading = |text: String| {
                text.lines()
                    .any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            if !(path.exists()
                && (wanted.is_empty() || fs::read_to_string(path).is_ok_and(has_heading)))
            {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
