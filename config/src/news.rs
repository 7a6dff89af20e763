//! `[news]`.

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewsSettings {
    /// RSS, Atom or JSON feeds.
    #[schemars(with = "Vec<String>")]
    pub feeds: Vec<Url>,
    pub prices: Vec<PriceSource>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PriceSource {
    pub name: String,
    /// It may hold `${NAME}`, which stands for a secret.
    pub url: String,
    /// A JSON pointer to the price. Without one, the answer's beginning is taken as it is.
    pub pointer: Option<String>,
}
