//! Fills a flow's `{input}` placeholders into a command, as text and never as syntax.

use gantry_spec::template::{self, Piece};
use serde_json::{Map, Value};

use super::placeholders;
use crate::ToolError;

/// A plain word goes in as it is. Any other value is set as a variable first, and referred to.
pub(crate) fn fill_command(
    template: &str,
    inputs: &Map<String, Value>,
) -> Result<String, ToolError> {
    let is_plain = |value: &str| {
        !value.is_empty()
            && value
                .chars()
                .all(|c| c.is_alphanumeric() || "-_./:@,+".contains(c))
    };
    let (mut assignments, mut command, mut uses) = (String::new(), String::new(), Vec::new());
    for (range, piece) in template::pieces(template) {
        let text = template::fill(&template[range], inputs);
        match piece {
            Piece::Input(name) if !is_plain(&text) => {
                let variable = format!("input_{name}");
                assignments += &format!("{variable}={}; ", placeholders::quote(&text));
                uses.push((command.len()..command.len() + 1, variable));
                command.push('_');
            }
            _ => command += &text,
        }
    }
    Ok(assignments + &placeholders::refer(&command, &uses)?)
}
