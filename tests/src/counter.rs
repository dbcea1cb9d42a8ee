//! The smallest world that an agent can see and change: a list of numbers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use gantry_runtime::{
    BoxError, Content, GantryEngine, Image, Perception, PerceptionResult, ToolContext, ToolError,
    ToolOutput, ToolSpec, Toolset, async_trait,
};
use serde_json::{Value, json};

/// The table that declares a [`Counters`] as the source `board`.
pub const BOARD: &str = "[perception.board]\nkind = \"custom\"\n";

/// Eight counters. As a source it shows them; as a toolset it has `bump` (`ref`), `echo` (`text`),
/// `fail`, `crash`, `hang`, `picture` (`side`) and the destructive `reset`.
#[derive(Clone, Default)]
pub struct Counters {
    values: Arc<Mutex<[u32; 8]>>,
    closes: Arc<AtomicUsize>,
}

impl Counters {
    /// An engine for the agent whose definition goes on with `rest` after its name, wired to these.
    pub fn engine(&self, rest: &str) -> GantryEngine {
        let text = format!("[agent]\nname = \"counter\"\ntask = \"Count.\"\n{rest}");
        let checked = gantry_spec::check_text(&text, "counter.toml")
            .unwrap_or_else(|errors| panic!("{errors}"));
        let engine = GantryEngine::new(checked.definition).toolset(self.clone());
        if rest.contains(BOARD) {
            engine.source("board", self.clone())
        } else {
            engine
        }
    }

    /// Each counter's value.
    pub fn values(&self) -> [u32; 8] {
        *self.values.lock().expect("no panic while locked")
    }

    /// Adds one to a counter, from 0.
    pub fn bump(&self, index: usize) {
        self.values.lock().expect("no panic while locked")[index] += 1;
    }

    /// How often the source and the toolset were closed, together.
    pub fn closes(&self) -> usize {
        self.closes.load(Ordering::SeqCst)
    }

    /// The whole view.
    pub fn view(&self) -> String {
        let lines = self
            .values()
            .into_iter()
            .zip(1..)
            .map(|(value, n)| format!("e{n} button \"Counter {n}\" value=\"{value}\""));
        lines.collect::<Vec<_>>().join("\n")
    }
}

/// A square PNG of one shade.
pub fn square(side: u32, shade: u8) -> Image {
    let mut png = std::io::Cursor::new(Vec::new());
    let pixels = image::GrayImage::from_pixel(side, side, image::Luma([shade]));
    pixels
        .write_to(&mut png, image::ImageFormat::Png)
        .expect("memory takes any write");
    Image::new(png.into_inner()).expect("a PNG")
}

#[async_trait]
impl Perception for Counters {
    async fn observe(&self) -> Result<PerceptionResult, BoxError> {
        Ok(self.view().into())
    }

    async fn close(&self) {
        self.closes.fetch_add(1, Ordering::SeqCst);
    }
}

#[async_trait]
impl Toolset for Counters {
    async fn tools(&self) -> Result<Vec<ToolSpec>, BoxError> {
        let spec = |name| ToolSpec {
            destructive: name == "reset",
            ..ToolSpec::new(name, "A test tool.", json!({ "type": "object" }))
        };
        Ok(
            ["bump", "echo", "fail", "crash", "hang", "picture", "reset"]
                .map(spec)
                .into(),
        )
    }

    async fn call(
        &self,
        name: &str,
        arguments: Value,
        _: &ToolContext<'_>,
    ) -> Result<ToolOutput, ToolError> {
        match name {
            "bump" => {
                let number = arguments["ref"]
                    .as_str()
                    .and_then(|text| text.strip_prefix('e')?.parse::<usize>().ok());
                self.bump(
                    number
                        .filter(|n| (1..=8).contains(n))
                        .ok_or_else(|| ToolError::new("no such counter"))?
                        - 1,
                );
                Ok(ToolOutput::text("Bumped."))
            }
            "echo" => Ok(ToolOutput::text(
                arguments["text"].as_str().unwrap_or_default(),
            )),
            "picture" => {
                let image = square(arguments["side"].as_u64().unwrap_or(8) as u32, 0);
                Ok(ToolOutput {
                    content: vec![Content::Image(image)],
                    ..ToolOutput::default()
                })
            }
            "reset" => {
                *self.values.lock().expect("no panic while locked") = [0; 8];
                Ok(ToolOutput::text("Reset."))
            }
            "hang" => std::future::pending().await,
            "crash" => panic!("a planted panic"),
            _ => Err(ToolError::new("it did not work")),
        }
    }

    async fn close(&self) {
        self.closes.fetch_add(1, Ordering::SeqCst);
    }
}
