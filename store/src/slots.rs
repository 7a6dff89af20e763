//! Each job's progress, and a row for every time that it was due.

use std::collections::HashMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;

use crate::provenance::BindProvenance;
use crate::{Millis, NewRun, Provenance, RunId, Store, runs};

#[derive(Clone, Debug, Default, PartialEq, sqlx::FromRow)]
pub struct JobState {
    pub name: String,
    pub timing: Option<String>,
    pub since: Millis,
    /// Every slot up to this time has its row.
    pub cursor: Millis,
    pub paused: bool,
    /// In a row.
    pub failures: u32,
    pub rests_until: Option<Millis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub enum SlotState {
    Waiting,
    Running,
    Ran,
    Failed,
    Skipped,
    Missed,
    Interrupted,
}

#[derive(Clone, Debug)]
pub struct NewSlot {
    pub job: String,
    /// Empty for a slot of the job's timing.
    pub cause: String,
    pub due: Millis,
    /// Its run, whose key is set here; or else how it ends, and why.
    pub fate: Result<NewRun, (SlotState, String)>,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Slot {
    pub id: i64,
    pub job: String,
    pub cause: String,
    pub due: Millis,
    pub state: SlotState,
    pub note: String,
    pub run: Option<RunId>,
    pub started: Option<Millis>,
    pub millis: Option<i64>,
    pub output: String,
    /// These two are filled in only for a history.
    #[sqlx(default)]
    pub cost: Option<f64>,
    #[sqlx(default)]
    pub delivery: Option<String>,
    #[sqlx(flatten)]
    pub provenance: Provenance,
}

/// The slots of one job that ended alike.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Tally {
    pub job: String,
    pub state: SlotState,
    /// Whole hours after the period's start.
    pub hour: i64,
    pub slots: i64,
    /// Those of them that its timing called for.
    pub timed: i64,
    pub millis: i64,
}

/// The latest `?3` slots that meet the condition and ended as `?2` says, each with its cost and its delivery.
macro_rules! history {
    ($which:literal) => {
        concat!(
            "SELECT *, (SELECT sum(cost) FROM model_calls WHERE run = slots.run) AS cost,
                (SELECT receipt FROM alerts WHERE slot = slots.id AND state = 'delivered') AS delivery
             FROM slots WHERE ",
            $which,
            " AND state = coalesce(?2, state) ORDER BY due DESC, id DESC LIMIT ?3"
        )
    };
}

impl Store {
    pub async fn job_states(&self) -> Result<Vec<JobState>> {
        Ok(sqlx::query_as("SELECT * FROM jobs").fetch_all(&self.readers).await?)
    }

    pub async fn job_state(&self, name: &str) -> Result<JobState> {
        let query = sqlx::query_as("SELECT * FROM jobs WHERE name = ?").bind(name);
        Ok(query.fetch_optional(&self.readers).await?.unwrap_or_default())
    }

    /// Each is a job, its new timing, and the time after which its slots count.
    pub async fn retime_jobs(&self, jobs: &[(&str, Option<String>, Millis)]) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO jobs (name, timing, since, cursor)
             SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 2 FROM json_each(?) WHERE true
             ON CONFLICT DO UPDATE SET timing = excluded.timing, since = excluded.since, cursor = excluded.cursor",
        );
        query.bind(Json(jobs)).execute(&self.writer).await?;
        Ok(())
    }

    /// For a clock that was far ahead: the slots that it passed are due again when their time really comes.
    pub async fn rewind_jobs(&self, now: Millis) -> Result<()> {
        let query = sqlx::query(
            "DELETE FROM slots WHERE due > ?1 AND run IS NULL;
             UPDATE slots SET cause = 'clock ' || id, due = ?1 WHERE due > ?1;
             UPDATE jobs SET cursor = ?1, since = min(since, ?1), rests_until = NULL WHERE cursor > ?1",
        );
        query.bind(now).execute(&self.writer).await?;
        Ok(())
    }

    pub async fn pause_job(&self, name: &str, paused: bool) -> Result<()> {
        let query = sqlx::query("UPDATE jobs SET paused = ?, failures = 0, rests_until = NULL WHERE name = ?");
        self.write_durably(query.bind(paused).bind(name)).await
    }

    pub async fn rest_job(&self, name: &str, until: Option<Millis>) -> Result<()> {
        sqlx::query("UPDATE jobs SET rests_until = ? WHERE name = ?")
            .bind(until)
            .bind(name)
            .execute(&self.writer)
            .await?;
        Ok(())
    }

    pub async fn count_open_slots(&self, job: &str) -> Result<u32> {
        let query = sqlx::query_scalar("SELECT count(*) FROM slots WHERE job = ? AND state IN ('waiting', 'running')");
        Ok(query.bind(job).fetch_one(&self.readers).await?)
    }

    /// Stores the slots, their runs and their jobs' cursors together. Gives the runs that are new.
    pub async fn claim_slots(&self, slots: Vec<NewSlot>) -> Result<Vec<RunId>> {
        let (mut transaction, mut started) = (self.begin().await?, Vec::new());
        let row = |slot: &NewSlot| {
            let (state, note) = slot.fate.as_ref().err().cloned().unwrap_or((SlotState::Waiting, String::new()));
            serde_json::json!([slot.job, slot.cause, slot.due, state, note])
        };
        let query = sqlx::query_as(
            "UPDATE jobs SET cursor = max(cursor, due) FROM (
                 SELECT value ->> 0 AS job, max(value ->> 2) AS due FROM json_each(?1) WHERE value ->> 1 = '' GROUP BY 1
             ) WHERE name = job;
             INSERT OR IGNORE INTO slots (job, cause, due, state, note)
             SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4 FROM json_each(?1)
             RETURNING id, job, due",
        );
        let query = query.bind(Json(slots.iter().map(row).collect::<Vec<_>>()));
        let added: Vec<(i64, String, Millis)> = query.fetch_all(&mut *transaction).await?;
        let ids: HashMap<_, _> = added.into_iter().map(|(id, job, due)| ((job, due), id)).collect();
        for NewSlot { job, due, fate, .. } in slots {
            let (Some(id), Ok(run)) = (ids.get(&(job, due)), fate) else { continue };
            let audience = run.provenance.audience.clone();
            let run = runs::insert(&mut transaction, &NewRun { key: format!("slot {id}"), ..run }).await?;
            let query = sqlx::query("UPDATE slots SET run = ?, audience = ? WHERE id = ?");
            query.bind(run).bind(audience).bind(id).execute(&mut *transaction).await?;
            started.extend(run);
        }
        transaction.commit().await?;
        Ok(started)
    }

    pub async fn slot_of(&self, run: RunId) -> Result<Slot> {
        Ok(sqlx::query_as("SELECT * FROM slots WHERE run = ?").bind(run).fetch_one(&self.readers).await?)
    }

    pub async fn start_slot(&self, run: RunId) -> Result<()> {
        let query = sqlx::query("UPDATE slots SET state = 'running', started = ? WHERE run = ? AND state = 'waiting'");
        query.bind(Millis::now()).bind(run).execute(&self.writer).await?;
        Ok(())
    }

    /// Stores how it ended and counts that against its job, once.
    pub async fn end_slot(&self, slot: &Slot) -> Result<()> {
        let query = sqlx::query(
            "UPDATE jobs SET failures = CASE ?2 WHEN 'ran' THEN 0 WHEN 'failed' THEN failures + 1 ELSE failures END
             WHERE name = (SELECT job FROM slots WHERE id = ?1 AND state IN ('waiting', 'running'));
             UPDATE slots SET state = ?2, note = ?3, output = ?4, millis = ?5, audience = ?6, origin = ?7, sources = ?8
             WHERE id = ?1 AND state IN ('waiting', 'running')",
        );
        let query = query.bind(slot.id).bind(slot.state).bind(&slot.note).bind(&slot.output).bind(slot.millis);
        let mut transaction = self.begin().await?;
        query.bind_provenance(&slot.provenance).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// The latest first, of one job or of all. With a `state`, only those that ended so.
    pub async fn slot_history(&self, job: Option<&str>, state: Option<SlotState>, limit: u32) -> Result<Vec<Slot>> {
        let query = sqlx::query_as(if job.is_some() { history!("job = ?1") } else { history!("?1 IS NULL") });
        Ok(query.bind(job).bind(state).bind(limit).fetch_all(&self.readers).await?)
    }

    /// The latest first, of these jobs together.
    pub async fn joint_history(&self, jobs: &[&str], limit: u32) -> Result<Vec<Slot>> {
        let query = sqlx::query_as(history!("job IN (SELECT value FROM json_each(?1))"));
        Ok(query.bind(Json(jobs)).bind(None::<SlotState>).bind(limit).fetch_all(&self.readers).await?)
    }

    /// How the latest slot of each job stands. Nothing, for a job that has had none.
    pub async fn latest_slot_states(&self) -> Result<HashMap<String, Option<SlotState>>> {
        let query = sqlx::query_as(
            "SELECT name, (SELECT state FROM slots WHERE job = name ORDER BY due DESC, id DESC LIMIT 1)
             FROM jobs WHERE timing IS NOT NULL",
        );
        Ok(query.fetch_all(&self.readers).await?.into_iter().collect())
    }

    /// Whether that cause has set the job off.
    pub async fn has_slot(&self, job: &str, cause: &str) -> Result<bool> {
        let query = sqlx::query_scalar("SELECT count(*) FROM slots WHERE job = ? AND cause = ? AND cause <> ''");
        Ok(query.bind(job).bind(cause).fetch_one(&self.readers).await?)
    }

    /// Of the slots that were due after `from`, up to `to`.
    pub async fn tally_slots(&self, from: Millis, to: Millis) -> Result<Vec<Tally>> {
        let query = sqlx::query_as(
            "SELECT job, state, (due - ?1 - 1) / 3600000 AS hour, count(*) AS slots, sum(cause = '') AS timed,
                 coalesce(sum(millis), 0) AS millis
             FROM slots WHERE due > ?1 AND due <= ?2 GROUP BY 1, 2, 3",
        );
        Ok(query.bind(from).bind(to).fetch_all(&self.readers).await?)
    }

    pub async fn clear_failures(&self, name: &str) -> Result<()> {
        sqlx::query("UPDATE jobs SET failures = 0, rests_until = NULL WHERE name = ?")
            .bind(name)
            .execute(&self.writer)
            .await?;
        Ok(())
    }
}
