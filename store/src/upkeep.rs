//! Gives back the space of removed text, and replaces a damaged keyword index.

use anyhow::Result;
use sqlx::types::Json;

use crate::{ChunkId, Passage, Store};

impl Store {
    /// How many chunks have ever been added, and how many there are now.
    pub async fn chunk_turnover(&self) -> Result<(u64, u64)> {
        let query = sqlx::query_as(
            "SELECT coalesce((SELECT seq FROM sqlite_sequence
             WHERE name = 'chunks'), 0), (SELECT coalesce(sum(chunks), 0) FROM chunk_totals)",
        );
        Ok(query.fetch_one(&self.readers).await?)
    }

    /// The size of the database.
    pub async fn bytes(&self) -> Result<u64> {
        let query = sqlx::query_scalar("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
        Ok(query.fetch_one(&self.readers).await?)
    }

    /// In several transactions, so that a waiting message gets in between.
    pub async fn compact(&self) -> Result<()> {
        let query = sqlx::query_scalar("SELECT rowid FROM vectors WHERE digest NOT IN (SELECT digest FROM chunks)");
        let (added, _) = self.chunk_turnover().await?;
        let unused: Vec<i64> = query.fetch_all(&self.readers).await?;
        for unused in unused.chunks(1000) {
            // A chunk that was added meanwhile may have the same text.
            let query = sqlx::query(
                "DELETE FROM vectors WHERE rowid IN (SELECT value FROM json_each(?))
                 AND digest NOT IN (SELECT digest FROM chunks WHERE id > ?)",
            );
            query.bind(Json(unused)).bind(added.cast_signed()).execute(&self.writer).await?;
        }
        // SQLite counts two or more changes for a merge that did some work.
        let mut merge = "INSERT INTO chunk_terms (chunk_terms, rank) VALUES ('merge', -200)";
        while self.changes_made_by(merge).await? >= 2 {
            merge = "INSERT INTO chunk_terms (chunk_terms, rank) VALUES ('merge', 200)";
        }
        while sqlx::query_scalar::<_, i64>("PRAGMA freelist_count").fetch_one(&self.writer).await? > 0 {
            sqlx::raw_sql("PRAGMA incremental_vacuum(1000)").execute(&self.writer).await?;
        }
        sqlx::raw_sql("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.writer).await?;
        Ok(())
    }

    /// Writes the whole file anew, which is the only way to be sure that no page keeps a trace of removed text.
    pub async fn scrub(&self) -> Result<()> {
        sqlx::raw_sql(
            "DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM chunks);
             INSERT INTO chunk_terms (chunk_terms) VALUES ('optimize');
             VACUUM",
        )
        .execute(&self.writer)
        .await?;
        // A long read holds the log open. Each try waits for it for some seconds.
        while sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)").fetch_one(&self.writer).await? {}
        Ok(())
    }

    async fn changes_made_by(&self, statement: &'static str) -> Result<i64> {
        let mut connection = self.writer.acquire().await?;
        let count = || sqlx::query_scalar::<_, i64>("SELECT total_changes()");
        let before = count().fetch_one(&mut *connection).await?;
        sqlx::query(statement).execute(&mut *connection).await?;
        Ok(count().fetch_one(&mut *connection).await? - before)
    }

    /// Whether every chunk has its entry, and the index can be read.
    pub async fn keywords_are_whole(&self) -> bool {
        let query = sqlx::query_scalar(
            "SELECT (SELECT count(*) FROM chunk_terms_docsize) = (SELECT coalesce(sum(chunks), 0) FROM chunk_totals)
                AND (SELECT count(*) FROM chunk_terms WHERE chunk_terms MATCH 'probe') >= 0",
        );
        query
            .fetch_one(&self.readers)
            .await
            .or_else(|error| if is_damage(&error) { Ok(false) } else { Err(error) })
            .unwrap_or(true)
    }

    /// Leaves an empty keyword index, whatever state the old one was in.
    pub async fn clear_keywords(&self) -> Result<()> {
        let mut transaction = self.begin().await?;
        sqlx::raw_sql(
            "DROP TABLE IF EXISTS chunk_terms;
             CREATE VIRTUAL TABLE chunk_terms USING fts5 (terms, content = '', contentless_delete = 1,
                 tokenize = 'ascii')",
        )
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    /// The newest first.
    pub async fn passages_before(&self, before: ChunkId, limit: usize) -> Result<Vec<Passage>> {
        let query = sqlx::query_as("SELECT * FROM chunks WHERE id < ? ORDER BY id DESC LIMIT ?");
        Ok(query.bind(before).bind(limit as i64).fetch_all(&self.readers).await?)
    }

    pub async fn restore_keywords(&self, terms: &[(ChunkId, String)]) -> Result<()> {
        let query = sqlx::query(
            "INSERT OR REPLACE INTO chunk_terms (rowid, terms) SELECT value ->> 0, value ->> 1 FROM json_each(?)
             WHERE value ->> 0 IN (SELECT id FROM chunks)",
        );
        query.bind(Json(terms)).execute(&self.writer).await?;
        Ok(())
    }
}

/// Whether the keyword index is what made a query or a write fail.
pub fn is_keyword_damage(error: &anyhow::Error) -> bool {
    error.chain().filter_map(|cause| cause.downcast_ref()).any(is_damage)
}

fn is_damage(error: &sqlx::Error) -> bool {
    /// `SQLITE_CORRUPT_VTAB`.
    const CORRUPT_INDEX: &str = "267";
    error.as_database_error().is_some_and(|error| {
        error.code().is_some_and(|code| code == CORRUPT_INDEX)
            || ["fts5", "chunk_terms"].iter().any(|name| error.message().contains(name))
    })
}
