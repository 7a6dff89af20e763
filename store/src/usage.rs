//! The tokens and the cost of every model call.

use anyhow::Result;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::{Millis, PersonId, RunId, Standing, Store};

/// What spending is counted in: tokens, where a model's price is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub enum Unit {
    Dollars,
    Tokens,
}

#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct Spending {
    pub day: String,
    pub unit: Unit,
    pub person: PersonId,
    /// Of run.
    pub kind: String,
    pub amount: f64,
    /// Known only while the call is under way.
    #[sqlx(default)]
    pub run: RunId,
}

/// Whom a run works for.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Spender {
    pub id: PersonId,
    pub name: String,
    pub role: Option<Standing>,
    /// Of the run. `None` for a call that belongs to none.
    pub kind: Option<String>,
    pub run: RunId,
    /// In US dollars: the most that the run may cost, if it has a budget of its own.
    pub allowance: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct ModelCall {
    pub run: RunId,
    pub model: String,
    pub role: String,
    /// Not counting what was read from or written to the cache.
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
    pub millis: u64,
    /// `ok`, `failed` or `cancelled`.
    pub outcome: String,
    pub spending: Spending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub enum Grouping {
    Model,
    Person,
    Kind,
    Day,
}

#[derive(Clone, Debug, Serialize, sqlx::FromRow)]
pub struct Usage {
    #[serde(skip)]
    pub grouping: Grouping,
    /// Of the model, person, kind of run or day.
    pub name: String,
    pub calls: u64,
    pub failed: u64,
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
    /// In US dollars, of the calls whose price is known.
    pub cost: Option<f64>,
}

impl Store {
    pub async fn spender(&self, run: RunId) -> Result<Spender> {
        let query = sqlx::query_as(
            "SELECT people.id, name, role, kind, ?1 AS run, CAST(input ->> '$.budget' AS REAL) AS allowance
             FROM people LEFT JOIN runs ON runs.id = ?1 WHERE people.id = coalesce(caller, 1)",
        );
        Ok(query.bind(run).fetch_one(&self.readers).await?)
    }

    pub async fn record_model_call(&self, call: &ModelCall) -> Result<()> {
        let Spending { day, unit, person, kind, amount, .. } = &call.spending;
        let query = sqlx::query(
            "INSERT INTO spending VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET amount = amount + ?5;
             INSERT INTO model_calls (day, cost, person, kind, run, model, role, outcome, created_at, input_tokens,
                                      cache_read_tokens, cache_write_tokens, output_tokens, millis)
             VALUES (?1, iif(?2 = 'dollars', ?5, NULL), ?3, ?4, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)",
        );
        let query = query.bind(day).bind(unit).bind(person).bind(kind).bind(amount).bind(call.run).bind(&call.model);
        let query = query.bind(&call.role).bind(&call.outcome).bind(Millis::now());
        let counts =
            [call.input_tokens, call.cache_read_tokens, call.cache_write_tokens, call.output_tokens, call.millis];
        // Capped, so that a server's absurd figure cannot overflow the sums.
        let query = counts.into_iter().fold(query, |query, count| query.bind(u32::try_from(count).unwrap_or(u32::MAX)));
        query.execute(&self.writer).await?;
        Ok(())
    }

    pub async fn spending_since(&self, first: Date) -> Result<Vec<Spending>> {
        Ok(sqlx::query_as("SELECT * FROM spending WHERE day >= ?")
            .bind(first.to_string())
            .fetch_all(&self.readers)
            .await?)
    }

    /// Every grouping from one pass over the calls. The most used first, except that days are in order.
    pub async fn usage(&self, since: Millis) -> Result<Vec<Usage>> {
        let query = sqlx::query_as(
            "WITH sums AS MATERIALIZED (
                 SELECT day, model, kind, person, count(*) AS calls, sum(outcome = 'failed') AS failed,
                     sum(input_tokens) AS input, sum(cache_read_tokens) AS read, sum(cache_write_tokens) AS written,
                     sum(output_tokens) AS output, sum(cost) AS cost
                 FROM model_calls INDEXED BY model_calls_by_time WHERE created_at >= ? GROUP BY 1, 2, 3, 4)
             SELECT column1 AS grouping,
                 CASE column1 WHEN 'model' THEN model WHEN 'kind' THEN kind WHEN 'day' THEN day ELSE people.name END
                     AS name,
                 sum(calls) AS calls, sum(failed) AS failed, sum(input) AS input_tokens,
                 sum(read) AS cache_read_tokens, sum(written) AS cache_write_tokens, sum(output) AS output_tokens,
                 sum(cost) AS cost
             FROM sums JOIN people ON people.id = person, (VALUES ('model'), ('person'), ('kind'), ('day'))
             GROUP BY 1, 2, iif(column1 = 'person', person, 0) ORDER BY 1, iif(column1 = 'day', 0, sum(calls)) DESC, 2",
        );
        Ok(query.bind(since).fetch_all(&self.readers).await?)
    }

    pub async fn spent_by(&self, run: RunId, unit: Unit) -> Result<f64> {
        let query = sqlx::query_scalar(
            "SELECT total(CASE WHEN ?2 = 'dollars' THEN cost
                 WHEN cost IS NULL THEN input_tokens + cache_read_tokens + cache_write_tokens + output_tokens END)
             FROM model_calls WHERE run = ?1",
        );
        Ok(query.bind(run).bind(unit).fetch_one(&self.readers).await?)
    }

    /// Each model whose last call since then failed.
    pub async fn failing_models(&self, since: Millis) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "SELECT model FROM (SELECT model, outcome, max(id) FROM model_calls WHERE created_at >= ? GROUP BY model)
             WHERE outcome = 'failed'",
        );
        Ok(query.bind(since).fetch_all(&self.readers).await?)
    }
}
