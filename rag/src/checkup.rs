//! What the nightly jobs and the doctor ask of memory.

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_store::ChunkId;

use crate::Memory;
use crate::text::names::names;

const GRAPH_MARK: &str = "names-read-through";

impl Memory {
    /// An error unless both indexes are whole.
    pub async fn examine(&self) -> Result<()> {
        ensure!(self.store.keywords_are_whole().await, say!("index-keywords-damaged"));
        for space in self.spaces.all() {
            space.index.examine().await.ok().with_context(|| say!("index-vectors-damaged"))?;
        }
        Ok(())
    }

    /// Builds whichever index is damaged again from the database.
    pub async fn mend(&self) -> Result<()> {
        self.mend_keywords().await?;
        for space in self.spaces.all() {
            if space.index.examine().await.is_err() {
                space.index.start_afresh().await?;
                space.index.update().await?;
            }
        }
        Ok(())
    }

    /// Merges what has been written in small pieces, and gives back the space of what was removed.
    pub async fn compact(&self) -> Result<()> {
        for space in self.spaces.all() {
            space.index.update().await?;
        }
        let (_repairing, _syncing) = (self.repairing.lock().await, self.syncing.lock().await);
        self.store.compact().await
    }

    /// Notes the names in each message that is new. Gives how many messages those were.
    pub async fn update_graph(&self) -> Result<usize> {
        let (mut after, mut read) = (self.store.mark::<ChunkId>(GRAPH_MARK).await?.unwrap_or_default(), 0);
        loop {
            let said = self.store.said_after(after, 2000).await?;
            let Some((last, _)) = said.last() else { return Ok(read) };
            (after, read) = (*last, read + said.len());
            let named =
                |(id, text): (ChunkId, String)| names(&text, &[]).into_iter().map(move |name| (id, name.join(" ")));
            let mentions: Vec<_> =
                tokio::task::spawn_blocking(move || said.into_iter().flat_map(named).collect()).await?;
            self.store.add_mentions(&mentions).await?;
            self.store.set_mark(GRAPH_MARK, &after).await?;
        }
    }
}
