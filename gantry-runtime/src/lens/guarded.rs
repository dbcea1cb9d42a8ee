//! The one path of every guarded action: attach the lenses, run their guards, and report afterwards.

use gantry_spec::{GuardPolicy, TargetKind};
use serde_json::{Map, Value, json};

use super::guards::Verdict;
use super::{Action, Lenses};
use crate::{Content, Redactor, ToolError, ToolOutput};

/// A refusal or failure, as the fields of a JSON result.
#[derive(Debug)]
pub(crate) struct Failure(Map<String, Value>);

impl Failure {
    pub(crate) fn new(code: &str, error: impl ToString) -> Self {
        Self(Map::new())
            .with("ok", false)
            .with("code", code)
            .with("error", error.to_string())
    }

    #[must_use]
    pub(crate) fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.insert(key.to_owned(), value.into());
        self
    }
}

impl From<Failure> for ToolError {
    fn from(failure: Failure) -> Self {
        Self::new(Value::Object(failure.0))
    }
}

/// One action, and the lenses that guard it.
pub(crate) struct Guarded<'a> {
    lenses: &'a Lenses,
    /// The declared lens first. Each id comes with what its guards said before the action.
    attached: Vec<(String, Vec<Verdict>)>,
    /// The lens that stopped the action.
    blocked_by: Option<usize>,
    /// Why a declared lens that blocks has no target.
    unbound: Option<Failure>,
    notes: Vec<String>,
}

impl<'a> Guarded<'a> {
    /// Attaches the toolset's `declared` lens, and the one named by `lensId`, which is taken out of `arguments`.
    pub(crate) async fn begin(
        lenses: &'a Lenses,
        declared: Option<&str>,
        arguments: &mut Value,
    ) -> Result<Self, Failure> {
        let mut guarded = Self {
            lenses,
            attached: Vec::new(),
            blocked_by: None,
            unbound: None,
            notes: Vec::new(),
        };
        let named = match arguments
            .as_object_mut()
            .and_then(|fields| fields.remove("lensId"))
        {
            None | Some(Value::Null) => None,
            Some(Value::String(id)) => Some(id).filter(|id| !id.is_empty()),
            Some(other) => Some(other.to_string()),
        };
        let mut slots = lenses.lock().await;
        if let Some((id, config)) = declared.and_then(|name| slots.declared(name)) {
            let policy = config.guard_policy;
            match lenses.used(&mut slots, &id).await {
                Ok(_) => guarded.attached.push((id, Vec::new())),
                Err(failure) if policy == GuardPolicy::Block => {
                    guarded.unbound = Some(failure.with("lensId", id))
                }
                Err(_) => guarded
                    .notes
                    .push(format!("the lens {id} has no target yet")),
            }
        }
        if let Some(id) =
            named.filter(|id| guarded.attached.iter().all(|(attached, _)| attached != id))
        {
            lenses.used(&mut slots, &id).await?;
            guarded.attached.push((id, Vec::new()));
        }
        Ok(guarded)
    }

    /// Whether any lens has a say.
    pub(crate) fn has_lens(&self) -> bool {
        !self.attached.is_empty() || self.unbound.is_some() || !self.notes.is_empty()
    }

    /// Lets an action that may bring up the declared lens's target go ahead without one.
    pub(crate) fn allow_unbound(&mut self) {
        self.unbound = None;
    }

    /// The identity of the target of the most specific lens of `kind`.
    pub(crate) async fn target(&self, kind: TargetKind) -> Option<Value> {
        let mut slots = self.lenses.lock().await;
        self.attached.iter().rev().find_map(|(id, _)| {
            slots
                .bound(id)
                .filter(|lens| lens.kind() == kind)
                .map(|lens| lens.target.identity.clone())
        })
    }

    /// Reads each lens afresh and runs its guards. An error means that the action must not run.
    pub(crate) async fn check(&mut self, action: &Action) -> Result<(), Failure> {
        if let Some(failure) = self.unbound.take() {
            return Err(failure);
        }
        let mut slots = self.lenses.lock().await;
        for (place, (id, before)) in self.attached.iter_mut().enumerate() {
            let lens = self.lenses.used(&mut slots, id).await?;
            self.lenses.read(lens).await;
            *before = lens.verdicts(action);
            before.retain(|verdict| action.is_gated_by(verdict.kind, lens.kind()));
            let failed = before.iter().find(|verdict| !verdict.ok);
            if let Some(failed) = failed.filter(|_| lens.config.guard_policy == GuardPolicy::Block)
            {
                self.blocked_by = Some(place);
                let failure = Failure::new(
                    "GuardFailed",
                    format!("{} failed, so nothing was done", failed.kind.name()),
                );
                return Err(failure
                    .with("lensId", id.as_str())
                    .with("guard", json!(failed)));
            }
            let remark = |verdict: &Verdict| {
                Some(format!(
                    "{}: {}",
                    verdict.kind.name(),
                    verdict.reason.as_ref()?
                ))
            };
            self.notes.extend(before.iter().filter_map(remark));
        }
        Ok(())
    }

    /// The result as JSON, with an envelope from a fresh reading. With no lens, `automatic` stands in its place.
    pub(crate) async fn report(
        self,
        outcome: Result<ToolOutput, Failure>,
        automatic: Option<Value>,
        redactor: &Redactor,
    ) -> Result<ToolOutput, ToolError> {
        let mut extra = Map::new();
        if !self.notes.is_empty() {
            extra.insert("notes".to_owned(), json!(self.notes));
        }
        let perception = match self.envelope().await {
            Some(envelope) => {
                extra.extend(
                    automatic
                        .filter(|_| outcome.is_err())
                        .map(|answer| ("guard".to_owned(), answer)),
                );
                Some(envelope)
            }
            None => automatic,
        };
        extra.extend(
            perception.map(|perception| ("post".to_owned(), json!({ "perception": perception }))),
        );
        // Inside JSON a quoted secret is escaped twice, and the call path would no longer recognise it.
        let to_text = |mut fields: Map<String, Value>| {
            fields.extend(extra);
            let mut result = Value::Object(fields);
            redactor.scrub_json(&mut result);
            result.to_string()
        };
        match outcome {
            Ok(mut output) => {
                let mut fields = Map::from_iter([("ok".to_owned(), true.into())]);
                fields.insert(
                    "result".to_owned(),
                    Content::text_of(&output.content).into(),
                );
                output
                    .content
                    .retain(|content| content.as_image().is_some());
                output.content.insert(0, Content::Text(to_text(fields)));
                Ok(output)
            }
            Err(Failure(fields)) => Err(ToolError::new(to_text(fields))),
        }
    }

    async fn envelope(&self) -> Option<Value> {
        let (id, before) = self
            .blocked_by
            .map_or(self.attached.last(), |place| self.attached.get(place))?;
        let mut slots = self.lenses.lock().await;
        let lens = slots.bound(id)?;
        self.lenses.read(lens).await;
        Some(lens.envelope(before, lens.config.max_envelope_tokens))
    }
}
