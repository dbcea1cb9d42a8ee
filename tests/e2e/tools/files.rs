//! The file tools.

use serde_json::{Value, json};

use super::{bench, fails, succeeds};

const FILES: &str = "[tools.files]\n";

fn at(path: &str) -> Value {
    json!({"path": path})
}

fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({"path": path, "old": old, "new": new})
}

#[test]
fn write_read_edit_list_and_delete() {
    let bench = bench();
    let mut agent = bench.serve(FILES);
    agent
        .call(
            "file_write",
            json!({"path": "a/b/é.txt", "content": "one\ntwo\naaa\n"}),
        )
        .unwrap();
    succeeds(
        agent.call("file_edit", edit("a/b/é.txt", "two", "2")),
        "line 2",
    );
    fails(
        agent.call("file_edit", edit("a/b/é.txt", "aa", "b")),
        "more than once",
    );
    fails(
        agent.call("file_edit", edit("a/b/é.txt", "three", "3")),
        "does not occur",
    );
    fails(
        agent.call("file_edit", edit("a/b/é.txt", "", "3")),
        "is empty",
    );
    let absolute = bench.path("a/b/é.txt").display().to_string();
    assert_eq!(
        agent.call("file_read", at(&absolute)).unwrap(),
        "one\n2\naaa\n"
    );

    bench.write("a/forged\nline", "");
    assert_eq!(
        agent.call("file_list", at("a")).unwrap(),
        "b/\nforged\\nline (0 bytes)"
    );
    fails(agent.call("file_read", at("a")), "is a folder");
    fails(
        agent.call("file_write", json!({"path": "a", "content": ""})),
        "is a folder",
    );
    fails(agent.call("file_read", at("nothing")), "does not exist");
    fails(
        agent.call("file_read", json!({"file": "a"})),
        "bad arguments",
    );
    fails(agent.call("file_delete", at("a/b")), "not empty");
    agent.call("file_delete", at("a/b/é.txt")).unwrap();
    agent.call("file_delete", at("a/b")).unwrap();
    assert!(!bench.path("a/b").exists());
}

#[test]
fn no_path_leads_out() {
    let bench = bench();
    bench.write("../home/private.txt", "planted");
    bench.write("../ws-sibling/private.txt", "planted");
    bench.sh("ln -s ../home folder; ln -s $HOME/private.txt file; ln -s ../home/new dangling; ln -s loop loop");
    let mut agent = bench.serve(FILES);
    let absolute = bench.path("../home/private.txt").display().to_string();
    let paths = [
        "../home/private.txt",
        "../ws-sibling/private.txt",
        "x/../../home/private.txt",
        "folder/private.txt",
    ];
    for path in paths.into_iter().chain([
        &absolute,
        "file",
        "dangling",
        "folder/new/file",
        "folder/../home",
        "..",
    ]) {
        fails(agent.call("file_read", at(path)), "outside the workspace");
        fails(agent.call("file_list", at(path)), "outside the workspace");
        fails(
            agent.call("file_edit", edit(path, "planted", "x")),
            "outside the workspace",
        );
        fails(
            agent.call("file_write", json!({"path": path, "content": "x"})),
            "outside the workspace",
        );
    }
    paths
        .iter()
        .for_each(|path| fails(agent.call("file_delete", at(path)), "outside the workspace"));
    fails(agent.call("file_read", at("loop")), "symbolic links");
    fails(agent.call("file_read", at("a\0b")), "NUL");
    agent.call("file_delete", at("folder")).unwrap();
    assert_eq!(
        bench.sh("ls ../home; cat ../home/private.txt"),
        "private.txt\nplanted"
    );
}

#[test]
fn the_root_cannot_be_deleted_even_when_empty() {
    let bench = bench();
    bench.sh("mkdir empty");
    let mut agent = bench.serve("[tools.files]\nworkspace = \"empty\"");
    for path in [
        "",
        ".",
        "./",
        "x/..",
        "../empty",
        &bench.path("empty").display().to_string(),
    ] {
        fails(agent.call("file_delete", at(path)), "the workspace itself");
    }
    assert_eq!(
        agent.call("file_list", json!({})).unwrap(),
        "[the folder is empty]"
    );
}

#[test]
fn read_only_offers_nothing_that_writes() {
    let bench = bench();
    let tools = bench.serve("[tools.files]\nread_only = true").tools();
    assert_eq!(
        Vec::from_iter(tools.iter().filter(|name| name.starts_with("file_"))),
        ["file_read", "file_list"]
    );
}

#[test]
fn pages_add_up_to_the_file() {
    let bench = bench();
    let content = format!(
        "{}{}\n\n{}end",
        "short line\n".repeat(30),
        "語é".repeat(90),
        "x".repeat(99) + "\n"
    );
    bench.write("long.txt", &content);
    let mut agent = bench.serve(&format!("max_result_chars = 100\n{FILES}"));
    let (mut whole, mut arguments) = (String::new(), at("long.txt"));
    loop {
        let page = agent.call("file_read", arguments.clone()).unwrap();
        let Some((text, next)) = page
            .split_once("[more follows: use ")
            .or(page.split_once("\n[the line goes on: use "))
        else {
            break assert_eq!(whole + &page, content);
        };
        assert!(text.len() <= 100);
        whole += text;
        arguments = at("long.txt");
        for (key, number) in next
            .trim_end_matches(']')
            .split(' ')
            .filter_map(|pair| pair.split_once('='))
        {
            arguments[key] = number.parse::<u64>().unwrap().into();
        }
    }
    let two = agent.call(
        "file_read",
        json!({"path": "long.txt", "offset": 3, "limit": 2}),
    );
    assert_eq!(
        two.unwrap(),
        "short line\nshort line\n[more follows: use offset=5]"
    );
    fails(
        agent.call("file_read", json!({"path": "long.txt", "offset": 99})),
        "at line 34",
    );

    bench.sh("mkdir many; cd many; touch $(seq 10 29)");
    succeeds(
        agent.call("file_list", at("many")),
        "16 (0 bytes)\n[13 more: use offset=8]",
    );
    succeeds(
        agent.call("file_list", json!({"path": "many", "offset": 20})),
        "29 (0 bytes)",
    );
}

#[test]
fn what_is_not_text_is_named_and_never_hangs() {
    let bench = bench();
    bench.sh("mkfifo pipe; printf 'a\\0b\\0' >wide; touch empty");
    image::RgbImage::new(3, 2)
        .save(bench.path("picture.png"))
        .unwrap();
    let mut agent = bench.serve(FILES);
    fails(agent.call("file_read", at("pipe")), "not a regular file");
    fails(
        agent.call("file_write", json!({"path": "pipe", "content": ""})),
        "not a regular file",
    );
    fails(agent.call("file_read", at("wide")), "binary or UTF-16");
    succeeds(agent.call("file_read", at("empty")), "is empty");
    assert_eq!(
        agent.0.call("file_read", at("picture.png")).images[0].size(),
        (3, 2)
    );
}

#[test]
fn an_edit_changes_nothing_else() {
    let bench = bench();
    bench.write("run.bat", b"\xef\xbb\xbfone\r\ntwo\r\ncaf\xe9\r\n");
    bench.sh("chmod 750 run.bat; ln -s run.bat link; echo kept >locked; chmod 444 locked");
    let mut agent = bench.serve(FILES);
    agent
        .call("file_edit", edit("link", "one\ntwo", "1\n2"))
        .unwrap();
    assert_eq!(
        std::fs::read(bench.path("run.bat")).unwrap(),
        b"\xef\xbb\xbf1\r\n2\r\ncaf\xe9\r\n"
    );
    fails(
        agent.call("file_edit", edit("locked", "kept", "")),
        "read-only",
    );
    assert_eq!(
        bench.sh("stat -c %a run.bat; readlink link; ls -A"),
        "750\nrun.bat\nagent.toml\nlink\nlocked\nrun.bat\n"
    );
}

#[test]
fn a_reader_never_sees_half_a_write() {
    let bench = bench();
    let versions = ["a", "b"].map(|letter| letter.repeat(500_000));
    bench.write("big", &versions[0]);
    let mut agent = bench.serve(FILES);
    std::thread::scope(|scope| {
        let write = |round: usize| {
            agent.call(
                "file_write",
                json!({"path": "big", "content": versions[round % 2]}),
            )
        };
        let writer = scope.spawn(|| (0..10).map(write).all(|result| result.is_ok()));
        while !writer.is_finished() {
            assert!(versions.contains(&bench.read("big").unwrap()));
        }
        assert!(writer.join().unwrap());
    });
}
