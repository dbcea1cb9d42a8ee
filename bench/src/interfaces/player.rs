//! Making calls through any interface, and noting how long they take.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use gantry_tests::mcp::McpClient;
use serde_json::{Value, json};

use super::{Interface, Times};
use crate::measure::ms_since;
use crate::web::peers::Peer;

/// A way to call tools.
pub trait Caller {
    /// The result's text, and the milliseconds until a model could have read it.
    fn timed(&mut self, tool: &str, arguments: Value) -> Result<(String, f64)>;
}

impl Caller for McpClient {
    fn timed(&mut self, tool: &str, arguments: Value) -> Result<(String, f64)> {
        let start = Instant::now();
        let reply = self.call(tool, arguments);
        ensure!(!reply.is_error, "{tool} failed: {}", reply.text);
        Ok((reply.text, ms_since(start)))
    }
}

impl Caller for Peer {
    fn timed(&mut self, tool: &str, arguments: Value) -> Result<(String, f64)> {
        self.client.timed(tool, arguments)
    }
}

/// What a script makes its calls with.
pub struct Player<'a> {
    caller: Box<dyn Caller>,
    interface: Interface,
    scale: usize,
    times: &'a mut Times,
}

impl<'a> Player<'a> {
    pub(super) fn new(
        caller: Box<dyn Caller>,
        interface: Interface,
        scale: usize,
        times: &'a mut Times,
    ) -> Self {
        Self {
            caller,
            interface,
            scale,
            times,
        }
    }

    /// Makes a call that only prepares for another.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String> {
        Ok(self.caller.timed(tool, arguments)?.0)
    }

    /// Makes a call, and counts its time in the row `label`.
    pub fn time(&mut self, label: &str, tool: &str, arguments: Value) -> Result<String> {
        let (text, ms) = self.caller.timed(tool, arguments)?;
        self.times.add(label, self.interface, self.scale, ms);
        Ok(text)
    }

    /// Pins a window or tab while `work` uses the lens's id, and times each tool of lenses.
    pub fn under_lens(
        &mut self,
        kind: &str,
        title: &str,
        work: impl FnOnce(&mut Self, &str) -> Result<String>,
    ) -> Result<()> {
        let target = json!({ "kind": kind, "match": { "titleIncludes": title } });
        let arguments = json!({ "name": "bench", "target": target });
        let reply = self.time("Register a lens", "perception_register", arguments)?;
        let id = reply.split('"').find(|word| word.starts_with("perc-"));
        let id = id.with_context(|| format!("no lens in {reply}"))?;
        work(self, id)?;
        self.time("Read a lens", "perception_read", json!({ "lensId": id }))?;
        self.time("List lenses", "perception_list", json!({}))?;
        self.time(
            "Forget a lens",
            "perception_forget",
            json!({ "lensId": id }),
        )?;
        Ok(())
    }
}
