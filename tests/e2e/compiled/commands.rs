//! `gantry check`, `explain`, `schema` and `new`.

use std::fs;

use serde_json::{Value, json};

use super::gantry;

const HEAD: &str = "[agent]\nname = \"demo\"\n";

#[test]
fn check_reports_every_file_and_fails_only_on_errors() {
    let folder = tempfile::tempdir().unwrap();
    let check = |arguments: &[&str]| gantry(folder.path(), &[&["check"], arguments].concat());
    for (name, rest) in [
        (
            "clean.toml",
            "[perception.screen]\nkind = \"desktop_screen\"\n",
        ),
        ("doubtful.toml", "[inputs]\nmonth = \"string\"\n"),
        ("wrong.toml", "[tools.browser]\n"),
    ] {
        fs::write(folder.path().join(name), format!("{HEAD}{rest}")).unwrap();
    }
    let clean = check(&["clean.toml", "--json"]);
    assert_eq!((clean.status, clean.stdout.trim()), (0, "[]"));
    assert_eq!(check(&["doubtful.toml"]).status, 0);
    assert_eq!(check(&[]).status, 2);

    let all = ["clean.toml", "doubtful.toml", "wrong.toml", "absent.toml"];
    let (plain, as_json) = (check(&all), check(&[&all[..], &["--json"]].concat()));
    assert_eq!((plain.status, as_json.status), (1, 1));
    insta::assert_snapshot!(format!(
        "{}{}\n{}",
        plain.stdout, plain.stderr, as_json.stdout
    ));

    let at_run_time = gantry(folder.path(), &["run", "wrong.toml", "Go."]);
    assert_eq!(
        (at_run_time.status, at_run_time.stderr.trim()),
        (1, check(&["wrong.toml"]).stdout.trim())
    );
}

#[test]
fn explain_shows_one_code_or_lists_all() {
    let here = super::repository();
    insta::assert_snapshot!(gantry(here, &["explain", "g101"]).stdout);
    assert_eq!(
        gantry(here, &["explain"]).stdout.lines().count(),
        gantry_spec::codes::all().count()
    );
    assert_eq!(gantry(here, &["explain", "G999"]).status, 2);
}

#[test]
fn new_writes_a_definition_that_is_wired_to_the_schema_and_runs() {
    let folder = tempfile::tempdir().unwrap();
    let gantry = |arguments: &[&str]| gantry(folder.path(), arguments);
    let read = |name: &str| fs::read_to_string(folder.path().join("agents").join(name)).unwrap();
    assert_eq!(gantry(&["new", "agents/greeter"]).status, 0);
    assert!(read("greeter.toml").starts_with("#:schema ./gantry.schema.json\n"));
    assert_eq!(read("gantry.schema.json"), gantry(&["schema"]).stdout);
    let schema: Value = serde_json::from_str(&read("gantry.schema.json")).unwrap();
    assert_eq!(
        schema["properties"]["agent"]["properties"]["max_steps"]["default"],
        json!(50)
    );

    assert_eq!(
        gantry(&["check", "--json", "agents/greeter.toml"])
            .stdout
            .trim(),
        "[]"
    );
    assert!(
        gantry(&["check", "agents/flows/greeter.toml"])
            .stdout
            .contains("this file is a flow")
    );
    let ran = gantry(&["run", "agents/greeter.toml"]);
    assert_eq!(ran.stdout.trim(), "Hello, Ada!", "{}", ran.stderr);
}

#[test]
fn new_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("mine.toml"), "mine").unwrap();
    assert_eq!(gantry(folder.path(), &["new", "mine"]).status, 1);
    assert_eq!(gantry(folder.path(), &["new", "a\"b"]).status, 2);
    assert_eq!(
        gantry(folder.path(), &["new", "--crate", "build"]).status,
        1
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert_eq!(
        fs::read_to_string(folder.path().join("mine.toml")).unwrap(),
        "mine"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn the_doctor_reports_a_temporary_folder_that_it_cannot_name() {
    use std::os::unix::ffi::OsStrExt as _;

    let folder = tempfile::tempdir().unwrap();
    let odd = folder.path().join(std::ffi::OsStr::from_bytes(b"\xff"));
    fs::create_dir(&odd).unwrap();
    let mut doctor = std::process::Command::new(env!("CARGO_BIN_EXE_gantry-under-test"));
    let found = super::run(
        doctor
            .arg("doctor")
            .env_clear()
            .env("PATH", "/nowhere")
            .env("TMPDIR", odd),
    );
    assert_eq!(found.status, 1, "{}", found.stderr);
    assert!(found.stdout.contains("not UTF-8"), "{}", found.stdout);
}
