//! BM25. SQLite finds candidates by the query's rarest words; they are scored here on all of them.

use std::collections::BTreeSet;

use anyhow::Result;
use matins_store::{Audience, ChunkId, Store, Totals};

use super::query::Query;
use crate::text::language::Language;
use crate::text::terms::{hash, is_code, is_fragment, stem};

/// How many index entries one search has SQLite rank. It is what keeps a search's time flat as memory grows.
const BUDGET: u32 = 3000;
const K1: f32 = 1.2;
const B: f32 = 0.75;
const CIRCUMSTANCE_IN_TALK: f32 = 0.1;
/// A code that is asked for is what the query is about, however many other words it has.
const CODE_IN_COVERAGE: f32 = 3.0;

/// Many pairs of characters span two words, and so are in no text, whatever is asked.
const UNKNOWN_FRAGMENT_IN_COVERAGE: f32 = 0.3;
/// In a small memory, a word that one chunk has is not much more common than one that none has.
const CHUNKS_ASSUMED: f32 = 50.0;

pub(super) struct Keywords {
    terms: Vec<Term>,
    pub languages: Vec<Language>,
    pub average_length: f32,
    pub chunks: f32,
}

struct Term {
    /// Matches the word's stem in each language that memory holds.
    expression: String,
    hashes: Vec<u32>,
    matches: u32,
    rarity: f32,
    is_circumstance: bool,
    /// Its part in coverage.
    share: f32,
}

impl Keywords {
    pub(super) async fn weigh(store: &Store, query: &Query<'_>, totals: &[Totals]) -> Result<Self> {
        let codes: BTreeSet<_> = totals.iter().map(|total| total.language.as_str()).collect();
        let languages: Vec<_> = codes.into_iter().map(Language::of_code).collect();
        let mut seen = BTreeSet::new();
        let stems = query.words.iter().map(|word| {
            (word, languages.iter().map(|language| stem(&word.folded, *language)).collect::<BTreeSet<_>>())
        });
        let stems: Vec<_> = stems.filter(|(_, stems)| seen.insert(stems.clone())).collect();
        let expressions: Vec<_> =
            stems.iter().map(|(_, stems)| any_of(stems.iter().map(|stem| format!("\"{stem}\"")))).collect();
        let (counts, (newest, _)) =
            tokio::try_join!(store.count_matches(&expressions, BUDGET), store.chunk_turnover())?;

        let chunks = totals.iter().map(|total| total.chunks).sum::<u64>() as f32;
        let mut terms = Vec::new();
        for (((word, stems), expression), (matches, oldest)) in stems.into_iter().zip(expressions).zip(counts) {
            // A common word was counted only so far back: the rest is taken to be as thick with it.
            let estimate = if matches < BUDGET {
                matches as f32
            } else {
                (matches as f32 * chunks / (newest as f32 - oldest.0 as f32 + 1.0)).max(matches as f32)
            };
            let factor = if !word.is_circumstance && is_code(&word.folded) {
                CODE_IN_COVERAGE
            } else if matches == 0 && is_fragment(&word.folded) {
                UNKNOWN_FRAGMENT_IN_COVERAGE
            } else {
                1.0
            };
            terms.push(Term {
                hashes: stems.iter().map(|stem| hash(stem)).collect(),
                rarity: (1.0 + ((chunks - estimate).max(0.0) + 0.5) / (estimate + 0.5)).ln(),
                is_circumstance: word.is_circumstance,
                share: factor * (1.0 + (chunks + CHUNKS_ASSUMED) / (estimate + 1.0)).ln(),
                expression,
                matches,
            });
        }
        Ok(Self {
            terms,
            languages,
            chunks,
            average_length: totals.iter().map(|total| total.terms).sum::<u64>() as f32 / chunks,
        })
    }

    pub(super) async fn candidates(
        &self,
        store: &Store,
        audiences: Option<&[Audience]>,
        limit: usize,
    ) -> Result<Vec<ChunkId>> {
        let mut terms: Vec<_> = self.terms.iter().filter(|term| term.matches > 0).collect();
        terms.sort_by(|a, b| b.rarity.total_cmp(&a.rarity));
        let mut spent = 0;
        let affordable = terms.iter().take_while(|term| {
            spent += term.matches;
            spent < BUDGET
        });
        let (rare, common) = terms.split_at(affordable.count());
        let expressions = |terms: &[&Term]| terms.iter().map(|term| term.expression.clone()).collect::<Vec<_>>();

        let mut ids = Vec::new();
        if !rare.is_empty() {
            ids = store.keyword_search(&any_of(expressions(rare).into_iter()), audiences, limit).await?;
        }
        // With no rare word to go by, the chunks that have all of the least common ones are next best, then the newest.
        if ids.len() < limit && common.len() > 1 {
            ids.extend(
                store
                    .newest_matches(&expressions(&common[..common.len().min(3)]).join(" AND "), audiences, limit)
                    .await?,
            );
        }
        if ids.len() < limit && !common.is_empty() {
            ids.extend(store.newest_matches(&common[0].expression, audiences, limit).await?);
        }
        Ok(ids)
    }

    /// How often a chunk has each term.
    pub(super) fn count(&self, hashes: &[u32]) -> Vec<f32> {
        self.terms
            .iter()
            .map(|term| {
                term.hashes.iter().map(|wanted| hashes.iter().filter(|hash| *hash == wanted).count()).sum::<usize>()
                    as f32
            })
            .collect()
    }

    /// `length` is relative to the average.
    pub(super) fn score(&self, counts: &[f32], length: f32, is_talk: bool) -> f32 {
        let saturation = K1 * (1.0 - B + B * length);
        self.terms
            .iter()
            .zip(counts)
            .map(|(term, count)| term.rarity * term.weight(is_talk) * count * (K1 + 1.0) / (count + saturation))
            .sum()
    }

    /// The share of the query that is there, from 0 to 1, with rare words counting most.
    pub(super) fn coverage(&self, counts: &[f32], is_talk: bool) -> f32 {
        let weights = self.terms.iter().map(|term| term.share * term.weight(is_talk));
        let (found, all) = weights
            .zip(counts)
            .fold((0.0, f32::EPSILON), |(found, all), (weight, count)| (found + weight * count.min(1.0), all + weight));
        found / all
    }
}

impl Term {
    fn weight(&self, is_talk: bool) -> f32 {
        if is_talk && self.is_circumstance { CIRCUMSTANCE_IN_TALK } else { 1.0 }
    }
}

pub(super) fn any_of(expressions: impl Iterator<Item = String>) -> String {
    format!("({})", expressions.collect::<Vec<_>>().join(" OR "))
}
