//! Outgoing letters, and the messages that each was sent as.

use anyhow::Result;

use crate::provenance::BindProvenance;
use crate::{LetterId, Millis, Provenance, RunId, Store};

/// Whose letter it is and where it goes.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Envelope {
    pub subject: RunId,
    pub writer: RunId,
    pub destination: String,
    pub reply_to: Option<String>,
    #[sqlx(flatten)]
    pub provenance: Provenance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(rename_all = "lowercase")]
pub enum LetterState {
    Draft,
    Final,
    Delivered,
    Failed,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct StoredLetter {
    pub id: LetterId,
    #[sqlx(flatten)]
    pub envelope: Envelope,
    pub body: String,
    pub state: LetterState,
    pub error: Option<String>,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Part {
    pub position: u32,
    pub nonce: String,
    pub fingerprint: String,
    pub external_id: Option<String>,
    pub shown: Option<String>,
}

impl Store {
    /// A letter that is already under way keeps its destination.
    pub async fn save_letter(&self, envelope: &Envelope, body: &str, state: LetterState) -> Result<()> {
        sqlx::query(
            "INSERT INTO outbox (subject, writer, destination, reply_to, body, state, created_at, audience, origin,
             sources)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
             ON CONFLICT DO UPDATE SET writer = ?2, body = ?5, state = ?6, error = NULL, audience = ?8, origin = ?9,
                 sources = ?10
             WHERE writer < ?2 OR writer = ?2 AND state = 'draft'",
        )
        .bind(envelope.subject)
        .bind(envelope.writer)
        .bind(&envelope.destination)
        .bind(&envelope.reply_to)
        .bind(body)
        .bind(state)
        .bind(Millis::now())
        .bind_provenance(&envelope.provenance)
        .execute(&self.writer)
        .await?;
        Ok(())
    }

    pub async fn letter(&self, subject: RunId) -> Result<Option<StoredLetter>> {
        Ok(sqlx::query_as("SELECT * FROM outbox WHERE subject = ?").bind(subject).fetch_optional(&self.readers).await?)
    }

    pub async fn letter_sent_as(&self, external_id: &str) -> Result<Option<StoredLetter>> {
        let query =
            sqlx::query_as("SELECT outbox.* FROM outbox JOIN outbox_parts ON letter = id WHERE external_id = ?");
        Ok(query.bind(external_id).fetch_optional(&self.readers).await?)
    }

    pub async fn unsent_letters(&self, scheme: &str) -> Result<Vec<StoredLetter>> {
        let query = sqlx::query_as(
            "SELECT * FROM outbox WHERE state IN ('final', 'failed') AND state = 'final'
             AND destination GLOB ? || ':*' ORDER BY id",
        );
        Ok(query.bind(scheme).fetch_all(&self.readers).await?)
    }

    /// How many finished letters still wait, and how many were refused for good.
    pub async fn count_unsent_letters(&self) -> Result<(u64, u64)> {
        let query = sqlx::query_as(
            "SELECT coalesce(sum(state = 'final'), 0), coalesce(sum(state = 'failed'), 0) FROM outbox
             WHERE state IN ('final', 'failed') AND body <> ''",
        );
        Ok(query.fetch_one(&self.readers).await?)
    }

    /// Does nothing if the letter has been rewritten meanwhile. A delivered one keeps no text.
    pub async fn settle_letter(&self, letter: &StoredLetter, error: Option<&str>) -> Result<()> {
        let query = sqlx::query(
            "UPDATE outbox SET state = iif(?1 IS NULL, 'delivered', 'failed'), error = ?1, body = iif(?1 IS NULL, '',
             body)
             WHERE id = ?2 AND writer = ?3 AND body = ?4",
        );
        query.bind(error).bind(letter.id).bind(letter.envelope.writer).bind(&letter.body).execute(&self.writer).await?;
        Ok(())
    }

    /// Gives a finished letter new text, to be shown in its place. Gives its destination, if there is such a letter.
    pub async fn amend_letter(&self, subject: RunId, body: &str) -> Result<Option<String>> {
        let query = sqlx::query_scalar(
            "UPDATE outbox SET body = ?, state = 'final', error = NULL WHERE subject = ? RETURNING destination",
        );
        Ok(query.bind(body).bind(subject).fetch_optional(&self.writer).await?)
    }

    /// Where the person whom a run works for can be reached in private, unless they have been revoked.
    pub async fn reach_of_caller(&self, run: RunId) -> Result<Option<String>> {
        let query = sqlx::query_scalar(
            "SELECT reach FROM runs JOIN people ON people.id = caller WHERE runs.id = ? AND role IS NOT NULL
             AND reach IS NOT NULL",
        );
        Ok(query.bind(run).fetch_optional(&self.readers).await?)
    }

    pub async fn redirect_letter(&self, id: LetterId, destination: &str, body: &str) -> Result<()> {
        let mut transaction = self.begin().await?;
        sqlx::query("DELETE FROM outbox_parts WHERE letter = ?").bind(id).execute(&mut *transaction).await?;
        let query = sqlx::query("UPDATE outbox SET destination = ?, body = ?, reply_to = NULL WHERE id = ?");
        query.bind(destination).bind(body).bind(id).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn parts(&self, letter: LetterId) -> Result<Vec<Part>> {
        let query = sqlx::query_as("SELECT * FROM outbox_parts WHERE letter = ? ORDER BY position");
        Ok(query.bind(letter).fetch_all(&self.readers).await?)
    }

    /// Written to disk before it returns if the part is about to be posted.
    pub async fn save_part(&self, letter: LetterId, part: &Part) -> Result<()> {
        let query = sqlx::query(
            "INSERT OR REPLACE INTO outbox_parts (letter, position, nonce, fingerprint, external_id, shown)
             VALUES (?, ?, ?, ?, ?, ?)",
        )
        .bind(letter)
        .bind(part.position)
        .bind(&part.nonce)
        .bind(&part.fingerprint)
        .bind(&part.external_id)
        .bind(&part.shown);
        if part.external_id.is_none() {
            return self.write_durably(query).await;
        }
        query.execute(&self.writer).await?;
        Ok(())
    }

    pub async fn remove_part(&self, letter: LetterId, position: u32) -> Result<()> {
        sqlx::query("DELETE FROM outbox_parts WHERE letter = ? AND position = ?")
            .bind(letter)
            .bind(position)
            .execute(&self.writer)
            .await?;
        Ok(())
    }
}
