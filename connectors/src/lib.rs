//! Services outside the machine that the owner has named. All that comes from them is outside text.

mod feeds;
mod prices;

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use matins_config::say;

pub use feeds::{News, Story, gather};
pub use prices::{Quote, quotes};

const TIME: Duration = Duration::from_secs(15);
const LARGEST: usize = 10 << 20;

/// The error does not hold the address, which may hold a key.
async fn fetch(url: &str) -> Result<Vec<u8>> {
    let read = async {
        let (mut response, mut bytes) =
            (matins_host::http().get(url).timeout(TIME).send().await?.error_for_status()?, Vec::new());
        while bytes.len() <= LARGEST
            && let Some(chunk) = response.chunk().await?
        {
            bytes.extend(chunk);
        }
        Ok(bytes)
    };
    let bytes = read.await.map_err(|error: reqwest::Error| anyhow!("{}", anyhow!(error.without_url()).root_cause()))?;
    ensure!(bytes.len() <= LARGEST, say!("file-too-large", limit = LARGEST >> 10));
    Ok(bytes)
}
