//! The loop and the call path, through the library.

mod agents;
mod approval;
mod endings;
mod history;
mod seeing;
mod steps;

use gantry_runtime::testing::ScriptedModel;
use gantry_runtime::{GantryEngine, Job, Outcome};

async fn run(engine: GantryEngine, model: &ScriptedModel) -> Outcome {
    engine.model(model.clone()).run(Job::new()).await.unwrap()
}
