//! Incoming messages become runs, each exactly once.

use anyhow::Result;
use sqlx::types::Json;

use crate::chunks::Parent;
use crate::provenance::BindProvenance;
use crate::{
    Content, MessageId, Millis, NewChunk, NewRun, PersonId, Provenance, RunId, Store, Transaction, chunks, runs,
};

#[derive(Clone, Debug)]
pub struct NewMessage {
    pub conversation: String,
    pub external_id: Option<String>,
    /// `None` for Matins itself.
    pub person: Option<PersonId>,
    pub author: String,
    /// Where a person can open it.
    pub link: Option<String>,
    pub content: Content,
    pub sent_at: Millis,
    pub provenance: Provenance,
    pub chunks: Vec<NewChunk>,
}

/// One run and the messages that it will answer.
#[derive(Clone, Debug)]
pub struct Admission {
    pub run: NewRun,
    pub messages: Vec<NewMessage>,
}

pub(crate) async fn insert(transaction: &mut Transaction, turn: RunId, message: &NewMessage) -> Result<()> {
    sqlx::query(
        "INSERT INTO conversations (address, active_at) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET active_at = ?2",
    )
    .bind(&message.conversation)
    .bind(Millis::now())
    .execute(&mut **transaction)
    .await?;
    let id: Option<MessageId> = sqlx::query_scalar(
        "INSERT INTO messages (conversation, turn, external_id, person, author, text, quotes, attachments, sent_at,
         link, unlearned,
                               audience, origin, sources)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING id",
    )
    .bind(&message.conversation)
    .bind(turn)
    .bind(&message.external_id)
    .bind(message.person)
    .bind(&message.author)
    .bind(&message.content.text)
    .bind(Json(&message.content.quotes))
    .bind(Json(&message.content.attachments))
    .bind(message.sent_at)
    .bind(&message.link)
    .bind(message.person.is_some() && !message.chunks.is_empty())
    .bind_provenance(&message.provenance)
    .fetch_optional(&mut **transaction)
    .await?;
    let Some(id) = id else { return Ok(()) };
    let NewMessage { conversation, external_id, person, sent_at, provenance, .. } = message;
    let parent = Parent::message(id, conversation, external_id.as_deref(), *person, *sent_at, provenance);
    chunks::insert(transaction, parent.rows(&message.chunks)).await
}

impl Store {
    /// Stores all of them or none. Gives each one's run, or `None` where a run with that key exists.
    pub async fn admit(&self, admissions: &[Admission]) -> Result<Vec<Option<RunId>>> {
        let mut transaction = self.begin().await?;
        let mut admitted = Vec::new();
        for admission in admissions {
            let run = runs::insert(&mut transaction, &admission.run).await?;
            if let Some(run) = run {
                for message in &admission.messages {
                    insert(&mut transaction, run, message).await?;
                }
            }
            admitted.push(run);
        }
        transaction.commit().await?;
        Ok(admitted)
    }

    /// Hands the messages of the queued runs `later` to `turn`, and ends those runs.
    pub async fn merge_turns(&self, turn: RunId, later: &[RunId]) -> Result<()> {
        let mut transaction = self.begin().await?;
        let merged: Vec<RunId> = sqlx::query_scalar(
            "UPDATE runs SET state = 'done', outcome = 'answered with run ' || ?, finished_at = ?
             WHERE id IN (SELECT value FROM json_each(?)) AND state = 'queued' RETURNING id",
        )
        .bind(turn)
        .bind(Millis::now())
        .bind(Json(later))
        .fetch_all(&mut *transaction)
        .await?;
        let query = sqlx::query("UPDATE messages SET turn = ? WHERE turn IN (SELECT value FROM json_each(?))");
        query.bind(turn).bind(Json(merged)).execute(&mut *transaction).await?;
        // They were made for fewer messages.
        sqlx::query("DELETE FROM steps WHERE run = ? AND NOT has_effect").bind(turn).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}
