//! The lenses of one run: declared and registered alike.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use gantry_spec::{LensConfig, MAX_LENSES, TargetKind};
use serde_json::{Value, json};
use tokio::sync::{Mutex, MutexGuard};

use super::facts::Facts;
use super::{Failure, Finder, Lens, maintained};
use crate::Environment;

#[derive(Default)]
pub(crate) struct Lenses {
    finders: std::sync::Mutex<HashMap<TargetKind, Arc<dyn Finder>>>,
    slots: Mutex<Slots>,
    readings: AtomicU64,
}

#[derive(Default)]
pub(super) struct Slots {
    /// The least recently used first.
    live: Vec<Slot>,
    ids: u64,
}

struct Slot {
    number: u64,
    name: String,
    config: LensConfig,
    declared: bool,
    registered_at_ms: u64,
    /// A declared lens has none until it is first used.
    lens: Option<Lens>,
}

impl Slot {
    fn id(&self) -> String {
        format!("perc-{}", self.number)
    }
}

impl Slots {
    fn add(&mut self, name: &str, config: LensConfig, declared: bool) -> &mut Slot {
        self.ids += 1;
        let registered_at_ms = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .map_or(0, |since| since.as_millis() as u64);
        self.live.push_mut(Slot {
            number: self.ids,
            name: name.to_owned(),
            config,
            declared,
            registered_at_ms,
            lens: None,
        })
    }

    /// The id of the lens that the definition calls `name`.
    pub(super) fn declared(&self, name: &str) -> Option<(String, &LensConfig)> {
        self.live
            .iter()
            .find(|slot| slot.declared && slot.name == name)
            .map(|slot| (slot.id(), &slot.config))
    }

    /// The lens, if it is alive and bound.
    pub(super) fn bound(&mut self, id: &str) -> Option<&mut Lens> {
        self.live
            .iter_mut()
            .find(|slot| slot.id() == id)?
            .lens
            .as_mut()
    }
}

impl Lenses {
    /// The lenses of a run, which all its toolsets share.
    pub(crate) fn of(env: &Environment) -> Arc<Self> {
        let lenses = env.shared.get::<Self>();
        // Toolsets are built before any of them runs, so nobody else holds the lock.
        if let Some(mut slots) = lenses.slots.try_lock().ok().filter(|slots| slots.ids == 0) {
            for (name, config) in &env.definition.lenses {
                slots.add(name, config.clone(), true);
            }
        }
        lenses
    }

    /// Makes targets of `kind` available. The first offer stands.
    pub(crate) fn offer(&self, kind: TargetKind, finder: impl Finder + 'static) {
        crate::lock(&self.finders)
            .entry(kind)
            .or_insert_with(|| Arc::new(finder));
    }

    pub(super) async fn lock(&self) -> MutexGuard<'_, Slots> {
        self.slots.lock().await
    }

    /// Counts as a use of the lens, and binds a declared one that has no target yet.
    pub(super) async fn used<'a>(
        &self,
        slots: &'a mut Slots,
        id: &str,
    ) -> Result<&'a mut Lens, Failure> {
        let unknown = || {
            Failure::new(
                "LensNotFound",
                format!("there is no lens {id:?}; see perception_list"),
            )
        };
        let place = slots
            .live
            .iter()
            .position(|slot| slot.id() == id)
            .ok_or_else(unknown)?;
        let slot = slots.live.remove(place);
        let slot = slots.live.push_mut(slot);
        match &mut slot.lens {
            Some(lens) => Ok(lens),
            unbound => Ok(unbound.insert(
                self.bind(id.to_owned(), &slot.config, slot.declared)
                    .await?,
            )),
        }
    }

    pub(super) async fn read(&self, lens: &mut Lens) {
        lens.read(self.readings.fetch_add(1, Ordering::Relaxed) + 1)
            .await;
    }

    async fn bind(&self, id: String, config: &LensConfig, declared: bool) -> Result<Lens, Failure> {
        let finder = crate::lock(&self.finders).get(&config.target.kind).cloned();
        let found = match (finder, config.target.kind) {
            (Some(finder), _) => finder.find(&config.target.r#match).await,
            (None, TargetKind::Window) => Err("this agent does not see the desktop".to_owned()),
            (None, TargetKind::BrowserTab) => Err("this agent has no browser".to_owned()),
        };
        let target = found.map_err(|reason| {
            Failure::new(
                "TargetNotFound",
                format!("the lens has no target: {reason}"),
            )
        })?;
        let mut lens = Lens {
            id,
            config: config.clone(),
            declared,
            target,
            facts: Facts::new(),
            seq: 0,
        };
        self.read(&mut lens).await;
        Ok(lens)
    }

    /// The new lens's id, and the number of its first reading.
    pub(super) async fn register(
        &self,
        name: &str,
        config: LensConfig,
    ) -> Result<(String, u64), Failure> {
        let mut slots = self.lock().await;
        let mut lens = self.bind(String::new(), &config, false).await?;
        if slots.live.len() >= MAX_LENSES {
            let full = || {
                Failure::new(
                    "TooManyLenses",
                    format!("the definition declares all {MAX_LENSES} lenses; use one of them"),
                )
            };
            let oldest = slots
                .live
                .iter()
                .position(|slot| !slot.declared)
                .ok_or_else(full)?;
            slots.live.remove(oldest);
        }
        let slot = slots.add(name, config, false);
        lens.id = slot.id();
        let lens = slot.lens.insert(lens);
        Ok((lens.id.clone(), lens.seq))
    }

    /// Whether there was such a lens.
    pub(super) async fn forget(&self, id: &str) -> Result<bool, Failure> {
        let mut slots = self.lock().await;
        match slots.live.iter().position(|slot| slot.id() == id) {
            Some(place) if slots.live[place].declared => Err(Failure::new(
                "LensDeclared",
                format!("{id} is part of the agent's definition, and cannot be forgotten"),
            )),
            place => Ok(place.map(|place| slots.live.remove(place)).is_some()),
        }
    }

    pub(super) async fn list(&self) -> Vec<Value> {
        let slots = self.lock().await;
        let mut live: Vec<_> = slots.live.iter().collect();
        live.sort_by_key(|slot| slot.number);
        let describe = |slot: &Slot| {
            json!({
                "lensId": slot.id(),
                "name": slot.name,
                "target": slot.lens.as_ref().map_or("not bound yet", |lens| &lens.target.label),
                "guardPolicy": slot.config.guard_policy,
                "salience": slot.config.salience,
                "fluentCount": maintained(&slot.config).count(),
                "registeredAtMs": slot.registered_at_ms,
            })
        };
        live.into_iter().map(describe).collect()
    }
}
