//! What people have asked to be reminded of.

use anyhow::Result;

use crate::provenance::BindProvenance;
use crate::{Millis, PersonId, Provenance, Store};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Reminder {
    /// Zero until it is stored.
    pub id: i64,
    /// A second one with the same key is not stored.
    pub key: String,
    pub person: PersonId,
    pub text: String,
    pub timing: String,
    pub zone: String,
    /// `None` for the person's own DMs.
    pub destination: Option<String>,
    pub created_at: Millis,
    #[sqlx(flatten)]
    pub provenance: Provenance,
}

impl Store {
    /// Gives the one that is stored under its key.
    pub async fn add_reminder(&self, reminder: &Reminder) -> Result<Reminder> {
        let query = sqlx::query("INSERT OR IGNORE INTO reminders VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
        let query = query.bind(&reminder.key).bind(reminder.person).bind(&reminder.text).bind(&reminder.timing);
        let query = query.bind(&reminder.zone).bind(&reminder.destination).bind(reminder.created_at);
        self.write_durably(query.bind_provenance(&reminder.provenance)).await?;
        Ok(sqlx::query_as("SELECT * FROM reminders WHERE key = ?").bind(&reminder.key).fetch_one(&self.readers).await?)
    }

    pub async fn reminders(&self) -> Result<Vec<Reminder>> {
        Ok(sqlx::query_as("SELECT * FROM reminders ORDER BY id").fetch_all(&self.readers).await?)
    }

    pub async fn remove_reminder(&self, id: i64) -> Result<()> {
        self.write_durably(sqlx::query("DELETE FROM reminders WHERE id = ?").bind(id)).await
    }
}
