//! A blocking MCP client for a server on stdio, such as `gantry mcp`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use gantry_runtime::Image;
use serde_json::{Value, json};

/// A running server. Dropping this closes its input and waits for it to end. The methods panic if it breaks off.
pub struct McpClient {
    server: Child,
    output: BufReader<ChildStdout>,
    last_id: u64,
    received: String,
    /// What its user says to every question. With none, it cannot be asked.
    answer: Option<&'static str>,
    questions: Vec<String>,
}

/// The result of a tool call.
#[derive(Debug)]
pub struct Reply {
    /// Whether it was marked as a failure.
    pub is_error: bool,
    /// Its pieces of text, one a line.
    pub text: String,
    /// Its images.
    pub images: Vec<Image>,
}

impl McpClient {
    /// Starts the server and greets it.
    pub fn start(command: &mut Command) -> Self {
        Self::answering(command, None)
    }

    /// As [`Self::start`], for a user who gives each elicitation this `answer`, such as `accept`.
    pub fn answering(command: &mut Command, answer: Option<&'static str>) -> Self {
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("the server starts");
        let output = BufReader::new(server.stdout.take().expect("its output is piped"));
        let mut client = Self {
            server,
            output,
            last_id: 0,
            received: String::new(),
            answer,
            questions: Vec::new(),
        };
        let capabilities = answer.map_or(json!({}), |_| json!({ "elicitation": {} }));
        let about = json!({ "name": "gantry-tests", "version": "0" });
        client.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": about }),
        );
        client.notify("notifications/initialized", json!({}));
        client
    }

    /// The server's process id.
    pub fn pid(&self) -> u32 {
        self.server.id()
    }

    /// Every byte that the server has sent so far.
    pub fn received(&self) -> &str {
        &self.received
    }

    /// What the server has asked the user so far.
    pub fn questions(&self) -> &[String] {
        &self.questions
    }

    /// Ends the server with SIGKILL.
    pub fn kill(&mut self) {
        self.server.kill().expect("the server is our child");
    }

    /// Calls a tool.
    pub fn call(&mut self, name: &str, arguments: Value) -> Reply {
        let result = self.request(
            "tools/call",
            json!({ "name": name, "arguments": arguments }),
        );
        let pieces = |key| {
            result["content"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(move |piece| piece[key].as_str())
        };
        Reply {
            is_error: result["isError"] == true,
            text: pieces("text").collect::<Vec<_>>().join("\n"),
            images: pieces("data")
                .map(|data| Image::from_base64(data).expect("a valid image"))
                .collect(),
        }
    }

    /// Sends a notification.
    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// Sends a request without waiting for its result, and gives its id.
    pub fn post(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(
            &json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }),
        );
        self.last_id
    }

    /// Sends a request, and gives its result.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.post(method, params);
        loop {
            let mut line = String::new();
            self.output
                .read_line(&mut line)
                .expect("the server's output is text");
            self.received += &line;
            let mut message: Value =
                serde_json::from_str(&line).unwrap_or_else(|_| panic!("{method} got {line:?}"));
            if message["method"] == "elicitation/create" {
                self.questions
                    .extend(message["params"]["message"].as_str().map(String::from));
                let result = json!({ "action": self.answer, "content": {} });
                self.send(&json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }));
            } else if message["id"] == self.last_id && message.get("method").is_none() {
                assert!(message.get("error").is_none(), "{method} failed: {message}");
                return message["result"].take();
            }
        }
    }

    fn send(&mut self, message: &Value) {
        let input = self.server.stdin.as_mut().expect("its input is piped");
        input
            .write_all(format!("{message}\n").as_bytes())
            .expect("the server reads its input");
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        // Waiting closes its input first.
        _ = self.server.wait();
    }
}
