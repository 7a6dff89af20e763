//! The HTTPS client.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Context;
use reqwest::{Client, ClientBuilder, NoProxy, Proxy};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LOOPBACK: &str = "localhost,127.0.0.0/8,::1";

/// The shared client. It has no total time-out, since a stream may run for long: each caller bounds its own waits.
pub fn http() -> Client {
    static CLIENT: LazyLock<Client> = LazyLock::new(|| client(|builder| builder));
    CLIENT.clone()
}

pub(crate) fn client(adjusted: fn(ClientBuilder) -> ClientBuilder) -> Client {
    // Fails only when a provider is installed already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but serenity's client needs ring anyway")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    adjusted(builder()).build().unwrap_or_else(|_| {
        tracing::warn!("the system has no certificates, so only plain HTTP works: install ca-certificates");
        adjusted(builder()).tls_certs_only([]).build().expect("this client reads nothing from the system")
    })
}

fn builder() -> ClientBuilder {
    let builder = Client::builder()
        .user_agent(concat!("matins/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .no_proxy();
    proxies().fold(builder, ClientBuilder::proxy)
}

/// The usual proxy variables. reqwest's own reading of them would send loopback traffic to the proxy too.
fn proxies() -> impl Iterator<Item = Proxy> {
    let variable = |name: &str| {
        [name.to_uppercase(), name.to_owned()]
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
    };
    let exempt = variable("no_proxy").map_or(LOOPBACK.to_owned(), |hosts| format!("{LOOPBACK},{hosts}"));
    [
        variable("https_proxy").map(Proxy::https),
        variable("http_proxy").map(Proxy::http),
        variable("all_proxy").map(Proxy::all),
    ]
    .into_iter()
    .flatten()
    .filter_map(|proxy| proxy.inspect_err(|_| tracing::warn!("ignoring a proxy variable that holds no address")).ok())
    .map(move |proxy| proxy.no_proxy(NoProxy::from_string(&exempt)))
}

/// `None` if it is longer than `limit` bytes.
pub async fn body_within(mut response: reqwest::Response, limit: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > limit {
            return Ok(None);
        }
    }
    Ok(Some(bytes))
}

/// In DER. It is read whether or not it is trusted, so nothing is sent but a request for `/`.
pub async fn certificate_of(host: &str, time: Duration) -> anyhow::Result<Vec<u8>> {
    let trusting = client(|builder| {
        builder.tls_info(true).tls_danger_accept_invalid_certs(true).redirect(reqwest::redirect::Policy::none())
    });
    let response = trusting.get(format!("https://{host}/")).timeout(time).send().await?;
    let certificate = response.extensions().get::<reqwest::tls::TlsInfo>().and_then(|tls| tls.peer_certificate());
    certificate.map(<[u8]>::to_vec).context("it showed no certificate")
}
