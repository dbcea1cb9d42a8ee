//! Starting, crashing and ending.
#![cfg(target_os = "linux")]

use gantry_tests::eventually;
use gantry_tests::processes::{Process, signal};
use gantry_tests::site::Site;
use gantry_tests::workbench::Workbench;
use serde_json::json;

use super::{Driver, assert_has, tables, workbench};
use crate::command::gantry;

/// The processes whose command line names the workbench's own temporary folder, with that line.
fn chromium_of(bench: &Workbench) -> Vec<(u32, String)> {
    let folder = bench.path("../tmp").display().to_string();
    Process::all()
        .map(|process| (process.0, process.command_line()))
        .filter(|(_, line)| line.contains(&folder))
        .collect()
}

fn kill_chromium(bench: &Workbench, which: impl Fn(&str) -> bool) {
    let victims: Vec<_> = chromium_of(bench)
        .into_iter()
        .filter(|(_, line)| which(line))
        .collect();
    assert!(!victims.is_empty());
    signal("KILL", victims.iter().map(|(pid, _)| pid));
}

#[test]
fn nothing_outlives_an_exit_a_ctrl_c_or_a_kill() {
    let site = Site::start();
    for ending in [None, Some("INT"), Some("KILL")] {
        let bench = workbench();
        let mut driver = Driver::start(&bench, &tables(""));
        driver.open(&site.page("Hello"));
        let processes = chromium_of(&bench);
        assert!(processes.len() > 2);
        assert!(
            processes
                .iter()
                .all(|(_, line)| !line.contains("debugging-port"))
        );
        ending
            .into_iter()
            .for_each(|name| signal(name, [driver.0.pid()]));
        drop(driver);
        let leftovers = || std::fs::read_dir(bench.path("../tmp")).unwrap().count();
        assert!(ending == Some("KILL") || leftovers() == 0, "{ending:?}");
        eventually("Chromium and its profile are gone", || {
            chromium_of(&bench).is_empty() && leftovers() == 0
        });
    }
}

#[test]
fn a_crash_is_an_error_and_the_next_call_recovers() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    driver.open(&site.page("<button>Go</button>"));
    let renderer: fn(&str) -> bool = |line| line.contains("--type=renderer");
    let browser: fn(&str) -> bool = |line| {
        !line.contains("--type=")
            && !line.starts_with("/bin/sh")
            && !line.contains("crashpad_handler")
    };
    for (victim, cause) in [(renderer, "crashed"), (browser, "exited")] {
        let before = driver.at("Go");
        kill_chromium(&bench, victim);
        assert_has(&driver.refused("click", before.clone()), cause);
        assert_has(&driver.view(), "button \"Go\"");
        assert_ne!(driver.at("Go"), before);
        assert!(!driver.click("Go").is_error);

        kill_chromium(&bench, victim);
        driver.refused("click", before);
        assert_has(&driver.open("reload"), "button \"Go\"");
    }
}

#[test]
fn a_first_address_that_is_relative_goes_by_the_start_page() {
    let (site, bench) = (Site::start(), workbench());
    let start = tables(&format!("url = \"{}\"", site.page("Start")));
    site.page("Next");
    for (address, text) in [("reload", "Start"), ("/page/1", "Next")] {
        assert_has(&Driver::start(&bench, &start).open(address), text);
    }
}

#[test]
fn a_page_stuck_in_a_loop_is_an_error_and_the_next_call_recovers() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    driver.open(&site.page("<button onclick='for (;;);'>Once</button><button onclick='setInterval(() => { for (;;); })'>Always</button>"));
    for name in ["Once", "Always"] {
        let reply = driver.click(name);
        assert!(reply.is_error);
        assert_has(&reply.text, "stopped responding");
        assert_has(&driver.view(), "button \"Once\"");
    }
    driver.refused(
        "navigate",
        json!({ "url": site.page("<script>for (;;);</script>") }),
    );
    assert_has(&driver.open(&site.page("Fine")), "Fine");
}

#[test]
fn a_profile_keeps_sign_ins_and_a_batch_starts_each_row_from_a_copy() {
    let (site, bench) = (Site::start(), workbench());
    let url = site.page(
        "<input aria-label=Row onchange=\"fetch('/slow?seen=' + value + ' ' + document.cookie + ' ' + localStorage.token);
          document.cookie = localStorage.token = 'row=' + value + '; path=/'\">
        <button onclick=\"document.cookie = 'session=1; path=/'; localStorage.token = 'kept'\">Sign in</button>",
    );
    let definition = tables(&format!("profile_dir = \"profile\"\nurl = \"{url}\""));
    let mut first = Driver::start(&bench, &definition);
    first.click("Sign in");
    assert_has(
        &Driver::start(&bench, &definition).refused("find", json!({ "name": "Row" })),
        "another browser",
    );
    drop(first);
    assert_has(
        &Driver::start(&bench, &definition).open(&site.url("cookies")),
        "session=1",
    );

    bench.define(&format!(
        "flow = \"f.toml\"\n[inputs]\nrow = \"string\"\n{definition}"
    ));
    let steps = "[[steps]]\ntool = \"browser_type\"\ntarget = { name = \"Row\" }\nargs = { text = \"{row}\" }\n[[steps]]\ntool = \"browser_press\"\nargs = { key = \"Tab\" }";
    bench.write("f.toml", format!("version = 1\n{steps}"));
    bench.write("rows.csv", "row\na\nb\nc\nd\n");
    gantry(
        &bench,
        &["batch", "agent.toml", "rows.csv", "--concurrency", "2"],
    )
    .exits(0);
    let mut seen: Vec<_> = site
        .requests()
        .into_iter()
        .filter(|request| request.contains("seen"))
        .collect();
    seen.sort();
    assert_eq!(
        seen,
        ["a", "b", "c", "d"].map(|row| format!("/slow?seen={row}%20session=1%20kept"))
    );
    eventually("the batch's Chromium is gone", || {
        chromium_of(&bench).is_empty()
    });
}

#[test]
fn a_kill_keeps_the_profile_as_the_last_action_left_it() {
    let (site, bench) = (Site::start(), workbench());
    let definition = tables("profile_dir = \"profile\"");
    let mut driver = Driver::start(&bench, &definition);
    driver.open(&site.url("cookies?set=token%3D7421%3BMax-Age%3D999"));
    eventually("the cookie is saved", || {
        let saved = bench.read("profile/gantry-session.json");
        saved.is_some_and(|saved| saved.contains("7421"))
    });
    driver.0.kill();
    eventually("Chromium is gone", || chromium_of(&bench).is_empty());
    let mut driver = Driver::start(&bench, &definition);
    assert_has(&driver.open(&site.url("cookies")), "token=7421");
}

#[test]
fn launch_settings_take_effect_or_are_reported() {
    let (site, bench) = (Site::start(), workbench());
    let url = site.page("<body><script>document.write(innerWidth, 'x', innerHeight, ' ', navigator.userAgent)</script>");
    assert_has(
        &Driver::start(
            &bench,
            &tables("viewport = [800, 500]\nargs = [\"--user-agent=Tester\"]"),
        )
        .open(&url),
        "800x500 Tester",
    );
    for (keys, cause) in [
        ("executable = \"./none\"", "does not exist"),
        ("executable = \"false\"", "did not start"),
    ] {
        assert_has(
            &Driver::start(&bench, &tables(keys)).refused("navigate", json!({ "url": url })),
            cause,
        );
    }
}

#[test]
fn a_tilde_in_a_folder_stands_for_the_home_folder() {
    let (site, bench) = (Site::start(), workbench());
    bench.write("../home/papers/a.txt", "a");
    let definition = tables("profile_dir = \"~/profile\"").replace("\".\"", "\"~/papers\"");
    let mut driver = Driver::start(&bench, &(definition + "[tools.files]\nworkspace = \"~\""));
    driver.open(&site.page("<input type=file aria-label=Paper>"));
    assert!(bench.path("../home/profile").is_dir() && !bench.path("~").exists());
    let field = driver.at("Paper");
    driver.ok("upload", json!({ "ref": field["ref"], "paths": ["a.txt"] }));
    let listed = driver.0.call("file_list", json!({ "path": "profile" }));
    assert_has(&listed.text, "is protected");
}
