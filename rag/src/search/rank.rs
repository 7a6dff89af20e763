//! Turns what is known of each chunk into an order.

use std::collections::HashMap;

use matins_store::{ChunkId, PassageKind};

use super::pool::{Member, Pool};
use crate::text::terms::hash;

/// Of a keyword score, the share that comes from a chunk and its neighbours read as one text.
const WINDOW_SHARE: f32 = 0.75;
/// What a message borrows from the one this many places away. An answer also borrows from its question.
const BORROWED: [(isize, f32); 4] = [(-2, 0.1), (-1, 0.15), (1, 0.25), (2, 0.1)];
const BORROWED_FROM_QUESTION: f32 = 0.2;
const NAMED_TIME_BONUS: f32 = 0.5;
const NAMED_AUTHOR_FACTOR: f32 = 1.75;
/// A message of this many words or more has something to say, and counts this much more than "Thanks!".
const FULL_MESSAGE: (usize, f32) = (40, 1.3);
/// The cross-encoder's share of a score. It is better at short messages than at technical prose.
const JUDGED_SHARE_IN_TALK: f32 = 2.0 / 3.0;
const JUDGED_SHARE: f32 = 0.25;
/// Matins' own words are second-hand: they should not outrank what they were made from.
const REPLY_FACTOR: f32 = 0.8;
/// A fact that no longer holds counts this much less, unless a time is asked about.
const ENDED_FACTOR: f32 = 0.8;
/// Each further passage of one file counts this much less, so that one file does not fill the list.
const SAME_FILE_FACTOR: f32 = 0.85;

/// With no chunk this strong, the query has nothing to do with what memory holds.
/// Chance likenesses grow with memory, so the bar rises by the second figure for each tenfold.
const RELEVANT: (f32, f32) = (0.3, 0.01);
/// Embedders find short texts alike more readily outside English.
const CHANCE_OUTSIDE_ENGLISH: f32 = 0.15;
const NAMED_TIME_STRENGTH: f32 = 0.05;
const CLOSE: f32 = 0.5;
const RELATED_SIMILARITY: f32 = 0.2;
/// Even the best similarity is not blown up to a full score if it is below this.
const GOOD_SIMILARITY: f32 = 0.3;
const TRUST_OUTSIDE_ENGLISH: f32 = 0.15;
const ENGLISH_MARKERS: [&str; 12] =
    ["the", "and", "of", "is", "that", "with", "for", "you", "was", "it", "this", "have"];

#[derive(Clone, Copy, Debug)]
pub(super) struct Ranked {
    pub id: ChunkId,
    pub score: f32,
    pub close: bool,
}

/// The chunks whose neighbours are worth a look.
pub(super) fn seeds(pool: &Pool<'_>, count: usize) -> Vec<ChunkId> {
    let fused = fuse(pool, &own_keywords(pool));
    let favoured = pool.members.iter().map(|(id, member)| Ranked {
        id: *id,
        score: circumstances(pool, member, fused[id]),
        close: false,
    });
    sorted(favoured.collect()).into_iter().take(count).map(|ranked| ranked.id).collect()
}

/// Empty if nothing is relevant.
pub(super) fn in_context(pool: &Pool<'_>) -> Vec<Ranked> {
    let strongest = pool.members.values().map(|member| strength(pool, member)).fold(0.0, f32::max);
    tracing::debug!(strongest, candidates = pool.members.len(), "searched");
    if strongest < RELEVANT.0 + RELEVANT.1 * pool.keywords.chunks.log10() {
        return Vec::new();
    }
    let (own, windows) = (own_keywords(pool), window_keywords(pool));
    let fused = fuse(
        pool,
        &own.iter().map(|(id, own)| (*id, (1.0 - WINDOW_SHARE) * own + WINDOW_SHARE * windows[id])).collect(),
    );
    let fused = with_judgement(pool, fused);
    let talk: HashMap<_, _> = pool
        .members
        .iter()
        .filter(|(_, member)| member.kind.is_talk())
        .map(|(id, member)| (*id, talk_score(pool, *id, member, &fused)))
        .collect();
    // Borrowing orders messages among themselves. It must not lift them all above the files.
    let deserved = largest(talk.keys().map(|id| fused[id] + time_bonus(pool, &pool.members[id])));
    let scale = deserved / largest(talk.values().copied());

    let mut ranked = Vec::new();
    for (id, member) in &pool.members {
        let matches = |id: &ChunkId| own[id] > 0.0 || pool.members[id].similarity >= Some(RELATED_SIMILARITY);
        let answers_a_match =
            member.kind.is_talk() && pool.neighbours.get(id).is_some_and(|neighbours| neighbours.values().any(matches));
        if matches(id) || answers_a_match || is_all_that_was_asked(pool, member) {
            let score = talk.get(id).map_or(fused[id] + time_bonus(pool, member), |score| score * scale);
            let score = if member.kind == PassageKind::Reply { score * REPLY_FACTOR } else { score };
            let score = if member.until.is_some() && pool.query.when.is_none() { score * ENDED_FACTOR } else { score };
            ranked.push(Ranked { id: *id, score, close: strength(pool, member) >= CLOSE });
        }
    }
    let (mut ranked, mut factors) = (sorted(ranked), HashMap::new());
    for ranked in ranked.iter_mut().filter(|ranked| pool.members[&ranked.id].kind == PassageKind::File) {
        let factor = factors.entry(&pool.members[&ranked.id].thread).or_insert(1.0f32);
        ranked.score *= std::mem::replace(factor, (*factor * SAME_FILE_FACTOR).max(SAME_FILE_FACTOR.powi(2)));
    }
    sorted(ranked)
}

/// Whether the best keyword matches are in English. Where they are not, an English model adds noise.
pub(super) fn reads_as_english(pool: &Pool<'_>) -> bool {
    let matches = own_keywords(pool).into_iter().filter(|(_, score)| *score > 0.0).map(|(id, score)| Ranked {
        id,
        score,
        close: false,
    });
    let best: Vec<_> =
        sorted(matches.collect()).iter().take(5).flat_map(|ranked| &pool.members[&ranked.id].hashes).collect();
    let markers = ENGLISH_MARKERS.map(hash);
    best.len() < 60 || 50 * best.iter().filter(|hash| markers.contains(hash)).count() >= best.len()
}

/// Best first, and the newer of two equals.
pub(super) fn sorted(mut ranked: Vec<Ranked>) -> Vec<Ranked> {
    ranked.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(b.id.cmp(&a.id)));
    ranked
}

/// How well a chunk answers the query, on a scale that does not depend on what else was found.
fn strength(pool: &Pool<'_>, member: &Member) -> f32 {
    let coverage = pool.keywords.coverage(&member.counts, member.kind.is_talk());
    let by_text = match member.similarity {
        // One shared word among several is mostly chance, so coverage counts for more as it grows.
        Some(similarity) if pool.query.is_english => similarity + 0.6 * coverage.powf(1.5),
        similarity => (similarity.unwrap_or_default() - CHANCE_OUTSIDE_ENGLISH).max(coverage),
    };
    if is_all_that_was_asked(pool, member) {
        by_text.max(CLOSE)
    } else {
        by_text + time_bonus(pool, member) / NAMED_TIME_BONUS * NAMED_TIME_STRENGTH
    }
}

fn own_keywords(pool: &Pool<'_>) -> HashMap<ChunkId, f32> {
    let score = |member: &Member| {
        pool.keywords.score(
            &member.counts,
            member.hashes.len() as f32 / pool.keywords.average_length,
            member.kind.is_talk(),
        )
    };
    normalised(pool.members.iter().map(|(id, member)| (*id, score(member))).collect())
}

fn window_keywords(pool: &Pool<'_>) -> HashMap<ChunkId, f32> {
    let window = |(id, member): (&ChunkId, &Member)| {
        let (mut counts, mut length) = (member.counts.clone(), member.hashes.len());
        for neighbour in
            pool.neighbours.get(id).into_iter().flat_map(|neighbours| neighbours.values()).map(|id| &pool.members[id])
        {
            counts.iter_mut().zip(&neighbour.counts).for_each(|(count, more)| *count += more);
            length += neighbour.hashes.len();
        }
        (*id, member.kind.is_talk(), counts, length as f32)
    };
    let windows: Vec<_> = pool.members.iter().map(window).collect();
    let average = windows.iter().map(|(.., length)| length).sum::<f32>() / windows.len() as f32;
    normalised(
        windows
            .into_iter()
            .map(|(id, is_talk, counts, length)| (id, pool.keywords.score(&counts, length / average.max(1.0), is_talk)))
            .collect(),
    )
}

/// A chunk that has no vector yet goes by its keywords alone.
fn fuse(pool: &Pool<'_>, keywords: &HashMap<ChunkId, f32>) -> HashMap<ChunkId, f32> {
    let trust = if reads_as_english(pool) { pool.trust } else { pool.trust.min(TRUST_OUTSIDE_ENGLISH) };
    let best = pool.members.values().filter_map(|member| member.similarity).fold(GOOD_SIMILARITY, f32::max);
    let fused = |(id, member): (&ChunkId, &Member)| {
        if is_all_that_was_asked(pool, member) {
            return (*id, 1.0);
        }
        (
            *id,
            member
                .similarity
                .map_or(keywords[id], |similarity| trust * similarity / best + (1.0 - trust) * keywords[id]),
        )
    };
    pool.members.iter().map(fused).collect()
}

fn with_judgement(pool: &Pool<'_>, mut scores: HashMap<ChunkId, f32>) -> HashMap<ChunkId, f32> {
    for (id, score) in scores.iter_mut().filter(|_| !pool.judged.is_empty()) {
        let share = if pool.members[id].kind.is_talk() { JUDGED_SHARE_IN_TALK } else { JUDGED_SHARE };
        *score = (1.0 - share) * *score + share * pool.judged.get(id).copied().unwrap_or_default();
    }
    scores
}

fn talk_score(pool: &Pool<'_>, id: ChunkId, member: &Member, fused: &HashMap<ChunkId, f32>) -> f32 {
    let borrowed = BORROWED.iter().filter_map(|(place, share)| {
        let neighbour = pool.neighbours.get(&id)?.get(place)?;
        let is_its_question = pool.question_before(id) == Some(*neighbour);
        Some(fused[neighbour] * (share + if is_its_question { BORROWED_FROM_QUESTION } else { 0.0 }))
    });
    let (words, factor) = FULL_MESSAGE;
    circumstances(pool, member, fused[&id] + borrowed.sum::<f32>())
        * (1.0 + (factor - 1.0) * member.hashes.len().min(words) as f32 / words as f32)
}

/// The score, raised if the query names the chunk's time or author.
fn circumstances(pool: &Pool<'_>, member: &Member, score: f32) -> f32 {
    (score + time_bonus(pool, member)) * if is_by_named_author(pool, member) { NAMED_AUTHOR_FACTOR } else { 1.0 }
}

fn is_by_named_author(pool: &Pool<'_>, member: &Member) -> bool {
    member.kind == PassageKind::Said && member.hashes.iter().any(|hash| pool.query.authors.contains(hash))
}

/// Whether the query asks only for an author or a time, and the chunk has them.
fn is_all_that_was_asked(pool: &Pool<'_>, member: &Member) -> bool {
    let query = pool.query;
    let named = [
        (!query.authors.is_empty()).then(|| is_by_named_author(pool, member)),
        query.when.as_ref().map(|_| time_bonus(pool, member) > 0.0),
    ];
    query.is_only_circumstances && named.contains(&Some(true)) && !named.contains(&Some(false))
}

/// A file's time is only when it was last saved, which says little of what it is about.
fn time_bonus(pool: &Pool<'_>, member: &Member) -> f32 {
    pool.query.when.as_ref().filter(|_| member.kind != PassageKind::File).map_or(0.0, |when| {
        NAMED_TIME_BONUS * member.until.map_or(when.fit(member.time), |until| when.overlap(member.time..until))
    })
}

fn normalised(mut scores: HashMap<ChunkId, f32>) -> HashMap<ChunkId, f32> {
    let best = largest(scores.values().copied());
    scores.values_mut().for_each(|score| *score /= best);
    scores
}

fn largest(scores: impl Iterator<Item = f32>) -> f32 {
    scores.fold(f32::EPSILON, f32::max)
}
