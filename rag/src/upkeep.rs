//! Vectors follow the text: new chunks are embedded off the reply's path, and indexed in batches.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use matins_store::{Passage, PassageKind};
use tokio::time::{sleep, timeout};

use crate::vector_index::WRITE_BATCH;
use crate::{Memory, vector};

const EMBED_BATCH: usize = 16;
/// Vectors that are not indexed yet are scanned in SQLite at every search, so there should be few.
const INDEX_FROM: usize = 256;
/// Leaves the cores to the reply that the new text is waiting for.
const HEAD_START: Duration = Duration::from_millis(500);
const QUIET: Duration = Duration::from_secs(5 * 60);

impl Memory {
    /// Call after chunks were added or removed.
    pub fn notice_changes(&self) {
        self.changed.notify_one();
    }

    pub async fn keep_up(self: Arc<Self>) -> Infallible {
        loop {
            sleep(HEAD_START).await;
            let mut result = self.embed_waiting(usize::MAX, &|_| ()).await;
            if timeout(QUIET, self.changed.notified()).await.is_err() {
                result = self.catch_up(&|_| ()).await;
                if result.is_ok() {
                    self.changed.notified().await;
                }
            }
            if let Err(error) = result {
                tracing::debug!("memory is behind: {error:#}");
            }
        }
    }

    /// Embeds and indexes all that waits, telling `progress` the size of each batch.
    pub async fn catch_up(&self, progress: &(dyn Fn(usize) + Sync)) -> Result<()> {
        self.embed_waiting(usize::MAX, progress).await?;
        self.index.update().await
    }

    /// For a command that is about to exit: embeds what it added, but takes on no backlog and no download.
    pub async fn finish_briefly(&self) -> Result<()> {
        if self.embedder.is_downloaded() {
            self.embed_waiting(1, &|_| ()).await?;
        }
        Ok(())
    }

    async fn embed_waiting(&self, batches: usize, progress: &(dyn Fn(usize) + Sync)) -> Result<()> {
        let mut unindexed = 0;
        for _ in 0..batches {
            let embedded = self
                .embed_batch()
                .await
                .inspect_err(|error| tracing::warn!("search is by keyword only for now: {error:#}"))?;
            if embedded == 0 {
                break;
            }
            progress(embedded);
            unindexed += embedded;
            if unindexed >= WRITE_BATCH {
                self.index.update().await?;
                unindexed = 0;
            }
        }
        if self.store.vectors_after(self.index.through().await?, INDEX_FROM).await?.len() == INDEX_FROM {
            self.index.update().await?;
        }
        Ok(())
    }

    async fn embed_batch(&self) -> Result<usize> {
        let _embedding = self.embedding.lock().await;
        let waiting = self.store.unembedded(EMBED_BATCH).await?;
        if waiting.is_empty() {
            return Ok(0);
        }
        let vectors = self.embedder.embed(waiting.iter().map(embedded_text).collect()).await?;
        let rows: Vec<_> =
            waiting.iter().zip(vectors).map(|(passage, vector)| (passage.id, vector::encode(&vector))).collect();
        self.store.save_vectors(&rows).await?;
        Ok(rows.len())
    }
}

fn embedded_text(passage: &Passage) -> String {
    match passage.kind {
        PassageKind::File => format!("{}\n{}", passage.heading, passage.text),
        _ => passage.text.clone(),
    }
}
