//! `[dev]`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::{Hours, Span};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DevSettings {
    /// Tasks start only within these hours.
    pub window: Option<Hours>,
    /// How often a change may be written and verified.
    pub attempts: std::num::NonZeroU32,
    pub time: Span,
    /// In US dollars.
    pub budget: f64,
    /// Added and removed.
    pub lines: usize,
    pub engine: DevEngine,
    pub engine_model: Option<String>,
    #[schemars(with = "Option<String>")]
    pub engine_url: Option<Url>,
    pub engine_key_env: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DevEngine {
    BuiltIn,
    ClaudeCode,
    Codex,
}

impl Default for DevSettings {
    fn default() -> Self {
        Self {
            window: None,
            attempts: std::num::NonZeroU32::MIN.saturating_add(2),
            time: Span(Duration::from_hours(1)),
            budget: 1.0,
            lines: 1500,
            engine: DevEngine::BuiltIn,
            engine_model: None,
            engine_url: None,
            engine_key_env: None,
        }
    }
}
