//! Invariants over generated input.

use gantry_spec::flow::{Flow, Step, Target};
use gantry_spec::{Severity, template};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Map, json};

use crate::{FULL, check_beside_fixtures, check_files, diagnostics};

const VALUES: &[&str] = &[
    "0",
    "-1",
    "1.5",
    "inf",
    "true",
    "''",
    "'é{x}'",
    "'{{password}}'",
    "[]",
    "[1]",
    "['app']",
    "[[]]",
    "{}",
    "{ a = 1 }",
    "1979-05-27",
    "'app'",
    "'custom'",
    "'window'",
    "'none'",
    "'.'",
    "'http://'",
    "'''",
    "[",
    "é",
    "'sk-0123456789abcdefghij'",
    "\"\\u0000\"",
];
const TEMPLATE: &str = r#"([{}\\$"' \n]|a|month|é|\{month\}|\{\{a\}\}){0,12}"#;

fn check_invariants(text: &str) {
    let result = check_beside_fixtures(text);
    let is_refused = result.is_err();
    let found = diagnostics(result);
    assert_eq!(
        is_refused,
        found.iter().any(|one| one.severity == Severity::Error)
    );
    for one in found {
        assert!(!one.help.is_empty() && one.line >= 1 && one.column >= 1);
        assert!(
            !one.help.contains("gantry schema"),
            "the shape let this through: {one}"
        );
        assert!(one.to_string().contains(one.code));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_text_panics(text in r#"(\PC|[\[\]{}="'.,#\n\r]|agent|name){0,60}"#) {
        check_invariants(&text);
    }

    #[test]
    fn no_edit_of_a_definition_panics(edits in prop::collection::vec((any::<Index>(), any::<Index>(), 0..6, select(VALUES)), 1..6)) {
        let mut lines: Vec<String> = FULL.lines().map(String::from).collect();
        for (at, other, edit, value) in edits {
            let (at, swap) = (at.index(lines.len()), other.index(lines.len()));
            let line = &mut lines[at];
            let cut = line.floor_char_boundary(other.index(line.len() + 1));
            match edit {
                0 => line.clear(),
                1 => line.insert(cut, 'x'),
                2 => lines.swap(at, swap),
                _ => *line = format!("{}= {value}", line.split('=').next().unwrap()),
            }
        }
        check_invariants(&lines.join("\n"));
    }

    #[test]
    fn escaped_text_is_filled_back_exactly(text in TEMPLATE) {
        let inputs = Map::from_iter([("month".into(), json!("May")), ("a".into(), json!(1))]);
        prop_assert_eq!(template::fill(&template::escape(&text), &inputs), text);
    }

    #[test]
    fn a_value_is_never_read_as_a_template(value in TEMPLATE) {
        let inputs = Map::from_iter([("month".into(), json!(value)), ("a".into(), json!(1))]);
        prop_assert_eq!(template::fill("<{month}> {{a}} {a}", &inputs), format!("<{value}> {{{{a}}}} 1"));
    }

    #[test]
    fn a_written_flow_reads_back_the_same(name in r#"[a"'\\\n\r\t\x00é ]{0,8}"#, text in r#"[a"'\\\n\r\t\x00é ]{0,8}"#) {
        let step = Step {
            tool: "browser_type".into(),
            target: Some(Target { name: Some(name), ..Target::default() }),
            args: Map::from_iter([("text".into(), json!(text))]),
            ..Step::default()
        };
        let flow = Flow { version: 1, steps: vec![step], answer: None };
        let agent = "agent = { name = 'a', flow = 'f.toml' }\nperception.p.kind = 'web_page'\ntools.browser.web_page = 'p'";
        let files = [("agent.toml".into(), agent.into()), ("f.toml".into(), flow.to_toml())];
        prop_assert_eq!(check_files(&files, None).unwrap().definition.flow.clone(), Some(flow));
    }
}
