//! What follows a change, off the reply's path: vectors, batched indexing, compaction and repair.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::Result;
use matins_store::ChunkId;
use tokio::time::{sleep, timeout};

use crate::Memory;

/// Vectors that are not indexed yet are scanned in SQLite at every search, so there should be few.
const INDEX_FROM: usize = 128;
const INDEX_IN_BULK_EVERY: usize = 4096;
/// Leaves the cores to the reply that the new text is waiting for.
const HEAD_START: Duration = Duration::from_millis(150);
const QUIET: Duration = Duration::from_secs(5 * 60);
const RETRY: Duration = Duration::from_secs(30);
/// The database is compacted once the chunks removed are this many, and an eighth of those left.
const COMPACT_FROM: u64 = 64;
const COMPACTED_MARK: &str = "chunks-removed-at-compaction";
const REBUILDING_MARK: &str = "rebuilding-keywords";

impl Memory {
    /// Call after chunks were added or removed.
    pub fn notice_changes(&self) {
        self.changed.notify_one();
    }

    pub(crate) async fn keep_up(&self) -> Infallible {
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
        let mut unindexed = 0;
        for _ in 0..batches {
            let embedded = space.embed_batch().await?;
            if embedded == 0 {
                self.spaces.finish_change().await?;
                break;
            }
            progress(embedded);
            unindexed += embedded;
            if unindexed >= INDEX_IN_BULK_EVERY {
                space.index.update().await?;
                unindexed = 0;
            }
        }
        if space.unindexed(INDEX_FROM).await?.len() == INDEX_FROM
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

    /// Builds the keyword index again from the chunks if it is `damaged`, or if an earlier rebuild was cut off.
    pub(crate) async fn mend_keywords_if(&self, damaged: bool) -> Result<()> {
        let _repairing = self.repairing.lock().await;
        if !damaged && self.store.mark(REBUILDING_MARK).await? != Some(true) {
            return Ok(());
        }
        tracing::warn!("building the keyword index again");
        self.store.set_mark(REBUILDING_MARK, &true).await?;
        self.store.clear_keywords().await?;
        let (mut after, chunker) = (ChunkId::default(), self.chunker);
        loop {
            let passages = self.store.passages_after(after, 500).await?;
            let Some(last) = passages.last() else { return self.store.set_mark(REBUILDING_MARK, &false).await };
            after = last.id;
            let terms = tokio::task::spawn_blocking(move || {
                passages.iter().map(|passage| (passage.id, chunker.terms_of(passage))).collect::<Vec<_>>()
            });
            self.store.restore_keywords(&terms.await?).await?;
        }
    }

    /// Tries once more, after a repair, if a damaged keyword index is what made `attempt` fail.
    pub async fn mending<T, F: Future<Output = Result<T>>>(&self, attempt: impl Fn() -> F) -> Result<T> {
        match attempt().await {
            Err(error) if matins_store::is_keyword_damage(&error) => {
                self.mend_keywords_if(true).await?;
                attempt().await
            }
            result => result,
        }
    }
}
