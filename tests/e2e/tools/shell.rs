//! Output, exit status, time limits and processes, with the sandbox and without.

use gantry_tests::eventually;
use gantry_tests::processes::{Process, processes_with};
use gantry_tests::workbench::{Served, Workbench};

use super::{bench, fails, succeeds, unique_seconds};

fn in_both_modes(keys: &str, test: impl Fn(&Workbench, &mut Served)) {
    for sandbox in ["auto", "none"] {
        let bench = bench().env(
            "PLANTED",
            "it's \"$(touch pwned)\"; `touch pwned` \\ *\nend",
        );
        test(
            &bench,
            &mut bench.serve(&format!("[tools.shell]\nsandbox = \"{sandbox}\"\n{keys}")),
        );
    }
}

/// Three sleepers: a plain child, one in a session of its own, and an orphan of that kind.
fn sleepers(seconds: &str) -> String {
    format!(
        "trap '' TERM HUP; sleep {seconds} & setsid sleep {seconds} & (setsid sleep {seconds} &);"
    )
}

#[test]
fn it_is_a_real_shell_and_always_shows_the_status() {
    in_both_modes("", |bench, agent| {
        let piped =
            agent.shell("printf 'b\\na\\n' | sort; echo é >&2; echo x >/dev/stdout; printf end");
        assert_eq!(piped.unwrap(), "a\nb\né\nx\nend\n[exit status 0]");
        assert_eq!(
            agent.shell("echo no; exit 3").unwrap_err(),
            "no\n[exit status 3]"
        );
        assert_eq!(agent.shell("").unwrap(), "[exit status 0]");
        fails(agent.shell("echo 'unclosed"), "[exit status 2]");
        fails(agent.shell("-x"), "[exit status 127]");
        fails(agent.shell("kill -9 $$"), "[exit status 137]");
        fails(agent.shell("kill -INT $$; sleep 5"), "[exit status 130]");
        fails(agent.shell("kill 0; sleep 5"), "[exit status 143]");
        fails(agent.shell("a\0b"), "NUL");
        fails(agent.shell(&"x".repeat(200_000)), "at most");
        succeeds(
            agent.shell(&format!("echo {} | wc -c", "x".repeat(120_000))),
            "120001",
        );

        agent.shell("cd /; export KEPT=1; umask 777").unwrap();
        succeeds(
            agent.shell("echo $PWD/$KEPT."),
            &format!("{}.", bench.path("").display()),
        );
    });
}

#[test]
fn long_output_keeps_its_head_and_tail() {
    in_both_modes("max_output_chars = 8", |_, agent| {
        let cut = "1\n2\n\n[588887 bytes dropped: use grep, head or tail to see less]\n000\n[exit status 0]";
        assert_eq!(agent.shell("seq 100000").unwrap(), cut);
        assert_eq!(
            agent.shell("printf 語語語語語語語語").unwrap(),
            "語語語語語語語語\n[exit status 0]"
        );
        succeeds(agent.shell("head -c 3000000 /dev/urandom"), "bytes dropped");
    });
}

#[test]
fn nothing_waits_for_input() {
    in_both_modes("", |_, agent| {
        assert_eq!(
            agent.shell("cat; read line || echo none").unwrap(),
            "none\n[exit status 0]"
        );
        fails(agent.shell("cat /dev/tty"), "exit status 1");
    });
}

#[test]
fn endless_output_times_out_in_constant_memory() {
    in_both_modes("timeout = 3", |_, agent| {
        let gantry = Process(agent.0.pid());
        let peak_mb = || gantry.memory_mb("VmHWM").unwrap();
        let before = peak_mb();
        let result = agent.shell("echo first; cat /dev/zero").unwrap_err();
        assert!(
            result.starts_with("first\n")
                && result.contains("timed out after 3s")
                && result.len() < 2200
        );
        assert!(peak_mb() - before < 10.0);
    });
}

#[test]
fn a_timeout_ends_the_whole_tree() {
    in_both_modes("timeout = 3", |_, agent| {
        let seconds = unique_seconds();
        fails(
            agent.shell(&format!("{} printf started; wait", sleepers(&seconds))),
            "started\n[no exit status: timed out",
        );
        assert!(processes_with(&seconds).is_empty());
        succeeds(agent.shell("echo again"), "again");
    });
}

#[test]
fn background_children_neither_hang_the_call_nor_survive_it() {
    in_both_modes("", |_, agent| {
        let seconds = unique_seconds();
        succeeds(
            agent.shell(&format!("{} sleep 0.3; echo left", sleepers(&seconds))),
            "left\n[background processes were ended",
        );
        assert!(processes_with(&seconds).is_empty());
        succeeds(agent.shell("yes & sleep 0.1"), "[exit status 0]");
        assert_eq!(agent.shell("echo quiet").unwrap(), "quiet\n[exit status 0]");
    });
}

#[test]
fn no_process_survives_gantry_being_killed() {
    in_both_modes("", |_, agent| {
        let seconds = unique_seconds();
        agent.start_shell(&(sleepers(&seconds) + "wait"));
        eventually("the sleepers start", || processes_with(&seconds).len() == 3);
        agent.0.kill();
        eventually("the sleepers are gone", || {
            processes_with(&seconds).is_empty()
        });
    });
}

#[test]
fn a_cancelled_call_ends_its_processes_at_once() {
    in_both_modes("timeout = 200", |_, agent| {
        let seconds = unique_seconds();
        let id = agent.start_shell(&(sleepers(&seconds) + "wait"));
        eventually("the sleepers start", || processes_with(&seconds).len() == 3);
        agent.cancel(id);
        eventually("the sleepers are gone", || {
            processes_with(&seconds).is_empty()
        });
        assert_eq!(agent.shell("echo next").unwrap(), "next\n[exit status 0]");
    });
}

#[test]
fn the_environment_holds_only_what_is_declared() {
    in_both_modes(
        "pass_env = [\"CARGO_PKG_NAME\"]\nenv = { MODE = \"a b\" }",
        |_, agent| {
            let variables = agent
                .shell("env | grep -E 'PLANTED|CARGO_PKG|MODE' | sort")
                .unwrap();
            assert_eq!(
                variables,
                "CARGO_PKG_NAME=gantry-tests\nMODE=a b\n[exit status 0]"
            );
        },
    );
}

#[test]
fn a_secret_is_data_and_is_there_only_when_named() {
    in_both_modes(
        "[secrets.pw]\nenv = \"PLANTED\"\ntools = [\"shell_run\"]",
        |bench, agent| {
            let value = bench.sh("printf %s \"$PLANTED\"");
            agent
                .shell(
                    "printf '%s|' {{pw}} \"{{pw}}\" '{{pw}}' >out; cat >>out <<'EOF'\n{{pw}}\nEOF",
                )
                .unwrap();
            assert_eq!(
                bench.read("out").unwrap(),
                format!("{value}|{value}|{value}|{value}\n")
            );
            assert_eq!(bench.read("pwned"), None);
            succeeds(agent.shell("cat out"), "{{pw}}|{{pw}}|{{pw}}|{{pw}}\n");
            fails(agent.shell("env | grep -c pwned"), "0\n");
            succeeds(
                agent.shell(": {{pw}}; cat /proc/$$/cmdline | grep -ac 'p[w]ned' || true"),
                "0\n",
            );
        },
    );
}

#[test]
fn a_secret_that_is_for_another_tool_is_refused() {
    in_both_modes(
        "[tools.files]\n[secrets.pw]\nenv = \"PLANTED\"\ntools = [\"file_write\"]",
        |bench, agent| {
            fails(agent.shell("echo {{pw}} >out"), "refused");
            assert_eq!(bench.read("out"), None);
        },
    );
}
