//! Matins over HTTP. Never knows SQL or a prompt.

mod api;
mod desk;
mod forms;
mod guard;
mod hooks;
mod layout;
mod live;
mod metrics;
mod offered;
mod openapi;
mod pages;
mod parts;
mod pictures;
mod visit;
mod web;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use matins_assistant::Assistant;
use matins_config::Config;
use tokio::net::TcpListener;
use url::Url;

const USUAL_PORT: u16 = 7350;

struct Console {
    assistant: Arc<Assistant>,
    /// From the settings.
    url: Option<Url>,
    /// Browsers do not tell cookies apart by port, so its name does.
    cookie: String,
    desks: desk::Desks,
}

/// Serves until dropped.
pub async fn serve(config: &Config, assistant: Arc<Assistant>) -> Result<()> {
    let settings = &config.settings.console;
    let listener = match settings.listen {
        Some(address) => TcpListener::bind(address).await?,
        None => {
            TcpListener::bind(&[USUAL_PORT, 0].map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)))[..]).await?
        }
    };
    let mut address = listener.local_addr()?;
    if settings.listen.is_none() && address.port() != USUAL_PORT {
        tracing::info!("port {USUAL_PORT} is taken, so the console and the webhooks are at {address}");
    }
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    assistant.set_console(
        settings.url.as_ref().map_or_else(|| format!("http://{address}"), |url| url.origin().ascii_serialization()),
    );
    let console = Arc::new(Console {
        assistant: assistant.clone(),
        url: settings.url.clone(),
        cookie: format!("matins-{}", address.port()),
        desks: desk::Desks::default(),
    });
    let guarded = Router::new()
        .merge(web::routes())
        .merge(api::routes())
        .layer(axum::middleware::from_fn_with_state(console.clone(), guard::guard));
    let routes = guarded.with_state(console).merge(hooks::routes().with_state(assistant));
    // A reply that is written in pieces would otherwise wait for each to be acknowledged.
    let listener = axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
    Ok(axum::serve(listener, routes).await?)
}
