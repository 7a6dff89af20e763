//! The chunks that one search is looking at, each with what is known of it alone.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use matins_store::{Candidate, ChunkId, Millis, PassageKind, SpaceId, Store};

use super::Scope;
use super::keywords::Keywords;
use super::query::Query;
use crate::vectors::Nearby;
use crate::vectors::arithmetic::{decode, dot};

/// How far on each side a message's neighbours reach. A file's chunks are longer, and reach one.
const REACH: usize = 2;
/// Messages further apart belong to different sittings.
const PAUSE_MS: i64 = 30 * 60 * 1000;

pub(super) struct Pool<'a> {
    pub store: &'a Store,
    pub scope: &'a Scope,
    pub query: &'a Query<'a>,
    pub keywords: &'a Keywords,
    /// The share of a score that the embedder is trusted with.
    pub trust: f32,
    pub members: BTreeMap<ChunkId, Member>,
    /// By how many places they stand after the chunk, or before it if negative.
    pub neighbours: HashMap<ChunkId, BTreeMap<isize, ChunkId>>,
    /// What the cross-encoder made of the best, if it has read them.
    pub judged: HashMap<ChunkId, f32>,
    meaning: Option<(SpaceId, Nearby)>,
}

pub(super) struct Member {
    pub kind: PassageKind,
    pub thread: String,
    pub time: Millis,
    /// When a fact ceased to hold.
    pub until: Option<Millis>,
    pub is_question: bool,
    pub hashes: Vec<u32>,
    /// Of each of the query's terms.
    pub counts: Vec<f32>,
    /// 0 for an unrelated text and 1 for the same. `None` without a vector.
    pub similarity: Option<f32>,
}

impl<'a> Pool<'a> {
    pub(super) fn new(
        store: &'a Store,
        scope: &'a Scope,
        query: &'a Query<'a>,
        keywords: &'a Keywords,
        meaning: Option<(SpaceId, Nearby)>,
        trust: f32,
    ) -> Self {
        Self {
            store,
            scope,
            query,
            keywords,
            trust,
            meaning,
            members: BTreeMap::new(),
            neighbours: HashMap::new(),
            judged: HashMap::new(),
        }
    }

    /// Those that the readers may not see are left out.
    pub(super) async fn add(&mut self, ids: &[ChunkId]) -> Result<()> {
        let new: Vec<_> = ids.iter().copied().filter(|id| !self.members.contains_key(id)).collect();
        if new.is_empty() {
            return Ok(());
        }
        let space = self.meaning.as_ref().map(|(space, _)| *space);
        for candidate in self.store.candidates(&new, &self.scope.audiences, &self.scope.withheld_topics, space).await? {
            if !candidate.message.is_some_and(|message| self.scope.except.contains(&message)) {
                self.members.insert(candidate.id, self.member(candidate));
            }
        }
        Ok(())
    }

    /// Keeps only the seeds, and adds what stands next to each.
    pub(super) async fn surround(&mut self, seeds: &[ChunkId]) -> Result<()> {
        let mut strips = self.store.neighbours(seeds, REACH).await?;
        for strip in strips.iter_mut().filter(|strip| !self.members[&strip.id].kind.is_talk()) {
            strip.before.truncate(1);
            strip.after.truncate(1);
        }
        let strips: Vec<Vec<_>> = strips
            .into_iter()
            .map(|strip| strip.before.into_iter().rev().chain([strip.id]).chain(strip.after).collect())
            .collect();
        let wanted = strips.concat();
        self.add(&wanted).await?;
        self.members.retain(|id, _| wanted.contains(id));

        for strip in &strips {
            for (at, id) in strip.iter().enumerate() {
                let Some(member) = self.members.get(id) else { continue };
                let reach = if member.kind.is_talk() { REACH } else { 1 };
                let is_near =
                    |other: &Member| !member.kind.is_talk() || (other.time.0 - member.time.0).abs() <= PAUSE_MS;
                let near = strip.iter().enumerate().filter(|(place, other)| {
                    (1..=reach).contains(&place.abs_diff(at)) && self.members.get(other).is_some_and(is_near)
                });
                self.neighbours
                    .entry(*id)
                    .or_default()
                    .extend(near.map(|(place, other)| (place.cast_signed() - at.cast_signed(), *other)));
            }
        }
        Ok(())
    }

    /// The message just before, if it asks something.
    pub(super) fn question_before(&self, id: ChunkId) -> Option<ChunkId> {
        self.neighbours.get(&id)?.get(&-1).copied().filter(|before| self.members[before].is_question)
    }

    fn member(&self, candidate: Candidate) -> Member {
        let Candidate { kind, thread, time, until, is_question, hashes, vector, .. } = candidate;
        let hashes: Vec<_> = hashes.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes)).collect();
        let similarity = self.meaning.as_ref().zip(vector).and_then(|((_, nearby), vector)| {
            let query = if kind.is_talk() { nearby.queries.first() } else { nearby.queries.last() }?;
            Some(((dot(query, &decode(&vector)) - nearby.baseline) / (1.0 - nearby.baseline)).max(0.0))
        });
        Member { kind, thread, time, until, is_question, counts: self.keywords.count(&hashes), hashes, similarity }
    }
}
