//! What has been approved for good: calls, and versions of skills.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{Millis, PersonId, Store};

#[derive(Clone, Debug, Serialize, Deserialize, sqlx::FromRow)]
pub struct Grant {
    /// Zero until it is stored.
    pub id: i64,
    /// Whose calls it covers, and where.
    pub holder: String,
    pub tool: String,
    pub scope: String,
    pub given_by: PersonId,
    /// Whom the calls are made for.
    pub person: PersonId,
}

#[derive(Clone, Debug, Default, sqlx::FromRow)]
pub struct SkillRecord {
    pub name: String,
    /// The folder or repository that it was added from.
    pub source: Option<String>,
    pub revision: Option<String>,
    /// The hash of the version that may be used.
    pub approved: Option<String>,
}

impl Store {
    pub async fn add_grant(&self, grant: &Grant) -> Result<()> {
        let query = sqlx::query("INSERT OR IGNORE INTO grants VALUES (NULL, ?, ?, ?, ?, ?, ?)").bind(&grant.holder);
        let query = query.bind(&grant.tool).bind(&grant.scope).bind(grant.given_by).bind(grant.person);
        query.bind(Millis::now()).execute(&self.writer).await?;
        Ok(())
    }

    pub async fn is_granted(&self, holder: &str, tool: &str, scope: &str) -> Result<bool> {
        let query = sqlx::query_scalar("SELECT count(*) FROM grants WHERE holder = ? AND tool = ? AND scope = ?");
        Ok(query.bind(holder).bind(tool).bind(scope).fetch_one(&self.readers).await?)
    }

    /// Those that the person gave or was given.
    pub async fn grants(&self, person: PersonId) -> Result<Vec<Grant>> {
        let query = sqlx::query_as("SELECT * FROM grants WHERE ? IN (given_by, person) ORDER BY id");
        Ok(query.bind(person).fetch_all(&self.readers).await?)
    }

    pub async fn remove_grant(&self, id: i64) -> Result<()> {
        self.write_durably(sqlx::query("DELETE FROM grants WHERE id = ?").bind(id)).await
    }

    pub async fn skill_records(&self) -> Result<Vec<SkillRecord>> {
        Ok(sqlx::query_as("SELECT * FROM skills ORDER BY name").fetch_all(&self.readers).await?)
    }

    pub async fn save_skill_record(&self, record: &SkillRecord) -> Result<()> {
        let query = sqlx::query("INSERT OR REPLACE INTO skills VALUES (?, ?, ?, ?)").bind(&record.name);
        self.write_durably(query.bind(&record.source).bind(&record.revision).bind(&record.approved)).await
    }

    pub async fn remove_skill_record(&self, name: &str) -> Result<()> {
        self.write_durably(sqlx::query("DELETE FROM skills WHERE name = ?").bind(name)).await
    }
}
