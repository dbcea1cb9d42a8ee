//! Goes on with a run from its journal.

use std::path::Path;
use std::time::Duration;

use gantry_view::ref_of;
use serde_json::Value;

use super::GantryEngine;
use crate::journal::{Journal, StoredRun};
use crate::run::RunState;
use crate::{Content, EventKind, Outcome, Secrets, StartError};

/// What to do if the definition is not the one that the run began with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnChange {
    /// Do not resume, and name the tables that differ.
    Refuse,
    /// Go on with the definition as it is now.
    Accept,
}

impl GantryEngine {
    /// Goes on with the run in `folder`. No finished action is repeated, and one whose outcome is
    /// unknown is reported to the model as such. A run that had its answer just gives it again.
    pub async fn resume(
        &self,
        folder: impl AsRef<Path>,
        on_change: OnChange,
    ) -> Result<Outcome, StartError> {
        let (journal, stored) = Journal::reopen(folder.as_ref())?;
        let first_ref = last_ref(&stored) + 1;
        let elapsed = stored
            .events
            .last()
            .and_then(|event| Duration::try_from_secs_f64(event.at_ms / 1000.0).ok());
        let mut state = RunState::default();
        stored
            .events
            .into_iter()
            .for_each(|event| state.apply(event.kind));
        if let Some(answer) = state.verdict.clone() {
            let (usage, dollars, run) = (
                state.spent.usage,
                state.spent.dollars,
                Some(journal.id().to_owned()),
            );
            return Ok(Outcome {
                answer,
                steps: state.steps(),
                usage,
                dollars,
                run,
                flow: None,
            });
        }

        if let Some(directory) = stored
            .header
            .directory
            .as_ref()
            .filter(|then| then.is_dir() && std::env::current_dir().ok().as_ref() != Some(then))
        {
            return Err(StartError::setup(format!(
                "the run's folders are relative to {}: resume it from there",
                directory.display()
            )));
        }
        let now = self.stored_definition(&Secrets::read(&self.definition, None)?);
        let changed = changed_tables(&stored.header.definition, &now);
        if state.flow.is_some() && changed.contains(&"flow") {
            return Err(StartError::setup(
                "the flow has changed while the run was partway through it: start a new run",
            ));
        }
        if on_change == OnChange::Refuse && !changed.is_empty() {
            return Err(StartError::Changed(changed.join(", ")));
        }

        let meter = self.meter().after(state.spent, elapsed.unwrap_or_default());
        let mut engine = if state.brief.flow.is_none() {
            self.clone().without_flow()
        } else {
            self.clone()
        };
        engine.caller.protected.hide(stored.folder);
        let mut run = engine.assemble(engine.decider()?, meter, first_ref).await?;
        for (name, source) in run.session.viewer.sources().sources() {
            if let Some(url) = state.urls.get(name) {
                // If the page is gone, the next observation shows where the source is instead.
                let _ = self.cancel.run_until_cancelled(source.reopen(url)).await;
            }
        }
        let brief = engine.brief(&run, state.brief.task.clone(), state.brief.inputs.clone());
        (run.state, run.journal) = (state, Some(journal));
        Ok(run.finish(EventKind::Resumed(brief), &self.cancel).await)
    }
}

fn changed_tables<'a>(then: &Value, now: &'a Value) -> Vec<&'a str> {
    let tables = now.as_object().into_iter().flatten();
    tables
        .filter(|(name, table)| then[name] != **table)
        .map(|(name, _)| name.as_str())
        .collect()
}

/// The highest ref that the model may have seen, so that none is given to another element.
fn last_ref(stored: &StoredRun) -> u64 {
    let shown = stored.events.iter().filter_map(|event| match &event.kind {
        EventKind::Observed { content, .. } => Some(Content::text_of(content)),
        EventKind::Called { result, .. } => Some(Content::text_of(&result.content)),
        _ => None,
    });
    let highest = |text: String| {
        text.split_whitespace()
            .filter_map(|word| ref_of(word)?[1..].parse::<u32>().ok())
            .max()
    };
    shown.filter_map(highest).max().unwrap_or(0).into()
}
