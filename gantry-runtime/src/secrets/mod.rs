//! Values that the model names as `{{name}}` and never sees.

mod redact;

use std::ops::Range;

use gantry_spec::{Definition, ModelConfig};
use serde_json::Value;
use url::Url;

use crate::{StartError, ToolError};
pub use redact::{RedactingStream, Redactor};

/// A shorter key is a local server's dummy, and hiding it would mangle ordinary words.
pub(crate) const MIN_HIDDEN_KEY_LEN: usize = 8;

/// How a model writes the secret `name`.
pub(crate) fn placeholder(name: &str) -> String {
    format!("{{{{{name}}}}}")
}

struct Secret {
    name: String,
    value: String,
    tools: Vec<String>,
    origins: Vec<String>,
}

impl Secret {
    fn may_go_to(&self, tool: &str, origin: Option<&str>) -> bool {
        self.tools.iter().any(|own| own == tool)
            || self.origins.iter().any(|own| Some(own.as_str()) == origin)
    }
}

/// An agent's secrets, read from the environment when a run starts.
#[derive(Default)]
pub struct Secrets {
    declared: Vec<Secret>,
    /// Every name and value that `redactor` hides.
    hidden: Vec<(String, String)>,
    redactor: Redactor,
}

/// The secrets and keys of an agent and of those that it calls: any one's tools may come upon them.
fn collect_hidden(definition: &Definition, hidden: &mut Vec<(String, String)>) {
    for (name, secret) in &definition.secrets {
        let value = std::env::var(&secret.env).unwrap_or_default();
        // A value that was read from a file may end in a line break, which an echo of it lacks.
        hidden.extend([value.trim().to_owned(), value].map(|value| (name.clone(), value)));
    }
    let tokens = definition
        .tools
        .mcp
        .values()
        .filter_map(|server| server.bearer_token_env.as_deref());
    let variables = definition
        .model
        .iter()
        .filter_map(ModelConfig::key_env)
        .chain(tokens);
    let keys = variables.filter_map(crate::http::key_from);
    hidden.extend(
        keys.filter(|key| key.len() >= MIN_HIDDEN_KEY_LEN)
            .map(|key| ("api_key".into(), key)),
    );
    for agent in definition.tools.agents.values() {
        agent
            .definition
            .iter()
            .for_each(|called| collect_hidden(called, hidden));
    }
}

impl Secrets {
    /// An agent that is called as a tool also hides all that its `caller` does.
    pub(crate) fn read(definition: &Definition, caller: Option<&Self>) -> Result<Self, StartError> {
        let mut declared = Vec::new();
        for (name, config) in &definition.secrets {
            let value = std::env::var(&config.env)
                .ok()
                .filter(|value| !value.is_empty());
            let missing = || StartError::MissingSecret {
                name: name.clone(),
                variable: config.env.clone(),
            };
            let origin = |text: &String| {
                Url::parse(text)
                    .map_or_else(|_| text.clone(), |url| url.origin().ascii_serialization())
            };
            declared.push(Secret {
                name: name.clone(),
                value: value.ok_or_else(missing)?,
                tools: config.tools.clone(),
                // Every opaque origin is spelled "null", so that would match any sandboxed frame.
                origins: config
                    .origins
                    .iter()
                    .map(origin)
                    .filter(|origin| origin != "null")
                    .collect(),
            });
        }
        let mut hidden = caller.map_or_else(Vec::new, |caller| caller.hidden.clone());
        collect_hidden(definition, &mut hidden);
        hidden.sort();
        hidden.dedup();
        let pairs = hidden
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()));
        let redactor = Redactor::new(pairs.collect()).map_err(|_| StartError::SecretTooLong)?;
        Ok(Self {
            declared,
            hidden,
            redactor,
        })
    }

    /// Hides these secrets, and the model's key, in text.
    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// The name and value of each secret that `tool` may be given, in a frame of `origin` if it has
    /// one. For a source that must find them on a screen.
    pub fn allowed_for(
        &self,
        tool: &str,
        origin: Option<&str>,
    ) -> impl Iterator<Item = (&str, &str)> {
        self.declared
            .iter()
            .filter(move |secret| secret.may_go_to(tool, origin))
            .map(|secret| (secret.name.as_str(), secret.value.as_str()))
    }

    pub(crate) fn for_tool<'a>(&'a self, tool: &'a str) -> CallSecrets<'a> {
        CallSecrets {
            secrets: self,
            tool,
        }
    }
}

/// The secrets as one call sees them.
#[derive(Clone, Copy)]
pub struct CallSecrets<'a> {
    secrets: &'a Secrets,
    tool: &'a str,
}

/// A `{{name}}` in a text, and the value that it stands for.
pub struct SecretUse<'a> {
    /// Where it stands, braces included.
    pub at: Range<usize>,
    /// The secret's name.
    pub name: &'a str,
    /// The secret's value.
    pub value: &'a str,
}

impl<'a> CallSecrets<'a> {
    /// The secrets that `text` names, in order. `origin` is that of the frame which would receive
    /// them, if any. It is an error if one is declared neither for this tool nor for that origin.
    /// Braces around anything but a secret's name are plain text.
    pub fn uses(&self, text: &str, origin: Option<&str>) -> Result<Vec<SecretUse<'a>>, ToolError> {
        let mut uses = Vec::new();
        for secret in &self.secrets.declared {
            let Secret {
                name,
                value,
                tools,
                origins,
            } = secret;
            for (start, placeholder) in text.match_indices(&placeholder(name)) {
                if !secret.may_go_to(self.tool, origin) {
                    let destinations = [&tools[..], origins].concat().join(", ");
                    return Err(ToolError::new(format!(
                        "refused: {placeholder} may go only to {destinations}, not to {}",
                        origin.unwrap_or(self.tool)
                    )));
                }
                uses.push(SecretUse {
                    at: start..start + placeholder.len(),
                    name,
                    value,
                });
            }
        }
        uses.sort_by_key(|found| found.at.start);
        Ok(uses)
    }

    /// `text` with the values of its [`uses`](Self::uses) filled in, or `None` if it has none.
    pub fn fill(&self, text: &str, origin: Option<&str>) -> Result<Option<String>, ToolError> {
        let uses = self.uses(text, origin)?;
        let mut filled = text.to_owned();
        for found in uses.iter().rev() {
            filled.replace_range(found.at.clone(), found.value);
        }
        Ok((!uses.is_empty()).then_some(filled))
    }

    /// For a tool that shortens its own output: redact first.
    pub fn redactor(&self) -> &'a Redactor {
        &self.secrets.redactor
    }

    pub(crate) fn fill_json(&self, value: &mut Value) -> Result<(), ToolError> {
        match value {
            Value::String(text) => {
                if let Some(filled) = self.fill(text, None)? {
                    *text = filled;
                }
                Ok(())
            }
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.fill_json(item)),
            Value::Object(fields) => fields
                .values_mut()
                .try_for_each(|field| self.fill_json(field)),
            _ => Ok(()),
        }
    }
}
