//! What was said, and the conversations that it was said in.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;

use crate::chunks::Parent;
use crate::{MessageId, Millis, NewChunk, NewMessage, PersonId, Provenance, RunId, Store, admission, chunks};

#[derive(Clone, Debug, Default, PartialEq, sqlx::FromRow)]
pub struct Content {
    /// The author's own words.
    pub text: String,
    #[sqlx(json)]
    pub quotes: Vec<Quote>,
    #[sqlx(json)]
    pub attachments: Vec<Attachment>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    /// Who wrote the message that was replied to. A forward has no author.
    pub author: Option<String>,
    /// The id of the message that was replied to.
    pub of: Option<String>,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// `None` if it came with a message that this one quotes.
    pub id: Option<String>,
    pub name: String,
    pub media_type: String,
    pub size: u64,
    pub url: String,
    /// What the model is shown of it, once it has been read: all of a paste, and the beginning of a document.
    pub text: Option<String>,
    /// Set once it is indexed as a document of its own: the sentence that says so.
    pub receipt: Option<String>,
    /// Its author has recorded it as the message itself.
    #[serde(default)]
    pub is_voice_message: bool,
    /// Set once what it says has become the message's text.
    #[serde(default)]
    pub heard: Option<Heard>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heard {
    pub language: Option<String>,
    pub is_doubtful: bool,
}

impl Content {
    /// Set if its text is a transcript.
    pub fn heard(&self) -> Option<&Heard> {
        self.attachments.iter().find_map(|attachment| attachment.heard.as_ref())
    }
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Message {
    pub id: MessageId,
    pub conversation: String,
    pub turn: RunId,
    pub external_id: Option<String>,
    pub person: Option<PersonId>,
    pub author: String,
    pub link: Option<String>,
    #[sqlx(flatten)]
    pub content: Content,
    pub deleted: bool,
    pub sent_at: Millis,
    pub edited_at: Option<Millis>,
    #[sqlx(flatten)]
    pub provenance: Provenance,
}

impl Store {
    pub async fn message(&self, external_id: &str) -> Result<Option<Message>> {
        Ok(sqlx::query_as("SELECT * FROM messages WHERE external_id = ?")
            .bind(external_id)
            .fetch_optional(&self.readers)
            .await?)
    }

    pub async fn message_by_id(&self, id: MessageId) -> Result<Option<Message>> {
        Ok(sqlx::query_as("SELECT * FROM messages WHERE id = ? AND NOT deleted")
            .bind(id)
            .fetch_optional(&self.readers)
            .await?)
    }

    /// What was asked, in order, and then the reply if there is one.
    pub async fn turn_messages(&self, turn: RunId) -> Result<Vec<Message>> {
        let query = sqlx::query_as(
            "SELECT * FROM messages WHERE turn = ? AND NOT deleted ORDER BY person IS NULL, sent_at, id",
        );
        Ok(query.bind(turn).fetch_all(&self.readers).await?)
    }

    /// The last `limit` messages of the turns before `turn` that the conversation has not left behind, oldest first.
    pub async fn history(&self, conversation: &str, turn: RunId, limit: u32) -> Result<Vec<Message>> {
        let query = sqlx::query_as(
            "SELECT * FROM messages WHERE conversation = ?1 AND NOT deleted
               AND turn < ?2 AND turn > (SELECT history_after FROM conversations WHERE address = ?1)
             ORDER BY turn DESC, person IS NULL DESC, sent_at DESC, id DESC LIMIT ?3",
        );
        let mut messages = query.bind(conversation).bind(turn).bind(limit).fetch_all(&self.readers).await?;
        messages.reverse();
        Ok(messages)
    }

    /// Leaves `turn` and all before it out of later histories.
    pub async fn leave_history_behind(&self, conversation: &str, turn: RunId) -> Result<()> {
        let query = sqlx::query("UPDATE conversations SET history_after = max(history_after, ?) WHERE address = ?");
        query.bind(turn).bind(conversation).execute(&self.writer).await?;
        Ok(())
    }

    /// The next messages that the person wrote or was answered with, by id.
    pub async fn messages_of(&self, person: PersonId, after: MessageId, limit: u32) -> Result<Vec<Message>> {
        let query = sqlx::query_as(
            "SELECT * FROM messages WHERE id > ?2 AND NOT deleted
               AND coalesce(person, (SELECT caller FROM runs WHERE id = turn)) = ?1 ORDER BY id LIMIT ?3",
        );
        Ok(query.bind(person).bind(after).bind(limit).fetch_all(&self.readers).await?)
    }

    pub async fn active_conversations(&self, scheme: &str, since: Millis) -> Result<Vec<String>> {
        let query =
            sqlx::query_scalar("SELECT address FROM conversations WHERE address GLOB ? || ':*' AND active_at >= ?");
        Ok(query.bind(scheme).bind(since).fetch_all(&self.readers).await?)
    }

    pub async fn latest_external_ids(&self, conversation: &str, limit: u32) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "SELECT external_id FROM messages WHERE conversation = ? AND external_id IS NOT NULL AND NOT deleted
             ORDER BY turn DESC LIMIT ?",
        );
        Ok(query.bind(conversation).bind(limit).fetch_all(&self.readers).await?)
    }

    /// Replaces the turn's reply. Stores nothing if a message that it answers was deleted meanwhile.
    pub async fn save_reply(&self, turn: RunId, asked: &[MessageId], reply: &NewMessage) -> Result<()> {
        let mut transaction = self.begin().await?;
        sqlx::query("DELETE FROM messages WHERE turn = ? AND person IS NULL")
            .bind(turn)
            .execute(&mut *transaction)
            .await?;
        let query = sqlx::query_scalar(
            "SELECT EXISTS (SELECT 1 FROM messages WHERE id IN (SELECT value FROM json_each(?)) AND deleted)",
        );
        let withdrawn: bool = query.bind(Json(asked)).fetch_one(&mut *transaction).await?;
        if !withdrawn {
            admission::insert(&mut transaction, turn, reply).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Stores `message`'s content in place of what its row holds, unless the row was deleted or edited later.
    pub async fn rewrite_message(&self, message: &Message, chunks: &[NewChunk]) -> Result<()> {
        let mut transaction = self.begin().await?;
        let rewritten = sqlx::query(
            "UPDATE messages SET text = ?1, attachments = ?2, edited_at = ?3, quotes = ?5
             WHERE id = ?4 AND NOT deleted AND coalesce(edited_at, 0) <= coalesce(?3, 0)",
        )
        .bind(&message.content.text)
        .bind(Json(&message.content.attachments))
        .bind(message.edited_at)
        .bind(message.id)
        .bind(Json(&message.content.quotes))
        .execute(&mut *transaction)
        .await?;
        if rewritten.rows_affected() == 1 {
            sqlx::query("DELETE FROM chunks WHERE message = ?").bind(message.id).execute(&mut *transaction).await?;
            let Message { id, conversation, external_id, person, sent_at, provenance, .. } = message;
            let parent = Parent::message(*id, conversation, external_id.as_deref(), *person, *sent_at, provenance);
            chunks::insert(&mut transaction, parent.rows(chunks)).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn messages_quoting(&self, conversation: &str, external_ids: &[String]) -> Result<Vec<Message>> {
        let query = sqlx::query_as(
            "SELECT * FROM messages WHERE conversation = ? AND quotes <> '[]'
               AND EXISTS (SELECT 1 FROM json_each(quotes) WHERE value ->> 'of' IN (SELECT value FROM json_each(?)))",
        );
        Ok(query.bind(conversation).bind(Json(external_ids)).fetch_all(&self.readers).await?)
    }

    pub async fn delete_reply(&self, turn: RunId) -> Result<()> {
        sqlx::query("DELETE FROM messages WHERE turn = ? AND person IS NULL").bind(turn).execute(&self.writer).await?;
        Ok(())
    }

    /// What the person has written since then, the latest first.
    pub async fn latest_messages(&self, person: PersonId, since: Millis, limit: u32) -> Result<Vec<Message>> {
        let query = sqlx::query_as(
            "SELECT * FROM messages WHERE person = ? AND sent_at >= ? AND NOT deleted ORDER BY sent_at DESC LIMIT ?",
        );
        Ok(query.bind(person).bind(since).bind(limit).fetch_all(&self.readers).await?)
    }

    /// When any conversation last had a message.
    pub async fn last_active(&self) -> Result<Millis> {
        Ok(sqlx::query_scalar("SELECT coalesce(max(active_at), 0) FROM conversations").fetch_one(&self.readers).await?)
    }
}
