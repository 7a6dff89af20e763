//! What follows a change, off the reply's path: vectors, batched indexing and compaction.

use std::time::Duration;

use anyhow::Result;
use tokio::time::{sleep, timeout};

use crate::Memory;

/// Vectors that are not indexed yet are scanned in SQLite at every search, so there should be few.
const INDEX_FROM: usize = 128;
const EMBED_BATCH: usize = 16;
/// Up to this many chunks are embedded in one go, whoever is waiting.
const BULK_FROM: usize = 64;
const INDEX_IN_BULK_EVERY: usize = 4096;
/// Leaves the cores to the reply that the new text is waiting for.
const HEAD_START: Duration = Duration::from_millis(150);
const QUIET: Duration = Duration::from_secs(5 * 60);
pub(crate) const RETRY: Duration = Duration::from_secs(30);
/// The database is compacted once the chunks removed are this many, and an eighth of those left.
const COMPACT_FROM: u64 = 64;
const COMPACTED_MARK: &str = "chunks-removed-at-compaction";

impl Memory {
    /// Call after chunks were added or removed.
    pub fn notice_changes(&self) {
        self.changed.notify_one();
    }

    pub(crate) async fn keep_up(&self) -> ! {
        let mut reported = false;
        loop {
            sleep(HEAD_START).await;
            if let Err(error) = self.follow_changes().await {
                if !std::mem::replace(&mut reported, true) {
                    tracing::warn!("new text can be found only by keyword for now: {error:#}");
                }
                sleep(RETRY).await;
            } else {
                reported = false;
            }
        }
    }

    /// Returns at the next change.
    async fn follow_changes(&self) -> Result<()> {
        self.embed_waiting(usize::MAX, &|_| ()).await?;
        self.compact_if_littered().await?;
        if timeout(QUIET, self.changed.notified()).await.is_err() {
            self.catch_up(&|_| ()).await?;
            self.changed.notified().await;
        }
        Ok(())
    }

    /// Embeds and indexes all that waits, telling `progress` the size of each batch.
    pub async fn catch_up(&self, progress: &(dyn Fn(usize) + Sync)) -> Result<()> {
        self.embed_waiting(usize::MAX, progress).await?;
        if let Some(space) = &self.spaces.wanted {
            space.index.update().await?;
        }
        self.compact_if_littered().await
    }

    /// Embeds what has just been added, but takes on no long backlog and no download.
    pub async fn catch_up_briefly(&self, batches: usize) -> Result<()> {
        if self.spaces.wanted.as_ref().is_some_and(|space| space.embedder.is_ready()) {
            self.embed_waiting(batches, &|_| ()).await?;
        }
        Ok(())
    }

    async fn embed_waiting(&self, batches: usize, progress: &(dyn Fn(usize) + Sync)) -> Result<()> {
        let Some(space) = &self.spaces.wanted else { return Ok(()) };
        let (mut done, mut unindexed) = (0, 0);
        for _ in 0..batches {
            let size = if done >= BULK_FROM { self.precedence.batch(EMBED_BATCH) } else { EMBED_BATCH };
            let embedded = space.embed_batch(size).await?;
            if embedded == 0 {
                self.spaces.finish_change().await?;
                break;
            }
            progress(embedded);
            (done, unindexed) = (done + embedded, unindexed + embedded);
            let is_searched = done >= BULK_FROM && self.precedence.give_way().await;
            if is_searched && unindexed >= INDEX_FROM {
                space.index.update().await?;
                unindexed = 0;
            } else if unindexed >= INDEX_IN_BULK_EVERY {
                space.index.update_in_bulk().await?;
                unindexed = 0;
            }
        }
        if done >= INDEX_IN_BULK_EVERY
            || space.unindexed(INDEX_FROM).await?.len() == INDEX_FROM
            || self.store.removed_chunks(INDEX_FROM).await?.len() == INDEX_FROM
        {
            space.index.update().await?;
        }
        Ok(())
    }

    async fn compact_if_littered(&self) -> Result<()> {
        // While files are being read, a removed chunk's text may be about to come back under another name.
        let (_repairing, Ok(_syncing)) = (self.repairing.lock().await, self.syncing.try_lock()) else { return Ok(()) };
        let (added, left) = self.store.chunk_turnover().await?;
        let (removed, before) = (added.saturating_sub(left), self.store.mark(COMPACTED_MARK).await?.unwrap_or(0));
        if removed.saturating_sub(before) >= COMPACT_FROM.max(left / 8) {
            self.store.compact().await?;
            self.store.set_mark(COMPACTED_MARK, &removed).await?;
        }
        Ok(())
    }

    /// Takes the vectors and keywords of removed text out of the database, in steps that hold up no reply.
    pub async fn drop_remains(&self) -> Result<()> {
        let _repairing = self.repairing.lock().await;
        self.store.compact().await
    }

    /// Leaves no trace of removed text in the database or in any version of an index.
    pub async fn scrub(&self) -> Result<()> {
        let repairing = self.repairing.lock().await;
        self.store.scrub().await?;
        drop(repairing);
        for space in self.spaces.all() {
            space.index.start_afresh().await?;
        }
        Ok(())
    }
}
