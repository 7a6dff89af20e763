//! The short texts that are kept beside facts.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::types::Json;

use crate::provenance::BindProvenance;
use crate::{MessageId, Millis, PersonId, Provenance, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub enum EntryKind {
    Commitment,
    /// An action item.
    Proposal,
    Decision,
    Forecast,
    Mistake,
    Lesson,
    /// Of a team or the board, or a briefing.
    Report,
    /// What the board wants the other teams to know.
    Context,
    /// A change that has been reported.
    Change,
    Insight,
    /// Of the insights, for the person's prompts.
    Digest,
    /// Matins has spoken first.
    Nudge,
    /// Of the dev-queue.
    Task,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Entry {
    /// Zero until it is stored.
    pub id: i64,
    pub kind: EntryKind,
    /// A second one with the same key is not stored. It holds nobody's text.
    pub key: String,
    pub person: PersonId,
    pub text: String,
    #[sqlx(json)]
    pub detail: Value,
    pub due: Option<Millis>,
    /// `None` while it is open.
    pub outcome: Option<String>,
    /// It goes when this message does.
    pub message: Option<MessageId>,
    pub created_at: Millis,
    #[sqlx(flatten)]
    pub provenance: Provenance,
}

impl Entry {
    pub fn new(kind: EntryKind, key: String, person: PersonId, text: &str, provenance: Provenance) -> Self {
        let (text, detail, created_at) = (text.trim().to_owned(), serde_json::json!({}), Millis::now());
        Self { id: 0, kind, key, person, text, detail, due: None, outcome: None, message: None, created_at, provenance }
    }

    /// A text of its `detail`. Empty if there is none.
    pub fn word(&self, name: &str) -> &str {
        self.detail[name].as_str().unwrap_or_default()
    }
}

impl Store {
    /// `None` if there is one with that key.
    pub async fn add_entry(&self, it: &Entry) -> Result<Option<i64>> {
        let query = sqlx::query_scalar(
            "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?, ?)
             ON CONFLICT DO NOTHING RETURNING id",
        );
        let query =
            query.bind(it.kind).bind(&it.key).bind(it.person).bind(&it.text).bind(Json(&it.detail)).bind(it.due);
        let query = query.bind(&it.outcome).bind(it.message).bind(it.created_at).bind_provenance(&it.provenance);
        Ok(query.fetch_optional(&self.writer).await?)
    }

    pub async fn entry(&self, id: i64) -> Result<Option<Entry>> {
        Ok(sqlx::query_as("SELECT * FROM entries WHERE id = ?").bind(id).fetch_optional(&self.readers).await?)
    }

    /// Oldest first.
    pub async fn open_entries(&self, person: PersonId, kinds: &[EntryKind]) -> Result<Vec<Entry>> {
        let query = sqlx::query_as(
            "SELECT * FROM entries INDEXED BY entries_open
             WHERE person = ? AND outcome IS NULL AND kind IN (SELECT value FROM json_each(?)) ORDER BY id",
        );
        Ok(query.bind(person).bind(Json(kinds)).fetch_all(&self.readers).await?)
    }

    /// The closed too, oldest first.
    pub async fn entries_since(&self, person: PersonId, kind: EntryKind, since: Millis) -> Result<Vec<Entry>> {
        let query =
            sqlx::query_as("SELECT * FROM entries WHERE person = ? AND kind = ? AND created_at >= ? ORDER BY id");
        Ok(query.bind(person).bind(kind).bind(since).fetch_all(&self.readers).await?)
    }

    pub async fn all_entries(&self) -> Result<Vec<Entry>> {
        Ok(sqlx::query_as("SELECT * FROM entries ORDER BY id").fetch_all(&self.readers).await?)
    }

    /// False if it was closed already: the first outcome stands.
    pub async fn close_entry(&self, id: i64, outcome: &str) -> Result<bool> {
        let query = sqlx::query("UPDATE entries SET outcome = ?, closed_at = ? WHERE id = ? AND outcome IS NULL");
        Ok(query.bind(outcome).bind(Millis::now()).bind(id).execute(&self.writer).await?.rows_affected() == 1)
    }

    /// It takes the place of the person's others of its kind.
    pub async fn replace_entry(&self, entry: &Entry) -> Result<()> {
        self.add_entry(entry).await?;
        let query = sqlx::query("DELETE FROM entries WHERE person = ? AND kind = ? AND key <> ?");
        query.bind(entry.person).bind(entry.kind).bind(&entry.key).execute(&self.writer).await?;
        Ok(())
    }

    /// A proposal becomes a task in this way, and keeps its number.
    pub async fn save_task(&self, id: i64, detail: &Value, outcome: Option<&str>) -> Result<()> {
        let query = sqlx::query(
            "UPDATE entries SET kind = 'task', detail = ?1, outcome = ?2, closed_at = iif(?2 IS NULL, NULL, ?3)
             WHERE id = ?4",
        );
        query.bind(Json(detail)).bind(outcome).bind(Millis::now()).bind(id).execute(&self.writer).await?;
        Ok(())
    }

    /// The number, text and state of each that is open or has ended since then.
    pub async fn task_states(&self, since: Millis) -> Result<Vec<(i64, String, String)>> {
        let query = sqlx::query_as(
            "SELECT id, text, detail ->> 'state' FROM entries
         WHERE person = 1 AND kind = 'task' AND (outcome IS NULL OR closed_at >= ?) ORDER BY id",
        );
        Ok(query.bind(since).fetch_all(&self.readers).await?)
    }

    pub async fn remove_entries(&self, ids: &[i64]) -> Result<()> {
        let query = sqlx::query("DELETE FROM entries WHERE id IN (SELECT value FROM json_each(?))");
        query.bind(Json(ids)).execute(&self.writer).await?;
        Ok(())
    }
}
