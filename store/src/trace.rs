//! What one run has called.

use anyhow::Result;
use serde::Serialize;

use crate::{LedgerEntry, RunId, Store};

#[derive(Clone, Debug, Serialize, sqlx::FromRow)]
pub struct TracedCall {
    pub model: String,
    pub role: String,
    pub outcome: String,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub millis: u64,
    pub cost: Option<f64>,
}

impl Store {
    pub async fn model_calls_of(&self, run: RunId) -> Result<Vec<TracedCall>> {
        let query = sqlx::query_as(
            "SELECT model, role, outcome, input_tokens + cache_read_tokens + cache_write_tokens AS input_tokens,
                    output_tokens, millis, cost
             FROM model_calls WHERE run = ? ORDER BY id",
        );
        Ok(query.bind(run).fetch_all(&self.readers).await?)
    }

    /// In order, each action's entries together.
    pub async fn ledger_of(&self, run: RunId) -> Result<Vec<LedgerEntry>> {
        let query = sqlx::query_as(
            "WITH own AS (SELECT id FROM ledger WHERE run = ? AND stage = 'intent')
             SELECT * FROM ledger WHERE id >= (SELECT min(id) FROM own) AND receipt IN own ORDER BY receipt, id",
        );
        Ok(query.bind(run).fetch_all(&self.readers).await?)
    }

    /// How many milliseconds lay between its creation and its end, if it has ended.
    pub async fn run_length(&self, run: RunId) -> Result<Option<u64>> {
        let query = sqlx::query_scalar("SELECT max(finished_at - created_at, 0) FROM runs WHERE id = ?");
        Ok(query.bind(run).fetch_one(&self.readers).await?)
    }
}
