//! Another program's database, read from a copy: even a read-only connection writes files beside the original.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use futures::executor::block_on;
use matins_config::say;
use serde_json::Value;
use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection};
use sqlx::{ConnectOptions, Connection};
use tempfile::TempDir;

/// The log holds what a running program has written lately.
const PARTS: [&str; 3] = ["", "-wal", "-journal"];
const TRIES: usize = 5;

pub struct Snapshot {
    connection: SqliteConnection,
    _folder: TempDir,
}

fn part(database: &Path, ending: &str) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(ending);
    path.into()
}

impl Snapshot {
    pub fn of(database: &Path, scratch: &Path) -> Result<Self> {
        let stamp = |ending| part(database, ending).metadata().ok().map(|file| (file.len(), file.modified().ok()));
        std::fs::create_dir_all(scratch)?;
        for _ in 0..TRIES {
            let (before, folder) = (PARTS.map(stamp), tempfile::tempdir_in(scratch)?);
            let copy = folder.path().join("copy");
            let copied = PARTS.iter().zip(before).filter(|(_, stamp)| stamp.is_some()).try_for_each(|(ending, _)| {
                // `fs::copy` would carry over a mode that forbids writing.
                let mut original = std::fs::File::open(part(database, ending))?;
                std::io::copy(&mut original, &mut std::fs::File::create(part(&copy, ending))?).map(drop)
            });
            if PARTS.map(stamp) == before {
                copied?;
                let options = SqliteConnectOptions::new().filename(copy).disable_statement_logging();
                return Ok(Self { connection: block_on(SqliteConnection::connect_with(&options))?, _folder: folder });
            }
        }
        bail!(say!("import-database-busy"))
    }

    /// The query gives one column, of JSON. A table that this version of the program lacks has no rows.
    pub fn rows(&mut self, query: &'static str) -> Result<Vec<Value>> {
        let rows: Vec<String> = match block_on(sqlx::query_scalar(query).fetch_all(&mut self.connection)) {
            Err(sqlx::Error::Database(error)) if error.message().starts_with("no such table") => Vec::new(),
            Err(error) => bail!("{error}"),
            Ok(rows) => rows,
        };
        Ok(rows.iter().map(|row| serde_json::from_str(row).unwrap_or_default()).collect())
    }
}
