//! Questions that a run parks on until a person answers.

use anyhow::Result;
use serde_json::Value;
use sqlx::types::Json;

use crate::provenance::BindProvenance;
use crate::{DecisionId, Millis, NewRun, PersonId, RunId, Store, runs};

#[derive(Clone, Debug)]
pub struct NewDecision {
    pub kind: &'static str,
    /// The only one who may answer.
    pub decider: PersonId,
    pub question: Value,
    pub expires_at: Option<Millis>,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Decision {
    pub id: DecisionId,
    pub run: RunId,
    pub kind: String,
    pub decider: PersonId,
    /// Null once it is closed.
    #[sqlx(json)]
    pub question: Value,
    pub answer: Option<String>,
    /// The sentence that says what came of it. Until there is one, it is open.
    pub outcome: Option<String>,
    pub created_at: Millis,
    pub expires_at: Option<Millis>,
}

impl Decision {
    pub fn awaits_answer(&self, now: Millis) -> bool {
        self.answer.is_none() && self.outcome.is_none() && self.expires_at.is_none_or(|end| now < end)
    }
}

impl Store {
    /// Stores the question with the run that waits for it. If a run has that key, gives that run's question.
    pub async fn ask(&self, run: &NewRun, decision: &NewDecision) -> Result<Decision> {
        let mut transaction = self.begin().await?;
        if let Some(id) = runs::insert(&mut transaction, run).await? {
            let query = sqlx::query(
                "INSERT INTO decisions (run, kind, decider, question, expires_at, created_at, audience, origin, sources)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            );
            let query = query.bind(id).bind(decision.kind).bind(decision.decider).bind(Json(&decision.question));
            let query = query.bind(decision.expires_at).bind(Millis::now()).bind_provenance(&run.provenance);
            query.execute(&mut *transaction).await?;
        }
        let query = sqlx::query_as("SELECT * FROM decisions WHERE run = (SELECT id FROM runs WHERE key = ?)");
        let decision = query.bind(&run.key).fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(decision)
    }

    /// False if it is someone else's, has expired or was already decided: the first answer stands.
    pub async fn decide(&self, id: DecisionId, by: PersonId, answer: &str, now: Millis) -> Result<bool> {
        let query = sqlx::query(
            "UPDATE decisions SET answer = ?1, decided_by = ?2, decided_at = ?3
             WHERE id = ?4 AND decider = ?2 AND decided_at IS NULL AND coalesce(expires_at > ?3, 1)",
        );
        Ok(query.bind(answer).bind(by).bind(now).bind(id).execute(&self.writer).await?.rows_affected() == 1)
    }

    /// Ends the time in which it can be answered, and gives it as it then stands.
    pub async fn stop_asking(&self, id: DecisionId) -> Result<Decision> {
        let query =
            sqlx::query_as("UPDATE decisions SET decided_at = coalesce(decided_at, ?) WHERE id = ? RETURNING *");
        Ok(query.bind(Millis::now()).bind(id).fetch_one(&self.writer).await?)
    }

    /// Keeps the outcome, and drops the question and what its run was given.
    pub async fn close_decision(&self, id: DecisionId, outcome: &str) -> Result<()> {
        let query = sqlx::query(
            "UPDATE decisions SET outcome = ?2, question = 'null' WHERE id = ?1;
             UPDATE runs SET input = json_remove(input, '$.matter') WHERE id = (SELECT run FROM decisions
                 WHERE id = ?1)",
        );
        query.bind(id).bind(outcome).execute(&self.writer).await?;
        Ok(())
    }

    pub async fn decision(&self, id: DecisionId) -> Result<Option<Decision>> {
        Ok(sqlx::query_as("SELECT * FROM decisions WHERE id = ?").bind(id).fetch_optional(&self.readers).await?)
    }

    pub async fn decision_of(&self, run: RunId) -> Result<Decision> {
        Ok(sqlx::query_as("SELECT * FROM decisions WHERE run = ?").bind(run).fetch_one(&self.readers).await?)
    }

    pub async fn decision_keyed(&self, key: &str) -> Result<Option<Decision>> {
        let query = sqlx::query_as("SELECT * FROM decisions WHERE run = (SELECT id FROM runs WHERE key = ?)");
        Ok(query.bind(key).fetch_optional(&self.readers).await?)
    }

    /// The runs of the questions of that kind that are not closed, whoever is to answer. With a `parent`, only that
    /// run's.
    pub async fn open_questions(&self, kind: &str, parent: Option<RunId>) -> Result<Vec<RunId>> {
        let query = sqlx::query_scalar(
            "SELECT run FROM decisions INDEXED BY decisions_open JOIN runs ON runs.id = run
             WHERE decisions.outcome IS NULL AND decisions.kind = ?1 AND (?2 IS NULL OR parent = ?2)",
        );
        Ok(query.bind(kind).bind(parent).fetch_all(&self.readers).await?)
    }

    /// Those that the person can still answer, oldest first. With a `parent`, only those that came of that run.
    pub async fn open_decisions(&self, decider: PersonId, parent: Option<RunId>) -> Result<Vec<Decision>> {
        let query = sqlx::query_as(
            "SELECT * FROM decisions WHERE decider = ?1 AND outcome IS NULL AND decided_at IS NULL
             AND coalesce(expires_at > ?2, 1)
               AND (?3 IS NULL OR run IN (SELECT id FROM runs WHERE parent = ?3)) ORDER BY id",
        );
        Ok(query.bind(decider).bind(Millis::now()).bind(parent).fetch_all(&self.readers).await?)
    }

    /// The key of each one's run, and when it was asked.
    pub async fn decisions_since(&self, kind: &str, since: Millis) -> Result<Vec<(String, Millis)>> {
        let query = sqlx::query_as(
            "SELECT key, decisions.created_at FROM decisions JOIN runs ON runs.id = run WHERE decisions.kind = ?
             AND decisions.created_at >= ?",
        );
        Ok(query.bind(kind).bind(since).fetch_all(&self.readers).await?)
    }
}
