//! Keyword and vector search, fused by their normalised scores.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use matins_store::{Audience, ChunkId, MessageId, Passage, PassageKind};
use serde::{Deserialize, Serialize};

use crate::terms::{query_terms, terms};
use crate::vector_index::WRITE_BATCH;
use crate::{Memory, vector};

/// How many each of the two searches puts forward, beyond those asked for.
const CANDIDATES: usize = 30;
/// The embedder reads no further, and neither do the keywords.
const LONGEST_QUERY: usize = 2000;
/// Unrelated texts seldom reach this cosine.
const RELATED: f32 = 0.2;
/// From here on, a text is about what was asked.
const CLOSE: f32 = 0.35;
/// Matins' own words are second-hand: they should not outrank what they were made from.
const REPLY_WEIGHT: f32 = 0.8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hit {
    pub passage: Passage,
    /// From 0 to 1, relative to the best that this search found.
    pub score: f32,
    /// A good match in itself, and not just the best there is.
    pub close: bool,
}

impl Memory {
    /// Finds only what all of `readers` may read. The chunks of the messages in `except` are left out.
    pub async fn search(
        &self,
        query: &str,
        readers: &Audience,
        except: &HashSet<MessageId>,
        limit: usize,
    ) -> Result<Vec<Hit>> {
        let query = &query[..query.floor_char_boundary(LONGEST_QUERY)];
        let all = self.store.chunk_audiences().await?;
        let audiences: Vec<_> = all.iter().filter(|audience| audience.admits(readers)).cloned().collect();
        if audiences.is_empty() || query.trim().is_empty() {
            return Ok(Vec::new());
        }
        let (words, wanted) = (query_terms(query), limit + CANDIDATES + except.len());
        let (by_keyword, by_meaning) = tokio::join!(
            self.store.keyword_search(&words, &audiences, wanted),
            self.by_meaning(query, (audiences.len() < all.len()).then_some(&audiences), wanted),
        );
        let keyword: HashMap<ChunkId, f32> = by_keyword?.into_iter().collect();
        let (vector, mut ids) =
            by_meaning.inspect_err(|error| tracing::warn!("searching by keyword only: {error:#}")).unwrap_or_default();
        ids.extend(keyword.keys());

        let mut candidates = Vec::new();
        for (passage, stored) in self.store.passages(&ids, &audiences).await? {
            let similarity =
                vector.as_ref().zip(stored).map(|(vector, stored)| vector::similarity(vector, &stored).max(0.0));
            let keyword = keyword.get(&passage.id).copied().unwrap_or(0.0);
            if !passage.message.is_some_and(|message| except.contains(&message))
                && (keyword > 0.0 || similarity >= Some(RELATED))
            {
                candidates.push(Candidate { passage, keyword, similarity });
            }
        }
        Ok(fuse(candidates, &words, limit))
    }

    /// The query's vector and its neighbours. A search never waits for the embedder to be downloaded.
    async fn by_meaning(
        &self,
        query: &str,
        audiences: Option<&[Audience]>,
        limit: usize,
    ) -> Result<(Option<Vec<f32>>, Vec<ChunkId>)> {
        if !self.embedder.is_downloaded() {
            return Ok((None, Vec::new()));
        }
        let unindexed = async { self.store.vectors_after(self.index.through().await?, 2 * WRITE_BATCH).await };
        let (mut vectors, unindexed) = tokio::try_join!(self.embedder.embed(vec![query.to_owned()]), unindexed)?;
        let vector = vectors.remove(0);
        let visible =
            unindexed.iter().filter(|row| audiences.is_none_or(|audiences| audiences.contains(&row.audience)));
        let mut recent: Vec<_> = visible.map(|row| (vector::similarity(&vector, &row.vector), row.chunk)).collect();
        recent.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut ids = self.index.nearest(&vector, audiences, limit).await?;
        ids.extend(recent.into_iter().take(limit).map(|(_, chunk)| chunk));
        Ok((Some(vector), ids))
    }
}

struct Candidate {
    passage: Passage,
    keyword: f32,
    /// `None` while it has no vector.
    similarity: Option<f32>,
}

fn fuse(candidates: Vec<Candidate>, words: &[String], limit: usize) -> Vec<Hit> {
    let best_keyword = candidates.iter().map(|candidate| candidate.keyword).fold(f32::MIN_POSITIVE, f32::max);
    let best_similarity = candidates.iter().filter_map(|candidate| candidate.similarity).fold(CLOSE, f32::max);
    let score = |candidate: &Candidate| {
        let keyword = candidate.keyword / best_keyword;
        let meaning = candidate.similarity.map_or(keyword, |similarity| similarity / best_similarity);
        keyword.midpoint(meaning) * if candidate.passage.kind == PassageKind::Reply { REPLY_WEIGHT } else { 1.0 }
    };
    let mut scored: Vec<_> = candidates.into_iter().map(|candidate| (score(&candidate), candidate)).collect();
    scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.passage.id.cmp(&a.1.passage.id)));
    let hit = |(score, Candidate { passage, similarity, .. })| {
        let close = similarity >= Some(CLOSE) || holds_most(&passage, words);
        Hit { passage, score, close }
    };
    scored.into_iter().take(limit).map(hit).collect()
}

fn holds_most(passage: &Passage, words: &[String]) -> bool {
    let own = terms(&format!("{} {}", passage.heading, passage.text));
    2 * words.iter().filter(|word| own.contains(word)).count() > words.len()
}
