//! A run as its runner sees it: recorded steps, and a signal to stop.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use matins_store::{Provenance, Run, RunId, StepState, Store};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

/// Whether a step may be repeated after an interruption.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    Once,
}

pub enum Step<T> {
    /// It is recorded as started: do the work, then call [`Running::finish`].
    Begun,
    Finished(T),
    /// It has an effect and was interrupted, so nobody knows whether it happened.
    Unknown,
}

pub struct Running {
    pub run: Run,
    store: Store,
    stop: CancellationToken,
    steps: Mutex<HashMap<String, StepState>>,
}

impl Running {
    pub(crate) async fn load(store: Store, id: RunId, stop: CancellationToken) -> Result<Self> {
        let (run, steps) = tokio::try_join!(store.run(id), store.steps(id))?;
        if run.stop_asked {
            stop.cancel();
        }
        let steps = Mutex::new(steps.into_iter().map(|step| (step.name.clone(), step)).collect());
        Ok(Self { run, store, stop, steps })
    }

    /// Resolves once someone has asked the run to stop.
    pub async fn stopped(&self) {
        self.stop.cancelled().await;
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.is_cancelled()
    }

    /// What an earlier start of this run recorded under `name`.
    pub fn output<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.steps().get(name).and_then(|step| step.output.as_deref()).map(serde_json::from_str).transpose()?)
    }

    /// What its finished steps whose names begin with `prefix` recorded, in no order.
    pub fn outputs<T: DeserializeOwned>(&self, prefix: &str) -> Vec<T> {
        let steps = self.steps();
        let outputs =
            steps.values().filter(|step| step.name.starts_with(prefix)).filter_map(|step| step.output.as_deref());
        outputs.filter_map(|output| serde_json::from_str(output).ok()).collect()
    }

    pub async fn begin<T: DeserializeOwned>(
        &self,
        name: &str,
        effect: Effect,
        provenance: &Provenance,
    ) -> Result<Step<T>> {
        if let Some(output) = self.output(name)? {
            return Ok(Step::Finished(output));
        }
        if self.has_effect(name) {
            return Ok(Step::Unknown);
        }
        self.save(StepState { name: name.to_owned(), has_effect: effect == Effect::Once, output: None }, provenance)
            .await?;
        Ok(Step::Begun)
    }

    /// A name that starts with a dot marks a working copy, which is dropped when the run ends.
    pub async fn finish<T: Serialize>(&self, name: &str, output: &T, provenance: &Provenance) -> Result<()> {
        let output = Some(serde_json::to_string(output)?);
        self.save(StepState { name: name.to_owned(), has_effect: self.has_effect(name), output }, provenance).await
    }

    /// The steps whose names begin with `prefix`, that have an effect and never finished.
    pub fn cut_off(&self, prefix: &str) -> Vec<String> {
        let steps = self.steps();
        steps
            .values()
            .filter(|step| step.name.starts_with(prefix) && step.has_effect && step.output.is_none())
            .map(|step| step.name.clone())
            .collect()
    }

    pub fn had_effects(&self) -> bool {
        self.steps().values().any(|step| step.has_effect)
    }

    /// Forgets the steps that had no effect, so that the run can start over.
    pub async fn start_over(&self) -> Result<()> {
        self.store.discard_steps(self.run.id).await?;
        self.steps().retain(|_, step| step.has_effect);
        Ok(())
    }

    async fn save(&self, step: StepState, provenance: &Provenance) -> Result<()> {
        self.store.save_step(self.run.id, &step, provenance).await?;
        self.steps().insert(step.name.clone(), step);
        Ok(())
    }

    /// Whether a step of that name has begun that must not be repeated.
    pub fn has_effect(&self, name: &str) -> bool {
        self.steps().get(name).is_some_and(|step| step.has_effect)
    }

    fn steps(&self) -> MutexGuard<'_, HashMap<String, StepState>> {
        self.steps.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
