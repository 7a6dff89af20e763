//! HTTP, with errors that never hold the address, which may hold a key.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use matins_config::say;
use reqwest::{RequestBuilder, Response};
use serde_json::Value;

use crate::breaker::Declined;

const TIME: Duration = Duration::from_secs(15);
const LARGEST: usize = 50 << 20;

/// Whatever its status.
pub(crate) async fn send(request: RequestBuilder) -> Result<Response> {
    request.timeout(TIME).send().await.map_err(plain)
}

/// An error unless it is a success.
pub(crate) async fn body(response: Response) -> Result<Vec<u8>> {
    let answered = say!("route-answered", status = response.status());
    match response.status().as_u16() {
        200..300 => {}
        401 | 403 | 408 | 429 | 500.. => bail!(answered),
        _ => bail!(Declined(answered)),
    }
    matins_host::body_within(response, LARGEST)
        .await
        .map_err(plain)?
        .with_context(|| say!("file-too-large", limit = LARGEST >> 10))
}

pub(crate) async fn fetch(url: &str) -> Result<Vec<u8>> {
    body(send(matins_host::http().get(url)).await?).await
}

pub(crate) async fn fetch_json(request: RequestBuilder) -> Result<Value> {
    serde_json::from_slice(&body(send(request).await?).await?).ok().with_context(|| say!("service-odd-answer"))
}

fn plain(error: reqwest::Error) -> anyhow::Error {
    anyhow!("{}", anyhow!(error.without_url()).root_cause())
}
