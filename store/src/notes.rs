//! Things that someone asked Matins to remember.

use anyhow::Result;

use crate::chunks::Parent;
use crate::provenance::BindProvenance;
use crate::{Millis, NewChunk, Provenance, RunId, Store, chunks};

impl Store {
    /// False if that audience already has the same note.
    pub async fn add_note(
        &self,
        text: &str,
        run: Option<RunId>,
        provenance: &Provenance,
        chunks: &[NewChunk],
    ) -> Result<bool> {
        let mut transaction = self.begin().await?;
        let id: Option<i64> = sqlx::query_scalar(
            "INSERT INTO notes (run, text, created_at, audience, origin, sources) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING id",
        )
        .bind(run)
        .bind(text)
        .bind(Millis::now())
        .bind_provenance(provenance)
        .fetch_optional(&mut *transaction)
        .await?;
        let Some(id) = id else { return Ok(false) };
        chunks::insert(&mut transaction, Parent::note(id, provenance).rows(chunks)).await?;
        transaction.commit().await?;
        Ok(true)
    }
}
