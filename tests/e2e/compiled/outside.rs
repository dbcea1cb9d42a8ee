//! A crate outside this workspace, whose only Gantry dependency is `gantry-runtime`.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::{Ran, gantry, repository, run};

fn cargo(folder: &Path, arguments: &[&str]) -> Ran {
    let mut command = Command::new(env!("CARGO"));
    // This workspace's build folder and profile, so that most dependencies are already built.
    command
        .env("CARGO_TARGET_DIR", repository().join("target"))
        .env("CARGO_PROFILE_DEV_DEBUG", "false");
    run(command
        .current_dir(folder)
        .args(["--offline", "--quiet", "--color=never"])
        .args(arguments))
}

fn edit(path: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains(old), "{old} is not in {text}");
    fs::write(path, text.replace(old, new)).unwrap();
}

/// One test, since each stage builds on the last.
#[test]
fn a_new_crate_runs_and_follows_every_edit() {
    let parent = repository().join("target/outside");
    let _ = fs::remove_dir_all(&parent);
    fs::create_dir_all(&parent).unwrap();
    assert_eq!(gantry(&parent, &["new", "--crate", "greeter"]).status, 0);
    let root = parent.join("greeter");
    let (manifest, definition) = (root.join("Cargo.toml"), root.join("agents/greeter.toml"));
    fs::copy(repository().join("Cargo.lock"), root.join("Cargo.lock")).unwrap();
    let says = |expected: &str| {
        let ran = cargo(&root, &["run"]);
        assert_eq!((ran.stdout.trim(), ran.stderr.as_str()), (expected, ""));
    };
    says("Hello, Ada!");

    edit(&root.join("agents/flows/greeter.toml"), "Ada", "Grace");
    says("Hello, Grace!");

    edit(&definition, "web_page = \"page\"", "# no page");
    let refused = cargo(&root, &["build"]).stderr;
    assert!(
        refused.contains("[G101]") && refused.contains("--> agents/greeter.toml:"),
        "{refused}"
    );
    assert!(refused.contains("due to 1 previous error"), "{refused}");
    edit(&definition, "# no page", "web_page = \"page\"");

    // As a member of a workspace, under another name.
    edit(&manifest, "[workspace]", "");
    edit(
        &manifest,
        "gantry-runtime = {",
        "agents = { package = \"gantry-runtime\",",
    );
    edit(&root.join("src/main.rs"), "gantry_runtime::", "agents::");
    fs::write(
        parent.join("Cargo.toml"),
        "[workspace]\nresolver = \"3\"\nmembers = [\"greeter\"]\n",
    )
    .unwrap();
    fs::rename(root.join("Cargo.lock"), parent.join("Cargo.lock")).unwrap();
    says("Hello, Grace!");

    let drivers = || {
        let tree = cargo(&root, &["tree", "--edges=no-dev"]).stdout;
        [
            "gantry-runtime",
            "gantry-browser",
            "chromiumoxide",
            "gantry-desktop",
        ]
        .map(|name| tree.contains(name))
    };
    assert_eq!(drivers(), [true, true, true, false]);
    edit(
        &manifest,
        "agents = {",
        "agents = { default-features = false,",
    );
    assert_eq!(drivers(), [true, false, false, false]);
}
