//! What a confined command can and cannot reach.

use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt as _;
use std::os::unix::net::{SocketAddr, UnixListener};

use super::{bench, fails, succeeds};

const SHELL: &str = "[tools.shell]\ntimeout = 300\n";

#[test]
fn it_writes_only_in_the_workspace_and_its_own_temporary_folder() {
    let bench = bench();
    let mut agent = bench.serve(SHELL);
    let home = bench.path("../home").display().to_string();
    for target in [
        "../escaped",
        &format!("{home}/escaped"),
        "/escaped",
        "/usr/escaped",
        "/etc/escaped",
        "/dev/escaped",
    ] {
        fails(agent.shell(&format!("echo x >{target}")), "escaped: ");
    }
    fails(
        agent.shell(&format!("ln -s {home} link && echo x >link/escaped")),
        "link/escaped: ",
    );
    fails(agent.shell("mount -o remount,rw /usr"), "mount");
    fails(agent.shell("unshare -Ur true"), "unshare failed");
    succeeds(
        agent.shell("grep CapEff /proc/self/status"),
        "0000000000000000",
    );

    // The temporary folder outlasts the sandbox, which a leftover process has rebuilt.
    agent
        .shell("echo a >here; echo b >/tmp/private; echo c >~/own; sleep 100 &")
        .unwrap();
    succeeds(agent.shell("cat here $TMPDIR/private ~/own"), "a\nb\nc\n");
    drop(agent);
    assert_eq!(bench.sh("cat here; find ../home ../tmp -mindepth 1"), "a\n");
}

#[test]
fn it_reads_toolchains_but_no_credentials() {
    let bench = bench();
    let home = bench.path("../home").display().to_string();
    let bench = bench.env("CARGO_HOME", format!("{home}/.cargo"));
    let planted = [
        ".ssh/id_ed25519",
        "notes.txt",
        ".cargo/credentials.toml",
        ".cargo/config.toml",
        ".nvm/.npmrc",
        ".gitconfig",
    ];
    planted
        .iter()
        .for_each(|name| bench.write(&format!("../home/{name}"), "# planted-token"));
    bench.write("../home/.cargo/registry/crate.rs", "public ");
    bench.write("../home/.nvm/nvm.sh", "too");
    bench.sh("ln -s ../home/.ssh keys");

    let mut agent = bench.serve(SHELL);
    succeeds(
        agent.shell(&format!(
            "cat {home}/.cargo/registry/crate.rs {home}/.nvm/nvm.sh"
        )),
        "public too",
    );
    fails(
        agent.shell(&format!("touch {home}/.cargo/registry/crate.rs")),
        "Read-only",
    );
    for name in planted {
        fails(agent.shell(&format!("cat {home}/{name}")), "cat: ");
    }
    fails(agent.shell("cat keys/id_ed25519"), "No such file");
    agent
        .shell(&format!(
            "grep -rs planted- {home} ~ /tmp /proc/*/root{home}; true"
        ))
        .unwrap();
    assert!(!agent.0.received().contains("planted-token"));
    fails(
        agent.shell(
            "test -e /etc/shadow || test -e /etc/ssh || test -e /var/log || test -e /run/user",
        ),
        "status 1",
    );
}

#[test]
fn credentials_stay_hidden_when_the_workspace_is_the_home_folder() {
    let bench = bench();
    bench.write("../home/.ssh/id_ed25519", "planted-token");
    bench.write("../home/.netrc", "planted-token");
    let mut agent =
        bench.serve("[tools.shell]\nworkspace = \"~\"\n[tools.files]\nworkspace = \"~\"");
    fails(
        agent.shell("cat .netrc .ssh/*; mv .ssh moved || echo key >.ssh/authorized_keys"),
        "Read-only",
    );
    fails(
        agent.call("file_read", serde_json::json!({"path": ".netrc"})),
        "protected",
    );
    assert!(!agent.0.received().contains("planted-token"));
}

#[test]
fn the_definition_can_open_more() {
    let bench = bench();
    bench.write("../data/in.txt", "input");
    bench.write("../results/old.txt", "");
    let mut agent = bench.serve(&format!(
        "{SHELL}readable = [\"../data\"]\nwritable = [\"../results\"]"
    ));
    agent.shell("cp ../data/in.txt ../results/out.txt").unwrap();
    fails(agent.shell("rm ../data/in.txt"), "Read-only");
    assert_eq!(bench.read("../results/out.txt").unwrap(), "input");

    // A credential is opened only by its own name.
    bench.write("../home/.netrc", "asked for");
    bench.write("../home/.ssh/config", "");
    let mut agent = bench.serve(&format!("{SHELL}readable = [\"~\", \"~/.netrc\"]"));
    fails(
        agent.shell("cat ../home/.netrc ../home/.ssh/config"),
        "asked forcat: ",
    );
    assert!(
        bench
            .refusal(&format!("{SHELL}readable = [\"~\", \"~/.ssh/config\"]"))
            .contains("is hidden")
    );

    bench.sh("ln -s ../home steered");
    assert!(
        bench
            .refusal(&format!("{SHELL}readable = [\"steered\"]"))
            .contains("give its real path")
    );
    assert!(
        bench
            .refusal(&format!("{SHELL}readable = [\"typo\"]"))
            .contains("does not exist")
    );
    assert!(
        bench
            .refusal(&format!("{SHELL}workspace = \"typo\""))
            .contains("is not a folder")
    );
}

#[test]
fn it_cannot_see_or_touch_other_processes() {
    let bench = bench().env("ANTHROPIC_API_KEY", "planted-token");
    let mut agent = bench.serve(SHELL);
    let gantry = agent.0.pid();
    fails(
        agent.shell("cat /proc/*/environ /proc/*/cmdline 2>&1 | grep -ac 'planted-[t]oken'"),
        "0\n",
    );
    fails(agent.shell(&format!("kill -0 {gantry}")), "No such process");
    // Nor the shell that starts the commands, through which one could outlast its call.
    fails(
        agent.shell("echo 'touch injected' >/proc/1/fd/0"),
        "Permission denied",
    );
    fails(agent.shell("head -c1 /proc/1/mem"), "Permission denied");
    succeeds(
        agent.shell("kill -9 1; kill 1; kill -STOP 1; echo alive"),
        "alive",
    );
    assert_eq!(bench.read("injected"), None);
}

#[test]
fn the_network_is_closed_unless_opened_and_local_sockets_always_are() {
    let bench = bench();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let (path, name) = (
        bench.path("../home/agent.sock"),
        format!("gantry-test-{}", std::process::id()),
    );
    let _named = UnixListener::bind(&path).unwrap();
    let _unnamed =
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let connect = |family: &str, address: String| {
        format!("python3 -c 'import socket; socket.socket(socket.{family}).connect({address})'")
    };
    let tcp = connect(
        "AF_INET",
        format!("(\"127.0.0.1\", {})", server.local_addr().unwrap().port()),
    );
    let by_path = connect("AF_UNIX", format!("{path:?}"));
    let by_name = connect("AF_UNIX", format!("\"\\0{name}\""));
    bench.sh(&format!("{tcp}; {by_path}; {by_name}"));

    let mut closed = bench.serve(SHELL);
    fails(closed.shell(&tcp), "ConnectionRefusedError");
    fails(closed.shell(&by_name), "ConnectionRefusedError");
    let mut open = bench.serve(&format!("{SHELL}network = true"));
    open.shell(&tcp).unwrap();
    fails(open.shell(&by_path), "FileNotFoundError");
    let kernel: Vec<u32> = bench
        .sh("uname -r")
        .split('.')
        .map_while(|part| part.parse().ok())
        .collect();
    if kernel[..2] >= [6, 12][..] {
        fails(open.shell(&by_name), "PermissionError");
    } else {
        open.shell(&by_name).unwrap();
    }
}

#[test]
fn git_cargo_and_python_work() {
    let bench = bench();
    bench.sh("git config --global user.name 'A \"B\" C'; git init -q .");
    let mut agent = bench.serve(SHELL);
    let git = "git add -A && git commit -qm one && git switch -qc next && echo 1 >f && git stash -uq && git stash pop -q";
    succeeds(
        agent.shell(&format!("{git} && git gc -q && git log --format=%an")),
        "A \"B\" C",
    );
    succeeds(
        agent.shell("git clone -q . own && cd own && git config core.editor ed && echo made"),
        "made",
    );
    succeeds(
        agent.shell("cd own && git config user.name Other && cd .. && rm -rf own"),
        "status 0",
    );
    // `itoa` is among Gantry's own dependencies, so the user's registry has it.
    let cargo =
        "cargo new -q --vcs none app && cd app && echo 'itoa = \"1\"' >>Cargo.toml && cargo run -q";
    succeeds(agent.shell(cargo), "Hello, world!");
    let python = "import multiprocessing as m, ssl, sqlite3, tempfile; tempfile.mkstemp(); print(m.Pool(1).map(abs, [-7]))";
    succeeds(
        agent.shell(&format!(
            "python3 -m venv --without-pip v && v/bin/python -c '{python}'"
        )),
        "[7]",
    );
}

#[test]
fn without_confinement_it_refuses_to_start_unless_told_to() {
    let bench = bench();
    let path = format!(
        "{}:{}",
        bench.path("bin").display(),
        bench.path("../home/bin").display()
    );
    bench.sh("mkdir bin ../home/bin; printf '#!/bin/sh\\n>ran' >bin/bwrap; chmod +x bin/bwrap");
    let bench = bench.env("PATH", path);
    let refusal = bench.refusal(SHELL);
    assert!(
        refusal.contains("install bubblewrap") && refusal.contains("sandbox = \"none\""),
        "{refusal}"
    );
    assert_eq!(
        bench.read("ran"),
        None,
        "a program in the workspace was trusted"
    );

    bench.sh("printf '#!/bin/sh\\necho no namespaces >&2' >../home/bin/bwrap; /bin/chmod +x ../home/bin/bwrap");
    let refusal = bench.refusal(SHELL);
    assert!(
        refusal.contains("cannot be confined here: no namespaces"),
        "{refusal}"
    );
    succeeds(
        bench
            .serve(&format!("{SHELL}sandbox = \"none\""))
            .shell("echo free"),
        "free",
    );
}
