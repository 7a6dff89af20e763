//! Each chunk's vector: the truth that the vector index is derived from.

use anyhow::Result;
use sqlx::types::Json;

use crate::{Audience, ChunkId, Passage, Store};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct StoredVector {
    pub chunk: ChunkId,
    pub audience: Audience,
    pub vector: Vec<u8>,
}

impl Store {
    /// The oldest chunks that have no vector yet.
    pub async fn unembedded(&self, limit: usize) -> Result<Vec<Passage>> {
        let query = sqlx::query_as(
            "SELECT * FROM chunks WHERE id > (SELECT coalesce(max(chunk), 0) FROM vectors) ORDER BY id LIMIT ?",
        );
        Ok(query.bind(limit as i64).fetch_all(&self.readers).await?)
    }

    /// Chunks that were removed while they were being embedded are passed over.
    pub async fn save_vectors(&self, vectors: &[(ChunkId, Vec<u8>)]) -> Result<()> {
        let mut transaction = self.begin().await?;
        for (chunk, vector) in vectors {
            let query = sqlx::query("INSERT OR IGNORE INTO vectors SELECT id, ? FROM chunks WHERE id = ?");
            query.bind(vector).bind(chunk).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn vectors_after(&self, after: ChunkId, limit: usize) -> Result<Vec<StoredVector>> {
        let query = sqlx::query_as(
            "SELECT chunk, audience, vector FROM vectors JOIN chunks ON id = chunk WHERE chunk > ? ORDER BY chunk LIMIT ?",
        );
        Ok(query.bind(after).bind(limit as i64).fetch_all(&self.readers).await?)
    }

    pub async fn removed_vectors(&self, limit: usize) -> Result<Vec<ChunkId>> {
        Ok(sqlx::query_scalar("SELECT chunk FROM removed_vectors LIMIT ?")
            .bind(limit as i64)
            .fetch_all(&self.readers)
            .await?)
    }

    pub async fn forget_removed_vectors(&self, chunks: &[ChunkId]) -> Result<()> {
        let query = sqlx::query("DELETE FROM removed_vectors WHERE chunk IN (SELECT value FROM json_each(?))");
        query.bind(Json(chunks)).execute(&self.writer).await?;
        Ok(())
    }
}
