//! What is still to be done with a conversation's turns: drawing facts from them, and summarising them.

use anyhow::Result;
use sqlx::types::Json;

use crate::provenance::BindProvenance;
use crate::{Message, MessageId, Millis, PersonId, Provenance, RunId, Store};

/// One person's messages in one conversation that no facts have been drawn from.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Unlearned {
    pub conversation: String,
    pub person: PersonId,
    pub messages: u64,
    /// When anything was last said or edited there.
    pub active_at: Millis,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Summary {
    /// Zero until it is stored.
    pub id: i64,
    pub conversation: String,
    pub first_turn: RunId,
    pub last_turn: RunId,
    pub text: String,
    #[sqlx(flatten)]
    pub provenance: Provenance,
}

impl Store {
    pub async fn unlearned(&self) -> Result<Vec<Unlearned>> {
        let query = sqlx::query_as(
            "SELECT conversation, person, count(*) AS messages,
                    max(coalesce(max(edited_at), 0), (SELECT active_at FROM conversations
                        WHERE address = conversation)) AS active_at
             FROM messages INDEXED BY messages_unlearned WHERE unlearned GROUP BY 1, 2",
        );
        Ok(query.fetch_all(&self.readers).await?)
    }

    /// The oldest of them, each followed by its reply.
    pub async fn unlearned_turns(&self, conversation: &str, person: PersonId, limit: u32) -> Result<Vec<Message>> {
        let query = sqlx::query_as(
            "SELECT * FROM messages WHERE (unlearned OR person IS NULL) AND turn IN (
                 SELECT turn FROM messages INDEXED BY messages_unlearned WHERE unlearned AND conversation = ?
                     AND person = ? ORDER BY id LIMIT ?)
             ORDER BY turn, person IS NULL, sent_at, id",
        );
        Ok(query.bind(conversation).bind(person).bind(limit).fetch_all(&self.readers).await?)
    }

    /// One that was edited since it was read stays unlearned.
    pub async fn mark_learned(&self, messages: &[Message]) -> Result<()> {
        let read: Vec<(MessageId, _)> = messages.iter().map(|message| (message.id, message.edited_at)).collect();
        let query = sqlx::query(
            "UPDATE messages SET unlearned = 0 FROM json_each(?) WHERE messages.id = value ->> 0
             AND edited_at IS value ->> 1",
        );
        query.bind(Json(read)).execute(&self.writer).await?;
        Ok(())
    }

    /// Oldest first.
    pub async fn summaries(&self, conversation: &str) -> Result<Vec<Summary>> {
        let query = sqlx::query_as("SELECT * FROM summaries WHERE conversation = ? ORDER BY last_turn");
        Ok(query.bind(conversation).fetch_all(&self.readers).await?)
    }

    pub async fn all_summaries(&self) -> Result<Vec<Summary>> {
        Ok(sqlx::query_as("SELECT * FROM summaries").fetch_all(&self.readers).await?)
    }

    /// The last `limit` messages up to `through` that are in no summary, oldest first.
    pub async fn unsummarised(&self, conversation: &str, through: RunId, limit: u32) -> Result<Vec<Message>> {
        let query = sqlx::query_as(
            "SELECT * FROM messages WHERE conversation = ?1 AND NOT deleted
               AND turn <= ?2 AND turn > (SELECT summarised_through FROM conversations WHERE address = ?1)
             ORDER BY turn DESC, person IS NULL DESC, sent_at DESC, id DESC LIMIT ?3",
        );
        let mut messages = query.bind(conversation).bind(through).bind(limit).fetch_all(&self.readers).await?;
        messages.reverse();
        Ok(messages)
    }

    /// It takes the place of the summaries `folded`, or else of its turns. Nothing is stored if, meanwhile,
    /// the conversation was cleared or something that it was made from was deleted.
    pub async fn save_summary(&self, summary: &Summary, folded: &[i64]) -> Result<()> {
        let mut transaction = self.begin().await?;
        let query = sqlx::query(
            "INSERT INTO summaries (conversation, first_turn, last_turn, text, audience, origin, sources)
             SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7
             WHERE NOT EXISTS (SELECT 1 FROM json_each(?7) AS source JOIN messages
                 ON messages.id = source.value ->> 'message' WHERE deleted)
               AND iif(?8 = '[]', (SELECT summarised_through FROM conversations WHERE address = ?1) < ?2,
                       (SELECT count(*) FROM summaries WHERE id IN (SELECT value
                           FROM json_each(?8))) = json_array_length(?8))",
        );
        let query =
            query.bind(&summary.conversation).bind(summary.first_turn).bind(summary.last_turn).bind(&summary.text);
        let saved = query.bind_provenance(&summary.provenance).bind(Json(folded)).execute(&mut *transaction).await?;
        if saved.rows_affected() == 1 {
            let query = sqlx::query("DELETE FROM summaries WHERE id IN (SELECT value FROM json_each(?))");
            query.bind(Json(folded)).execute(&mut *transaction).await?;
            let query = sqlx::query(
                "UPDATE conversations SET summarised_through = max(summarised_through, ?1),
                 history_after = max(history_after, ?1)
                 WHERE address = ?2",
            );
            query.bind(summary.last_turn).bind(&summary.conversation).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Leaves every turn so far out of later prompts, summaries too.
    pub async fn clear_conversation(&self, conversation: &str) -> Result<()> {
        let query = sqlx::query(
            "UPDATE conversations SET (history_after, summarised_through) = (SELECT max(id), max(id) FROM runs)
             WHERE address = ?1;
             DELETE FROM summaries WHERE conversation = ?1",
        );
        query.bind(conversation).execute(&self.writer).await?;
        Ok(())
    }
}
