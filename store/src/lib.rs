//! All SQL, a module per feature. Holds no policy: it stores what it is given, and filters as it is told.

mod admission;
mod alerts;
mod changes;
mod chunks;
mod decisions;
mod documents;
mod entries;
mod erasure;
mod facts;
mod faults;
mod grants;
mod ids;
mod imports;
mod incidents;
mod learning;
mod ledger;
mod marks;
mod mentions;
mod messages;
mod outbox;
mod pages;
mod people;
mod provenance;
mod reminders;
mod retention;
mod retrieval;
mod roots;
mod runs;
mod slots;
mod steps;
mod trace;
mod upkeep;
mod usage;
mod vectors;
mod versions;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use sqlx::SqlitePool;
use sqlx::query::Query;
use sqlx::sqlite::{
    Sqlite, SqliteArguments, SqliteAutoVacuum, SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions,
    SqliteSynchronous,
};

pub use admission::{Admission, NewMessage};
pub use alerts::{AlertState, StoredAlert};
pub use changes::FileChange;
pub use chunks::{FactDetail, MemoryCounts, NewChunk, Passage, PassageKind};
pub use decisions::{Decision, NewDecision};
pub use documents::{KnownFile, NewDocument, Owner};
pub use entries::{Entry, EntryKind};
pub use erasure::Erasure;
pub use facts::{Fact, FactKind, FactState, Facts};
pub use grants::{Grant, SkillRecord};
pub use ids::{ChunkId, DecisionId, FactId, LetterId, MessageId, Millis, PersonId, Receipt, RootId, RunId, SpaceId};
pub use imports::ImportedMessage;
pub use incidents::{Incident, Repair, RuleRecord};
pub use learning::{Summary, Unlearned};
pub use ledger::{Deed, Head, LedgerEntry, Stage, Tampering, digest};
pub use mentions::Remark;
pub use messages::{Attachment, Content, Heard, Message, Quote};
pub use outbox::{Envelope, LetterState, Part, StoredLetter};
pub use pages::{Cause, Claim, ClaimForm, PageVersion};
pub use people::{Answers, Channel, Person, Profile, Speech, Standing, Verbosity};
pub use provenance::{Audience, Origin, Provenance, Source};
pub use reminders::Reminder;
pub use retrieval::{Candidate, Neighbours, Totals};
pub use roots::Root;
pub use runs::{NewRun, Run, Wait};
pub use slots::{JobState, NewSlot, Slot, SlotState, Tally};
pub use steps::StepState;
pub use trace::TracedCall;
pub use upkeep::is_keyword_damage;
pub use usage::{Grouping, ModelCall, Spender, Spending, Unit, Usage};
pub use vectors::{SpaceRow, StoredVector, Unembedded};
pub use versions::{Age, Inspection};

type Transaction = sqlx::Transaction<'static, Sqlite>;

#[derive(Clone)]
pub struct Store {
    /// One connection, so writers queue in order instead of polling SQLite's lock.
    writer: SqlitePool,
    readers: SqlitePool,
    fault: tokio::sync::watch::Sender<Option<String>>,
}

impl Store {
    pub async fn open(path: &Path) -> Result<Self> {
        let options = SqliteConnectOptions::new()
            .filename(path)
            .busy_timeout(Duration::from_secs(5))
            .pragma("journal_size_limit", "1048576");
        let options = sqlx::ConnectOptions::disable_statement_logging(options);
        let pool = |size| {
            SqlitePoolOptions::new()
                .max_connections(size)
                // Rewriting a large database after a forget holds the writer for minutes.
                .acquire_timeout(Duration::from_secs(15 * 60))
                .test_before_acquire(false)
                .max_lifetime(None)
                .idle_timeout(None)
        };
        let writing = options
            .clone()
            .create_if_missing(true)
            .auto_vacuum(SqliteAutoVacuum::Incremental)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Normal);
        let failed = || path.display().to_string();
        let writer = pool(1).connect_with(writing).await.with_context(failed)?;
        let store =
            Self { writer, fault: Default::default(), readers: pool(3).connect_lazy_with(options.read_only(true)) };
        store.migrate().await.with_context(failed)?;
        Ok(store)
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
