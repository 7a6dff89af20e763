//! Model files from Hugging Face, kept where its other clients keep them.

mod cache;
mod listing;
mod transfer;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast;

use cache::RepoCache;
use listing::Listing;
use transfer::Transfer;

/// How long the hub may stay silent.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

/// How far one file has come, in bytes. A finished download's last event has `done == total`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Download {
    pub name: String,
    pub done: u64,
    pub total: u64,
}

#[derive(Clone)]
pub struct Hub {
    cache: PathBuf,
    endpoint: String,
    offline: bool,
    progress: broadcast::Sender<Download>,
}

impl Default for Hub {
    fn default() -> Self {
        Self::new()
    }
}

impl Hub {
    pub fn new() -> Self {
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned());
        let offline = variable("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        Self {
            cache: cache::root(),
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            offline: ["1", "true", "yes", "on"].contains(&offline.as_str()),
            progress: broadcast::Sender::new(64),
        }
    }

    /// The file's path, after a download if it is not cached. A download outlives a caller that gives up.
    pub async fn file(&self, repo: &str, name: &str) -> anyhow::Result<PathBuf> {
        if let Some(path) = self.cached(repo, name) {
            return Ok(path);
        }
        let download = tokio::spawn(self.clone().download(repo.to_owned(), name.to_owned()));
        download.await?.with_context(|| format!("could not download {name} of {repo}"))
    }

    pub fn cached(&self, repo: &str, name: &str) -> Option<PathBuf> {
        RepoCache::new(&self.cache, repo).find(name)
    }

    /// Where to keep a file that is made from a repository's own.
    pub fn derived(&self, repo: &str, name: &str) -> PathBuf {
        self.cache.with_file_name("matins").join(format!("{}--{name}", repo.replace('/', "--")))
    }

    pub fn progress(&self) -> broadcast::Receiver<Download> {
        self.progress.subscribe()
    }

    async fn download(self, repo: String, name: String) -> anyhow::Result<PathBuf> {
        ensure!(!self.offline, "it is not in {} and HF_HUB_OFFLINE is set", self.cache.display());
        ensure!(repo.split('/').chain(name.split('/')).all(cache::is_plain_name), "that is no name of a model file");
        let url = format!("{}/{repo}/resolve/main/{name}", self.endpoint);
        let listing = Listing::ask(&url).await?;
        let cache = RepoCache::new(&self.cache, &repo);
        let unwritable = || format!("cannot write to {}", self.cache.display());

        let _lock = cache.lock(&listing.etag).await.with_context(unwritable)?;
        let blob = cache.blob(&listing.etag);
        if !blob.is_file() {
            let name = format!("{repo}/{name}");
            Transfer { url: &url, listing: &listing, name, progress: &self.progress }.save_as(&blob).await?;
        }
        cache.publish(&listing, &name).with_context(unwritable)
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Sends a request to the hub, which must answer in time and without an error status.
async fn send(request: reqwest::RequestBuilder) -> anyhow::Result<reqwest::Response> {
    // Sizes and ranges must be those of the file itself.
    let sent = request.header(reqwest::header::ACCEPT_ENCODING, "identity").send();
    let response = tokio::time::timeout(STALL_TIMEOUT, sent)
        .await
        .context("the model hub did not answer")?
        .map_err(reqwest::Error::without_url)
        .context("the model hub is not reachable (check the connection, or set HF_ENDPOINT to a mirror)")?;
    let status = response.status();
    ensure!(status.is_success() || status.is_redirection(), "the model hub answered {status}");
    Ok(response)
}
