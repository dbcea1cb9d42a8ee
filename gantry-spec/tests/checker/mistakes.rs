//! Mistakes beyond the manual's examples: each gives exactly its own diagnostics.
//!
//! A case in `mistakes.txt` is `### NAME CODES`, then the rest of a definition that starts with
//! `[agent]` and a name. `=== FILE` starts another file.

use gantry_spec::Diagnostics;

use crate::{check_files, diagnostics};

/// Each case's name, expected codes and files.
pub fn cases() -> impl Iterator<Item = (&'static str, Vec<&'static str>, Vec<(String, String)>)> {
    include_str!("mistakes.txt")
        .split("### ")
        .skip(1)
        .map(|case| {
            let (title, body) = case.split_once('\n').unwrap();
            let (name, codes) = title.split_once(' ').unwrap();
            let bundle = format!("agent.toml\n[agent]\nname = \"demo\"\n{body}");
            let files = bundle
                .split("=== ")
                .filter_map(|file| file.split_once('\n'));
            (
                name,
                codes.split(' ').collect(),
                files
                    .map(|(name, text)| (name.into(), text.into()))
                    .collect(),
            )
        })
}

#[test]
fn each_is_reported_once_with_no_follow_on() {
    let mut wrong = Vec::new();
    for (name, expected, files) in cases() {
        let found = Diagnostics(diagnostics(check_files(&files, None)));
        insta::assert_snapshot!(name, found);
        let printed = format!("{found} {}", serde_json::to_string(&found).unwrap());
        assert!(
            !printed.contains("made0up") && !printed.contains("made-up"),
            "{printed}"
        );
        if !found
            .0
            .iter()
            .map(|diagnostic| diagnostic.code)
            .eq(expected)
        {
            wrong.push((name, found));
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    for (name, _, files) in cases() {
        let saved_on_windows = |(name, text): &(String, String)| {
            (
                name.clone(),
                format!("\u{feff}{}", text.replace('\n', "\r\n")),
            )
        };
        let windows: Vec<_> = files.iter().map(saved_on_windows).collect();
        assert_eq!(
            diagnostics(check_files(&windows, None)),
            diagnostics(check_files(&files, None)),
            "{name}"
        );
    }
}

#[test]
fn dotted_keys_and_inline_tables_have_true_positions() {
    let position = |text: &str| {
        let found = diagnostics(gantry_spec::check_text(text, "agent.toml"));
        found
            .iter()
            .map(|one| (one.code, one.line, one.column))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        position("agent.name = \"é\"\ntools.browser.web_page = \"app\"\n"),
        [("G102", 2, 26)]
    );
    assert_eq!(
        position("agent.name = \"é\"\ntools.browser.files = \".\"\n"),
        [("G101", 2, 7)]
    );
    assert_eq!(
        position("agent = { name = \"é\", max_step = 1 }"),
        [("G002", 1, 23)]
    );
    assert_eq!(position(""), [("G006", 1, 1)]);
}
