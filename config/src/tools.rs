//! `[tools]`.

use std::num::NonZeroU64;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use url::{Origin, Url};

use crate::fields::{folders, origins, web_address};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ToolSettings {
    /// Folders whose files the model may read.
    #[serde(deserialize_with = "folders")]
    pub read: Vec<PathBuf>,
    /// Folders whose files it may also change.
    #[serde(deserialize_with = "folders")]
    pub write: Vec<PathBuf>,
    /// Those that may be fetched though they are private or local.
    #[serde(deserialize_with = "origins")]
    #[schemars(with = "Vec<String>")]
    pub origins: Vec<Origin>,
    #[serde(deserialize_with = "web_address")]
    #[schemars(with = "Option<String>")]
    pub searxng: Option<Url>,
    /// Names of tools. A `*` at the end stands for any ending.
    pub forbid: Vec<String>,
    /// For which a command may run.
    pub seconds: Option<NonZeroU64>,
}
