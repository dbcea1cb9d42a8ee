//! The floor of an observation: what it takes with all of Gantry's own work left out.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::sleep;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::browser::{BARE_FLAGS, BEFORE_A_CLICK, BETWEEN_LOOKS, TRIES};
use super::corpus::{Corpus, FORM, PAGES};
use super::peers::{Peer, Tool, chromium};
use crate::measure::{median, ms_since, table};

/// The machine's speed drifts, so the floor, Gantry and the fastest peer take turns on each page.
pub fn run() -> Result<()> {
    let (corpus, mut tab) = (Corpus::serve()?, Tab::open()?);
    let mut servers = [Peer::start(Tool::Gantry)?, Peer::start(Tool::Playwright)?];
    let mut counts = Vec::new();
    let mut floors = [const { Vec::new() }; 2];
    let mut observations = [const { Vec::new() }; 2];
    for page in PAGES {
        let url = corpus.url(&format!("{page}?tick"));
        for (server, times) in servers.iter_mut().zip(&mut observations) {
            server.navigate(&url)?;
            times.push(fastest(|| server.observe())?);
            server.navigate(&corpus.url(FORM))?;
        }
        let world = tab.load(&url)?;
        let count = tab.evaluate(&world, include_str!("floor.js"))?;
        counts.push(count.as_f64().context("no questions were counted")?);
        let ping = fastest(|| Ok(servers[0].client.request("ping", json!({}))))?;
        for (set, times) in floors.iter_mut().enumerate() {
            times.push(ping + fastest(|| tab.evaluate(&world, &format!("askAgain({set})")))?);
        }
        tab.load(&corpus.url(FORM))?;
    }
    tab.close()?;

    let [gantry, peer] = observations.map(median);
    let [all, looks] = floors.map(median);
    let floor = format!("The floor: answers to {} questions", median(counts));
    let rows = [
        (Tool::Playwright.name(), peer),
        (Tool::Gantry.name(), gantry),
        (&floor, all),
        ("… only to those for boxes and styles", looks),
    ];
    table(
        &["Taking turns, median page", "ms", "Times as fast"],
        &rows.map(|(what, ms)| vec![what.into(), format!("{ms:.1}"), format!("{:.1}", peer / ms)]),
    );
    Ok(())
}

/// Times `work` as an observation is timed.
fn fastest<T>(mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    (0..TRIES).try_fold(f64::MAX, |best, _| {
        sleep(BETWEEN_LOOKS);
        let start = Instant::now();
        work().map(|_| best.min(ms_since(start)))
    })
}

/// A bare Chromium's only tab, over its pipe.
struct Tab {
    browser: Child,
    messages: BufReader<ChildStdout>,
    session: Option<Value>,
    _profile: TempDir,
}

impl Tab {
    fn open() -> Result<Self> {
        let profile = tempfile::tempdir()?;
        let mut browser = Command::new("sh")
            .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 >/dev/null 2>&1"#])
            .arg(chromium()?)
            .args(BARE_FLAGS)
            .args(["--remote-debugging-pipe", "--no-startup-window"])
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut tab = Self {
            messages: BufReader::new(browser.stdout.take().context("no pipe")?),
            browser,
            session: None,
            _profile: profile,
        };
        let target = tab.call("Target.createTarget", json!({ "url": "about:blank" }))?;
        let flat = json!({ "targetId": target["targetId"], "flatten": true });
        tab.session = Some(tab.call("Target.attachToTarget", flat)?["sessionId"].take());
        let size = json!({ "width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": false });
        tab.call("Emulation.setDeviceMetricsOverride", size)?;
        tab.call("Page.enable", json!({}))?;
        Ok(tab)
    }

    /// Gives an isolated world in the loaded page.
    fn load(&mut self, url: &str) -> Result<Value> {
        let frame = self.call("Page.navigate", json!({ "url": url }))?["frameId"].take();
        self.next(|message| message["method"] == "Page.loadEventFired")?;
        sleep(BEFORE_A_CLICK);
        let mut world = self.call("Page.createIsolatedWorld", json!({ "frameId": frame }))?;
        Ok(world["executionContextId"].take())
    }

    fn evaluate(&mut self, world: &Value, script: &str) -> Result<Value> {
        let params = json!({ "expression": script, "contextId": world, "awaitPromise": true });
        let mut answer = self.call("Runtime.evaluate", params)?;
        ensure!(answer["exceptionDetails"].is_null(), "{answer}");
        Ok(answer["result"]["value"].take())
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let mut command = json!({ "id": 1, "method": method, "params": params });
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        let pipe = self.browser.stdin.as_mut().context("no pipe")?;
        pipe.write_all(format!("{command}\0").as_bytes())?;
        let mut reply = self.next(|message| message["id"] == 1)?;
        ensure!(reply["error"].is_null(), "{method}: {reply}");
        Ok(reply["result"].take())
    }

    fn next(&mut self, wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        for message in (&mut self.messages).split(0) {
            let message = serde_json::from_slice(&message?)?;
            if wanted(&message) {
                return Ok(message);
            }
        }
        anyhow::bail!("Chromium has gone")
    }

    /// Chromium exits when its pipe closes.
    fn close(mut self) -> Result<()> {
        self.browser.wait()?;
        Ok(())
    }
}
