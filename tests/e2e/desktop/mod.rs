//! The desktop, with real GTK applications under Xvfb, through the real command.

mod examples;
mod guards;
mod input;
mod lenses;
mod seeing;

use std::process::Command;

use gantry_runtime::testing::find_ref;
use gantry_tests::desktop::{App, TestDesktop};
use gantry_tests::eventually;
use gantry_tests::mcp::{McpClient, Reply};
use serde_json::{Value, json};

use crate::command::GANTRY;

const SCREEN: &str = "[perception.screen]\nkind = 'desktop_screen'\n";
const EDITOR: &str = "[perception.editor]\nkind = 'desktop_ax_tree'\napp_name = 'mousepad'\n";
const FOCUSED: &str = "[perception.app]\nkind = 'desktop_ax_tree'\n";

fn desktop() -> TestDesktop {
    TestDesktop::start(1280, 800)
}

/// The form of the fixtures.
fn form(desktop: &TestDesktop) -> App {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/desktop/form.ui");
    desktop.launch(desktop.command("gtk-builder-tool").args(["preview", file]))
}

/// An editor with no accessibility tree, so that text must reach it as keys.
fn editor_for_keys(desktop: &TestDesktop, file: &str) -> App {
    desktop.open_with(file, &[("NO_AT_BRIDGE", "1")])
}

/// What an editor holds: a last key marks the end, and the file is saved as a person would.
fn saved(desktop: &TestDesktop, editor: &App, file: &str) -> String {
    desktop.activate(editor);
    desktop.xdotool(&["key", "ctrl+End", "numbersign", "ctrl+s"]);
    eventually("the file to be saved", || {
        let text = std::fs::read_to_string(desktop.folder().join(file)).ok()?;
        text.strip_suffix('#').map(str::to_owned)
    })
}

/// `gantry SUBCOMMAND` on a definition with these tables.
fn gantry(desktop: &TestDesktop, subcommand: &str, tables: &str) -> Command {
    std::fs::write(
        desktop.folder().join("agent.toml"),
        format!("[agent]\nname = 'desk'\n{tables}"),
    )
    .unwrap();
    let mut command = desktop.command(GANTRY);
    command.args([subcommand, "agent.toml"]);
    command
}

/// The tools of a definition, through `gantry mcp`.
struct Agent(McpClient);

impl Agent {
    /// With the desktop and lens tools. Keys at the start of `extra` go into `[tools.desktop]`.
    fn new(desktop: &TestDesktop, sources: &[&str], extra: &str) -> Self {
        let tables = format!(
            "{}[tools.lenses]\n[tools.desktop]\n{extra}",
            sources.concat()
        );
        Self(McpClient::start(
            gantry(desktop, "mcp", &tables).env("TEST_TOKEN", seeing::TOKEN),
        ))
    }

    #[track_caller]
    fn ok(&mut self, tool: &str, arguments: Value) -> Reply {
        let reply = self.0.call(tool, arguments);
        assert!(!reply.is_error, "{tool}: {}", reply.text);
        reply
    }

    /// The JSON of a call that must be refused.
    #[track_caller]
    fn refused(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.0.call(tool, arguments);
        assert!(reply.is_error, "{tool} was not refused: {}", reply.text);
        json_of(&reply)
    }

    /// The status with which the automatic guard refuses a call.
    #[track_caller]
    fn status(&mut self, tool: &str, arguments: Value) -> String {
        let refusal = self.refused(tool, arguments);
        refusal["post"]["perception"]["status"]
            .as_str()
            .unwrap_or_else(|| panic!("{refusal}"))
            .to_owned()
    }

    /// Observes until the view holds `text`.
    fn see(&mut self, text: &str) -> Reply {
        eventually(text, || {
            Some(self.0.call("desktop_observe", json!({})))
                .filter(|reply| reply.text.contains(text))
        })
    }

    fn find(&mut self, role: &str, name: &str) -> String {
        find_ref(&self.see(&format!("{role} {name:?}")).text, role, name).unwrap()
    }

    /// The ref of the one textbox, which has no name.
    fn document(&mut self) -> String {
        let view = self.see(" textbox").text;
        view.split(" textbox")
            .next()
            .unwrap()
            .split_whitespace()
            .last()
            .unwrap()
            .to_owned()
    }

    #[track_caller]
    fn click(&mut self, role: &str, name: &str) -> Reply {
        let reference = self.find(role, name);
        self.ok("mouse_click", json!({ "ref": reference }))
    }

    fn register(&mut self, title: &str, mut options: Value) -> Value {
        options["name"] = title.into();
        options["target"] = json!({ "kind": "window", "match": { "titleIncludes": title } });
        json_of(&self.ok("perception_register", options))["lensId"].take()
    }

    fn read(&mut self, lens: &Value) -> Value {
        json_of(&self.ok(
            "perception_read",
            json!({ "lensId": lens, "maxTokens": 500 }),
        ))
    }
}

/// The first line of a result; what changed in the view follows it.
#[track_caller]
fn json_of(reply: &Reply) -> Value {
    serde_json::from_str(reply.text.lines().next().unwrap_or_default())
        .unwrap_or_else(|_| panic!("{}", reply.text))
}

fn pixels(reply: &Reply) -> image::RgbImage {
    image::load_from_memory(reply.images[0].data())
        .unwrap()
        .to_rgb8()
}
