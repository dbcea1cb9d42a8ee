//! From nothing to the first view of a page, with a kept profile or in a running browser.

use std::process::{Child, Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use gantry_runtime::gantry_agent;
use gantry_tests::eventually;
use gantry_tests::processes::signal;
use serde_json::json;

use super::page::Customers;
use super::player::Caller;
use super::{Interface, SCALES, Subject, Times};
use crate::copy::in_scratch;
use crate::measure::ms_since;
use crate::web::peers::{Peer, Tool, chromium};

/// As in `agents/attached.toml`.
const PORT: u16 = 27633;

#[gantry_agent("agents/profile.toml")]
struct ProfileAgent;

#[gantry_agent("agents/attached.toml")]
struct AttachedAgent;

pub fn run() -> Result<()> {
    in_scratch("starts", || {
        // Not while the peer is being timed.
        crate::web::installed()?;
        let (site, mut times) = (Customers::serve()?, Times::default());

        let subject = Subject::new("profile", ProfileAgent.agent().engine())?;
        let folder = std::path::absolute("playwright-profile")?;
        let flag = format!("--user-data-dir={}", folder.display());
        Start(&subject, &flag).time("From `profile_dir`", &site, &mut times)?;

        let _running = Running::start()?;
        let subject = Subject::new("attached", AttachedAgent.agent().engine())?;
        let flag = format!("--cdp-endpoint=http://127.0.0.1:{PORT}");
        Start(&subject, &flag).time("From `cdp_url`", &site, &mut times)?;

        times.print("Start and see a page");
        Ok(())
    })
}

/// Gantry's agent, and the flag with which Playwright MCP gets its browser in the same way.
struct Start<'a>(&'a Subject, &'a str);

impl Start<'_> {
    fn time(&self, label: &str, site: &Customers, times: &mut Times) -> Result<()> {
        // So that no timed start creates the profile, or is the browser's first visit.
        site.set_scale(1);
        for interface in [Interface::Mcp, Interface::Playwright] {
            self.visit(interface, site.url())?;
        }
        for interface in Interface::GANTRY.into_iter().chain([Interface::Playwright]) {
            for scale in SCALES {
                site.set_scale(scale);
                times.add(label, interface, scale, self.visit(interface, site.url())?);
            }
        }
        Ok(())
    }

    /// The milliseconds until `url` was seen.
    fn visit(&self, interface: Interface, url: &str) -> Result<f64> {
        let start = Instant::now();
        let mut caller: Box<dyn Caller> = if interface == Interface::Playwright {
            let (tool, home) = (Tool::Playwright, tempfile::tempdir()?);
            let mut command = tool.command_with(&home, self.1)?;
            Box::new(Peer::with(tool, &mut command, home))
        } else {
            self.0.start(interface)?
        };
        let (view, _) = caller.timed("browser_navigate", json!({ "url": url }))?;
        let ms = ms_since(start);
        ensure!(view.contains("Customers"), "{view}");
        // The next to attach finds the tab as this one did.
        caller.timed("browser_navigate", json!({ "url": "about:blank" }))?;
        Ok(ms)
    }
}

/// A Chromium that listens on [`PORT`] until it is dropped.
struct Running(Child);

impl Running {
    fn start() -> Result<Self> {
        let mut command = Command::new(chromium()?);
        command
            .args(["--headless", "--no-sandbox", "--user-data-dir=running"])
            .args(["--disable-background-networking", "--window-size=1280,720"])
            .args([&format!("--remote-debugging-port={PORT}"), "about:blank"])
            .stdout(Stdio::null())
            .stderr(std::fs::File::create("chromium.log")?);
        let running = Self(command.spawn()?);
        // Its own word, because whatever else answers on the port may be somebody's browser.
        let listening = format!("listening on ws://127.0.0.1:{PORT}/");
        eventually(&format!("Chromium is {listening}"), || {
            std::fs::read_to_string("chromium.log").is_ok_and(|log| log.contains(&listening))
        });
        Ok(running)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        signal("TERM", [self.0.id()]);
        _ = self.0.wait();
    }
}
