//! The tools that need no screen: files, the shell, MCP servers and another agent.

use std::process::Command;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use axum::http::StatusCode;
use axum::{Json, Router, routing};
use gantry_runtime::gantry_agent;
use gantry_tests::loopback::Loopback;
use gantry_tests::mcp::McpClient;
use serde_json::{Value, json};

use super::player::Player;
use super::{Interface, Subject, Times};
use crate::measure::gantry;

/// As in `agents/workspace.toml`.
const PORT: u16 = 27632;
pub const ROUNDS: usize = 7;
const USUAL_LINES: usize = 200;
const USUAL_FILES: usize = 100;

#[gantry_agent("agents/workspace.toml")]
struct WorkspaceAgent;

/// 10 kB of text, times `scale`.
pub fn text_of(scale: usize) -> String {
    (0..USUAL_LINES * scale)
        .map(|n| format!("line {n:05} of a text that is as long as source code\n"))
        .collect()
}

pub fn time_calls() -> Result<()> {
    std::fs::write(
        "reader.toml",
        "[agent]\nname = \"reader\"\n[tools.files]\nread_only = true",
    )?;
    let _server = reader_over_http()?;
    let subject = Subject::new("workspace", WorkspaceAgent.agent().engine())?;
    let mut times = Times::default();
    subject.play(&Interface::GANTRY, &mut times, |player, scale| {
        let (text, folder) = (text_of(scale), format!("folder-{scale}"));
        std::fs::create_dir_all(&folder)?;
        (0..USUAL_FILES * scale).try_for_each(|n| std::fs::write(format!("{folder}/{n}"), ""))?;
        (0..ROUNDS).try_for_each(|_| round(player, &text, &folder))
    })?;
    times.print("Other tools");
    Ok(())
}

/// Relays streamable HTTP to the same server that the agent also starts for itself.
fn reader_over_http() -> Result<Loopback> {
    let reader = McpClient::start(Command::new(gantry()?).args(["mcp", "reader.toml"]));
    let reader = Arc::new(Mutex::new(reader));
    let relay = async move |Json(request): Json<Value>| {
        let result = match request["method"].as_str() {
            Some("initialize") => json!({
                "protocolVersion": "2025-06-18",
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "relay", "version": "0" },
            }),
            Some(method @ ("tools/list" | "tools/call")) => {
                let mut reader = reader.lock().expect("the reader has not broken off");
                reader.request(method, request["params"].clone())
            }
            _ => return Err(StatusCode::ACCEPTED),
        };
        Ok(Json(
            json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }),
        ))
    };
    let routes = Router::new().route("/", routing::post(relay));
    Loopback::on(PORT, routes).with_context(|| format!("port {PORT}"))
}

fn round(p: &mut Player, text: &str, folder: &str) -> Result<()> {
    p.time(
        "Write a file",
        "file_write",
        json!({ "path": "text", "content": text }),
    )?;
    p.time(
        "Edit it",
        "file_edit",
        json!({ "path": "text", "old": "line 00100", "new": "edited" }),
    )?;
    p.time("Read it", "file_read", json!({ "path": "text" }))?;
    p.time(
        "Read it through an MCP server",
        "remote_file_read",
        json!({ "path": "text" }),
    )?;
    let read = p.time(
        "The same, over HTTP",
        "web_file_read",
        json!({ "path": "text" }),
    )?;
    ensure!(read.contains("edited"), "{read}");
    p.time("Read it through another agent's flow", "helper", json!({}))?;
    p.time(
        "Print it in the shell",
        "shell_run",
        json!({ "command": "cat text" }),
    )?;
    p.time(
        "The same, with a secret",
        "shell_run",
        json!({ "command": "echo {{token}}; cat text" }),
    )?;
    p.time("List a folder", "file_list", json!({ "path": folder }))?;
    p.time(
        "Delete a file, with approval",
        "file_delete",
        json!({ "path": "text" }),
    )?;
    Ok(())
}
