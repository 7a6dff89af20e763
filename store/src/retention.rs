//! Letting go of old records of the night shift.

use anyhow::Result;
use sqlx::AssertSqlSafe;
use sqlx::types::Json;

use crate::{Millis, Slot, Store};

/// The finished runs of jobs and alerts from before `?2`, a batch at a time.
const OLD_RUNS: &str = "(SELECT id FROM runs WHERE kind IN ('job', 'alert') AND finished_at < ?2 LIMIT 2000)";

impl Store {
    /// Gives how many slots lost their output, and how many rows went.
    pub async fn retire_records(&self, outputs_before: Millis, rows_before: Millis) -> Result<(u64, u64)> {
        let run = async |statements: String| {
            let mut transaction = self.begin().await?;
            let query = sqlx::query(AssertSqlSafe(statements)).bind(outputs_before).bind(rows_before);
            let changed = query.execute(&mut *transaction).await?.rows_affected();
            transaction.commit().await.map(|()| changed).map_err(anyhow::Error::from)
        };
        let outputs = run("UPDATE slots SET output = '' WHERE due < ?1 AND ?2 AND output <> ''".to_owned()).await?;
        let rows = "UPDATE alerts SET state = 'dropped', body = '' WHERE state = 'dead' AND created_at < ?1;
            DELETE FROM slots WHERE due < ?2 AND state NOT IN ('waiting', 'running');
            DELETE FROM incidents WHERE closed_at < ?2;
            DELETE FROM entries WHERE kind IN ('report', 'change', 'insight', 'nudge', 'mistake') AND created_at < ?2;
            DELETE FROM repairs WHERE time < ?2";
        let mut rows = run(rows.to_owned()).await?;
        let runs = format!(
            "DELETE FROM steps WHERE run IN {OLD_RUNS} AND ?1;
             DELETE FROM outbox_parts WHERE letter IN (SELECT id FROM outbox WHERE subject IN {OLD_RUNS});
             DELETE FROM outbox WHERE subject IN {OLD_RUNS};
             UPDATE runs SET parent = NULL WHERE parent IN {OLD_RUNS};
             UPDATE facts SET run = NULL WHERE run IN {OLD_RUNS};
             DELETE FROM runs WHERE id IN {OLD_RUNS}"
        );
        while let removed @ 1.. = run(runs.clone()).await? {
            rows += removed;
        }
        Ok((outputs, rows))
    }

    pub async fn slots_with_output(&self) -> Result<Vec<Slot>> {
        Ok(sqlx::query_as("SELECT * FROM slots WHERE output <> ''").fetch_all(&self.readers).await?)
    }

    pub async fn erase_outputs(&self, slots: &[i64]) -> Result<()> {
        let query = sqlx::query("UPDATE slots SET output = '' WHERE id IN (SELECT value FROM json_each(?))");
        query.bind(Json(slots)).execute(&self.writer).await?;
        Ok(())
    }
}
