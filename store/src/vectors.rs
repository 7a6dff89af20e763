//! Each embedder's vectors: the truth that its index is derived from.

use anyhow::Result;
use sqlx::types::Json;

use crate::{Audience, ChunkId, PassageKind, SpaceId, Store};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct SpaceRow {
    pub id: SpaceId,
    pub name: String,
    /// JSON.
    pub settings: String,
    pub baseline: Option<f32>,
    pub embedded_through: ChunkId,
    /// JSON.
    pub indexed: String,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Unembedded {
    pub id: ChunkId,
    pub digest: i64,
    pub kind: PassageKind,
    pub heading: String,
    pub text: String,
    /// The same text has a vector already.
    pub is_known: bool,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct StoredVector {
    pub chunk: ChunkId,
    pub audience: Audience,
    pub vector: Vec<u8>,
}

impl Store {
    /// Oldest first.
    pub async fn spaces(&self) -> Result<Vec<SpaceRow>> {
        Ok(sqlx::query_as("SELECT * FROM spaces ORDER BY id").fetch_all(&self.readers).await?)
    }

    pub async fn space(&self, id: SpaceId) -> Result<SpaceRow> {
        Ok(sqlx::query_as("SELECT * FROM spaces WHERE id = ?").bind(id).fetch_one(&self.readers).await?)
    }

    pub async fn save_space(&self, name: &str, settings: &str) -> Result<SpaceId> {
        let query = sqlx::query_scalar(
            "INSERT INTO spaces (name, settings) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET settings = ?2 RETURNING id",
        );
        Ok(query.bind(name).bind(settings).fetch_one(&self.writer).await?)
    }

    pub async fn remove_space(&self, id: SpaceId) -> Result<()> {
        sqlx::query("DELETE FROM spaces WHERE id = ?").bind(id).execute(&self.writer).await?;
        Ok(())
    }

    /// Leaves as it is whichever is `None`.
    pub async fn note_space(&self, id: SpaceId, baseline: Option<f32>, indexed: Option<&str>) -> Result<()> {
        let query = sqlx::query(
            "UPDATE spaces SET baseline = coalesce(?, baseline), indexed = coalesce(?, indexed) WHERE id = ?",
        );
        query.bind(baseline).bind(indexed).bind(id).execute(&self.writer).await?;
        Ok(())
    }

    /// The oldest chunks that the space has not reached.
    pub async fn unembedded(&self, space: SpaceId, limit: usize) -> Result<Vec<Unembedded>> {
        let query = sqlx::query_as(
            "SELECT id, digest, kind, heading, text, EXISTS (SELECT 1 FROM vectors WHERE space = ?1
             AND digest = chunks.digest) AS is_known
             FROM chunks WHERE id > (SELECT embedded_through FROM spaces WHERE id = ?1) ORDER BY id LIMIT ?2",
        );
        Ok(query.bind(space).bind(limit as i64).fetch_all(&self.readers).await?)
    }

    /// `vectors` are by digest.
    pub async fn save_vectors(&self, space: SpaceId, through: ChunkId, vectors: &[(i64, Vec<u8>)]) -> Result<()> {
        let mut transaction = self.begin().await?;
        for (digest, vector) in vectors {
            sqlx::query("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)")
                .bind(space)
                .bind(digest)
                .bind(vector)
                .execute(&mut *transaction)
                .await?;
        }
        sqlx::query("UPDATE spaces SET embedded_through = ? WHERE id = ?")
            .bind(through)
            .bind(space)
            .execute(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn vectors_after(&self, space: SpaceId, after: ChunkId, limit: usize) -> Result<Vec<StoredVector>> {
        let query = sqlx::query_as(
            "SELECT id AS chunk, audience, vector FROM chunks CROSS JOIN vectors ON space = ?1
             AND vectors.digest = chunks.digest
             WHERE id > ?2 AND id <= (SELECT embedded_through FROM spaces WHERE id = ?1) ORDER BY id LIMIT ?3",
        );
        Ok(query.bind(space).bind(after).bind(limit as i64).fetch_all(&self.readers).await?)
    }

    pub async fn removed_chunks(&self, limit: usize) -> Result<Vec<ChunkId>> {
        Ok(sqlx::query_scalar("SELECT chunk FROM removed_chunks LIMIT ?")
            .bind(limit as i64)
            .fetch_all(&self.readers)
            .await?)
    }

    pub async fn forget_removed_chunks(&self, chunks: &[ChunkId]) -> Result<()> {
        let query = sqlx::query("DELETE FROM removed_chunks WHERE chunk IN (SELECT value FROM json_each(?))");
        query.bind(Json(chunks)).execute(&self.writer).await?;
        Ok(())
    }
}
