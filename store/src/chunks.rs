//! The searchable pieces of files, messages and facts, and how they are added.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::QueryBuilder;
use sqlx::types::Json;

use crate::{ChunkId, FactId, MessageId, Millis, PersonId, Provenance, Source, Store, Transaction};

const ROWS_PER_STATEMENT: usize = 64;

#[derive(Clone, Debug)]
pub struct NewChunk {
    /// A file's heading path, or a message's author.
    pub heading: String,
    pub page: Option<u32>,
    pub text: String,
    /// The notes that its text links to.
    pub links: Vec<String>,
    pub digest: i64,
    /// The language that its words were stemmed in.
    pub language: &'static str,
    /// What keyword search finds it by, separated by spaces.
    pub terms: String,
    pub hashes: Vec<u8>,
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
    #[serde(rename = "note")]
    #[sqlx(rename = "note")]
    Fact,
}

impl PassageKind {
    pub fn is_talk(self) -> bool {
        matches!(self, Self::Said | Self::Reply)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, sqlx::FromRow)]
pub struct Passage {
    pub id: ChunkId,
    pub kind: PassageKind,
    /// A file's path, or a message's or fact's id.
    pub source: String,
    pub heading: String,
    pub page: Option<u32>,
    pub text: String,
    #[sqlx(json)]
    pub links: Vec<String>,
    /// For a fact, the time from which it holds.
    pub time: Millis,
    #[sqlx(json(nullable), default, rename = "fact_detail")]
    #[serde(default)]
    pub fact: Option<FactDetail>,
    #[sqlx(flatten)]
    pub provenance: Provenance,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FactDetail {
    pub id: FactId,
    pub person: PersonId,
    /// The person's.
    pub name: String,
    pub until: Option<Millis>,
}

#[derive(Clone, Debug, Serialize, Deserialize, sqlx::FromRow)]
pub struct MemoryCounts {
    pub files: u64,
    pub unread_files: u64,
    pub passages: u64,
    pub waiting_for_vectors: u64,
}

/// What chunks are cut from.
pub(crate) struct Parent {
    row: Source,
    kind: PassageKind,
    source: String,
    thread: String,
    time: Millis,
    provenance: Provenance,
}

pub(crate) struct Row<'a> {
    pub parent: &'a Parent,
    pub place: i64,
    pub chunk: &'a NewChunk,
}

impl Parent {
    pub(crate) fn document(id: i64, kind: PassageKind, source: &str, time: Millis, provenance: &Provenance) -> Self {
        Self::new(Source::Document(id), kind, source.to_owned(), document_thread(id), time, provenance)
    }

    pub(crate) fn message(
        id: MessageId,
        conversation: &str,
        external_id: Option<&str>,
        person: Option<PersonId>,
        time: Millis,
        provenance: &Provenance,
    ) -> Self {
        let kind = if person.is_some() { PassageKind::Said } else { PassageKind::Reply };
        let source = external_id.map_or_else(|| format!("message-{id}"), str::to_owned);
        Self::new(Source::Message(id), kind, source, conversation.to_owned(), time, provenance)
    }

    pub(crate) fn fact(id: FactId, since: Millis, provenance: &Provenance) -> Self {
        Self::new(Source::Fact(id), PassageKind::Fact, format!("note-{id}"), format!("n{id}"), since, provenance)
    }

    fn new(
        row: Source,
        kind: PassageKind,
        source: String,
        thread: String,
        time: Millis,
        provenance: &Provenance,
    ) -> Self {
        Self { provenance: provenance.copy_of(row.clone()), row, kind, source, thread, time }
    }

    /// Messages stand in order of time, and the pieces of anything else as they are listed.
    pub(crate) fn rows<'a>(&'a self, chunks: &'a [NewChunk]) -> Vec<Row<'a>> {
        let row = |(at, chunk)| Row { parent: self, place: if self.kind.is_talk() { self.time.0 } else { at }, chunk };
        (0..).zip(chunks).map(row).collect()
    }
}

pub(crate) fn document_thread(id: i64) -> String {
    format!("d{id}")
}

pub(crate) async fn insert(transaction: &mut Transaction, rows: Vec<Row<'_>>) -> Result<()> {
    for rows in rows.chunks(ROWS_PER_STATEMENT) {
        // Only the two sizes that recur are worth keeping prepared.
        let recurs = rows.len() == 1 || rows.len() == ROWS_PER_STATEMENT;
        let mut chunks = QueryBuilder::new(
            "INSERT INTO chunks (document, message, fact, kind, thread, place, time, source, audience, origin, sources,
                                 digest, language, hashes, heading, page, text, links) ",
        );
        chunks.push_values(rows, |mut values, Row { parent, place, chunk }| {
            let (document, message, fact) = match parent.row {
                Source::Document(id) => (Some(id), None, None),
                Source::Message(id) => (None, Some(id), None),
                Source::Fact(id) => (None, None, Some(id)),
                Source::Chunk(_) | Source::Summary(_) | Source::Entry(_) | Source::External(_) => (None, None, None),
            };
            values.push_bind(document).push_bind(message).push_bind(fact).push_bind(parent.kind);
            values.push_bind(&parent.thread).push_bind(place).push_bind(parent.time).push_bind(&parent.source);
            let Provenance { audience, origin, sources } = &parent.provenance;
            values.push_bind(audience).push_bind(origin).push_bind(Json(sources));
            values.push_bind(chunk.digest).push_bind(chunk.language).push_bind(&chunk.hashes);
            values.push_bind(&chunk.heading).push_bind(chunk.page).push_bind(&chunk.text).push_bind(Json(&chunk.links));
        });
        // One statement gives consecutive ids.
        let last = chunks.build().persistent(recurs).execute(&mut **transaction).await?.last_insert_rowid();
        let mut terms = QueryBuilder::new("INSERT INTO chunk_terms (rowid, terms) ");
        terms.push_values((last + 1 - rows.len() as i64..).zip(rows), |mut values, (id, row)| {
            values.push_bind(id).push_bind(&row.chunk.terms);
        });
        terms.build().persistent(recurs).execute(&mut **transaction).await?;
    }
    Ok(())
}

pub(crate) async fn remove(transaction: &mut Transaction, ids: &[ChunkId]) -> Result<()> {
    if !ids.is_empty() {
        sqlx::query("DELETE FROM chunks WHERE id IN (SELECT value FROM json_each(?))")
            .bind(Json(ids))
            .execute(&mut **transaction)
            .await?;
    }
    Ok(())
}

impl Store {
    /// `embedded_through` is `None` where no vectors are wanted.
    pub async fn memory_counts(&self, embedded_through: Option<ChunkId>) -> Result<MemoryCounts> {
        Ok(sqlx::query_as(
            "SELECT (SELECT count(*) FROM documents WHERE coalesce(root, upload) IS NOT NULL 
                     AND EXISTS (SELECT 1 FROM chunks WHERE document = documents.id)) AS files,
                    (SELECT count(problem) FROM documents) AS unread_files,
                    (SELECT coalesce(sum(chunks), 0) FROM chunk_totals) AS passages,
                    (SELECT count(*) FROM chunks WHERE id > ?) AS waiting_for_vectors",
        )
        .bind(embedded_through)
        .fetch_one(&self.readers)
        .await?)
    }
}
