//! The names in what people have said.

use anyhow::Result;
use sqlx::types::Json;

use crate::{ChunkId, Millis, PersonId, Store};

/// Something that a person said.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Remark {
    pub time: Millis,
    pub text: String,
    /// One on each line.
    pub names: Option<String>,
}

impl Store {
    /// Imported conversations count as the owner's.
    pub async fn remarks(&self, person: PersonId, from: Millis, to: Millis) -> Result<Vec<Remark>> {
        let query = sqlx::query_as(
            "SELECT time, text, (SELECT group_concat(name, char(10)) FROM mentions WHERE chunk = chunks.id) AS names
             FROM chunks WHERE kind = 'said' AND time > ? AND time <= ?
                 AND coalesce((SELECT person FROM messages WHERE id = message), 1) = ?",
        );
        Ok(query.bind(from).bind(to).bind(person).fetch_all(&self.readers).await?)
    }

    pub async fn add_mentions(&self, mentions: &[(ChunkId, String)]) -> Result<()> {
        let query = sqlx::query(
            "INSERT OR IGNORE INTO mentions SELECT value ->> 0, value ->> 1 FROM json_each(?)
             WHERE value ->> 0 IN (SELECT id FROM chunks)",
        );
        query.bind(Json(mentions)).execute(&self.writer).await?;
        Ok(())
    }

    pub async fn said_after(&self, after: ChunkId, limit: u32) -> Result<Vec<(ChunkId, String)>> {
        let query = sqlx::query_as(
            "SELECT id, text FROM chunks NOT INDEXED WHERE id > ? AND kind = 'said' ORDER BY id LIMIT ?",
        );
        Ok(query.bind(after).bind(limit).fetch_all(&self.readers).await?)
    }

    pub async fn count_names(&self) -> Result<u64> {
        Ok(sqlx::query_scalar("SELECT count(DISTINCT name) FROM mentions").fetch_one(&self.readers).await?)
    }
}
