//! Removing text for good, with what was made of it.

use anyhow::Result;
use serde_json::json;
use sqlx::types::Json;

use crate::{ChunkId, FactId, LetterId, Message, MessageId, Millis, PersonId, RunId, Store, StoredLetter, Transaction};

/// The turns of the messages `?1`, and the runs that regenerated or summarised their replies.
macro_rules! turns {
    () => {
        "(WITH RECURSIVE family (id) AS (
              SELECT turn FROM messages WHERE person IS NOT NULL AND id IN (SELECT value FROM json_each(?1))
              UNION SELECT runs.id FROM runs JOIN family ON parent = family.id)
          SELECT id FROM family)"
    };
}

macro_rules! listed {
    () => {
        "(SELECT value FROM json_each(?1))"
    };
}

/// The digests that were made from the messages `?1`.
macro_rules! digests {
    () => {
        "(SELECT facts.id FROM facts, json_each(facts.sources) AS source
          WHERE kind = 'digest' AND source.value ->> 'message' IN (SELECT value FROM json_each(?1)))"
    };
}

/// The summaries that cover the messages `?1`.
macro_rules! summaries {
    () => {
        "(SELECT summaries.id FROM messages JOIN summaries USING (conversation)
          WHERE messages.id IN (SELECT value FROM json_each(?1)) AND turn BETWEEN first_turn AND last_turn)"
    };
}

/// All that goes in one transaction.
#[derive(Clone, Debug, Default)]
pub struct Erasure {
    pub facts: Vec<FactId>,
    /// A person's message takes its uploads, its turn's replies, and summaries and digests of it along.
    pub messages: Vec<MessageId>,
    /// Imported messages.
    pub chunks: Vec<ChunkId>,
    pub summaries: Vec<i64>,
    pub letters: Vec<LetterId>,
}

impl Store {
    pub async fn erase(&self, erasure: &Erasure) -> Result<()> {
        let mut transaction = self.begin().await?;
        erase_messages(&mut transaction, &erasure.messages).await?;
        for (statement, ids) in [
            (concat!("DELETE FROM facts WHERE id IN ", listed!()), json!(erasure.facts)),
            (concat!("DELETE FROM chunks WHERE id IN ", listed!()), json!(erasure.chunks)),
            (concat!("DELETE FROM summaries WHERE id IN ", listed!()), json!(erasure.summaries)),
            (concat!("UPDATE outbox SET body = '', state = 'failed' WHERE id IN ", listed!()), json!(erasure.letters)),
        ] {
            sqlx::query(statement).bind(Json(ids)).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Unlike an erasure, it takes along every fact that came of the messages or their turns.
    pub async fn delete_messages(&self, ids: &[MessageId]) -> Result<()> {
        let mut transaction = self.begin().await?;
        let query = sqlx::query(concat!("DELETE FROM facts WHERE message IN ", listed!(), " OR run IN ", turns!()));
        query.bind(Json(ids)).execute(&mut *transaction).await?;
        erase_messages(&mut transaction, ids).await?;
        Ok(transaction.commit().await?)
    }

    /// After an edit: drops the turn's prompt and its summaries, and takes out of memory those of its facts, digests
    /// and replies that repeat one of `words`.
    pub async fn outdate_message(&self, id: MessageId, words: &[String]) -> Result<()> {
        macro_rules! repeats {
            () => {
                " AND EXISTS (SELECT 1 FROM json_each(?2) WHERE instr(lower(text), lower(value)))"
            };
        }
        let query = sqlx::query(concat!(
            concat!("DELETE FROM facts WHERE (message IN ", listed!(), " OR run IN ", turns!(), ")", repeats!(), ";"),
            concat!("DELETE FROM facts WHERE id IN ", digests!(), repeats!(), ";"),
            concat!("DELETE FROM summaries WHERE id IN ", summaries!(), repeats!(), ";"),
            concat!(
                "DELETE FROM chunks WHERE message IN (SELECT id FROM messages WHERE person IS NULL AND turn IN ",
                turns!(),
                ")",
                repeats!(),
                ";"
            ),
            concat!("DELETE FROM steps WHERE name GLOB '.*' AND run IN ", turns!(), ";"),
            concat!("UPDATE messages SET unlearned = 1 WHERE id IN ", listed!()),
        ));
        let mut transaction = self.begin().await?;
        query.bind(Json([id])).bind(Json(words)).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Those that are not deleted.
    pub async fn messages(&self, ids: &[MessageId]) -> Result<Vec<Message>> {
        let query =
            sqlx::query_as(concat!("SELECT * FROM messages WHERE NOT deleted AND id IN ", listed!(), " ORDER BY id"));
        Ok(query.bind(Json(ids)).fetch_all(&self.readers).await?)
    }

    /// Matins' replies in the turns of those messages.
    pub async fn replies_to(&self, ids: &[MessageId]) -> Result<Vec<Message>> {
        let query = sqlx::query_as(concat!("SELECT * FROM messages WHERE person IS NULL AND turn IN ", turns!()));
        Ok(query.bind(Json(ids)).fetch_all(&self.readers).await?)
    }

    /// It reads every message, and so also finds what has no chunk. ASCII letters match in any case.
    pub async fn messages_containing(&self, text: &str) -> Result<Vec<MessageId>> {
        let query = sqlx::query_scalar(
            r"SELECT id FROM messages
              WHERE (text LIKE ?1 ESCAPE '\' OR quotes LIKE ?1 ESCAPE '\' OR attachments LIKE ?1 ESCAPE '\')
                AND NOT deleted",
        );
        let pattern = format!("%{}%", text.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_"));
        Ok(query.bind(pattern).fetch_all(&self.readers).await?)
    }

    /// The messages that those documents were uploaded with.
    pub async fn uploaders(&self, documents: &[i64]) -> Result<Vec<(i64, MessageId)>> {
        let query =
            sqlx::query_as(concat!("SELECT id, upload FROM documents WHERE upload IS NOT NULL AND id IN ", listed!()));
        Ok(query.bind(Json(documents)).fetch_all(&self.readers).await?)
    }

    /// The oldest messages that the person sent before that time.
    pub async fn sent_before(&self, person: PersonId, time: Millis, limit: u32) -> Result<Vec<MessageId>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM messages WHERE person = ? AND sent_at < ? AND NOT deleted ORDER BY sent_at LIMIT ?",
        );
        Ok(query.bind(person).bind(time).bind(limit).fetch_all(&self.readers).await?)
    }

    pub async fn letters_with_text(&self) -> Result<Vec<StoredLetter>> {
        Ok(sqlx::query_as("SELECT * FROM outbox WHERE body <> ''").fetch_all(&self.readers).await?)
    }

    /// What each unfinished run holds, as JSON: its input, its steps and its questions.
    pub async fn texts_of_open_runs(&self) -> Result<Vec<(RunId, String)>> {
        let query = sqlx::query_as(
            "WITH open AS (SELECT id, input FROM runs INDEXED BY runs_open WHERE finished_at IS NULL)
             SELECT id, input FROM open
             UNION ALL SELECT run, output FROM steps WHERE run IN (SELECT id FROM open) AND output IS NOT NULL
             UNION ALL SELECT run, question FROM decisions WHERE run IN (SELECT id FROM open)",
        );
        Ok(query.fetch_all(&self.readers).await?)
    }
}

async fn erase_messages(transaction: &mut Transaction, ids: &[MessageId]) -> Result<()> {
    let query = sqlx::query(concat!(
        concat!("DELETE FROM facts WHERE id IN ", digests!(), ";"),
        concat!("DELETE FROM summaries WHERE id IN ", summaries!(), ";"),
        concat!("DELETE FROM chunks WHERE message IN ", listed!(), ";"),
        concat!("DELETE FROM entries WHERE message IN ", listed!(), ";"),
        concat!("DELETE FROM documents WHERE upload IN ", listed!(), ";"),
        concat!("DELETE FROM steps WHERE NOT has_effect AND run IN ", turns!(), ";"),
        concat!("DELETE FROM messages WHERE person IS NULL AND (id IN ", listed!(), " OR turn IN ", turns!(), ");"),
        // The row stays, so that the message is never admitted again.
        "UPDATE messages SET deleted = 1, unlearned = 0, text = '', quotes = '[]', attachments = '[]' WHERE id IN ",
        listed!(),
    ));
    query.bind(Json(ids)).execute(&mut **transaction).await?;
    Ok(())
}
