//! Gantry's benchmarks: `gantry-bench [TOPIC...]` prints Markdown tables, for every topic by default.

mod chart;
mod commands;
mod compiler;
mod copy;
#[cfg(all(feature = "desktop", target_os = "linux"))]
mod desktop;
mod engine;
mod interfaces;
mod measure;
mod otlp;
mod shell;
mod web;

use anyhow::{Result, bail};

type Topic = (&'static str, fn() -> Result<()>);

#[rustfmt::skip]
const TOPICS: &[Topic] = &[
    ("browser", web::browser::run),
    ("floor", web::floor::run),
    ("names", web::names::run),
    ("pages", interfaces::pages::run),
    ("calls", interfaces::calls::run),
    ("jobs", interfaces::jobs::run),
    ("starts", interfaces::starts::run),
    ("steps", interfaces::steps::run),
    ("miniwob", web::miniwob::run),
    ("cost", web::cost::run),
    ("loop", engine::run),
    ("batch", web::batch::run),
    ("soak", web::soak::run),
    ("shell", shell::run),
    ("compiler", compiler::run),
    ("commands", commands::run),
    ("otlp", otlp::run),
    #[cfg(all(feature = "desktop", target_os = "linux"))]
    ("desktop", desktop::run),
    ("chart", chart::run),
];

fn main() -> Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<_> = TOPICS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        bail!(
            "no topic is called {unknown}; there are: {}",
            names.join(", ")
        );
    }
    for (name, run) in TOPICS {
        if wanted.is_empty() || wanted.iter().any(|topic| topic == name) {
            if copy::role().is_none() {
                println!("## {name}\n");
            }
            run()?;
        }
    }
    Ok(())
}
