//! Small facts that Matins keeps about itself: cursors, digests, things said once.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::types::Json;

use crate::Store;

impl Store {
    pub async fn mark<T: DeserializeOwned + Send + Unpin + 'static>(&self, key: &str) -> Result<Option<T>> {
        let value: Option<Json<T>> =
            sqlx::query_scalar("SELECT value FROM marks WHERE key = ?").bind(key).fetch_optional(&self.readers).await?;
        Ok(value.map(|json| json.0))
    }

    /// How many rows this process has written, in any table. `None` while it is writing, which is not waited for.
    pub async fn rows_written(&self) -> Option<i64> {
        let mut writer = self.writer.try_acquire()?;
        sqlx::query_scalar("SELECT total_changes()").fetch_one(&mut *writer).await.ok()
    }

    pub async fn set_mark(&self, key: &str, value: &(impl Serialize + Sync)) -> Result<()> {
        sqlx::query("INSERT OR REPLACE INTO marks VALUES (?, ?)")
            .bind(key)
            .bind(Json(value))
            .execute(&self.writer)
            .await?;
        Ok(())
    }
}
