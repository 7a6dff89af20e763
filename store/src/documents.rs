//! Indexed files.

use std::collections::HashMap;

use anyhow::Result;
use sqlx::types::Json;

use crate::chunks::Parent;
use crate::provenance::BindProvenance;
use crate::{ChunkId, Millis, NewChunk, Provenance, Store, chunks};

#[derive(Clone, Debug)]
pub struct NewDocument {
    pub path: String,
    pub digest: String,
    pub modified: Millis,
    pub provenance: Provenance,
    pub chunks: Vec<NewChunk>,
}

impl Store {
    /// The digest of each indexed file at or below `root`, by path.
    pub async fn documents_under(&self, root: &str) -> Result<HashMap<String, String>> {
        // '0' is the character after '/'.
        let query = sqlx::query_as(
            "SELECT path, digest FROM documents WHERE path = ?1 OR path > ?1 || '/' AND path < ?1 || '0'",
        );
        Ok(query.bind(root.trim_end_matches('/')).fetch_all(&self.readers).await?.into_iter().collect())
    }

    /// Chunks that a file still has keep their rows, and so their vectors.
    pub async fn save_documents(&self, documents: &[NewDocument]) -> Result<()> {
        let mut transaction = self.begin().await?;
        for document in documents {
            let id: i64 = sqlx::query_scalar(
                "INSERT INTO documents (path, digest, audience, origin, sources) VALUES (?1, ?2, ?3, ?4, ?5)
                 ON CONFLICT DO UPDATE SET digest = ?2 RETURNING id",
            )
            .bind(&document.path)
            .bind(&document.digest)
            .bind_provenance(&document.provenance)
            .fetch_one(&mut *transaction)
            .await?;
            let query = sqlx::query_as("SELECT id, heading, text FROM chunks WHERE document = ?");
            let stored: Vec<(ChunkId, String, String)> = query.bind(id).fetch_all(&mut *transaction).await?;
            let mut wanted: HashMap<_, _> = document
                .chunks
                .iter()
                .enumerate()
                .map(|(at, chunk)| ((chunk.heading.as_str(), chunk.text.as_str()), at))
                .collect();
            let gone: Vec<_> = stored
                .iter()
                .filter(|(_, heading, text)| wanted.remove(&(heading, text)).is_none())
                .map(|(id, ..)| id)
                .collect();
            if !gone.is_empty() {
                sqlx::query("DELETE FROM chunks WHERE id IN (SELECT value FROM json_each(?))")
                    .bind(Json(gone))
                    .execute(&mut *transaction)
                    .await?;
            }
            let mut added: Vec<_> = wanted.into_values().collect();
            added.sort_unstable();
            let added: Vec<_> = added.into_iter().map(|at| document.chunks[at].clone()).collect();
            chunks::insert(&mut transaction, &Parent::document(id, document), &added).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn remove_documents(&self, paths: &[String]) -> Result<()> {
        sqlx::query("DELETE FROM documents WHERE path IN (SELECT value FROM json_each(?))")
            .bind(Json(paths))
            .execute(&self.writer)
            .await?;
        Ok(())
    }
}
