//! `[console]`.

use std::net::SocketAddr;

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ConsoleSettings {
    /// An address and a port, such as a Tailscale one. By default, loopback.
    pub listen: Option<SocketAddr>,
    /// The address that it is opened at, where that is a name or lies behind a proxy.
    #[serde(deserialize_with = "crate::fields::web_address")]
    #[schemars(with = "Option<String>")]
    pub url: Option<Url>,
}
