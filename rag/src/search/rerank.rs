//! A cross-encoder reads the query and each of the best passages together.

use std::collections::HashMap;

use anyhow::Result;
use matins_host::Hub;
use matins_store::{ChunkId, Passage};

use super::rank::{Ranked, sorted};
use crate::text::embedded_text;
use crate::vectors::LocalModel;

const REPOSITORY: &str = "cross-encoder/ms-marco-MiniLM-L6-v2";
pub(super) const PASSAGES: usize = 24;
const MAX_TOKENS: usize = 320;
/// What one unit of the model's logit is worth. It sees no neighbour, author or date, so it adjusts the order and does not replace it.
const WEIGHT: f32 = 0.04;

pub(crate) struct Reranker(LocalModel);

impl Reranker {
    pub(crate) fn new(hub: Hub) -> Self {
        Self(LocalModel::new(REPOSITORY, hub))
    }

    pub(crate) async fn download(&self) -> Result<()> {
        self.0.download().await
    }

    /// Those with no passage in `passages` stay behind the rest.
    pub(super) async fn rerank(
        &self,
        query: &str,
        ranked: &mut Vec<Ranked>,
        passages: &HashMap<ChunkId, Passage>,
    ) -> Result<()> {
        let text = |passage: &Passage| match passage.kind.is_talk() {
            true => format!("{}: {}", passage.heading, passage.text),
            false => embedded_text(passage.kind, &passage.heading, &passage.text),
        };
        let (query, texts): (_, Vec<_>) =
            (query.to_owned(), ranked.iter().filter_map(|ranked| passages.get(&ranked.id)).map(text).collect());
        let logits = self.0.run(move |encoder| encoder.score(&query, &texts, MAX_TOKENS)).await?;
        let (lowest, best) =
            (logits.iter().copied().fold(f32::INFINITY, f32::min), ranked.first().map_or(1.0, |best| best.score));
        for (ranked, logit) in ranked.iter_mut().filter(|ranked| passages.contains_key(&ranked.id)).zip(logits) {
            ranked.score += best * WEIGHT * (logit - lowest);
        }
        *ranked = sorted(std::mem::take(ranked));
        Ok(())
    }
}
