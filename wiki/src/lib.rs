//! What Matins believes about each person, and the Markdown pages that show it. Never knows Discord or LanceDB.
//!
//! Facts live in the database, and pages are brought in line with them. A hand edit goes the other way: it becomes
//! facts.

mod catalogue;
mod commitments;
mod desk;
mod disputes;
mod extract;
mod facts;
mod files;
mod forecasts;
mod forget;
mod hand;
mod insights;
mod intake;
mod lessons;
mod lint;
mod markup;
mod page;
mod publish;
mod review;
mod schema;
mod secrets;
mod style;
mod synthesis;
mod thinking;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::Result;
use jiff::tz::TimeZone;
use matins_config::{Config, Live};
use matins_models::Models;
use matins_rag::Memory;
use matins_store::{Person, Store};
use tokio::sync::Mutex;

pub use catalogue::Page;
pub use disputes::Ruling;
pub use facts::{Change, Kept};
pub use forecasts::{Record, SCORED_FROM};
pub use forget::{Needle, Plan, Wish};
pub use insights::{Insights, Metric, MetricKind, Metrics};
pub use lessons::{Lesson, Mistake, correction_in};
pub use lint::{Finding, Flaw};
pub use publish::cause_name;
pub use schema::Topic;
pub use secrets::holds_key;
pub use thinking::{Unanswered, Working};

use desk::Desk;
use files::Files;
use schema::Schema;

/// The folder of what people have shared.
pub const HOUSEHOLD: &str = "household";

pub struct Wiki {
    store: Store,
    memory: Arc<Memory>,
    models: Models,
    config: Live<Config>,
    files: Files,
    schema: Live<Schema>,
    /// The stamp of each file as it was last seen. Whoever changes a fact or a page holds this.
    stamps: Mutex<HashMap<String, String>>,
    /// Why a file cannot be used just now, by its path.
    problems: Live<BTreeMap<String, String>>,
}

impl Wiki {
    pub async fn open(config: Live<Config>, store: Store, memory: Arc<Memory>, models: Models) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            stamps: Mutex::new(store.page_stamps().await?),
            files: Files::new(config.get().home.wiki()),
            schema: Live::new(Schema::shipped()),
            problems: Live::default(),
            store,
            memory,
            models,
            config,
        }))
    }

    /// Picks up hand edits, and writes the pages whose facts have changed.
    pub async fn tend(&self) -> Result<()> {
        let mut desk = Desk::open(self).await?;
        desk.end_what_is_due().await?;
        desk.publish().await
    }

    pub fn topics(&self) -> Vec<Topic> {
        self.schema.get().topics.clone()
    }

    fn zone(&self, person: &Person) -> TimeZone {
        person.zone(&self.config.get().settings.timezone)
    }

    fn note_problem(&self, path: &str, problem: Option<String>) {
        let mut problems = BTreeMap::clone(&self.problems.get());
        if problems.get(path) == problem.as_ref() {
            return;
        }
        match problem {
            Some(problem) => problems.insert(path.to_owned(), problem),
            None => problems.remove(path),
        };
        self.problems.set(problems);
    }
}
