//! The recorded steps of a run.

use anyhow::Result;

use crate::provenance::BindProvenance;
use crate::{Millis, Provenance, RunId, Store};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct StepState {
    pub name: String,
    pub has_effect: bool,
    /// JSON. `None` if the step began and never finished.
    pub output: Option<String>,
}

impl Store {
    pub async fn steps(&self, run: RunId) -> Result<Vec<StepState>> {
        Ok(sqlx::query_as("SELECT name, has_effect, output FROM steps WHERE run = ?")
            .bind(run)
            .fetch_all(&self.readers)
            .await?)
    }

    /// Records that a step begins or, given its output, that it finished.
    pub async fn save_step(&self, run: RunId, step: &StepState, provenance: &Provenance) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO steps (run, name, has_effect, output, started_at, finished_at, audience, origin, sources)
             VALUES (?1, ?2, ?3, ?4, ?5, iif(?4 IS NULL, NULL, ?5), ?6, ?7, ?8)
             ON CONFLICT DO UPDATE SET output = ?4, finished_at = excluded.finished_at, audience = ?6, origin = ?7,
                 sources = ?8",
        )
        .bind(run)
        .bind(&step.name)
        .bind(step.has_effect)
        .bind(&step.output)
        .bind(Millis::now())
        .bind_provenance(provenance);
        if step.has_effect {
            return self.write_durably(query).await;
        }
        query.execute(&self.writer).await?;
        Ok(())
    }

    /// Steps that had an effect stay.
    pub async fn discard_steps(&self, run: RunId) -> Result<()> {
        sqlx::query("DELETE FROM steps WHERE run = ? AND NOT has_effect").bind(run).execute(&self.writer).await?;
        Ok(())
    }
}
