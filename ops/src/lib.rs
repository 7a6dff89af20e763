//! The night shift: jobs and reminders, alerts, watchdogs, the doctor, the audit and backups. Never knows Discord.

mod alerts;
mod audit;
mod backup;
mod dashboard;
mod diagnosis;
mod doctor;
mod folder;
mod holdings;
mod incidents;
mod installation;
mod jobs;
mod mail_watch;
mod order;
mod releases;
mod retention;
mod rules;
mod watch;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use jiff::tz::TimeZone;
use matins_config::text::unique_key;
use matins_config::{Config, DAY, HOUR, Live};
use matins_models::Models;
use matins_outbox::{Outbox, Push};
use matins_rag::Memory;
use matins_scheduler::Engine;
use matins_skills::Kit;
use matins_store::{Millis, Person, PersonId, Store};
use tokio::sync::Mutex;

pub use alerts::{Alert, AlertRunner};
pub use backup::{Key, Restored, Retraction, Snapshot, finish_restoring, open_store, restore};
pub use dashboard::Dashboard;
pub use diagnosis::{DIAGNOSIS, Proposal};
pub use doctor::{Check, Examiner, Verdict};
pub use holdings::Holdings;
pub use installation::Installation;
pub use jobs::{Action, Ending, JOB, Job, JobDraft, Shift, Task};
pub use order::{Order, Sheet};
pub use rules::Subject;

/// Timers stand still during suspend and ignore a change of the clock, so it is read at least this often.
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);

/// What the crates below have built.
pub struct Parts {
    pub config: Live<Config>,
    pub store: Store,
    pub engine: Arc<Engine>,
    pub outbox: Arc<Outbox>,
    pub kit: Arc<Kit>,
    pub memory: Arc<Memory>,
    pub models: Models,
    pub errands: Arc<matins_connectors::Errands>,
    pub discord: Arc<dyn Examiner>,
    pub serving: bool,
}

pub struct Ops {
    parts: Parts,
    roster: jobs::Roster,
    watches: Mutex<folder::Folder<watch::Watch>>,
    /// Held while an incident is read and changed.
    incidents: Mutex<()>,
    backing_up: Mutex<()>,
    emitting: Mutex<()>,
    /// One for each job or watch, held while it runs or is repaired.
    turns: Mutex<HashMap<String, Arc<Mutex<()>>>>,
    started: Millis,
}

impl std::ops::Deref for Ops {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.parts
    }
}

pub fn check_settings(config: &Config) -> Result<()> {
    Push::all(config).and(backup::recipients(config)).map(drop)
}

impl Ops {
    pub fn new(parts: Parts) -> Result<Arc<Self>> {
        check_settings(&parts.config.get())?;
        Ok(Arc::new(Self {
            roster: jobs::Roster::new(&parts),
            watches: Mutex::new(folder::Folder::new(parts.config.get().home.watches())),
            incidents: Mutex::default(),
            backing_up: Mutex::default(),
            emitting: Mutex::default(),
            turns: Mutex::default(),
            started: Millis::now(),
            parts,
        }))
    }

    /// Starts jobs when they are due and guards what is watched, until dropped.
    pub async fn work(self: Arc<Self>) -> ! {
        self.engine.open_lanes(alerts::KIND);
        self.engine.open_lanes(JOB);
        tokio::select! {
            never = self.keep_time() => never,
            never = self.repeat("the jobs", BETWEEN_LOOKS, || self.reload_jobs()) => never,
            never = self.repeat("incidents", 30 * BETWEEN_LOOKS, || self.close_steady_incidents()) => never,
            never = self.keep_watching() => never,
            never = self.watch_mail() => never,
        }
    }

    async fn repeat<F: Future<Output = Result<()>>>(&self, what: &str, pause: Duration, chore: impl Fn() -> F) -> ! {
        let mut was_failing = false;
        loop {
            let result = chore().await;
            if let Some(error) = result.as_ref().err().filter(|_| !was_failing) {
                self.store.note_fault(error);
                tracing::error!("{what} could not be brought up to date: {error:#}");
            }
            was_failing = result.is_err();
            tokio::time::sleep(if was_failing { pause.max(BETWEEN_LOOKS) } else { pause }).await;
        }
    }

    async fn turn_of(&self, subject: &Subject) -> Arc<Mutex<()>> {
        let mut turns = self.turns.lock().await;
        turns.retain(|_, turn| Arc::strong_count(turn) > 1);
        turns.entry(subject.to_string()).or_default().clone()
    }

    /// `None` once they are revoked.
    async fn person(&self, id: PersonId) -> Result<Option<Person>> {
        Ok(self.store.people().await?.into_iter().find(|person| person.id == id && person.role.is_some()))
    }

    fn zone(&self, person: &Person) -> TimeZone {
        person.zone(&self.config.get().settings.timezone)
    }

    fn redacted(&self, text: &str) -> String {
        self.config.get().secrets.redacted(text).into_owned()
    }
}

/// Those that there are, on one line.
fn dotted(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn bytes_text(bytes: u64) -> String {
    match bytes {
        ..1_000_000 => format!("{} kB", bytes.div_ceil(1000)),
        1_000_000..1_000_000_000 => format!("{} MB", bytes / 1_000_000),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}
