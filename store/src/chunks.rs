//! The searchable pieces of files, messages and notes, and their keyword index.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;

use crate::provenance::BindProvenance;
use crate::{Audience, ChunkId, MessageId, Millis, NewDocument, PersonId, Provenance, Source, Store, Transaction};

#[derive(Clone, Debug, Serialize)]
pub struct NewChunk {
    /// A file's heading path, or a message's author.
    pub heading: String,
    pub text: String,
    /// The words that keyword search finds it by.
    pub terms: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub enum PassageKind {
    File,
    /// A person's message.
    Said,
    /// Matins' own message.
    Reply,
    Note,
}

#[derive(Clone, Debug, Serialize, Deserialize, sqlx::FromRow)]
pub struct Passage {
    pub id: ChunkId,
    pub kind: PassageKind,
    pub message: Option<MessageId>,
    /// A file's path, or a message's or note's id.
    pub source: String,
    pub heading: String,
    pub text: String,
    pub time: Millis,
    #[sqlx(flatten)]
    pub provenance: Provenance,
}

#[derive(Clone, Debug, Serialize, Deserialize, sqlx::FromRow)]
pub struct MemoryCounts {
    pub files: u64,
    pub passages: u64,
    pub waiting_for_vectors: u64,
}

/// The row that chunks are cut from.
pub(crate) struct Parent {
    id: i64,
    kind: PassageKind,
    source: String,
    time: Millis,
    provenance: Provenance,
}

impl Parent {
    pub(crate) fn document(id: i64, document: &NewDocument) -> Self {
        let provenance = document.provenance.copy_of(Source::File(document.path.clone()));
        Self { id, kind: PassageKind::File, source: document.path.clone(), time: document.modified, provenance }
    }

    pub(crate) fn message(
        id: MessageId,
        external_id: Option<&str>,
        person: Option<PersonId>,
        time: Millis,
        provenance: &Provenance,
    ) -> Self {
        let kind = if person.is_some() { PassageKind::Said } else { PassageKind::Reply };
        let source = external_id.map_or_else(|| format!("message-{id}"), str::to_owned);
        Self { id: id.0, kind, source, time, provenance: provenance.copy_of(Source::Message(id)) }
    }

    pub(crate) fn note(id: i64, provenance: &Provenance) -> Self {
        Self {
            id,
            kind: PassageKind::Note,
            source: format!("note-{id}"),
            time: Millis::now(),
            provenance: provenance.copy_of(Source::Note(id)),
        }
    }
}

pub(crate) async fn insert(transaction: &mut Transaction, parent: &Parent, chunks: &[NewChunk]) -> Result<()> {
    if chunks.is_empty() {
        return Ok(());
    }
    let json = serde_json::to_string(chunks)?;
    // One statement gives consecutive ids, so each chunk's terms find their row by position.
    let last = sqlx::query(
        "INSERT INTO chunks (document, message, note, kind, source, time, heading, text, audience, origin, sources)
         SELECT iif(?2 = 'file', ?1, NULL), iif(?2 IN ('said', 'reply'), ?1, NULL), iif(?2 = 'note', ?1, NULL),
                ?2, ?3, ?4, value ->> 'heading', value ->> 'text', ?6, ?7, ?8
         FROM json_each(?5) ORDER BY key",
    )
    .bind(parent.id)
    .bind(parent.kind)
    .bind(&parent.source)
    .bind(parent.time)
    .bind(&json)
    .bind_provenance(&parent.provenance)
    .execute(&mut **transaction)
    .await?
    .last_insert_rowid();
    sqlx::query("INSERT INTO chunk_terms (rowid, terms) SELECT ? + key, value ->> 'terms' FROM json_each(?)")
        .bind(last + 1 - chunks.len() as i64)
        .bind(&json)
        .execute(&mut **transaction)
        .await?;
    Ok(())
}

impl Store {
    /// Every audience that some chunk has had.
    pub async fn chunk_audiences(&self) -> Result<Vec<Audience>> {
        Ok(sqlx::query_scalar("SELECT audience FROM chunk_audiences").fetch_all(&self.readers).await?)
    }

    /// The best chunks that hold any of `terms` and have one of `audiences`, with BM25 scores.
    pub async fn keyword_search(
        &self,
        terms: &[String],
        audiences: &[Audience],
        limit: usize,
    ) -> Result<Vec<(ChunkId, f32)>> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        let quoted: Vec<_> = terms.iter().map(|term| format!("\"{}\"", term.replace('"', "\"\""))).collect();
        Ok(sqlx::query_as(
            "SELECT id, -bm25(chunk_terms) AS score FROM chunk_terms CROSS JOIN chunks ON id = chunk_terms.rowid
             WHERE chunk_terms MATCH ? AND audience IN (SELECT value FROM json_each(?)) ORDER BY score DESC, id DESC LIMIT ?",
        )
        .bind(quoted.join(" OR "))
        .bind(Json(audiences))
        .bind(limit as i64)
        .fetch_all(&self.readers)
        .await?)
    }

    /// Those of `ids` that still exist and have one of `audiences`, each with its vector if it has one.
    pub async fn passages(&self, ids: &[ChunkId], audiences: &[Audience]) -> Result<Vec<(Passage, Option<Vec<u8>>)>> {
        #[derive(sqlx::FromRow)]
        struct Row {
            #[sqlx(flatten)]
            passage: Passage,
            vector: Option<Vec<u8>>,
        }
        let query = sqlx::query_as(
            "SELECT chunks.*, vector FROM chunks LEFT JOIN vectors ON chunk = id
             WHERE id IN (SELECT value FROM json_each(?)) AND audience IN (SELECT value FROM json_each(?))",
        );
        let rows: Vec<Row> = query.bind(Json(ids)).bind(Json(audiences)).fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|row| (row.passage, row.vector)).collect())
    }

    pub async fn memory_counts(&self) -> Result<MemoryCounts> {
        Ok(sqlx::query_as(
            "SELECT (SELECT count(*) FROM documents) AS files, (SELECT count(*) FROM chunks) AS passages,
                    (SELECT count(*) FROM chunks WHERE id > (SELECT coalesce(max(chunk), 0) FROM vectors)) AS waiting_for_vectors",
        )
        .fetch_one(&self.readers)
        .await?)
    }
}
