//! The queries that a search is made of. Those that give chunks give only the audiences that they are told.

use std::ops::Range;

use anyhow::Result;
use sqlx::types::Json;

use crate::{Audience, ChunkId, MessageId, Millis, Passage, PassageKind, PersonId, SpaceId, Store};

macro_rules! matches_by {
    ($order:literal) => {
        concat!(
            "SELECT json_group_array(id) FROM (SELECT rowid AS id FROM chunk_terms WHERE chunk_terms MATCH ?1
               AND (?2 IS NULL OR (SELECT audience FROM chunks WHERE id = chunk_terms.rowid) IN (SELECT value
                   FROM json_each(?2)))
             ORDER BY ",
            $order,
            " LIMIT ?3)"
        )
    };
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Totals {
    pub audience: Audience,
    pub language: String,
    pub chunks: u64,
    pub terms: u64,
}

/// What a chunk is ranked by.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Candidate {
    pub id: ChunkId,
    pub kind: PassageKind,
    pub message: Option<MessageId>,
    pub thread: String,
    pub time: Millis,
    /// When a fact ceased to hold.
    pub until: Option<Millis>,
    pub is_question: bool,
    pub hashes: Vec<u8>,
    pub vector: Option<Vec<u8>>,
}

/// Nearest first.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Neighbours {
    pub id: ChunkId,
    #[sqlx(json)]
    pub before: Vec<ChunkId>,
    #[sqlx(json)]
    pub after: Vec<ChunkId>,
}

impl Store {
    pub async fn chunk_totals(&self) -> Result<Vec<Totals>> {
        Ok(sqlx::query_as("SELECT * FROM chunk_totals WHERE chunks > 0").fetch_all(&self.readers).await?)
    }

    /// For each FTS5 expression, how many chunks match it, counting the newest `most`; and the oldest id among those.
    pub async fn count_matches(&self, expressions: &[String], most: u32) -> Result<Vec<(u32, ChunkId)>> {
        let query = sqlx::query_scalar(
            "SELECT (SELECT json_array(count(*), coalesce(min(rowid), 0))
                     FROM (SELECT rowid FROM chunk_terms WHERE chunk_terms MATCH value ORDER BY rowid DESC LIMIT ?2))
             FROM json_each(?1) ORDER BY key",
        );
        let counts: Vec<Json<_>> = query.bind(Json(expressions)).bind(most).fetch_all(&self.readers).await?;
        Ok(counts.into_iter().map(|count| count.0).collect())
    }

    /// The best matches by BM25. With `audiences` as `None`, every chunk may be seen.
    pub async fn keyword_search(
        &self,
        expression: &str,
        audiences: Option<&[Audience]>,
        limit: usize,
    ) -> Result<Vec<ChunkId>> {
        self.matches(matches_by!("bm25(chunk_terms), rowid DESC"), expression, audiences, limit).await
    }

    /// Quick however many chunks match.
    pub async fn newest_matches(
        &self,
        expression: &str,
        audiences: Option<&[Audience]>,
        limit: usize,
    ) -> Result<Vec<ChunkId>> {
        self.matches(matches_by!("rowid DESC"), expression, audiences, limit).await
    }

    async fn matches(
        &self,
        sql: &'static str,
        expression: &str,
        audiences: Option<&[Audience]>,
        limit: usize,
    ) -> Result<Vec<ChunkId>> {
        let query = sqlx::query_scalar(sql).bind(expression).bind(audiences.map(Json)).bind(limit as i64);
        let ids: Json<_> = query.fetch_one(&self.readers).await?;
        Ok(ids.0)
    }

    /// What people said in those times, taken in turn.
    pub async fn said_during(
        &self,
        times: &[Range<Millis>],
        audiences: &[Audience],
        limit: usize,
    ) -> Result<Vec<ChunkId>> {
        let query = sqlx::query_scalar(
            "SELECT chunks.id FROM json_each(?) AS span CROSS JOIN chunks INDEXED BY chunks_said_by_time
             WHERE kind = 'said' AND time >= span.value ->> 'start' AND time < span.value ->> 'end'
               AND audience IN (SELECT value FROM json_each(?)) LIMIT ?",
        );
        Ok(query.bind(Json(times)).bind(Json(audiences)).bind(limit as i64).fetch_all(&self.readers).await?)
    }

    pub async fn candidates(
        &self,
        ids: &[ChunkId],
        audiences: &[Audience],
        withheld_topics: &[String],
        space: Option<SpaceId>,
    ) -> Result<Vec<Candidate>> {
        let query = sqlx::query_as(
            "SELECT chunks.id, chunks.kind, chunks.message, thread, time, until, hashes, vector,
                    substr(chunks.text, -1) IN ('?', '？') AS is_question
             FROM chunks LEFT JOIN vectors ON space = ? AND vectors.digest = chunks.digest LEFT JOIN facts
                 ON facts.id = fact
             WHERE chunks.id IN (SELECT value FROM json_each(?)) AND chunks.audience IN (SELECT value FROM json_each(?))
               AND (fact IS NULL OR topic NOT IN (SELECT value FROM json_each(?)))",
        );
        let query = query.bind(space).bind(Json(ids)).bind(Json(audiences)).bind(Json(withheld_topics));
        Ok(query.fetch_all(&self.readers).await?)
    }

    /// The chunks of the facts that belong in every prompt, the pinned first: those that were pinned, and the person's
    /// own that matter most.
    pub async fn standing_chunks(
        &self,
        person: PersonId,
        audiences: &[Audience],
        limit: usize,
    ) -> Result<Vec<ChunkId>> {
        let query = sqlx::query_scalar(
            "SELECT (SELECT min(id) FROM chunks WHERE fact = facts.id) FROM facts INDEXED BY facts_standing
             WHERE (pinned OR score = 5) AND until IS NULL AND state = 'kept' AND (person = ? OR pinned AND shared)
               AND audience IN (SELECT value FROM json_each(?)) ORDER BY pinned DESC, id DESC LIMIT ?",
        );
        Ok(query.bind(person).bind(Json(audiences)).bind(limit as i64).fetch_all(&self.readers).await?)
    }

    /// The chunks of the newest current facts on a topic or subject, or with `None` on anything.
    pub async fn fact_chunks(&self, about: Option<&str>, audiences: &[Audience], limit: usize) -> Result<Vec<ChunkId>> {
        let query = sqlx::query_scalar(
            "SELECT (SELECT min(id) FROM chunks WHERE fact = facts.id) FROM facts
             WHERE until IS NULL AND state = 'kept'
                 AND iif(?1 IS NULL, kind <> 'digest', lower(?1) IN (topic, lower(subject)))
               AND audience IN (SELECT value FROM json_each(?2)) ORDER BY id DESC LIMIT ?3",
        );
        Ok(query.bind(about).bind(Json(audiences)).bind(limit as i64).fetch_all(&self.readers).await?)
    }

    /// Ids only: what they hold is fetched with an audience.
    pub async fn neighbours(&self, ids: &[ChunkId], each_side: usize) -> Result<Vec<Neighbours>> {
        let query = sqlx::query_as(
            "SELECT id,
                    (SELECT json_group_array(id) FROM (SELECT id FROM chunks WHERE thread = c.thread
                        AND place <= c.place
                       AND (place < c.place OR id < c.id) ORDER BY place DESC, id DESC LIMIT ?2)) AS before,
                    (SELECT json_group_array(id) FROM (SELECT id FROM chunks WHERE thread = c.thread
                        AND place >= c.place
                       AND (place > c.place OR id > c.id) ORDER BY place, id LIMIT ?2)) AS after
             FROM chunks c WHERE id IN (SELECT value FROM json_each(?1))",
        );
        Ok(query.bind(Json(ids)).bind(each_side as i64).fetch_all(&self.readers).await?)
    }

    /// With `audiences` as `None`, every chunk may be seen.
    pub async fn passages(
        &self,
        ids: &[ChunkId],
        audiences: Option<&[Audience]>,
        withheld_topics: &[String],
    ) -> Result<Vec<Passage>> {
        let query = sqlx::query_as(
            "SELECT chunks.id, chunks.kind, source, heading, chunks.page, chunks.text, links, time,
                    chunks.audience, chunks.origin, chunks.sources,
                    iif(fact IS NULL, NULL, json_object('id', fact, 'person', person, 'name', name, 'until', until))
                        AS fact_detail
             FROM chunks LEFT JOIN facts ON facts.id = fact LEFT JOIN people ON people.id = person
             WHERE chunks.id IN (SELECT value FROM json_each(?1))
               AND (?2 IS NULL OR chunks.audience IN (SELECT value FROM json_each(?2)))
               AND (fact IS NULL OR topic NOT IN (SELECT value FROM json_each(?3)))",
        );
        Ok(query.bind(Json(ids)).bind(audiences.map(Json)).bind(Json(withheld_topics)).fetch_all(&self.readers).await?)
    }
}
