//! The browser, through `gantry mcp` and a real Chromium.

mod acting;
mod attached;
mod living;
mod navigating;
mod pages;
mod safety;
mod seeing;
mod turns;

use gantry_tests::mcp::{McpClient, Reply};
use gantry_tests::workbench::Workbench;
use serde_json::{Value, json};

use crate::command::workbench;

/// The tables of a browser agent, with more keys for its page.
fn tables(page: &str) -> String {
    format!(
        "[perception.page]\nkind = \"web_page\"\n{page}\n[tools.browser]\nweb_page = \"page\"\nfiles = \".\"\n"
    )
}

/// A served agent's browser tools, called without their prefix.
struct Driver(McpClient);

impl Driver {
    fn start(bench: &Workbench, definition: &str) -> Self {
        Self(bench.serve(definition).0)
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        self.0.call(&format!("browser_{tool}"), arguments)
    }

    #[track_caller]
    fn ok(&mut self, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, arguments);
        assert!(!reply.is_error, "{tool} failed: {}", reply.text);
        reply.text
    }

    #[track_caller]
    fn refused(&mut self, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, arguments);
        assert!(reply.is_error, "{tool} was not refused: {}", reply.text);
        reply.text
    }

    #[track_caller]
    fn open(&mut self, url: &str) -> String {
        self.ok("navigate", json!({ "url": url }))
    }

    #[track_caller]
    fn view(&mut self) -> String {
        self.ok("observe", json!({}))
    }

    fn try_find(&mut self, name: &str, within: Option<&str>) -> Result<String, String> {
        let found = self.call("find", json!({ "name": name, "within": within }));
        let mut starts = found
            .text
            .lines()
            .filter_map(|line| line.split_whitespace().next());
        let first = starts.find(|word| {
            word.strip_prefix('e')
                .is_some_and(|digits| digits.parse::<u64>().is_ok())
        });
        first
            .filter(|_| !found.is_error)
            .map(Into::into)
            .ok_or_else(|| found.text.clone())
    }

    /// `{"ref": ...}` for the best match.
    #[track_caller]
    fn at(&mut self, name: &str) -> Value {
        json!({ "ref": self.try_find(name, None).unwrap() })
    }

    #[track_caller]
    fn click(&mut self, name: &str) -> Reply {
        let target = self.at(name);
        self.call("click", target)
    }

    #[track_caller]
    fn fill(&mut self, name: &str, text: &str) -> Reply {
        let target = self.at(name);
        self.call("type", json!({ "ref": target["ref"], "text": text }))
    }
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
}

#[track_caller]
fn assert_lacks(text: &str, unwanted: &str) {
    assert!(!text.contains(unwanted), "{unwanted:?} is in:\n{text}");
}
