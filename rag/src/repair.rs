//! Builds a damaged keyword index again from the chunks, the newest first.

use anyhow::Result;
use matins_store::ChunkId;

use crate::Memory;
use crate::upkeep::RETRY;

const BATCH: usize = 500;
/// Whoever meets the damage waits for this many batches. The rest follows in the background.
const AWAITED_BATCHES: usize = 40;

impl Memory {
    /// Tries once more, after a repair, if a damaged keyword index is what made `attempt` fail.
    pub async fn mending<T, F: Future<Output = Result<T>>>(&self, attempt: impl Fn() -> F) -> Result<T> {
        match attempt().await {
            Err(error) if matins_store::is_keyword_damage(&error) => {
                self.clear_keywords().await?;
                self.refill_keywords(AWAITED_BATCHES).await?;
                attempt().await
            }
            result => result,
        }
    }

    /// Finishes each repair, whatever else is going on.
    pub(crate) async fn keep_refilling(&self) -> ! {
        loop {
            self.cleared.notified().await;
            while let Err(error) = self.complete_keywords().await {
                tracing::warn!("the keyword index is still incomplete: {error:#}");
                tokio::time::sleep(RETRY).await;
            }
        }
    }

    pub(crate) async fn complete_keywords(&self) -> Result<()> {
        self.mending(|| self.refill_keywords(usize::MAX)).await
    }

    /// An index whose refilling was cut off by a crash counts as damaged.
    pub(crate) async fn mend_keywords(&self) -> Result<()> {
        if !self.store.keywords_are_whole().await {
            self.clear_keywords().await?;
        }
        self.refill_keywords(usize::MAX).await
    }

    /// The caller may be dropped at any moment, as a turn is that starts over, so the background is told first.
    async fn clear_keywords(&self) -> Result<()> {
        let mut refilled_through = self.repairing.lock().await;
        tracing::warn!("building the keyword index again");
        *refilled_through = Some(ChunkId(i64::MAX));
        self.cleared.notify_one();
        self.store.clear_keywords().await
    }

    /// Does nothing unless the index has been cleared.
    async fn refill_keywords(&self, batches: usize) -> Result<()> {
        for _ in 0..batches {
            let mut refilled_through = self.repairing.lock().await;
            let Some(before) = *refilled_through else { break };
            let (passages, chunker) = (self.store.passages_before(before, BATCH).await?, self.chunker);
            let last = passages.last().map(|passage| passage.id);
            let terms = tokio::task::spawn_blocking(move || {
                passages.iter().map(|passage| (passage.id, chunker.terms_of(passage))).collect::<Vec<_>>()
            });
            self.store.restore_keywords(&terms.await?).await?;
            *refilled_through = last;
        }
        Ok(())
    }
}
