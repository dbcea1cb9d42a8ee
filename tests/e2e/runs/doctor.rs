//! `gantry doctor` and `gantry completions`.

use super::{gantry, workbench};

#[test]
fn the_doctor_tries_each_part_and_fails_without_a_browser() {
    let bench = workbench()
        .env("ANTHROPIC_API_KEY", "not-a-real-key")
        .env("OPENAI_API_KEY", "")
        .env("DISPLAY", "");
    let found = gantry(&bench, &["doctor"]).exits(0).stdout;
    for line in [
        "ok      browser",
        "ok      shell sandbox",
        "absent  display: ",
        "ok      anthropic key",
        "absent  openai key: ",
    ] {
        assert!(found.contains(line), "no {line:?} in {found}");
    }
    assert!(!found.contains("not-a-real-key"));

    let found = gantry(&bench.env("PATH", "/nowhere"), &["doctor"])
        .exits(1)
        .stdout;
    assert!(
        found.contains("FAILED  browser: ") && found.contains("no Chromium was found"),
        "{found}"
    );
}

#[test]
fn completions_work_in_bash() {
    let bench = workbench();
    bench.write(
        "script",
        gantry(&bench, &["completions", "bash"]).exits(0).stdout,
    );
    let complete = "bash -c '. ./script; COMP_WORDS=(gantry re) COMP_CWORD=1; _gantry gantry re gantry; echo ${COMPREPLY[*]}'";
    assert_eq!(bench.sh(complete), "resume report\n");
}
