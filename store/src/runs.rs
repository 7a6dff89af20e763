//! The run engine's rows.

use anyhow::Result;
use serde_json::Value;
use sqlx::types::Json;

use crate::provenance::BindProvenance;
use crate::{DecisionId, Millis, PersonId, Provenance, RunId, Store, Transaction};

#[derive(Clone, Debug)]
pub struct NewRun {
    pub kind: &'static str,
    /// A second run with the same key is not created.
    pub key: String,
    pub parent: Option<RunId>,
    pub caller: PersonId,
    pub lane: Option<String>,
    pub input: Value,
    pub provenance: Provenance,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Run {
    pub id: RunId,
    pub kind: String,
    pub parent: Option<RunId>,
    pub caller: PersonId,
    pub lane: Option<String>,
    #[sqlx(json)]
    pub input: Value,
    pub stop_asked: bool,
    pub attempts: u32,
    pub errors: u32,
    /// Set once it has ended.
    pub outcome: Option<String>,
    pub state: String,
    pub created_at: Millis,
    #[sqlx(flatten)]
    pub provenance: Provenance,
}

/// What a parked run waits for.
#[derive(Clone, Copy, Debug)]
pub enum Wait {
    Time(Millis),
    Child(RunId),
    Decision(DecisionId),
}

pub(crate) async fn insert(transaction: &mut Transaction, run: &NewRun) -> Result<Option<RunId>> {
    Ok(sqlx::query_scalar(
        "INSERT INTO runs (kind, key, parent, caller, lane, input, created_at, audience, origin, sources)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO NOTHING RETURNING id",
    )
    .bind(run.kind)
    .bind(&run.key)
    .bind(run.parent)
    .bind(run.caller)
    .bind(&run.lane)
    .bind(Json(&run.input))
    .bind(Millis::now())
    .bind_provenance(&run.provenance)
    .fetch_optional(&mut **transaction)
    .await?)
}

impl Store {
    /// `None` if a run with that key exists.
    pub async fn add_run(&self, run: &NewRun) -> Result<Option<RunId>> {
        let mut transaction = self.begin().await?;
        let id = insert(&mut transaction, run).await?;
        transaction.commit().await?;
        Ok(id)
    }

    pub async fn run(&self, id: RunId) -> Result<Run> {
        Ok(sqlx::query_as("SELECT * FROM runs WHERE id = ?").bind(id).fetch_one(&self.readers).await?)
    }

    pub async fn run_keyed(&self, key: &str) -> Result<Option<Run>> {
        Ok(sqlx::query_as("SELECT * FROM runs WHERE key = ?").bind(key).fetch_optional(&self.readers).await?)
    }

    pub async fn open_runs(&self, lane: &str) -> Result<Vec<Run>> {
        let query = sqlx::query_as("SELECT * FROM runs WHERE lane = ? AND finished_at IS NULL ORDER BY id");
        Ok(query.bind(lane).fetch_all(&self.readers).await?)
    }

    pub async fn open_runs_for(&self, caller: PersonId) -> Result<Vec<RunId>> {
        let query =
            sqlx::query_scalar("SELECT id FROM runs INDEXED BY runs_open WHERE finished_at IS NULL AND caller = ?");
        Ok(query.bind(caller).fetch_all(&self.readers).await?)
    }

    pub async fn count_open_runs(&self, kind: &str) -> Result<u64> {
        let query =
            sqlx::query_scalar("SELECT count(*) FROM runs INDEXED BY runs_open WHERE finished_at IS NULL AND kind = ?");
        Ok(query.bind(kind).fetch_one(&self.readers).await?)
    }

    pub async fn count_finished_children(&self, parent: RunId) -> Result<u64> {
        let query = sqlx::query_scalar("SELECT count(*) FROM runs WHERE parent = ? AND finished_at IS NOT NULL");
        Ok(query.bind(parent).fetch_one(&self.readers).await?)
    }

    /// Queues again what a dead process left running.
    pub async fn requeue_running(&self) -> Result<()> {
        sqlx::query("UPDATE runs SET state = 'queued' WHERE finished_at IS NULL AND state = 'running'")
            .execute(&self.writer)
            .await?;
        Ok(())
    }

    /// Starts the oldest ready run of each free lane whose scheme is in `schemes`, and every ready run without a lane.
    pub async fn claim_runs(&self, now: Millis, schemes: &[&str]) -> Result<Vec<Run>> {
        Ok(sqlx::query_as(
            "UPDATE runs SET state = 'running', attempts = attempts + 1, wake_at = NULL, awaits_run = NULL,
             awaits_decision = NULL
             WHERE id IN (
                 SELECT min(id) FROM runs r INDEXED BY runs_open
                 WHERE finished_at IS NULL
                   AND (state = 'queued' OR state = 'parked' AND (
                        stop_asked OR wake_at <= ?1
                        OR (SELECT finished_at FROM runs WHERE id = r.awaits_run) IS NOT NULL
                        OR (SELECT decided_at FROM decisions WHERE id = r.awaits_decision) IS NOT NULL))
                   AND (lane IS NULL OR substr(lane, 1, instr(lane, ':') - 1) IN (SELECT value FROM json_each(?2))
                        AND NOT EXISTS (SELECT 1 FROM runs WHERE lane = r.lane AND finished_at IS NULL
                            AND state = 'running'))
                 GROUP BY coalesce(lane, id))
             RETURNING *",
        )
        .bind(now)
        .bind(Json(schemes))
        .fetch_all(&self.writer)
        .await?)
    }

    pub async fn next_wake(&self, after: Millis) -> Result<Option<Millis>> {
        let query = sqlx::query_scalar(
            "SELECT min(wake_at) FROM runs INDEXED BY runs_open WHERE finished_at IS NULL AND wake_at > ?",
        );
        Ok(query.bind(after).fetch_one(&self.readers).await?)
    }

    /// Parking on purpose costs no attempt; parking `after_error` does.
    pub async fn park_run(&self, id: RunId, wait: Wait, after_error: bool) -> Result<()> {
        let (time, child, decision) = match wait {
            Wait::Time(time) => (Some(time), None, None),
            Wait::Child(child) => (None, Some(child), None),
            Wait::Decision(decision) => (None, None, Some(decision)),
        };
        sqlx::query(
            "UPDATE runs SET state = 'parked', wake_at = coalesce(?1, (SELECT expires_at FROM decisions WHERE id = ?3)),
                             awaits_run = ?2, awaits_decision = ?3,
                             errors = errors + ?4, attempts = attempts - 1 + ?4 WHERE id = ?5",
        )
        .bind(time)
        .bind(child)
        .bind(decision)
        .bind(after_error)
        .bind(id)
        .execute(&self.writer)
        .await?;
        Ok(())
    }

    /// Its steps keep no text, and those whose names start with a dot are dropped.
    pub async fn finish_run(&self, id: RunId, succeeded: bool, outcome: &str) -> Result<()> {
        let mut transaction = self.begin().await?;
        sqlx::query("UPDATE runs SET state = iif(?, 'done', 'failed'), outcome = ?, finished_at = ? WHERE id = ?")
            .bind(succeeded)
            .bind(outcome)
            .bind(Millis::now())
            .bind(id)
            .execute(&mut *transaction)
            .await?;
        let query = sqlx::query(
            "DELETE FROM steps WHERE run = ?1 AND name GLOB '.*'; UPDATE steps SET output = NULL WHERE run = ?1",
        );
        query.bind(id).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Removes the part of its input that holds someone's text.
    pub async fn drop_matter(&self, id: RunId) -> Result<()> {
        sqlx::query("UPDATE runs SET input = json_remove(input, '$.matter') WHERE id = ?")
            .bind(id)
            .execute(&self.writer)
            .await?;
        Ok(())
    }

    pub async fn ask_run_to_stop(&self, id: RunId) -> Result<()> {
        sqlx::query("UPDATE runs SET stop_asked = 1 WHERE id = ? AND finished_at IS NULL")
            .bind(id)
            .execute(&self.writer)
            .await?;
        Ok(())
    }

    /// Except the runs that wait for another.
    pub async fn ask_scheme_to_stop(&self, scheme: &str) -> Result<()> {
        let query = sqlx::query(
            "UPDATE runs SET stop_asked = 1 WHERE finished_at IS NULL AND awaits_run IS NULL AND lane GLOB ? || ':*'",
        );
        query.bind(scheme).execute(&self.writer).await?;
        Ok(())
    }

    /// All that has not ended, oldest first.
    pub async fn unfinished_runs(&self) -> Result<Vec<Run>> {
        let query = sqlx::query_as("SELECT * FROM runs INDEXED BY runs_open WHERE finished_at IS NULL ORDER BY id");
        Ok(query.fetch_all(&self.readers).await?)
    }

    /// In US dollars. A run that has one keeps it.
    pub async fn give_budget(&self, id: RunId, budget: f64) -> Result<()> {
        let query = sqlx::query(
            "UPDATE runs SET input = json_set(input, '$.budget', coalesce(input ->> '$.budget', ?)) WHERE id = ?",
        );
        query.bind(budget).bind(id).execute(&self.writer).await?;
        Ok(())
    }
}
