//! A scripted model, for testing agents without a provider.
//!
//! ```
//! use gantry_runtime::testing::ScriptedModel;
//! use gantry_runtime::{GantryEngine, Job, spec};
//! use serde_json::json;
//!
//! # #[tokio::main] async fn main() -> Result<(), gantry_runtime::StartError> {
//! let definition = spec::check_text("[agent]\nname = \"scribe\"", "scribe.toml")?.definition;
//! let model = ScriptedModel::new().call("note", json!({ "text": "six sevens" })).answer("42");
//! let outcome = GantryEngine::new(definition).model(model.clone()).run(Job::new().task("Multiply.")).await?;
//! assert_eq!(outcome.answer, Ok(json!("42")));
//! assert!(model.transcript().contains("Noted."));
//! # Ok(()) }
//! ```

use std::collections::VecDeque;
use std::fmt::Write as _;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use async_trait::async_trait;
use gantry_view::{quote, ref_of};
use regex::Regex;
use serde_json::Value;

use crate::perception::change;
use crate::{Content, Model, ModelError, OnText, Reply, Request, ToolCall, Turn};

type Line = Box<dyn FnOnce(&Request<'_>) -> Result<Reply, ModelError> + Send>;

#[derive(Default)]
struct Script {
    lines: VecDeque<Line>,
    requests: Vec<Value>,
    transcript: String,
}

/// Gives the replies that it was handed, in order, and keeps what it was sent. Clones share both.
#[derive(Clone, Default)]
#[must_use]
pub struct ScriptedModel(Arc<Mutex<Script>>);

impl ScriptedModel {
    /// A model with nothing to say yet. Asking it past the end of its script is an error.
    pub fn new() -> Self {
        Self::default()
    }

    /// Next, calls a tool.
    pub fn call(self, tool: &str, arguments: Value) -> Self {
        self.reply(calls([(tool, arguments)]))
    }

    /// Next, calls a tool with the `ref` of the newest line that it was shown which has this role
    /// and name.
    pub fn call_on(self, tool: &str, role: &str, name: &str, mut arguments: Value) -> Self {
        let (tool, role, name) = (tool.to_owned(), role.to_owned(), name.to_owned());
        self.respond(move |request| {
            let unseen =
                || ModelError::Rejected(format!("the script was shown no {role} {name:?}"));
            arguments["ref"] = find_ref(&text_of(request), &role, &name)
                .ok_or_else(unseen)?
                .into();
            Ok(calls([(tool.as_str(), arguments)]))
        })
    }

    /// Next, answers.
    pub fn answer(self, text: impl Into<String>) -> Self {
        self.reply(Reply {
            text: text.into(),
            ..Reply::default()
        })
    }

    /// Next, gives this reply. Calls without an id are given one.
    pub fn reply(self, reply: Reply) -> Self {
        self.respond(|_| Ok(reply))
    }

    /// Next, works out its reply, or fails, from the request.
    pub fn respond(
        self,
        line: impl FnOnce(&Request<'_>) -> Result<Reply, ModelError> + Send + 'static,
    ) -> Self {
        self.script().lines.push_back(Box::new(line));
        self
    }

    /// Every request so far, as JSON, with elapsed times masked so that runs can be compared.
    pub fn requests(&self) -> Vec<Value> {
        self.script().requests.clone()
    }

    /// What was new in each request, and each reply, as text that is fit for a snapshot.
    pub fn transcript(&self) -> String {
        mask_time(&self.script().transcript)
    }

    fn script(&self) -> MutexGuard<'_, Script> {
        crate::lock(&self.0)
    }
}

#[async_trait]
impl Model for ScriptedModel {
    async fn reply(
        &self,
        request: &Request<'_>,
        on_text: &OnText<'_>,
    ) -> Result<Reply, ModelError> {
        let line = {
            let mut script = self.script();
            let json = mask_time(&self.wire_body(request).to_string());
            script
                .requests
                .push(serde_json::from_str(&json).unwrap_or_default());
            let first = script.requests.len() == 1;
            write_request(&mut script.transcript, request, first);
            script.lines.pop_front()
        };
        let mut reply = line
            .ok_or_else(|| ModelError::Rejected("the script has no more replies".into()))?(
            request,
        )?;
        let mut script = self.script();
        for (index, call) in reply
            .calls
            .iter_mut()
            .enumerate()
            .filter(|(_, call)| call.id.is_empty())
        {
            call.id = format!("call_{}_{}", script.requests.len(), index + 1);
        }
        let said = reply
            .calls
            .iter()
            .map(|call| format!("{} {}", call.name, call.arguments));
        let said: Vec<_> = Some(reply.text.clone())
            .filter(|text| !text.is_empty())
            .into_iter()
            .chain(said)
            .collect();
        let _ = writeln!(script.transcript, "## model\n{}", said.join("\n"));
        drop(script);
        if !reply.text.is_empty() {
            on_text(&reply.text);
        }
        Ok(reply)
    }
}

/// A reply that makes these calls.
pub fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Reply {
    let call = |(name, arguments): (&str, Value)| ToolCall {
        id: String::new(),
        name: name.into(),
        arguments: arguments.to_string(),
    };
    Reply {
        calls: calls.into_iter().map(call).collect(),
        ..Reply::default()
    }
}

/// All the text that a request shows a model, oldest first, without instructions or its own words.
pub fn text_of(request: &Request<'_>) -> String {
    let answers = request.turns.iter().flat_map(|turn| {
        turn.results
            .iter()
            .map(|result| &result.content[..])
            .chain([&turn.followup[..]])
    });
    [request.opening]
        .into_iter()
        .chain(answers)
        .map(Content::text_of)
        .collect::<Vec<_>>()
        .join("\n")
}

/// The ref on the last line of `shown` that has this role and name, in a view or in its changes.
pub fn find_ref(shown: &str, role: &str, name: &str) -> Option<String> {
    let wanted = format!("{role} {}", quote(name));
    shown.lines().rev().find_map(|line| {
        let line = line.trim_start_matches(['+', '~', ' ']);
        let reference = ref_of(line)?;
        line[reference.len()..]
            .trim_start()
            .starts_with(&wanted)
            .then(|| reference.to_owned())
    })
}

/// The view of an agent's only source, worked out from `shown` as its model would: the last whole
/// view with the changes since then.
pub fn current_view(shown: &str) -> String {
    static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?s)(taken:\n|here\.\n)?<untrusted[^>\n]*>\n(.*?)\n</untrusted>")
    });
    let views = BLOCK
        .captures_iter(shown)
        .filter(|block| block.get(1).is_none());
    views.fold(String::new(), |view, block| match &block[2] {
        "unchanged" => view,
        body => body
            .strip_prefix("changes:\n")
            .map_or_else(|| body.to_owned(), |change| change::apply(&view, change)),
    })
}

fn mask_time(text: &str) -> String {
    static ELAPSED: LazyLock<Regex> = LazyLock::new(|| pattern(r"<untrusted elapsed=\d+s>"));
    ELAPSED
        .replace_all(text, "<untrusted elapsed=_s>")
        .into_owned()
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

fn write_request(transcript: &mut String, request: &Request<'_>, first: bool) {
    let mut section = |title: &str, contents: &[Content]| {
        let _ = writeln!(transcript, "## {title}");
        for content in contents {
            let _ = match content {
                Content::Text(text) => writeln!(transcript, "{text}"),
                Content::Image(image) => writeln!(transcript, "{image:?}"),
            };
        }
    };
    if first {
        let names: Vec<_> = request
            .tools
            .iter()
            .map(|tool| tool.name.as_str())
            .collect();
        section(
            "instructions",
            &[Content::Text(request.instructions.into())],
        );
        section("tools", &[Content::Text(names.join(", "))]);
    }
    let last = request.turns.last();
    if last.is_none_or(|turn| turn.history_edited) {
        section(
            if first { "user" } else { "user, after a cut" },
            request.opening,
        );
    }
    if let Some(Turn {
        results, followup, ..
    }) = last
    {
        for result in results {
            section(
                if result.is_error { "error" } else { "result" },
                &result.content,
            );
        }
        if !followup.is_empty() {
            section("user", followup);
        }
    }
}
