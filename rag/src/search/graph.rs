//! The entity graph: from the best passages, through the names and links in them, to others that have the same.
//!
//! "Who manages the person who owns Kestrel?" finds the owner's name first, and the manager only through that.
//! The edges are not stored a second time: the keyword index already leads from a name to its chunks.

use std::collections::HashMap;

use anyhow::Result;
use matins_store::{ChunkId, Passage};

use super::keywords::any_of;
use super::pool::Pool;
use super::rank::{Ranked, sorted};
use crate::text::names::names;
use crate::text::terms::stem;

const SEEDS: usize = 2;
const NAMES_PER_SEED: usize = 16;
/// A name in more chunks than this says little about which of them is meant.
const MOST_CHUNKS: u32 = 24;
const FOLLOWED_PER_SEED: usize = 1;
/// A linked passage stands just behind the one that led to it.
const BEHIND_ITS_SEED: f32 = 0.9;
/// Names come up in talk for no reason, so a linked message must hold this share of the query that its seed lacks.
const LEAST_ADDED: f32 = 0.25;
/// A linked file or note needs only one such word, or else to be this close in meaning.
const LEAST_SIMILARITY: f32 = 0.3;

pub(super) async fn follow_names(
    pool: &mut Pool<'_>,
    ranked: &mut Vec<Ranked>,
    passages: &HashMap<ChunkId, Passage>,
) -> Result<()> {
    for seed in ranked.iter().take(SEEDS).copied().collect::<Vec<_>>() {
        let Some(passage) = passages.get(&seed.id) else { continue };
        let linked = linked(pool, passage).await?;
        pool.add(&linked).await?;
        let from = &pool.members[&seed.id];
        let worth = |id: &ChunkId| {
            let member = pool.members.get(id).filter(|_| *id != seed.id)?;
            let added: Vec<_> = member
                .counts
                .iter()
                .zip(&from.counts)
                .map(|(own, seeds)| if *seeds > 0.0 { 0.0 } else { *own })
                .collect();
            let (added, similarity) =
                (pool.keywords.coverage(&added, member.kind.is_talk()), member.similarity.unwrap_or_default());
            let helps = if member.kind.is_talk() {
                added >= LEAST_ADDED
            } else {
                added > 0.0 || similarity >= LEAST_SIMILARITY
            };
            helps.then_some(Ranked { id: *id, score: added + similarity, close: false })
        };
        for Ranked { id, .. } in sorted(linked.iter().filter_map(worth).collect()).into_iter().take(FOLLOWED_PER_SEED) {
            let score = seed.score * BEHIND_ITS_SEED;
            match ranked.iter_mut().find(|known| known.id == id) {
                Some(known) => known.score = known.score.max(score),
                None => ranked.push(Ranked { id, score, close: false }),
            }
        }
    }
    *ranked = sorted(std::mem::take(ranked));
    Ok(())
}

/// The chunks that share a rare name with the passage, other than a name that was asked for.
async fn linked(pool: &Pool<'_>, passage: &Passage) -> Result<Vec<ChunkId>> {
    let is_asked = |word: &String| pool.query.words.iter().any(|asked| asked.folded == *word);
    let phrase = |name: &Vec<String>| {
        let stemmed = |language: &_| {
            format!("\"{}\"", name.iter().map(|word| stem(word, *language)).collect::<Vec<_>>().join(" "))
        };
        any_of(pool.keywords.languages.iter().map(stemmed))
    };
    let phrases: Vec<_> = names(&passage.text, &passage.links)
        .iter()
        .filter(|name| !name.iter().any(is_asked))
        .take(NAMES_PER_SEED)
        .map(phrase)
        .collect();
    let counts = pool.store.count_matches(&phrases, MOST_CHUNKS + 1).await?;
    let rare: Vec<_> = phrases
        .into_iter()
        .zip(counts)
        .filter(|(_, (count, _))| *count <= MOST_CHUNKS)
        .map(|(phrase, _)| phrase)
        .collect();
    if rare.is_empty() {
        return Ok(Vec::new());
    }
    pool.store.keyword_search(&any_of(rare.into_iter()), pool.scope.filter(), 4 * MOST_CHUNKS as usize).await
}
