//! The files and folders that are kept indexed.

use anyhow::Result;

use crate::{Audience, RootId, Store};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Root {
    pub id: RootId,
    pub path: String,
    pub audience: Audience,
    pub identity: String,
    pub problem: Option<String>,
}

impl Store {
    pub async fn roots(&self) -> Result<Vec<Root>> {
        Ok(sqlx::query_as("SELECT * FROM roots ORDER BY path").fetch_all(&self.readers).await?)
    }

    /// The root takes over the files below it from any root further up, and they all get its audience at once.
    pub async fn save_root(&self, path: &str, audience: &Audience) -> Result<Root> {
        let mut transaction = self.begin().await?;
        let query = sqlx::query_as(
            "INSERT INTO roots (path, audience) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET audience = ?2 RETURNING *",
        );
        let root: Root = query.bind(path).bind(audience).fetch_one(&mut *transaction).await?;
        sqlx::query(
            "UPDATE documents SET root = ?2, audience = ?3 WHERE (key = ?1 OR key > ?1 || '/' AND key < ?1 || '0')
               AND (root <> ?2 OR audience <> ?3) AND root IN (SELECT id FROM roots WHERE length(path) <= length(?4))",
        )
        .bind(path.trim_end_matches('/'))
        .bind(root.id)
        .bind(audience)
        .bind(path)
        .execute(&mut *transaction)
        .await?;
        let query = sqlx::query(
            "UPDATE chunks SET audience = ?2 WHERE document IN (SELECT id FROM documents WHERE root = ?1)
             AND audience <> ?2",
        );
        if query.bind(root.id).bind(audience).execute(&mut *transaction).await?.rows_affected() > 0 {
            // The totals and the vector indexes hold audiences too.
            sqlx::raw_sql(
                "DELETE FROM chunk_totals;
                 INSERT INTO chunk_totals SELECT audience, language, count(*), sum(length(hashes) / 4) FROM chunks
                     GROUP BY 1, 2;
                 UPDATE spaces SET indexed = '{}'",
            )
            .execute(&mut *transaction)
            .await?;
        }
        transaction.commit().await?;
        Ok(root)
    }

    /// Its files go with it. With `keep_old_path`, whatever has that path now is a root with the same audience.
    pub async fn move_root(&self, root: &Root, to: &str, keep_old_path: bool) -> Result<()> {
        let mut transaction = self.begin().await?;
        for statement in [
            "UPDATE chunks SET source = ?2 || substr(source, length(?1) + 1) WHERE document IN (SELECT id
             FROM documents WHERE root = ?3)",
            "DELETE FROM documents WHERE root <> ?3 AND (key = ?2 OR key > ?2 || '/' AND key < ?2 || '0')",
            "UPDATE documents SET key = ?2 || substr(key, length(?1) + 1) WHERE root = ?3",
            "UPDATE roots SET path = ?2, problem = NULL WHERE id = ?3",
        ] {
            sqlx::query(statement).bind(&root.path).bind(to).bind(root.id).execute(&mut *transaction).await?;
        }
        if keep_old_path {
            sqlx::query("INSERT INTO roots (path, audience) VALUES (?, ?)")
                .bind(&root.path)
                .bind(&root.audience)
                .execute(&mut *transaction)
                .await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn note_root(&self, id: RootId, identity: &str, problem: Option<&str>) -> Result<()> {
        sqlx::query("UPDATE roots SET identity = ?, problem = ? WHERE id = ?")
            .bind(identity)
            .bind(problem)
            .bind(id)
            .execute(&self.writer)
            .await?;
        Ok(())
    }

    pub async fn remove_root(&self, id: RootId) -> Result<()> {
        sqlx::query("DELETE FROM roots WHERE id = ?").bind(id).execute(&self.writer).await?;
        Ok(())
    }
}
