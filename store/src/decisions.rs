//! Questions that a run parks on until a person answers.

use anyhow::Result;

use crate::provenance::BindProvenance;
use crate::{DecisionId, Millis, PersonId, Provenance, RunId, Store};

impl Store {
    pub async fn add_decision(
        &self,
        run: RunId,
        kind: &str,
        question: &str,
        provenance: &Provenance,
    ) -> Result<DecisionId> {
        Ok(sqlx::query_scalar(
            "INSERT INTO decisions (run, kind, question, created_at, audience, origin, sources) VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
        )
        .bind(run)
        .bind(kind)
        .bind(question)
        .bind(Millis::now())
        .bind_provenance(provenance)
        .fetch_one(&self.writer)
        .await?)
    }

    /// False if it was already decided: the first answer stands.
    pub async fn decide(&self, id: DecisionId, by: PersonId, answer: &str) -> Result<bool> {
        let query = sqlx::query(
            "UPDATE decisions SET answer = ?, decided_by = ?, decided_at = ? WHERE id = ? AND decided_at IS NULL",
        );
        Ok(query.bind(answer).bind(by).bind(Millis::now()).bind(id).execute(&self.writer).await?.rows_affected() == 1)
    }

    pub async fn decision(&self, id: DecisionId) -> Result<Option<String>> {
        Ok(sqlx::query_scalar("SELECT answer FROM decisions WHERE id = ?").bind(id).fetch_one(&self.readers).await?)
    }
}
