//! Facts that are fetched without a query.

use anyhow::Result;
use matins_store::{Audience, ChunkId, Passage};

use super::{Asker, Scope};
use crate::Memory;

const MAX_STANDING: usize = 24;
const STANDING_BYTES: usize = 1500;

impl Memory {
    /// The facts that go into each of a person's prompts.
    pub(super) async fn standing_facts(&self, asker: Asker<'_>) -> Result<Vec<Passage>> {
        let scope = self.scope(asker.readers).await?;
        let ids = self.store.standing_chunks(asker.person, &scope.audiences, MAX_STANDING).await?;
        let mut room = STANDING_BYTES;
        let fits = |passage: &Passage| room.checked_sub(passage.text.len()).inspect(|left| room = *left).is_some();
        Ok(self.in_order(&ids, &scope).await?.into_iter().filter(fits).collect())
    }

    /// The newest current facts on a topic or subject, or with `None` on anything.
    pub async fn facts_about(&self, about: Option<&str>, readers: &Audience, limit: usize) -> Result<Vec<Passage>> {
        let scope = self.scope(readers).await?;
        self.in_order(&self.store.fact_chunks(about, &scope.audiences, limit).await?, &scope).await
    }

    async fn in_order(&self, ids: &[ChunkId], scope: &Scope) -> Result<Vec<Passage>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let mut passages = self.passages(ids.iter().copied(), scope).await?;
        Ok(ids.iter().filter_map(|id| passages.remove(id)).collect())
    }
}
