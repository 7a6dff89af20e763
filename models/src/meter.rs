//! The record of every try at a model, however it ends.

use std::time::Instant;

use matins_store::{ModelCall, RunId, Store};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use crate::Role;
use crate::provider::{Provider, Usage};

pub struct Meter<'a> {
    pub store: &'a Store,
    pub run: RunId,
    pub role: Role,
}

/// One try under way. Dropped unfinished, it is recorded as cancelled.
pub struct Reading<'a> {
    pub usage: Usage,
    meter: &'a Meter<'a>,
    provider: &'a dyn Provider,
    started: Option<Instant>,
}

impl Meter<'_> {
    pub fn start<'a>(&'a self, provider: &'a dyn Provider) -> Reading<'a> {
        Reading { usage: Usage::default(), meter: self, provider, started: Some(Instant::now()) }
    }
}

impl Reading<'_> {
    pub async fn finish(mut self, ok: bool) {
        if let Some(written) = self.record(if ok { "ok" } else { "failed" }) {
            let _ = written.await;
        }
    }

    /// Writes in a task of its own, which a cancelled caller cannot interrupt.
    fn record(&mut self, outcome: &str) -> Option<JoinHandle<()>> {
        let started = self.started.take()?;
        let call = ModelCall {
            run: self.meter.run,
            model: self.provider.name(),
            role: format!("{:?}", self.meter.role).to_lowercase(),
            input_tokens: self.usage.input,
            cache_read_tokens: self.usage.cache_read,
            cache_write_tokens: self.usage.cache_write,
            output_tokens: self.usage.output,
            millis: started.elapsed().as_millis() as u64,
            outcome: outcome.to_owned(),
        };
        let store = self.meter.store.clone();
        Some(Handle::try_current().ok()?.spawn(async move {
            if let Err(error) = store.record_model_call(&call).await {
                tracing::warn!(model = call.model, "could not record a model call: {error:#}");
            }
        }))
    }
}

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        self.record("cancelled");
    }
}
