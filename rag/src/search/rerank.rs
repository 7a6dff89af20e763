//! A cross-encoder reads the query and each of the best passages together.

use std::collections::HashMap;

use anyhow::Result;
use matins_host::Hub;
use matins_store::{ChunkId, Passage};

use super::pool::Pool;
use crate::text::embedded_text;
use crate::vectors::LocalModel;

const REPOSITORY: &str = "cross-encoder/ms-marco-MiniLM-L6-v2";
pub(super) const PASSAGES: usize = 40;
const MAX_TOKENS: usize = 320;
/// A passage this many logits behind the best gets a third of its score.
const TEMPERATURE: f32 = 4.0;

pub(crate) struct Reranker(LocalModel);

impl Reranker {
    pub(crate) fn new(hub: Hub) -> Self {
        Self(LocalModel::new(REPOSITORY, hub))
    }

    pub(crate) async fn download(&self) -> Result<()> {
        self.0.download().await
    }

    /// For each of `ids`, from 0 to 1 for the best. `passages` holds them and the questions that they follow.
    pub(super) async fn judge(
        &self,
        pool: &Pool<'_>,
        ids: &[ChunkId],
        passages: &HashMap<ChunkId, Passage>,
    ) -> Result<HashMap<ChunkId, f32>> {
        let text = |passage: &Passage| {
            if !passage.kind.is_talk() {
                return embedded_text(passage.kind, &passage.heading, &passage.text);
            }
            let question = pool
                .question_before(passage.id)
                .and_then(|id| passages.get(&id))
                .map_or("", |question| last_sentence(&question.text));
            format!("{question} {}: {}", passage.heading, passage.text)
        };
        let (ids, texts): (Vec<_>, Vec<_>) =
            ids.iter().filter_map(|id| passages.get(id)).map(|passage| (passage.id, text(passage))).unzip();
        let query = pool.query.text.to_owned();
        let logits = self.0.run(move |encoder| encoder.score(&query, &texts, MAX_TOKENS)).await?;
        let best = logits.iter().copied().fold(f32::MIN, f32::max);
        Ok(ids.into_iter().zip(logits.into_iter().map(|logit| ((logit - best) / TEMPERATURE).exp())).collect())
    }
}

fn last_sentence(text: &str) -> &str {
    [". ", "! ", "? "].iter().fold(text, |text, end| text.rsplit(end).next().unwrap_or(text))
}
