//! The four tools with which a model keeps lenses of its own.

use std::sync::Arc;

use async_trait::async_trait;
use gantry_spec::ENVELOPE_TOKENS;
use gantry_spec::catalog::Family;
use gantry_spec::{
    Fluent, Guard, GuardPolicy, LensConfig, LensMatch, LensTarget, LensToolsConfig, Salience,
    TargetKind,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Failure, Lenses};
use crate::{
    BoxError, Environment, StartError, ToolContext, ToolError, ToolOutput, ToolSpec, Toolset,
    parse_arguments,
};

const MAX_NAME_CHARS: usize = 80;

/// `perception_register`, `perception_read`, `perception_forget` and `perception_list`.
pub struct LensTools {
    lenses: Arc<Lenses>,
    tools: Vec<ToolSpec>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Register {
    name: String,
    target: Target,
    maintain: Option<Vec<Fluent>>,
    guards: Option<Vec<Guard>>,
    guard_policy: Option<GuardPolicy>,
    max_envelope_tokens: Option<u32>,
    salience: Option<Salience>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Target {
    kind: TargetKind,
    r#match: Match,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Match {
    title_includes: Option<String>,
    url_includes: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Named {
    lens_id: String,
    max_tokens: Option<u32>,
}

impl LensTools {
    /// The tools of `[tools.lenses]`. They pin the windows and tabs that the run's sources see.
    pub fn new(_config: &LensToolsConfig, env: &Environment) -> Result<Self, StartError> {
        Ok(Self {
            lenses: Lenses::of(env),
            tools: env.tools(Family::Lenses),
        })
    }

    async fn register(&self, arguments: Register) -> Result<Value, Failure> {
        let name = arguments.name.trim().to_owned();
        if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
            return Err(invalid(format!(
                "name must have 1 to {MAX_NAME_CHARS} characters"
            )));
        }
        let (id, seq) = self
            .lenses
            .register(&name, arguments.into_config()?)
            .await?;
        let hint = format!("Pass lensId \"{id}\" to an action to guard it.");
        Ok(
            json!({ "ok": true, "lensId": id, "seq": seq, "digest": format!("{id}@{seq}"), "name": name, "hint": hint }),
        )
    }

    async fn read(
        &self,
        Named {
            lens_id,
            max_tokens,
        }: Named,
    ) -> Result<Value, Failure> {
        let budget = budget("maxTokens", max_tokens)?;
        let mut slots = self.lenses.lock().await;
        let lens = self.lenses.used(&mut slots, &lens_id).await?;
        self.lenses.read(lens).await;
        let mut envelope = lens.envelope(&[], budget.unwrap_or(lens.config.max_envelope_tokens));
        if let Some(fields) = envelope.as_object_mut() {
            fields.shift_insert(0, "ok".to_owned(), true.into());
        }
        Ok(envelope)
    }
}

impl Register {
    fn into_config(self) -> Result<LensConfig, Failure> {
        let (
            kind,
            Match {
                title_includes,
                url_includes,
            },
        ) = (self.target.kind, self.target.r#match);
        match (kind, title_includes.as_deref(), url_includes.as_deref()) {
            (_, Some(""), _) | (_, _, Some("")) => {
                return Err(invalid("a match value must not be empty"));
            }
            (TargetKind::Window, None, _) | (TargetKind::Window, _, Some(_)) => {
                return Err(invalid(
                    "a window is matched by titleIncludes, and nothing else",
                ));
            }
            (TargetKind::BrowserTab, None, None) => {
                return Err(invalid("a tab needs urlIncludes, titleIncludes or both"));
            }
            _ => {}
        }
        // The defaults are those of a definition, so they are written once.
        let target = LensTarget {
            kind,
            r#match: LensMatch {
                title_includes,
                url_includes,
            },
        };
        let defaults: LensConfig =
            serde_json::from_value(json!({ "target": target })).map_err(invalid)?;
        Ok(LensConfig {
            maintain: self.maintain,
            guards: self.guards,
            guard_policy: self.guard_policy.unwrap_or(defaults.guard_policy),
            max_envelope_tokens: budget("maxEnvelopeTokens", self.max_envelope_tokens)?
                .unwrap_or(defaults.max_envelope_tokens),
            salience: self.salience.unwrap_or(defaults.salience),
            ..defaults
        })
    }
}

fn budget(key: &str, tokens: Option<u32>) -> Result<Option<u32>, Failure> {
    if tokens.is_some_and(|tokens| !ENVELOPE_TOKENS.contains(&tokens)) {
        return Err(invalid(format!(
            "{key} must be from {} to {}",
            ENVELOPE_TOKENS.start(),
            ENVELOPE_TOKENS.end()
        )));
    }
    Ok(tokens)
}

fn invalid(problem: impl ToString) -> Failure {
    Failure::new("InvalidArguments", problem)
}

#[async_trait]
impl Toolset for LensTools {
    async fn tools(&self) -> Result<Vec<ToolSpec>, BoxError> {
        Ok(self.tools.clone())
    }

    async fn call(
        &self,
        name: &str,
        arguments: Value,
        _context: &ToolContext<'_>,
    ) -> Result<ToolOutput, ToolError> {
        Ok(ToolOutput::text(
            self.answer(name, arguments).await?.to_string(),
        ))
    }
}

impl LensTools {
    pub(super) async fn answer(&self, name: &str, arguments: Value) -> Result<Value, ToolError> {
        Ok(match name {
            "perception_register" => self.register(parse_arguments(arguments)?).await?,
            "perception_read" => self.read(parse_arguments(arguments)?).await?,
            "perception_forget" => {
                let Named { lens_id, .. } = parse_arguments(arguments)?;
                json!({ "ok": true, "removed": self.lenses.forget(&lens_id).await?, "lensId": lens_id })
            }
            "perception_list" => {
                let lenses = self.lenses.list().await;
                json!({ "ok": true, "count": lenses.len(), "lenses": lenses })
            }
            _ => return Err(ToolError::unknown(name)),
        })
    }
}
