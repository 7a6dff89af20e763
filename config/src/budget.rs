//! `[budget]`, and what models cost.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::say;

/// A number that is neither negative nor infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Amount(pub f64);

impl TryFrom<f64> for Amount {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        if number.is_finite() && number >= 0.0 { Ok(Self(number)) } else { Err(say!("settings-bad-amount")) }
    }
}

/// In US dollars for a million tokens. Cached input costs the same as any other, unless it has a price of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: Amount,
    pub output: Amount,
    pub cache_read: Option<Amount>,
    pub cache_write: Option<Amount>,
}

/// In US dollars, and in tokens for models with no known price.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Caps {
    pub daily: Option<Amount>,
    pub monthly: Option<Amount>,
    pub daily_tokens: Option<Amount>,
    pub monthly_tokens: Option<Amount>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetSettings {
    daily: Option<Amount>,
    monthly: Option<Amount>,
    daily_tokens: Option<Amount>,
    monthly_tokens: Option<Amount>,
    /// By a role, or by a person's name or number.
    pub people: BTreeMap<String, Caps>,
    pub kinds: BTreeMap<RunKind, Caps>,
}

impl BudgetSettings {
    /// The daily and the monthly cap, where none is stated.
    pub const USUAL_DOLLARS: (f64, f64) = (5.0, 50.0);

    pub fn overall(&self) -> Caps {
        let Self { daily, monthly, daily_tokens, monthly_tokens, .. } = *self;
        Caps { daily, monthly, daily_tokens, monthly_tokens }
    }
}

/// What a model was called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, serde::Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RunKind {
    Chat,
    Learning,
    Indexing,
    Job,
    Diagnosis,
    Team,
    Report,
    Dev,
}

impl RunKind {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
