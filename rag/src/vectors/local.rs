//! A model that runs in this process: fetched when first needed, and unloaded when idle.

use std::time::Duration;

use anyhow::Result;
use matins_encoder::{Encoder, Files};
use matins_host::{Hub, OnDemand};
use tokio::task::spawn_blocking;

const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
const IDLE: Duration = Duration::from_secs(15 * 60);

pub(crate) struct LocalModel {
    repository: String,
    hub: Hub,
    loaded: OnDemand<Encoder>,
}

impl LocalModel {
    pub(crate) fn new(repository: &str, hub: Hub) -> Self {
        Self { repository: repository.to_owned(), hub, loaded: OnDemand::new(IDLE) }
    }

    pub(crate) fn is_downloaded(&self) -> bool {
        self.loaded.loaded() || FILES.iter().all(|name| self.hub.cached(&self.repository, name).is_some())
    }

    pub(crate) async fn download(&self) -> Result<()> {
        download(&self.hub, &self.repository).await.map(drop)
    }

    /// Off the async threads.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Encoder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (hub, repository) = (self.hub.clone(), self.repository.clone());
        let load = async move {
            let files = download(&hub, &repository).await?;
            spawn_blocking(move || Encoder::load(&files)).await?
        };
        let encoder = self.loaded.get(|| load).await?;
        spawn_blocking(move || work(&encoder)).await?
    }
}

async fn download(hub: &Hub, repository: &str) -> Result<Files> {
    let [config, tokenizer, weights] = FILES.map(|name| hub.file(repository, name));
    Ok(Files { config: config.await?, tokenizer: tokenizer.await?, weights: weights.await? })
}
