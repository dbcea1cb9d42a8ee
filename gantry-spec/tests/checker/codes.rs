//! The examples that `gantry explain` and the manual show.

use gantry_spec::{Diagnostics, Feature, Severity, codes};

use crate::{check_files, codes_of, diagnostics};

#[test]
fn every_example_fails_as_it_says_and_its_fix_is_clean() {
    for code in codes::all() {
        let (failing, fixed) = (code.failing(), code.fixed());
        let has = |name: &str| failing.iter().any(|(file, _)| file == name);
        if has("main.rs") {
            // It needs the macro, and is tested there.
            continue;
        }
        assert_eq!(diagnostics(check_files(&fixed, None)), [], "{}", code.id);
        let result = check_files(&failing, None);
        assert_eq!(
            result.is_err(),
            code.severity == Severity::Error && !has("Cargo.toml"),
            "{}",
            code.id
        );
        let found = match result {
            Ok(accepted) if has("Cargo.toml") => {
                let (features, errors): (Vec<_>, _) = accepted.features.into_iter().unzip();
                assert_eq!(features, [Feature::Desktop]);
                Diagnostics(errors)
            }
            other => Diagnostics(diagnostics(other)),
        };
        insta::assert_snapshot!(code.id, found);
        assert_eq!(codes_of(Err(found)), [code.id]);
    }
}

#[test]
fn codes_are_distinct_and_found_however_they_are_typed() {
    let ids: Vec<&str> = codes::all().map(|code| code.id).collect();
    assert!(ids.is_sorted_by(|a, b| a < b));
    for typed in ["G001", "g001", "1", " G1 "] {
        assert_eq!(codes::find(typed).map(|code| code.id), Some("G001"));
    }
    assert!(codes::find("G999").is_none());
}
