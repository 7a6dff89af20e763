//! What is known of the wiki's files: how they last stood, their earlier versions, and which lines are Matins' own.

use std::collections::HashMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;

use crate::{FactId, Millis, Store};

const VERSIONS_KEPT: u32 = 30;

/// Why a page changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub enum Cause {
    Facts,
    Hand,
    Synthesis,
    Restore,
}

#[derive(Clone, Debug, Serialize, Deserialize, sqlx::FromRow)]
pub struct PageVersion {
    pub id: i64,
    pub cause: Cause,
    pub created_at: Millis,
    pub content: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(rename_all = "lowercase")]
pub enum ClaimForm {
    /// A fact in its own words.
    Listed,
    /// Written by a synthesis.
    Woven,
    /// A fact that no longer holds.
    Past,
}

/// A line that Matins wrote.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Claim {
    /// The line without its markup.
    pub words: String,
    pub line: String,
    #[sqlx(json)]
    pub facts: Vec<FactId>,
    pub form: ClaimForm,
}

impl Store {
    pub async fn page_stamps(&self) -> Result<HashMap<String, String>> {
        Ok(sqlx::query_as("SELECT path, stamp FROM pages").fetch_all(&self.readers).await?.into_iter().collect())
    }

    pub async fn page(&self, path: &str) -> Result<Option<String>> {
        Ok(sqlx::query_scalar("SELECT content FROM pages WHERE path = ?")
            .bind(path)
            .fetch_optional(&self.readers)
            .await?)
    }

    /// With a `cause` it is a new version too. Changes of facts within an hour share one.
    pub async fn save_page(&self, path: &str, stamp: &str, content: &str, cause: Option<Cause>) -> Result<()> {
        let mut transaction = self.begin().await?;
        let query = sqlx::query("INSERT OR REPLACE INTO pages VALUES (?, ?, ?)");
        query.bind(path).bind(stamp).bind(content).execute(&mut *transaction).await?;
        for statement in cause.iter().flat_map(|_| {
            [
                "DELETE FROM page_versions WHERE id = (SELECT max(id) FROM page_versions WHERE path = ?1)
                   AND cause = 'facts' AND ?2 = 'facts' AND created_at / 3600000 = ?3 / 3600000",
                "INSERT INTO page_versions (path, cause, created_at, content) SELECT ?1, ?2, ?3, content FROM pages
                 WHERE path = ?1",
                "DELETE FROM page_versions WHERE id IN (SELECT id FROM page_versions WHERE path = ?1
                 ORDER BY id DESC LIMIT -1 OFFSET ?4)",
            ]
        }) {
            let query = sqlx::query(statement).bind(path).bind(cause).bind(Millis::now()).bind(VERSIONS_KEPT);
            query.execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn remove_page(&self, path: &str, with_versions: bool) -> Result<()> {
        let query = sqlx::query("DELETE FROM pages WHERE path = ?1; DELETE FROM page_versions WHERE path = ?1 AND ?2");
        query.bind(path).bind(with_versions).execute(&self.writer).await?;
        Ok(())
    }

    /// Every page that has a version, deleted ones too.
    pub async fn versioned_pages(&self) -> Result<Vec<String>> {
        Ok(sqlx::query_scalar("SELECT DISTINCT path FROM page_versions").fetch_all(&self.readers).await?)
    }

    /// Newest first.
    pub async fn page_versions(&self, path: &str) -> Result<Vec<PageVersion>> {
        let query = sqlx::query_as("SELECT * FROM page_versions WHERE path = ? ORDER BY id DESC");
        Ok(query.bind(path).fetch_all(&self.readers).await?)
    }

    pub async fn rewrite_page_version(&self, id: i64, content: &str) -> Result<()> {
        sqlx::query("UPDATE page_versions SET content = ? WHERE id = ?")
            .bind(content)
            .bind(id)
            .execute(&self.writer)
            .await?;
        Ok(())
    }

    /// By their words: those named, or with `None` all of the folder's.
    pub async fn claims(&self, folder: &str, words: Option<&[String]>) -> Result<HashMap<String, Claim>> {
        let query = match words {
            Some(_) => "SELECT * FROM claims WHERE folder = ? AND words IN (SELECT value FROM json_each(?))",
            None => "SELECT * FROM claims WHERE folder = ?",
        };
        let claims: Vec<Claim> = sqlx::query_as(query).bind(folder).bind(Json(words)).fetch_all(&self.readers).await?;
        Ok(claims.into_iter().map(|claim| (claim.words.clone(), claim)).collect())
    }

    pub async fn save_claims(&self, folder: &str, claims: &[Claim]) -> Result<()> {
        let mut transaction = self.begin().await?;
        for Claim { words, line, facts, form } in claims {
            let query = sqlx::query("INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?, ?)").bind(folder).bind(words);
            query.bind(line).bind(Json(facts)).bind(form).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn remove_claims(&self, folder: &str, words: &[&str]) -> Result<()> {
        let query = sqlx::query("DELETE FROM claims WHERE folder = ? AND words IN (SELECT value FROM json_each(?))");
        query.bind(folder).bind(Json(words)).execute(&self.writer).await?;
        Ok(())
    }

    /// Each with a count that tells whether it has changed again.
    pub async fn stale_pages(&self) -> Result<Vec<(String, i64)>> {
        Ok(sqlx::query_as("SELECT path, changes FROM stale_pages").fetch_all(&self.readers).await?)
    }

    pub async fn mark_page_stale(&self, path: &str) -> Result<()> {
        let query =
            sqlx::query("INSERT INTO stale_pages (path) VALUES (?) ON CONFLICT DO UPDATE SET changes = changes + 1");
        query.bind(path).execute(&self.writer).await?;
        Ok(())
    }

    pub async fn mark_page_fresh(&self, path: &str, changes: i64) -> Result<()> {
        let query = sqlx::query("DELETE FROM stale_pages WHERE path = ? AND changes = ?");
        query.bind(path).bind(changes).execute(&self.writer).await?;
        Ok(())
    }
}
