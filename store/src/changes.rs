//! What files were before an action changed them.

use anyhow::Result;

use crate::{Millis, PersonId, Receipt, Store};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct FileChange {
    pub root: String,
    /// Within the root.
    pub path: String,
    /// `None` if there was no such file.
    pub before: Option<Vec<u8>>,
    pub mode: u32,
    /// The digest of what the action left. `None` if it left no file.
    pub after: Option<String>,
}

impl Store {
    /// In the place of any that the receipt has. Also drops those from before `oldest`.
    pub async fn save_file_changes(
        &self,
        receipt: Receipt,
        person: PersonId,
        changes: &[FileChange],
        oldest: Millis,
    ) -> Result<()> {
        let mut transaction = self.begin().await?;
        sqlx::query("DELETE FROM file_changes WHERE receipt = ?").bind(receipt).execute(&mut *transaction).await?;
        for FileChange { root, path, before, mode, after } in changes {
            let query =
                sqlx::query("INSERT OR REPLACE INTO file_changes VALUES (?, ?, ?, ?, ?, ?, ?, ?)").bind(receipt);
            let query = query.bind(person).bind(root).bind(path).bind(before).bind(mode).bind(after);
            query.bind(Millis::now()).execute(&mut *transaction).await?;
        }
        // Receipts only grow, so this reads no further than the first change that stays.
        let query = sqlx::query(
            "DELETE FROM file_changes WHERE receipt < (SELECT receipt FROM file_changes WHERE created_at >= ?
             ORDER BY receipt LIMIT 1)",
        );
        query.bind(oldest).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Of the person's actions that can be undone, newest first.
    pub async fn undoable(&self, person: PersonId) -> Result<Vec<Receipt>> {
        let query =
            sqlx::query_scalar("SELECT DISTINCT receipt FROM file_changes WHERE person = ? ORDER BY receipt DESC");
        Ok(query.bind(person).fetch_all(&self.readers).await?)
    }

    pub async fn file_changes(&self, receipt: Receipt) -> Result<Vec<FileChange>> {
        Ok(sqlx::query_as("SELECT * FROM file_changes WHERE receipt = ?")
            .bind(receipt)
            .fetch_all(&self.readers)
            .await?)
    }

    pub async fn remove_file_changes(&self, receipt: Receipt) -> Result<()> {
        sqlx::query("DELETE FROM file_changes WHERE receipt = ?").bind(receipt).execute(&self.writer).await?;
        Ok(())
    }
}
