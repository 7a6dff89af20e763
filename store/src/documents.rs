//! Files: those under a root, and those uploaded with a message.

use std::collections::{HashMap, VecDeque};

use anyhow::Result;
use sqlx::types::Json;

use crate::chunks::{Parent, Row};
use crate::provenance::BindProvenance;
use crate::{ChunkId, MessageId, Millis, NewChunk, PassageKind, Provenance, RootId, Store, Transaction, chunks};

#[derive(Clone, Copy, Debug)]
pub enum Owner {
    Root(RootId),
    Upload(MessageId),
}

#[derive(Clone, Debug)]
pub struct NewDocument {
    /// Unique among all documents. A file's is its path.
    pub key: String,
    /// What its passages are cited by.
    pub source: String,
    pub owner: Owner,
    pub stamp: String,
    pub problem: Option<String>,
    pub modified: Millis,
    pub provenance: Provenance,
    pub chunks: Vec<NewChunk>,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct KnownFile {
    #[sqlx(rename = "key")]
    pub path: String,
    pub stamp: String,
    pub problem: Option<String>,
}

impl Store {
    /// The root's files at or below `path`.
    pub async fn files_under(&self, root: RootId, path: &str) -> Result<Vec<KnownFile>> {
        // '0' is the character after '/'.
        let query = sqlx::query_as(
            "SELECT key, stamp, problem FROM documents WHERE (key = ?1 OR key > ?1 || '/' AND key < ?1 || '0')
             AND root = ?2",
        );
        Ok(query.bind(path.trim_end_matches('/')).bind(root).fetch_all(&self.readers).await?)
    }

    /// Chunks that a document still has keep their rows. Gives whether each document's text changed.
    pub async fn save_documents(&self, documents: &[NewDocument]) -> Result<Vec<bool>> {
        let mut transaction = self.begin().await?;
        let newest: i64 =
            sqlx::query_scalar("SELECT coalesce(max(id), 0) FROM documents").fetch_one(&mut *transaction).await?;
        let mut saved = Vec::new();
        for document in documents {
            let (root, upload) = match document.owner {
                Owner::Root(root) => (Some(root), None),
                Owner::Upload(message) => (None, Some(message)),
            };
            // Its root or message may have been removed while it was being read.
            let id: Option<i64> = sqlx::query_scalar(
                "INSERT INTO documents (key, root, upload, stamp, problem, audience, origin, sources)
                 SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8
                 WHERE ?2 IN (SELECT id FROM roots) OR EXISTS (SELECT 1 FROM messages WHERE id = ?3 AND NOT deleted)
                 ON CONFLICT DO UPDATE SET stamp = ?4, problem = ?5 RETURNING id",
            )
            .bind(&document.key)
            .bind(root)
            .bind(upload)
            .bind(&document.stamp)
            .bind(&document.problem)
            .bind_provenance(&document.provenance)
            .fetch_optional(&mut *transaction)
            .await?;
            saved.push(id.map(|id| {
                (id, Parent::document(id, PassageKind::File, &document.source, document.modified, &document.provenance))
            }));
        }
        let (mut added, mut changed) = (Vec::new(), Vec::new());
        for (document, saved) in documents.iter().zip(&saved) {
            let mut rows = saved.as_ref().map(|(_, parent)| parent.rows(&document.chunks)).unwrap_or_default();
            let removed = match saved {
                Some((id, _)) if *id <= newest => keep_unchanged(&mut transaction, *id, &mut rows).await?,
                _ => false,
            };
            changed.push(removed || !rows.is_empty());
            added.append(&mut rows);
        }
        chunks::insert(&mut transaction, added).await?;
        transaction.commit().await?;
        Ok(changed)
    }

    pub async fn remove_documents(&self, keys: &[String]) -> Result<()> {
        for keys in keys.chunks(200) {
            sqlx::query("DELETE FROM documents WHERE key IN (SELECT value FROM json_each(?))")
                .bind(Json(keys))
                .execute(&self.writer)
                .await?;
        }
        Ok(())
    }
}

/// Takes out of `rows` those that are stored already, and removes the stored ones that are not in it. True if there
/// were any.
async fn keep_unchanged(transaction: &mut Transaction, document: i64, rows: &mut Vec<Row<'_>>) -> Result<bool> {
    let query = sqlx::query_as("SELECT id, digest, page, place FROM chunks WHERE document = ? ORDER BY place");
    let found: Vec<(ChunkId, i64, Option<u32>, i64)> = query.bind(document).fetch_all(&mut **transaction).await?;
    let mut stored = HashMap::<_, VecDeque<_>>::new();
    for (id, digest, page, place) in found {
        stored.entry((digest, page)).or_default().push_back((id, place));
    }
    let mut moved = Vec::new();
    rows.retain(|row| {
        let same = stored.get_mut(&(row.chunk.digest, row.chunk.page)).and_then(VecDeque::pop_front);
        moved.extend(same.filter(|(_, place)| *place != row.place).map(|(id, _)| (id, row.place)));
        same.is_none()
    });
    if !moved.is_empty() {
        let query =
            sqlx::query("UPDATE chunks SET place = value ->> 1 FROM json_each(?) WHERE chunks.id = value ->> 0");
        query.bind(Json(moved)).execute(&mut **transaction).await?;
    }
    let gone: Vec<_> = stored.into_values().flatten().map(|(id, _)| id).collect();
    chunks::remove(transaction, &gone).await?;
    Ok(!gone.is_empty())
}
