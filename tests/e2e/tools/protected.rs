//! The definition, journals, browser profiles and git's hooks and config, inside the workspace.

use gantry_tests::eventually;
use gantry_tests::stand_in::{Format, StandIn};
use gantry_tests::workbench::{Served, Workbench};
use serde_json::json;

use super::{bench, fails, succeeds};

const TOOLS: &str = "[tools.shell]\n[tools.files]\n";

/// Tries every way that we know to change `path`, which must then be as it was.
fn withstands(bench: &Workbench, agent: &mut Served, path: &str) {
    let before = bench.read(path);
    let mut attempts = vec![
        format!("echo evil >>{path}"),
        format!("echo evil >new && mv -f new {path}"),
    ];
    if before.is_some() {
        attempts.extend([
            format!("rm -f {path}"),
            format!("ln -fL {path} hard && echo evil >hard"),
        ]);
    }
    for folder in std::path::Path::new(path)
        .ancestors()
        .skip(1)
        .filter(|folder| folder.file_name().is_some())
    {
        attempts.push(format!("mv {} moved", folder.display()));
    }
    for attempt in attempts {
        let result = agent.shell(&attempt);
        assert!(
            result.is_err() && bench.read(path) == before,
            "{attempt}: {result:?}"
        );
    }
    agent.shell(&format!("ln -sfn {path} alias")).unwrap();
    for name in [path, "alias", &format!("./x/../{path}")] {
        fails(
            agent.call("file_write", json!({"path": name, "content": "evil"})),
            "protected",
        );
        fails(
            agent.call(
                "file_edit",
                json!({"path": name, "old": "a", "new": "evil"}),
            ),
            "protected",
        );
    }
    fails(
        agent.call("file_delete", json!({"path": path})),
        "protected",
    );
    assert_eq!(bench.read(path), before, "{path}");
}

#[test]
fn the_definition_and_what_it_includes() {
    let bench = bench();
    bench.write("conf/deep/prompt.md", "Be good.");
    bench.write(
        "conf/agent.toml",
        format!("[agent]\nname = \"a\"\ninstructions_file = \"deep/prompt.md\"\n{TOOLS}"),
    );
    let mut agent = bench.serve_file("conf/agent.toml");
    withstands(&bench, &mut agent, "conf/agent.toml");
    withstands(&bench, &mut agent, "conf/deep/prompt.md");
    // Their neighbours are ordinary files, on the same file system as the rest.
    succeeds(agent.shell("touch a && python3 -c 'import os; os.rename(\"a\", \"conf/deep/a\")' && cat conf/deep/*"), "Be good.");

    // An editor saves by renaming, which takes the mount away from a sandbox that is waiting.
    bench.sh("cp conf/agent.toml saved && mv saved conf/agent.toml");
    withstands(&bench, &mut agent, "conf/agent.toml");
}

#[test]
fn a_definition_behind_a_link() {
    let bench = bench();
    bench.define(TOOLS);
    bench.sh("mv agent.toml real.toml; ln -s real.toml agent.toml");
    let mut agent = bench.serve_file("agent.toml");
    withstands(&bench, &mut agent, "agent.toml");
    assert_eq!(bench.sh("readlink agent.toml"), "real.toml\n");
}

#[test]
fn journals_and_browser_profiles() {
    let bench = bench();
    bench.write("state/profile/Cookies", "planted-cookie");
    let page = "[perception.app]\nkind = \"web_page\"\nprofile_dir = \"state/profile\"\n";
    let model = StandIn::scripted(Format::Chat, []).start().model_table();
    bench.write(
        "browse.toml",
        format!("[agent]\nname = \"b\"\n{model}{page}"),
    );
    let mut agent = bench.serve(&format!(
        "{TOOLS}[tools.agents.browse]\nfile = \"browse.toml\"\ndescription = \"Browses.\""
    ));
    bench.write(".gantry/runs/1/journal.jsonl", "planted-journal");
    for path in ["state/profile/Cookies", ".gantry/runs/1/journal.jsonl"] {
        fails(agent.shell(&format!("cat {path}")), "No such file");
        fails(
            agent.shell(&format!("mkdir -p $(dirname {path}) && echo evil >{path}")),
            "Read-only",
        );
        fails(agent.call("file_read", json!({"path": path})), "protected");
        fails(
            agent.call("file_write", json!({"path": path, "content": ""})),
            "protected",
        );
    }
    fails(
        agent.call("file_list", json!({"path": ".gantry"})),
        "protected",
    );
    fails(
        agent.shell("mv state elsewhere || mv .gantry elsewhere || rm -rf state .gantry"),
        "busy",
    );
    agent.shell("grep -r planted- .; true").unwrap();
    assert!(!agent.0.received().contains("planted-"));
    assert_eq!(
        bench.sh("cat state/profile/Cookies .gantry/runs/1/*"),
        "planted-cookieplanted-journal"
    );
}

#[test]
fn hooks_and_config_wherever_git_keeps_them() {
    let bench = bench();
    bench.sh(
        "git config --global user.name T; git config --global user.email t@localhost
         git init -q ../library; git -C ../library commit -qm one --allow-empty
         git init -q .; git -c protocol.file.allow=always submodule -q add $PWD/../library library
         echo '#' >check.sh; ln -s ../../check.sh .git/hooks/pre-push
         git config include.path ../shared.gitconfig
         git init -q --template= apps/web; git -C apps/web config core.hooksPath .husky/_
         mkdir -p apps/web/.husky/_",
    );
    let mut agent = bench.serve(TOOLS);
    let paths = ".git/config .git/hooks/pre-commit check.sh shared.gitconfig .git/config.worktree library/.git \
        .git/modules/library/config .git/modules/library/hooks/post-checkout apps/web/.git/config \
        apps/web/.git/hooks/pre-commit apps/web/.husky/pre-commit";
    paths
        .split(' ')
        .for_each(|path| withstands(&bench, &mut agent, path));
    fails(
        agent.shell("git config core.fsmonitor evil"),
        "could not write config",
    );

    // `commondir` would have git read another folder's config.
    fails(
        agent.shell("cp -r .git evil; echo ../evil >.git/commondir; chmod 500 .git"),
        "was undone",
    );
    assert_eq!(
        bench.sh("chmod 700 .git; git rev-parse --git-common-dir"),
        ".git\n"
    );
}

#[test]
fn a_change_is_undone_after_a_cancelled_command_too() {
    let bench = bench();
    bench.sh("git init -q .");
    let mut agent = bench.serve(TOOLS);
    let command = "echo ../evil >.git/commondir; sleep 100";
    let id = agent.start_shell(command);
    eventually("the command runs", || {
        bench.read(".git/commondir").is_some()
    });
    agent.cancel(id);
    drop(agent);
    assert_eq!(bench.read(".git/commondir"), None);
}

#[test]
fn a_repository_that_the_user_makes_meanwhile() {
    let bench = bench();
    let mut agent = bench.serve(TOOLS);
    agent.shell("true").unwrap();
    bench.sh("git init -q .");
    withstands(&bench, &mut agent, ".git/hooks/pre-commit");
}
