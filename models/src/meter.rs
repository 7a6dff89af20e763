//! Every try at a model is paid for out of the budget and recorded, however it ends.

use std::sync::Arc;
use std::time::Instant;

use matins_config::{Role, say};
use matins_store::{ModelCall, RunId, Spender, Spending, Store, Unit};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use crate::budget::{Budget, Reservation};
use crate::price::Rate;
use crate::provider::{Failure, Offer, Usage};

/// A provider's own search bills the pages that it read as input, and a fee in dollars.
const SEARCH_TOKENS: usize = 30_000;
const SEARCH_FEE: f64 = 0.01;

pub struct Meter<'a> {
    pub store: &'a Store,
    pub budget: &'a Arc<Budget>,
    pub spender: &'a Spender,
    pub run: RunId,
    pub role: Role,
}

/// One try. Dropped after it has begun and before it is finished, it is recorded as cancelled.
pub struct Reading<'a> {
    pub usage: Usage,
    /// The tokens that have been seen, for a provider that ends up reporting none.
    pub written: u64,
    pub most_output: Option<u64>,
    pub is_modest: bool,
    meter: &'a Meter<'a>,
    model: String,
    rate: Rate,
    fee: f64,
    input: usize,
    started: Option<Instant>,
    reservation: Option<Reservation>,
}

impl Meter<'_> {
    pub async fn reserve(&self, model: String, rate: Rate, offer: Offer<'_>) -> Result<Reading<'_>, Failure> {
        let searches = offer.request.searches;
        let input = offer.request.tokens() + if searches { SEARCH_TOKENS } else { 0 };
        let fee = if searches && rate.unit == Unit::Dollars { SEARCH_FEE } else { 0.0 };
        let reserved = self.budget.reserve(self.spender, rate, rate.most_for_input(input) + fee, offer).await;
        let reserved = reserved.map_err(|error| say!("cap-unchecked", cause = error)).flatten();
        let reservation = reserved.map_err(|sentence| Failure::OverBudget { sentence })?;
        Ok(Reading {
            usage: Usage::default(),
            written: 0,
            most_output: reservation.most_output,
            is_modest: reservation.is_modest,
            meter: self,
            model,
            rate,
            fee,
            input,
            started: None,
            reservation: Some(reservation),
        })
    }
}

impl Reading<'_> {
    pub fn begin(&mut self) {
        self.started = Some(Instant::now());
    }

    pub async fn finish(mut self, ok: bool) {
        if let Some(written) = self.record(if ok { "ok" } else { "failed" }) {
            let _ = written.await;
        }
    }

    /// A call that was turned away at once costs nothing. Any other was billed, whether or not it said so.
    fn cost(&self, outcome: &str) -> f64 {
        let Usage { input, cache_read, cache_write, output } = self.usage;
        match input.max(cache_read).max(cache_write).max(output) {
            0 if outcome == "failed" && self.written == 0 => 0.0,
            0 => self.fee + self.rate.cost(Usage { input: self.input as u64, output: self.written, ..self.usage }),
            _ => self.fee + self.rate.cost(self.usage),
        }
    }

    /// Writes in a task of its own, which a cancelled caller cannot interrupt.
    fn record(&mut self, outcome: &str) -> Option<JoinHandle<()>> {
        let (reservation, started) = self.reservation.take().zip(self.started)?;
        let call = ModelCall {
            run: self.meter.run,
            model: self.model.clone(),
            role: format!("{:?}", self.meter.role).to_lowercase(),
            input_tokens: self.usage.input,
            cache_read_tokens: self.usage.cache_read,
            cache_write_tokens: self.usage.cache_write,
            output_tokens: self.usage.output,
            millis: started.elapsed().as_millis() as u64,
            outcome: outcome.to_owned(),
            spending: Spending { amount: self.cost(outcome), ..reservation.spending.clone() },
        };
        let store = self.meter.store.clone();
        Some(Handle::try_current().ok()?.spawn(async move {
            if let Err(error) = store.record_model_call(&call).await {
                tracing::warn!(model = call.model, "could not record a model call: {error:#}");
            }
            drop(reservation);
        }))
    }
}

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        self.record("cancelled");
    }
}
