//! Tools and a source that are written in Rust, which the `gantry` command cannot have.

use std::sync::{Mutex, MutexGuard};

use anyhow::{Result, ensure};
use gantry_runtime::{
    BoxError, Perception, PerceptionResult, RustTools, async_trait, gantry_agent, gantry_tool,
};
use serde_json::json;

use super::player::Player;
use super::workspace::{ROUNDS, text_of};
use super::{Interface, SCALES, Subject, Times, traces};
use crate::measure::block_on;

const USUAL_CONTROLS: usize = 100;

fn view() -> MutexGuard<'static, String> {
    static VIEW: Mutex<String> = Mutex::new(String::new());
    VIEW.lock().expect("nothing panics with the lock")
}

/// Count the lines of a text.
#[gantry_tool]
fn count_lines(text: &str) -> usize {
    text.lines().count()
}

/// Show so many options on the board, of which one is chosen.
#[gantry_tool]
fn draw(options: usize, chosen: usize) {
    let state = |n| if n == chosen { " checked" } else { "" };
    *view() = (1..=options)
        .map(|n| format!("e{n} radio \"Option {n}\"{}\n", state(n)))
        .collect();
}

struct Board;

#[gantry_agent("agents/rust_side.toml", tools = [count_lines, draw])]
impl Board {
    #[perception]
    fn board() -> String {
        view().clone()
    }
}

#[async_trait]
impl Perception for Board {
    async fn observe(&self) -> Result<PerceptionResult, BoxError> {
        Ok(Self::board().into())
    }
}

pub fn serve() -> Result<()> {
    if traces::are_on() {
        traces::subscribe()?;
    }
    let (input, output) = (tokio::io::stdin(), tokio::io::stdout());
    block_on(async { Ok(Board.agent().engine().serve_mcp(input, output).await?) })
}

pub fn time_calls() -> Result<()> {
    let mut subject = Subject::new("rust_side", Board.agent().engine())?;
    let tools = RustTools::new().with::<count_lines>().with::<draw>();
    subject.loaded = subject.loaded.toolset(tools).source("board", Board);
    let interfaces = [Interface::Macro, Interface::Library, Interface::McpProgram];
    let mut times = Times::default();
    subject.play(&interfaces, &mut times, |p, scale| {
        pass_texts(p, scale, "Pass a text to a Rust tool")?;
        let options = USUAL_CONTROLS * scale;
        p.call("draw", json!({ "options": options, "chosen": 0 }))?;
        for chosen in 1..=ROUNDS {
            let arguments = json!({ "options": options, "chosen": chosen });
            let seen = p.time("Change a custom source, and see how", "draw", arguments)?;
            ensure!(seen.contains(&format!("{chosen}\" checked")), "{seen}");
        }
        Ok(())
    })?;
    // Last, because a subscriber cannot be taken away again.
    traces::subscribe()?;
    subject.play(&interfaces, &mut times, |p, scale| {
        pass_texts(p, scale, "Pass the text, with spans written to a file")
    })?;
    traces::ensure_calls(interfaces.len() * SCALES.len() * (1 + ROUNDS))?;
    times.print("Written in Rust");
    Ok(())
}

fn pass_texts(p: &mut Player, scale: usize, label: &str) -> Result<()> {
    let text = text_of(scale);
    p.call("draw", json!({ "options": 1, "chosen": 0 }))?;
    for round in 0..ROUNDS {
        // A run ends as stuck if it repeats a call.
        let arguments = json!({ "text": format!("{round}{text}") });
        p.time(label, "count_lines", arguments)?;
    }
    Ok(())
}
