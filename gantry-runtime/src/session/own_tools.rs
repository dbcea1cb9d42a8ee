//! The loop's own tools: `note`, `give_up`, `wait` and `read_more`.

use std::time::Duration;

use gantry_spec::catalog::Family;
use gantry_spec::catalog::core::{GIVE_UP, NOTE, READ_MORE};
use serde::Deserialize;
use serde_json::Value;

use super::Session;
use crate::{Environment, ToolError, ToolOutput, ToolSpec, parse_arguments};

const MAX_NOTE_CHARS: usize = 1000;
const MAX_WAIT_SECONDS: f64 = 86_400.0;

/// The run's state reads these three from the history of calls.
#[derive(Deserialize)]
pub(crate) struct Note {
    pub text: String,
}

#[derive(Deserialize)]
pub(crate) struct GiveUp {
    pub reason: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Wait {
    seconds: f64,
    pub until_change: Option<bool>,
}

#[derive(Deserialize)]
struct ReadMore {
    id: String,
    offset: usize,
}

/// `note` and `give_up` speak to the loop, so they are left out when there is none.
pub(super) fn specs(env: &Environment, in_loop: bool) -> Vec<ToolSpec> {
    let mut specs = env.tools(Family::Core);
    specs.retain(|spec| in_loop || ![NOTE, GIVE_UP].contains(&spec.name.as_str()));
    specs
}

impl Session {
    pub(super) async fn call_own(
        &mut self,
        name: &str,
        arguments: Value,
    ) -> Result<ToolOutput, ToolError> {
        let text = match name {
            NOTE => note(parse_arguments(arguments)?)?,
            GIVE_UP => parse_arguments::<GiveUp>(arguments).map(|_| "Stopping.".into())?,
            READ_MORE => {
                let ReadMore { id, offset } = parse_arguments(arguments)?;
                self.overflow.read(&id, offset)?
            }
            _ => self.wait(parse_arguments(arguments)?).await?,
        };
        Ok(ToolOutput::text(text))
    }

    async fn wait(
        &mut self,
        Wait {
            seconds,
            until_change,
        }: Wait,
    ) -> Result<String, ToolError> {
        if !(0.0..=MAX_WAIT_SECONDS).contains(&seconds) {
            return Err(ToolError::new(format!(
                "seconds must be from 0 to {MAX_WAIT_SECONDS}"
            )));
        }
        let until_change = until_change.unwrap_or(false);
        Ok(
            match self
                .viewer
                .wait(Duration::from_secs_f64(seconds), until_change)
                .await
            {
                true => "The view changed.".into(),
                false if until_change => format!("Nothing changed in {seconds} s."),
                false => format!("Waited {seconds} s."),
            },
        )
    }
}

fn note(Note { text }: Note) -> Result<String, ToolError> {
    if text.chars().count() > MAX_NOTE_CHARS {
        return Err(ToolError::new(format!(
            "not kept: a note holds at most {MAX_NOTE_CHARS} characters"
        )));
    }
    Ok("Noted.".into())
}
