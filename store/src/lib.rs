//! All SQL, a module per feature. Holds no policy: it stores what it is given, and filters as it is told.

mod admission;
mod chunks;
mod decisions;
mod documents;
mod ids;
mod marks;
mod messages;
mod notes;
mod outbox;
mod provenance;
mod runs;
mod steps;
mod usage;
mod vectors;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use sqlx::SqlitePool;
use sqlx::query::Query;
use sqlx::sqlite::{
    Sqlite, SqliteArguments, SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous,
};

pub use admission::{Admission, NewMessage};
pub use chunks::{MemoryCounts, NewChunk, Passage, PassageKind};
pub use documents::NewDocument;
pub use ids::{ChunkId, DecisionId, LetterId, MessageId, Millis, PersonId, RunId};
pub use messages::{Attachment, Content, Message, Quote};
pub use outbox::{Envelope, LetterState, Part, StoredLetter};
pub use provenance::{Audience, Origin, Provenance, Source};
pub use runs::{NewRun, Run, Wait};
pub use steps::StepState;
pub use usage::{ModelCall, Usage};
pub use vectors::StoredVector;

type Transaction = sqlx::Transaction<'static, Sqlite>;

#[derive(Clone)]
pub struct Store {
    /// One connection, so writers queue in order instead of polling SQLite's lock.
    writer: SqlitePool,
    readers: SqlitePool,
}

impl Store {
    pub async fn open(path: &Path) -> Result<Self> {
        let options = SqliteConnectOptions::new()
            .filename(path)
            .busy_timeout(Duration::from_secs(5))
            .pragma("journal_size_limit", "8388608");
        let options = sqlx::ConnectOptions::disable_statement_logging(options);
        let pool = |size| {
            SqlitePoolOptions::new()
                .max_connections(size)
                .test_before_acquire(false)
                .max_lifetime(None)
                .idle_timeout(None)
        };
        let writing = options
            .clone()
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Normal);
        let failed = || path.display().to_string();
        let writer = pool(1).connect_with(writing).await.with_context(failed)?;
        sqlx::migrate!("../migrations").run(&writer).await.with_context(failed)?;
        Ok(Self { writer, readers: pool(3).connect_lazy_with(options.read_only(true)) })
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }

    async fn begin(&self) -> Result<Transaction> {
        Ok(self.writer.begin_with("BEGIN IMMEDIATE").await?)
    }

    /// Ordinary commits survive a crash but not a power cut. This one, and all before it, survive both:
    /// it is for the write that comes just before an effect.
    async fn write_durably(&self, query: Query<'_, Sqlite, SqliteArguments>) -> Result<()> {
        let mut connection = self.writer.acquire().await?;
        sqlx::raw_sql("PRAGMA synchronous = FULL").execute(&mut *connection).await?;
        let written = query.execute(&mut *connection).await;
        sqlx::raw_sql("PRAGMA synchronous = NORMAL").execute(&mut *connection).await?;
        Ok(written.map(drop)?)
    }
}

/// Whether the database itself is what failed.
pub fn is_store_error(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| cause.is::<sqlx::Error>())
}
