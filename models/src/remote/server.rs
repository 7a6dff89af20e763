//! Where a model's server is, which key it may be given, and how long it may stay silent.

use std::time::Duration;

use anyhow::Context;
use matins_config::{ModelSettings, Secret, Secrets, say};
use matins_host::is_loopback;
use url::Url;

use crate::overview::Endpoint;
use crate::provider::Terms;

const HOSTED_IDLE: Duration = Duration::from_secs(90);
/// A local server may have to load the model and read the prompt on a CPU before its first word.
const LOCAL_IDLE: Duration = Duration::from_secs(300);

/// A protocol's defaults.
pub struct Vendor {
    pub name: &'static str,
    pub url: &'static str,
    pub url_env: &'static str,
    pub key_env: Option<&'static str>,
    /// The port meant by an address in `url_env` that has neither a scheme nor a port.
    pub bare_port: Option<u16>,
}

pub struct Server {
    pub vendor: &'static Vendor,
    pub url: Url,
    /// The variable that the key is to come from, if there is to be a key.
    pub key_env: Option<String>,
    pub key: Option<Secret>,
    /// Without a key, a call is not worth making.
    pub needs_key: bool,
    pub idle: Duration,
    pub context: Option<usize>,
}

impl Server {
    pub fn new(vendor: &'static Vendor, settings: &ModelSettings, secrets: &Secrets) -> anyhow::Result<Self> {
        let official = Url::parse(vendor.url)?;
        let default = match secrets.get(vendor.url_env) {
            Some(address) => parse_address(address.expose(), vendor.bare_port),
            None => Some(official.clone()),
        };
        let url =
            settings.url.clone().or(default.clone()).with_context(|| say!("model-bad-url", name = vendor.url_env))?;
        let is_official = url.origin() == official.origin();
        // One vendor's key must not reach another's server just because they share a protocol.
        let trusted =
            is_official || is_loopback(&url) || default.is_some_and(|default| default.origin() == url.origin());
        let key_env = settings.key_env.first().cloned().or(vendor.key_env.filter(|_| trusted).map(str::to_owned));
        // The name appears in sentences, so a key pasted in its place must stop here.
        anyhow::ensure!(key_env.as_deref().is_none_or(is_variable_name), say!("model-bad-key-env"));
        let usual_idle = if is_local(&url) { LOCAL_IDLE } else { HOSTED_IDLE };
        Ok(Self {
            vendor,
            key: key_env.as_deref().and_then(|name| secrets.get(name)),
            needs_key: !settings.key_env.is_empty() || (is_official && key_env.is_some()),
            key_env,
            idle: settings.idle_timeout.map_or(usual_idle, |seconds| Duration::from_secs(seconds.get())),
            context: settings.context.map(|tokens| tokens.get() as usize),
            url,
        })
    }

    pub fn key(&self) -> &str {
        self.key.as_ref().map_or("", Secret::expose)
    }

    /// The address that paths are added to. It may hold a password.
    pub fn base(&self) -> &str {
        self.url[..url::Position::AfterPath].trim_end_matches('/')
    }

    /// The address as it may be shown.
    pub fn address(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    pub fn is_local(&self) -> bool {
        is_local(&self.url)
    }

    pub fn is_on_this_machine(&self) -> bool {
        is_loopback(&self.url)
    }

    /// A model that its vendor sells runs there, whatever nearby server passes the request on.
    pub fn terms(&self, vendor: &str, model: &str) -> Terms {
        let price = crate::price::listed(vendor, model);
        Terms { local: self.is_local() && price.is_none(), price }
    }

    pub fn label(&self, model: &str) -> String {
        format!("{}/{model}", self.vendor.name)
    }

    pub fn endpoint(&self) -> Endpoint {
        Endpoint { address: Some(self.address()), key_name: self.key_env.clone(), has_key: self.key.is_some() }
    }
}

/// Also takes what `OLLAMA_HOST` usually holds: a bare host, a bare port, or the address that Ollama listens on.
fn parse_address(text: &str, bare_port: Option<u16>) -> Option<Url> {
    let bare = !text.contains("://");
    let host = if text.starts_with(':') { "127.0.0.1" } else { "" };
    let mut url = Url::parse(&if bare { format!("http://{host}{text}") } else { text.to_owned() }).ok()?;
    if bare && url.port().is_none() && !text.ends_with(":80") {
        url.set_port(Some(bare_port?)).ok()?;
    }
    if matches!(url.host_str(), Some("0.0.0.0" | "[::]")) {
        url.set_host(Some("127.0.0.1")).ok()?;
    }
    matches!(url.scheme(), "http" | "https").then_some(url)
}

fn is_variable_name(text: &str) -> bool {
    let lower = text.chars().any(|c| c.is_ascii_lowercase());
    // Keys that are made of a name's characters are long and of mixed case.
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && !(lower && text.len() >= 32)
}

/// No hosted service speaks plain HTTP.
pub fn is_local(url: &Url) -> bool {
    url.scheme() == "http" || is_loopback(url)
}

#[cfg(test)]
mod tests {
    use matins_config::Provider;

    use super::*;

    static VENDOR: Vendor = Vendor {
        name: "vendor",
        url: "https://api.vendor.example/v1",
        url_env: "MATINS_UNSET_URL",
        key_env: Some("VENDOR_KEY"),
        bare_port: None,
    };

    fn server(url: &str, key_env: Option<&str>) -> anyhow::Result<Server> {
        let settings = ModelSettings {
            url: Some(url.parse()?),
            key_env: Vec::from_iter(key_env.map(str::to_owned)),
            ..crate::lineup::defaults(Provider::Openai)
        };
        Server::new(&VENDOR, &settings, &Secrets::default())
    }

    #[test]
    fn the_default_key_goes_only_to_its_vendor_and_this_machine() {
        let key = |url, key_env| server(url, key_env).unwrap().key_env;
        assert_eq!(key("https://api.vendor.example", None).unwrap(), "VENDOR_KEY");
        assert_eq!(key("http://127.0.0.1:8080/v1", None).unwrap(), "VENDOR_KEY");
        assert_eq!(key("http://api.vendor.example", None), None);
        assert_eq!(key("https://localhost.other.example", None), None);
        assert_eq!(key("https://other.example", Some("VENDOR_KEY")).unwrap(), "VENDOR_KEY");
    }

    #[test]
    fn secrets_in_the_settings_are_never_shown() {
        assert_eq!(
            server("https://me:hush@other.example/v1?key=hush", None).unwrap().address(),
            "https://other.example"
        );
        assert!(server("https://other.example", Some("sk-hush")).is_err());
    }

    #[test]
    fn short_addresses_are_completed() {
        let check = |text, url: &str| assert_eq!(parse_address(text, Some(11434)).unwrap().as_str(), url);
        check("0.0.0.0", "http://127.0.0.1:11434/");
        check(":9000", "http://127.0.0.1:9000/");
        check("box:9000", "http://box:9000/");
        check("https://box.example", "https://box.example/");
    }
}
