//! `gantry observe`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use gantry_runtime::{Content, Image, Preview};
use serde_json::json;

use crate::arguments::{Agent, Task};
use crate::{signals, terminal};

#[derive(Args)]
pub struct Observe {
    #[command(flatten)]
    agent: Agent,
    #[command(flatten)]
    task: Task,
}

impl Observe {
    pub async fn execute(self) -> Result<ExitCode> {
        let engine = self.agent.load()?.cancel_on(signals::cancel_on_signal()?);
        // The vocabulary takes as long to load as a browser to start.
        let vocabulary = tokio::task::spawn_blocking(tiktoken_rs::o200k_base_singleton);
        let Preview {
            brief,
            observation,
            failure,
            ..
        } = engine.preview(self.task.job()).await?;
        let images: Vec<_> = observation.iter().filter_map(Content::as_image).collect();
        let pictures: String = images.iter().map(|image| format!("\n{image:?}")).collect();
        let (view, tools) = (
            Content::text_of(&observation),
            json!(brief.tools).to_string(),
        );
        let names: Vec<_> = brief.tools.iter().map(|tool| tool.name.as_str()).collect();

        let vocabulary = vocabulary.await?;
        let count = |text: &str| vocabulary.encode_ordinary(text).len();
        let parts = [
            (
                "Instructions",
                count(&brief.instructions),
                brief.instructions,
            ),
            ("Tools", count(&tools), names.join(", ")),
            ("Task", count(&brief.task), brief.task),
            (
                "Observation",
                count(&view) + images.into_iter().map(Image::tokens).sum::<usize>(),
                view + &pictures,
            ),
        ];
        for (title, tokens, text) in parts.iter().filter(|(_, tokens, _)| *tokens > 0) {
            terminal::result(format_args!("# {title} ({tokens} tokens)\n{text}\n"))?;
        }
        let total: usize = parts.iter().map(|(_, tokens, _)| tokens).sum();
        let prices = engine
            .definition()
            .model
            .as_ref()
            .and_then(|model| model.prices.as_ref());
        let cost =
            prices.map(|prices| format!(", ${:.4} uncached", total as f64 * prices.input / 1e6));
        terminal::result(format_args!(
            "About {total} tokens in all (o200k_base){}.",
            cost.unwrap_or_default()
        ))?;
        match failure {
            Some(failure) => bail!(failure),
            None => Ok(ExitCode::SUCCESS),
        }
    }
}
