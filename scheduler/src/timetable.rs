//! Turns the passing of time into one row for each due slot, and a run for those that are to run.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use anyhow::Result;
use matins_config::{say, span_text};
use matins_store::{Millis, NewRun, NewSlot, SlotState, Store};

use crate::Timing;

/// Within this, a slot is on time.
const PUNCTUAL: Duration = Duration::from_secs(60);
/// A clock that goes back further than this had been wrong. After a smaller step, nothing runs twice.
const CORRECTION: Duration = Duration::from_secs(3 * 60 * 60);
/// For one job in one transaction.
const BATCH: usize = 2000;
const MOST_WAITING: u32 = 100;

/// Which of the slots that passed while nothing ran are made up for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CatchUp {
    None,
    #[default]
    Latest,
    All,
}

#[derive(Clone, Debug)]
pub struct Booking {
    pub name: String,
    /// `None` if only something else sets it off.
    pub timing: Option<Timing>,
    pub catch_up: CatchUp,
    pub lateness: Duration,
    /// Its file has it paused.
    pub paused: bool,
    /// What is stored for each slot that runs.
    pub run: NewRun,
}

pub struct Timetable {
    store: Store,
    /// The data was restored at this time, so a slot before it may have run already.
    pub restored_at: Millis,
    /// Each with the time that it was set at, and its next slot.
    entries: BTreeMap<String, (Booking, Millis, Option<Millis>)>,
    /// The latest time that it has seen.
    reached: Millis,
}

impl Booking {
    fn stored_timing(&self) -> String {
        self.timing.as_ref().map(Timing::stored).unwrap_or_default()
    }

    /// The run for a slot, or why it is skipped. A slot that `queues` waits for those before it.
    pub async fn fate(&self, store: &Store, now: Millis, queues: bool) -> Result<Result<NewRun, (SlotState, String)>> {
        let (state, open) = tokio::try_join!(store.job_state(&self.name), store.count_open_slots(&self.name))?;
        let note = if self.paused || state.paused {
            say!("slot-paused")
        } else if state.rests_until > Some(now) {
            say!("slot-resting")
        } else if open >= if queues { MOST_WAITING } else { 1 } {
            say!("slot-overlap")
        } else {
            return Ok(Ok(self.run.clone()));
        };
        Ok(Err((SlotState::Skipped, note)))
    }
}

impl Timetable {
    pub fn new(store: Store) -> Self {
        Self { store, entries: BTreeMap::new(), reached: Millis::default(), restored_at: Millis::default() }
    }

    /// A job that is new, or has a new timing, counts from now. One that is `suspended` keeps its place for later.
    pub async fn set(&mut self, entries: Vec<Booking>, suspended: &[String], now: Millis) -> Result<()> {
        let mut states: HashMap<_, _> =
            self.store.job_states().await?.into_iter().map(|it| (it.name.clone(), it)).collect();
        let (mut changes, mut set) = (Vec::new(), BTreeMap::new());
        for entry in &entries {
            let (since, cursor) = match states.remove(&entry.name).filter(|it| it.timing == Some(entry.stored_timing()))
            {
                Some(state) => (state.since, state.cursor),
                None => {
                    // A single time that has passed still gets its row.
                    let since =
                        if let Some(Timing::At(time)) = entry.timing { now.min(Millis(time.0 - 1)) } else { now };
                    changes.push((entry.name.as_str(), Some(entry.stored_timing()), since));
                    (since, since)
                }
            };
            self.reached = self.reached.max(cursor);
            let next = entry.timing.as_ref().and_then(|timing| timing.after(cursor, since));
            set.insert(entry.name.clone(), (entry.clone(), since, next));
        }
        let gone = states.values().filter(|state| state.timing.is_some() && !suspended.contains(&state.name));
        changes.extend(gone.map(|state| (state.name.as_str(), None, now)));
        if !changes.is_empty() {
            self.store.retime_jobs(&changes).await?;
        }
        self.entries = set;
        Ok(())
    }

    pub fn next_due(&self) -> Option<Millis> {
        self.entries.values().filter_map(|(.., next)| *next).min()
    }

    pub fn next_of(&self, name: &str) -> Option<Millis> {
        self.entries.get(name)?.2
    }

    /// Gives the jobs whose latest slot was missed. Call again while something is due.
    pub async fn claim(&mut self, now: Millis) -> Result<Vec<String>> {
        if self.reached.since(now) > CORRECTION {
            self.store.rewind_jobs(now).await?;
            for (entry, since, next) in self.entries.values_mut() {
                *since = now.min(*since);
                *next = entry.timing.as_ref().and_then(|timing| timing.after(now, *since));
            }
            self.reached = now;
        }
        self.reached = self.reached.max(now);
        let (mut slots, mut following, mut missed) = (Vec::new(), Vec::new(), Vec::new());
        for (name, (entry, since, next)) in &self.entries {
            let (Some(timing), Some(first)) = (&entry.timing, next.filter(|next| *next <= now)) else { continue };
            let fate = entry.fate(&self.store, now, false).await?;
            let mut times = std::iter::once(first).chain(timing.slots(first, *since)).peekable();
            for _ in 0..BATCH {
                let Some(due) = times.next_if(|due| *due <= now) else { break };
                let (late, is_latest) = (now.since(due), times.peek().is_none_or(|next| *next > now));
                let is_wanted = match entry.catch_up {
                    CatchUp::None => is_latest && late <= PUNCTUAL,
                    CatchUp::Latest => is_latest && late <= entry.lateness.max(PUNCTUAL),
                    CatchUp::All => late <= entry.lateness.max(PUNCTUAL),
                };
                let fate = if due <= self.restored_at {
                    Err((SlotState::Skipped, say!("slot-restored")))
                } else if is_wanted || fate.is_err() {
                    fate.clone()
                } else {
                    missed.extend(is_latest.then(|| name.clone()));
                    Err((SlotState::Missed, say!("slot-missed", late = span_text(late))))
                };
                slots.push(NewSlot { job: name.clone(), cause: String::new(), due, fate });
            }
            following.push((name.clone(), times.next()));
        }
        if !slots.is_empty() {
            self.store.claim_slots(slots).await?;
        }
        for (name, time) in following {
            self.entries.entry(name).and_modify(|(.., next)| *next = time);
        }
        Ok(missed)
    }
}
