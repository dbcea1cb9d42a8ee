//! The model clients, against a strict stand-in for each wire format.

mod failures;
mod live;
mod replies;
mod strictness;

use gantry_runtime::providers::ModelClient;
use gantry_runtime::{Content, Model, ModelError, Reply, Request, ToolResult, ToolSpec, Turn};
use gantry_spec::ModelConfig;
use gantry_tests::counter::square;
use gantry_tests::stand_in::Answer;
use serde_json::json;

/// A conversation kept by hand, so that a client is tested without the loop.
struct Talk {
    client: ModelClient,
    instructions: String,
    tools: Vec<ToolSpec>,
    opening: Vec<Content>,
    turns: Vec<Turn>,
    caching: bool,
}

impl Talk {
    fn new(config: &ModelConfig) -> Self {
        let schema = json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]});
        Self {
            client: ModelClient::new(config).unwrap(),
            instructions: "You report the weather.".into(),
            tools: vec![ToolSpec::new(
                "weather",
                "Get the weather in a city.",
                schema,
            )],
            opening: vec![text("What is the weather in Zürich?")],
            turns: Vec::new(),
            caching: true,
        }
    }

    fn request(&self) -> Request<'_> {
        let Self {
            instructions,
            tools,
            opening,
            turns,
            caching,
            ..
        } = self;
        Request {
            instructions,
            tools,
            opening,
            turns,
            caching: *caching,
        }
    }

    async fn ask(&self) -> Result<Reply, ModelError> {
        self.client.reply(&self.request(), &|_| ()).await
    }

    /// Asks, and answers each call with "sunny".
    async fn step(&mut self) -> &mut Turn {
        let reply = self.ask().await.unwrap();
        let result = |id: &str| ToolResult {
            call_id: id.into(),
            content: vec![text("sunny")],
            is_error: false,
        };
        let results: Vec<_> = reply.calls.iter().map(|call| result(&call.id)).collect();
        let followup = Vec::from_iter(results.is_empty().then(|| text("Go on.")));
        self.turns.push(Turn {
            reply,
            results,
            followup,
            history_edited: false,
        });
        self.turns.last_mut().unwrap()
    }
}

fn text(text: &str) -> Content {
    Content::Text(text.into())
}

fn picture() -> Content {
    Content::Image(square(2, 0))
}

fn weather(city: &str) -> Answer {
    Answer::call("weather", json!({"city": city}))
}
