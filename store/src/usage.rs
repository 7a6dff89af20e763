//! The tokens of every model call.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{Millis, RunId, Store};

#[derive(Clone, Debug)]
pub struct ModelCall {
    pub run: RunId,
    pub model: String,
    pub role: String,
    /// Not counting what was read from or written to the cache.
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
    pub millis: u64,
    /// `ok`, `failed` or `cancelled`.
    pub outcome: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, sqlx::FromRow)]
pub struct Usage {
    pub model: String,
    pub calls: u64,
    pub failed: u64,
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
}

impl Store {
    pub async fn record_model_call(&self, call: &ModelCall) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO model_calls (run, model, role, outcome, created_at, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, millis)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        );
        let query = query.bind(call.run).bind(&call.model).bind(&call.role).bind(&call.outcome).bind(Millis::now());
        let counts =
            [call.input_tokens, call.cache_read_tokens, call.cache_write_tokens, call.output_tokens, call.millis];
        // Capped, so that a server's absurd figure cannot overflow the sums.
        counts
            .into_iter()
            .fold(query, |query, count| query.bind(u32::try_from(count).unwrap_or(u32::MAX)))
            .execute(&self.writer)
            .await?;
        Ok(())
    }

    pub async fn usage(&self, since: Millis) -> Result<Vec<Usage>> {
        Ok(sqlx::query_as(
            "SELECT model, count(*) AS calls, sum(outcome = 'failed') AS failed, sum(input_tokens) AS input_tokens,
                    sum(cache_read_tokens) AS cache_read_tokens, sum(cache_write_tokens) AS cache_write_tokens,
                    sum(output_tokens) AS output_tokens
             FROM model_calls WHERE created_at >= ? GROUP BY model ORDER BY calls DESC, model",
        )
        .bind(since)
        .fetch_all(&self.readers)
        .await?)
    }
}
