//! A browser that a person has running, reached by `cdp_url`.
#![cfg(target_os = "linux")]

use std::io::{Read as _, Write as _};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use gantry_tests::eventually;
use gantry_tests::processes::signal;
use gantry_tests::site::Site;
use gantry_tests::workbench::Workbench;
use serde_json::json;

use super::{Driver, assert_has, assert_lacks, tables, workbench};

struct Running {
    child: Child,
    port: String,
    /// That of its WebSocket.
    path: String,
}

impl Running {
    fn at(url: &str, site: &Site, bench: &Workbench) -> Self {
        let mut command = bench.command("chromium");
        command.args([
            "--headless",
            "--no-sandbox",
            "--disable-background-networking",
            "--remote-debugging-port=0",
            "--user-data-dir=theirs",
            url,
        ]);
        let mut running = Self {
            child: command.stderr(Stdio::null()).spawn().unwrap(),
            port: String::new(),
            path: String::new(),
        };
        let address = || bench.read("theirs/DevToolsActivePort").unwrap_or_default();
        eventually("it listens", || {
            address().contains('\n') && !site.requests().is_empty()
        });
        let address = address();
        let (port, path) = address.split_once('\n').unwrap();
        (running.port, running.path) = (port.into(), path.into());
        running
    }

    /// Opens a tab in front, as its person would.
    fn open(&self, url: &str) {
        let mut stream = TcpStream::connect(format!("127.0.0.1:{}", self.port)).unwrap();
        write!(
            stream,
            "PUT /json/new?{url} HTTP/1.1\r\nHost: localhost\r\n\r\n"
        )
        .unwrap();
        stream.read_exact(&mut [0]).unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        signal("TERM", [self.child.id()]);
        _ = self.child.wait();
    }
}

#[test]
fn an_attached_browser_is_used_as_it_is_and_left_running() {
    let (site, bench) = (Site::start(), workbench());
    let url = site.page("<div id=tile>Tile</div><p id=out></p><script>tile.addEventListener('click', () => setTimeout(() => out.append('Done'), 200))</script>");
    let Running { port, path, .. } = &Running::at(&url, &site, &bench);
    let mut driver = Driver::start(
        &bench,
        &tables(&format!("cdp_url = \"http://127.0.0.1:{port}\"")),
    );
    driver.ok("wait", json!({ "text": "Tile" }));
    assert_has(&driver.view(), "clickable \"Tile\"");
    assert_has(&driver.click("Tile").text, "Done");
    drop(driver);
    let mut driver = Driver::start(
        &bench,
        &tables(&format!(
            "cdp_url = \"ws://127.0.0.1:{port}{path}\"\nurl = \"{}\"",
            site.page("Ours")
        )),
    );
    assert_lacks(&driver.view(), "Done");
    assert_has(&driver.ok("tab", json!({ "title": "#1" })), "Done");
}

#[test]
fn work_starts_in_the_front_tab_and_leaves_the_others_to_their_person() {
    let (site, bank, bench) = (Site::start(), Site::start(), workbench());
    let running = Running::at(&site.page("Behind"), &site, &bench);
    running.open(&site.page("<button onclick=\"innerText = 'Sent'\">Send</button>"));
    eventually("both tabs have loaded", || {
        site.requests().contains(&"/page/1".into())
    });
    let page = format!(
        "cdp_url = \"http://127.0.0.1:{}\"\nallowed_origins = [\"{}\"]",
        running.port,
        site.url("").trim_end_matches('/')
    );
    let mut driver = Driver::start(&bench, &tables(&page));
    driver.ok("wait", json!({ "text": "Send" }));

    running.open(
        &bank.page("<title>Bank</title><script>location = '/attachment?name=payslip.csv'</script>"),
    );
    eventually("the person has their download", || {
        bench.read("../home/Downloads/payslip.csv").is_some()
    });
    let clicked = driver.click("Send");
    assert!(!clicked.is_error, "{}", clicked.text);
    driver.ok("tab", json!({}));
    driver.ok("tab", json!({ "close": true }));
    assert_eq!(bench.read("payslip.csv"), None);
    for theirs in ["Bank", "payslip", &bank.url("")] {
        assert_lacks(driver.0.received(), theirs);
    }
}
