//! What has gone wrong, what was tried against it, and how well each rule has worked.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{Millis, PersonId, Store};

#[derive(Clone, Debug, Default, Serialize, Deserialize, sqlx::FromRow)]
pub struct Incident {
    /// Zero until it is stored.
    pub id: i64,
    pub subject: String,
    /// Who is told of it.
    pub person: PersonId,
    pub headline: String,
    pub critical: bool,
    pub failures: u32,
    /// How often it came back after it had seemed over.
    pub relapses: u32,
    pub opened_at: Millis,
    pub well_since: Option<Millis>,
    pub closed_at: Option<Millis>,
}

#[derive(Clone, Debug, Serialize, sqlx::FromRow)]
pub struct Repair {
    pub id: i64,
    pub subject: String,
    /// Of the rule that chose the remedy. Empty if none did.
    pub pattern: String,
    pub remedy: String,
    pub worked: bool,
    pub time: Millis,
}

#[derive(Clone, Debug, Default, Serialize, sqlx::FromRow)]
pub struct RuleRecord {
    pub subject: String,
    pub pattern: String,
    pub remedy: String,
    pub learned: bool,
    pub successes: u32,
    pub failures: u32,
}

impl Store {
    pub async fn latest_incident(&self, subject: &str) -> Result<Option<Incident>> {
        let query = sqlx::query_as("SELECT * FROM incidents WHERE subject = ? ORDER BY id DESC LIMIT 1");
        Ok(query.bind(subject).fetch_optional(&self.readers).await?)
    }

    pub async fn save_incident(&self, it: &Incident) -> Result<()> {
        let query = sqlx::query("INSERT OR REPLACE INTO incidents VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?)");
        let query = query.bind(it.id).bind(&it.subject).bind(it.person).bind(&it.headline).bind(it.critical);
        let query = query.bind(it.failures).bind(it.relapses).bind(it.opened_at).bind(it.well_since).bind(it.closed_at);
        query.execute(&self.writer).await?;
        Ok(())
    }

    pub async fn open_incidents(&self) -> Result<Vec<Incident>> {
        Ok(sqlx::query_as("SELECT * FROM incidents WHERE closed_at IS NULL ORDER BY id")
            .fetch_all(&self.readers)
            .await?)
    }

    pub async fn incidents_closed_since(&self, since: Millis) -> Result<Vec<Incident>> {
        let query = sqlx::query_as("SELECT * FROM incidents WHERE closed_at >= ? ORDER BY id");
        Ok(query.bind(since).fetch_all(&self.readers).await?)
    }

    /// Before the remedy runs, so that one which is cut off still counts as a try.
    pub async fn begin_repair(&self, subject: &str, pattern: &str, remedy: &str) -> Result<i64> {
        let query = sqlx::query_scalar("INSERT INTO repairs VALUES (NULL, ?, ?, ?, 0, ?) RETURNING id");
        Ok(query.bind(subject).bind(pattern).bind(remedy).bind(Millis::now()).fetch_one(&self.writer).await?)
    }

    /// Counts it for or against its rule. A `proposed` one becomes a rule only if it worked.
    pub async fn end_repair(&self, id: i64, worked: bool, proposed: bool) -> Result<()> {
        let query = sqlx::query(
            "UPDATE repairs SET worked = ?2 WHERE id = ?1;
             INSERT INTO rules SELECT subject, pattern, remedy, ?2 AND ?3, ?2, NOT ?2 FROM repairs
             WHERE id = ?1 AND pattern <> ''
             ON CONFLICT DO UPDATE SET learned = learned OR excluded.learned, successes = successes + ?2,
                 failures = failures + (NOT ?2)",
        );
        query.bind(id).bind(worked).bind(proposed).execute(&self.writer).await?;
        Ok(())
    }

    /// Oldest first.
    pub async fn repairs_since(&self, subject: Option<&str>, since: Millis) -> Result<Vec<Repair>> {
        let query = sqlx::query_as(match subject {
            Some(_) => "SELECT * FROM repairs WHERE subject = ? AND time >= ? ORDER BY id",
            None => "SELECT * FROM repairs WHERE ? IS NULL AND time >= ? ORDER BY id",
        });
        Ok(query.bind(subject).bind(since).fetch_all(&self.readers).await?)
    }

    pub async fn rule_records(&self) -> Result<Vec<RuleRecord>> {
        Ok(sqlx::query_as("SELECT * FROM rules").fetch_all(&self.readers).await?)
    }

    pub async fn remove_rules(&self, subject: &str) -> Result<()> {
        self.write_durably(sqlx::query("DELETE FROM rules WHERE subject = ?").bind(subject)).await
    }
}
