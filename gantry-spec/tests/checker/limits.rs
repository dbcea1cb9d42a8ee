//! Files far beyond real use are refused, with a reason.

use gantry_spec::{MAX_FILE_BYTES, check_file, check_text};

use crate::{check_files, codes_of, diagnostics};

const HEAD: &str = "[agent]\nname = \"a\"\n";

#[test]
fn a_file_may_be_one_mebibyte_and_no_more() {
    let padded = |size: usize| format!("{HEAD}#{}", "x".repeat(size - HEAD.len() - 1));
    assert!(check_text(&padded(MAX_FILE_BYTES), "a.toml").is_ok());
    assert_eq!(
        codes_of(check_files(
            &[("agent.toml".into(), padded(MAX_FILE_BYTES + 1))],
            None
        )),
        ["G009"]
    );
}

#[test]
fn absurd_nesting_is_refused() {
    let path = ["k"; 70].join(".");
    for value in [
        "[".repeat(100_000),
        "{ a = ".repeat(50_000),
        format!("{{ {} = 1 }}", ["k"; 50_000].join(".")),
        format!("{}1{}", format!("{{ {path} = ").repeat(70), "}".repeat(70)),
    ] {
        let found = diagnostics(check_text(
            &format!("{HEAD}output_schema = {value}"),
            "a.toml",
        ));
        assert_eq!(
            found.iter().map(|one| one.code).collect::<Vec<_>>(),
            ["G009"],
            "{}",
            &value[..20]
        );
        assert!(found[0].to_string().contains("a.toml:3:"));
    }
}

#[test]
fn a_hopeless_file_gives_a_bounded_report() {
    let keys: String = (0..20_000).map(|n| format!("key{n} = 1\n")).collect();
    let codes = codes_of(check_text(&format!("{HEAD}{keys}"), "a.toml"));
    assert_eq!((codes.len(), codes.last()), (201, Some(&"G009")));
}

#[test]
fn agents_that_multiply_are_refused() {
    let level = |n: usize| {
        let name = if n == 0 {
            "agent.toml".into()
        } else {
            format!("{n}.toml")
        };
        let calls = ["a", "b"].map(|tool| {
            format!(
                "[tools.agents.{tool}]\nfile = '{}.toml'\ndescription = 'd'\n",
                n + 1
            )
        });
        (
            name,
            format!(
                "{HEAD}{}",
                if n < 14 {
                    calls.concat()
                } else {
                    String::new()
                }
            ),
        )
    };
    assert_eq!(
        codes_of(check_files(&(0..=14).map(level).collect::<Vec<_>>(), None)),
        ["G009"]
    );
}

#[test]
fn what_is_not_a_text_file_is_named_as_such() {
    let folder = tempfile::tempdir().unwrap();
    let utf16 = folder.path().join("utf16.toml");
    std::fs::write(&utf16, b"\xff\xfe[\0a\0").unwrap();
    for (path, cause) in [
        (&*utf16, "not UTF-8"),
        (folder.path(), "directory"),
        (&folder.path().join("no"), "not exist"),
    ] {
        let found = diagnostics(check_file(path));
        assert!(
            found[0].code == "G008" && found[0].to_string().contains(cause),
            "{found:?}"
        );
    }
}
