//! Matins over HTTP. Never knows SQL or a prompt.

mod hooks;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use matins_assistant::Assistant;
use matins_config::Config;
use tokio::net::TcpListener;

const USUAL_PORT: u16 = 7350;

/// Serves until dropped.
pub async fn serve(config: &Config, assistant: Arc<Assistant>) -> Result<()> {
    let listener = match config.settings.console.listen {
        Some(address) => TcpListener::bind(address).await?,
        None => {
            TcpListener::bind(&[USUAL_PORT, 0].map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)))[..]).await?
        }
    };
    Ok(axum::serve(listener, Router::new().merge(hooks::routes()).with_state(assistant)).await?)
}
