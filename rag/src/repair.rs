//! Builds a damaged keyword index again from the chunks.

use anyhow::Result;
use matins_store::ChunkId;

use crate::Memory;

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
        *refilled_through = Some(ChunkId::default());
        self.notice_changes();
        self.store.clear_keywords().await
    }

    /// Does nothing unless the index has been cleared.
    pub(crate) async fn refill_keywords(&self, batches: usize) -> Result<()> {
        for _ in 0..batches {
            let mut refilled_through = self.repairing.lock().await;
            let Some(after) = *refilled_through else { break };
            let (passages, chunker) = (self.store.passages_after(after, BATCH).await?, self.chunker);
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
