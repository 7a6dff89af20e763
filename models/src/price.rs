//! What a model's tokens cost.

use matins_config::{Amount, Price};
use matins_store::Unit;
use rig_core::catalog::ModelFacts;

use crate::provider::Usage;

/// For one token.
#[derive(Clone, Copy, Debug)]
pub struct Rate {
    pub unit: Unit,
    pub input: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    pub output: f64,
}

impl Rate {
    /// Without a price, the tokens themselves are counted.
    pub fn of(price: Option<Price>) -> Self {
        let Some(price) = price else {
            return Self { unit: Unit::Tokens, input: 1.0, cache_read: 1.0, cache_write: 1.0, output: 1.0 };
        };
        let each = |amount: Option<Amount>| amount.unwrap_or(price.input).0 / 1e6;
        let (cache_read, cache_write) = (each(price.cache_read), each(price.cache_write));
        Self { unit: Unit::Dollars, input: each(None), cache_read, cache_write, output: each(Some(price.output)) }
    }

    pub fn cost(&self, usage: Usage) -> f64 {
        let counts = [usage.input, usage.cache_read, usage.cache_write, usage.output];
        let rates = [self.input, self.cache_read, self.cache_write, self.output];
        counts.into_iter().zip(rates).map(|(count, rate)| count as f64 * rate).sum()
    }

    /// However much of it is cached.
    pub fn most_for_input(&self, tokens: usize) -> f64 {
        self.input.max(self.cache_read).max(self.cache_write) * tokens as f64
    }
}

/// The vendor's list price, as rig's catalogue has it.
pub fn listed(vendor: &str, model: &str) -> Option<Price> {
    let facts = ModelFacts::default();
    let listed = facts.for_model(vendor, model)?.pricing.as_ref()?;
    let (cache_read, cache_write) = (listed.cache_read.map(Amount), listed.cache_write.map(Amount));
    Some(Price { input: Amount(listed.input), output: Amount(listed.output), cache_read, cache_write })
}
