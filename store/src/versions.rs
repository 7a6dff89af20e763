//! The database as a file: which version wrote it, migrating it, copying it and checking it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection};
use sqlx::types::Json;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection};

use crate::{Millis, Store};

/// When it was created, and how many nanoseconds that took.
const IDENTITY: &str =
    "SELECT printf('%x-%x', unixepoch(installed_on), execution_time) FROM _sqlx_migrations WHERE version = 1";
/// More than one database issues between two backups.
const SKIPPED_IDS: i64 = 1_000_000;

static MIGRATOR: sqlx::migrate::Migrator = sqlx::migrate!("../migrations");

/// Of the version that wrote a database, beside this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Age {
    /// There is nothing in it yet.
    Blank,
    Older,
    Same,
    Newer,
}

/// A connection that changes nothing.
pub struct Inspection(SqliteConnection);

impl Inspection {
    /// `None` if there is no such file.
    pub async fn of(path: &Path) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        let options = SqliteConnectOptions::new().filename(path).read_only(true).disable_statement_logging();
        Ok(Some(Self(options.connect().await?)))
    }

    pub async fn age(&mut self) -> Result<Age> {
        age(&mut self.0).await
    }

    /// As it was at one moment, however much is being written.
    pub async fn copy_to(&mut self, path: &Path) -> Result<()> {
        sqlx::query("VACUUM INTO ?").bind(path.to_string_lossy()).execute(&mut self.0).await?;
        Ok(())
    }

    /// It reads every page, and gives the first flaw.
    pub async fn flaw(&mut self) -> Option<String> {
        let verdict = sqlx::query_scalar::<_, String>("PRAGMA quick_check(1)").fetch_one(&mut self.0).await;
        Some(verdict.unwrap_or_else(|error| error.to_string())).filter(|verdict| verdict != "ok")
    }

    pub async fn counts(&mut self) -> Result<BTreeMap<String, i64>> {
        counts(&mut self.0).await
    }

    /// The last id of each table. `None` unless it is the database with that `identity`, at another time.
    pub async fn issued_ids(&mut self, identity: &str) -> Result<Option<BTreeMap<String, i64>>> {
        let own: String = sqlx::query_scalar(IDENTITY).fetch_one(&mut self.0).await?;
        let ids = sqlx::query_as("SELECT name, seq FROM sqlite_sequence").fetch_all(&mut self.0).await?;
        Ok((own == identity).then(|| ids.into_iter().collect()))
    }

    pub async fn close(self) -> Result<()> {
        Ok(self.0.close().await?)
    }
}

async fn age(connection: &mut SqliteConnection) -> Result<Age> {
    let query = sqlx::query_scalar("SELECT count(*) FROM sqlite_schema WHERE name = 'marks'");
    if !query.fetch_one(&mut *connection).await? {
        return Ok(Age::Blank);
    }
    let written: i64 = sqlx::query_scalar("SELECT max(version) FROM _sqlx_migrations").fetch_one(connection).await?;
    Ok(match Some(written).cmp(&MIGRATOR.iter().map(|migration| migration.version).max()) {
        std::cmp::Ordering::Less => Age::Older,
        std::cmp::Ordering::Equal => Age::Same,
        std::cmp::Ordering::Greater => Age::Newer,
    })
}

/// The rows of each table that is not derived from another.
async fn counts(connection: &mut SqliteConnection) -> Result<BTreeMap<String, i64>> {
    let query = sqlx::query_scalar("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'chunk_*'");
    let (tables, mut counts): (Vec<String>, _) = (query.fetch_all(&mut *connection).await?, BTreeMap::new());
    for table in tables {
        let query =
            sqlx::query_scalar(AssertSqlSafe(format!("SELECT count(*) FROM \"{}\"", table.replace('"', "\"\""))));
        counts.insert(table, query.fetch_one(&mut *connection).await?);
    }
    Ok(counts)
}

impl Store {
    /// All migrations take effect together, and none does if a table would end up with fewer rows.
    pub(crate) async fn migrate(&self) -> Result<()> {
        if age(&mut *self.writer.acquire().await?).await? == Age::Same {
            return Ok(());
        }
        let mut transaction = self.begin().await?;
        let before = counts(&mut transaction).await?;
        MIGRATOR.run_direct(None, &mut *transaction, false).await?;
        for (table, rows) in counts(&mut transaction).await? {
            ensure!(before.get(&table) <= Some(&rows), "migrating would lose rows of {table}, so nothing was changed");
        }
        Ok(transaction.commit().await?)
    }

    /// For a restored copy. Whatever it has under way has been dealt with since, and must not be done again.
    pub async fn end_unfinished_work(&self, now: Millis, outcome: &str) -> Result<()> {
        let query = sqlx::query(
            "UPDATE runs SET state = 'failed', outcome = ?2, finished_at = ?1, input = json_remove(input, '$.matter')
             WHERE finished_at IS NULL;
             UPDATE steps SET output = NULL;
             UPDATE decisions SET outcome = ?2, question = 'null', decided_at = coalesce(decided_at, ?1) WHERE outcome IS NULL;
             UPDATE outbox SET state = 'failed', body = '' WHERE state <> 'delivered';
             UPDATE alerts SET state = 'dropped', body = '' WHERE state IN ('waiting', 'dead');
             UPDATE slots SET state = 'interrupted', note = ?2 WHERE state IN ('waiting', 'running');
             UPDATE spaces SET indexed = '{}'",
        );
        query.bind(now).bind(outcome).execute(&self.writer).await?;
        Ok(())
    }

    /// The same in all its backups, and in no other database.
    pub async fn identity(&self) -> Result<String> {
        Ok(sqlx::query_scalar(IDENTITY).fetch_one(&self.readers).await?)
    }

    /// For a restored copy: no id that was `issued` since may mean something else now, as on a button that is still out.
    pub async fn skip_ids(&self, issued: Option<BTreeMap<String, i64>>) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO sqlite_sequence SELECT name, 0 FROM sqlite_schema
             WHERE sql LIKE '%AUTOINCREMENT%' AND name NOT IN (SELECT name FROM sqlite_sequence) AND ?2;
             UPDATE sqlite_sequence SET seq = iif(?1 IS NULL, seq + ?2, max(seq, coalesce(?1 ->> name, 0)))
             WHERE name NOT IN ('ledger', 'spaces')",
        );
        query.bind(issued.map(Json)).bind(SKIPPED_IDS).execute(&self.writer).await?;
        Ok(())
    }
}
