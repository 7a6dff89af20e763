//! Messages that nobody is waiting for in a conversation, and what became of each.

use anyhow::Result;
use serde::Serialize;

use crate::provenance::BindProvenance;
use crate::{Millis, NewRun, Provenance, RunId, Store, runs};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub enum AlertState {
    Waiting,
    Delivered,
    Dead,
    Dropped,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct StoredAlert {
    pub run: RunId,
    pub slot: Option<i64>,
    pub source: String,
    pub body: String,
    pub state: AlertState,
    /// Each route's id for it, or why there is none.
    pub receipt: String,
    pub created_at: Millis,
    #[sqlx(flatten)]
    pub provenance: Provenance,
}

impl Store {
    /// Stores it with the run that delivers it. `None` if a run has that key.
    pub async fn add_alert(&self, run: &NewRun, slot: Option<i64>, source: &str, body: &str) -> Result<Option<RunId>> {
        let mut transaction = self.begin().await?;
        let Some(id) = runs::insert(&mut transaction, run).await? else { return Ok(None) };
        let query =
            sqlx::query("INSERT INTO alerts VALUES (?, ?, ?, ?, 'waiting', '', ?, ?, ?, ?)").bind(id).bind(slot);
        let query = query.bind(source).bind(body).bind(Millis::now()).bind_provenance(&run.provenance);
        query.execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(Some(id))
    }

    pub async fn alert(&self, run: RunId) -> Result<StoredAlert> {
        Ok(sqlx::query_as("SELECT * FROM alerts WHERE run = ?").bind(run).fetch_one(&self.readers).await?)
    }

    pub async fn settle_alert(&self, run: RunId, state: AlertState, receipt: &str) -> Result<()> {
        let query = sqlx::query(
            "UPDATE alerts SET state = ?1, receipt = ?2, body = iif(?1 IN ('waiting', 'dead'), body, '')
             WHERE run = ?3 AND state <> 'dropped'",
        );
        query.bind(state).bind(receipt).bind(run).execute(&self.writer).await?;
        Ok(())
    }

    /// The waiting, and the dead.
    pub async fn count_unsent_alerts(&self) -> Result<(usize, usize)> {
        let query = sqlx::query_as(
            "SELECT count(*) FILTER (WHERE state = 'waiting'), count(*) FILTER (WHERE state = 'dead')
             FROM alerts WHERE state IN ('waiting', 'dead')",
        );
        let (waiting, dead): (u32, u32) = query.fetch_one(&self.readers).await?;
        Ok((waiting as usize, dead as usize))
    }

    /// The waiting and the dead, oldest first.
    pub async fn unsent_alerts(&self) -> Result<Vec<StoredAlert>> {
        let query = sqlx::query_as("SELECT * FROM alerts WHERE state IN ('waiting', 'dead') ORDER BY run");
        Ok(query.fetch_all(&self.readers).await?)
    }
}
