//! Claims ready runs, hands each to its runner, and records how it ended.

use std::collections::{BTreeSet, HashMap};
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures::FutureExt;
use matins_store::{DecisionId, Millis, NewRun, PersonId, Run, RunId, Store, Wait};
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::{Clock, Outcome, Runner, Running};

pub(crate) const MAX_ERRORS: u32 = 3;
/// High enough for a bad night of power cuts; it ends only a run that itself brings the process down.
const MAX_ATTEMPTS: u32 = 30;
/// Timers stand still during suspend, so a waiting run's time is compared with the clock at least this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);
const STORE_RETRY: Duration = Duration::from_secs(1);

pub struct Engine {
    store: Store,
    clock: Clock,
    changed: Notify,
    ended: Notify,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    schemes: BTreeSet<&'static str>,
    is_draining: bool,
    stops: HashMap<RunId, CancellationToken>,
}

impl Engine {
    pub fn new(store: Store, clock: Clock) -> Arc<Self> {
        Arc::new(Self { store, clock, changed: Notify::new(), ended: Notify::new(), state: Mutex::default() })
    }

    /// Lets runs start whose lane begins with `scheme:`. Until then they wait for a process that can reach it.
    pub fn open_lanes(&self, scheme: &'static str) {
        if self.state().schemes.insert(scheme) {
            self.wake();
        }
    }

    /// `None` if a run with that key exists.
    pub async fn enqueue(&self, run: &NewRun) -> Result<Option<RunId>> {
        Ok(self.store.add_run(run).await?.inspect(|_| self.wake()))
    }

    /// Looks for ready runs. For callers that stored one in a transaction of their own.
    pub fn wake(&self) {
        self.changed.notify_one();
    }

    /// Asks a run to end early. It bypasses the queue, and holds across a restart.
    pub async fn stop(&self, id: RunId) -> Result<()> {
        self.store.ask_run_to_stop(id).await?;
        if let Some(stop) = self.state().stops.get(&id) {
            stop.cancel();
        }
        self.wake();
        Ok(())
    }

    /// False if it is not theirs to decide, or no longer open.
    pub async fn decide(&self, decision: DecisionId, by: PersonId, answer: &str) -> Result<bool> {
        let first = self.store.decide(decision, by, answer, (self.clock)()).await?;
        self.wake();
        Ok(first)
    }

    /// Waits for the run to end.
    pub async fn finished(&self, id: RunId) -> Result<Run> {
        loop {
            let ended = self.ended.notified();
            let run = self.store.run(id).await?;
            if run.outcome.is_some() {
                return Ok(run);
            }
            ended.await;
        }
    }

    /// Starts nothing more, and resolves when nothing is running.
    pub async fn drain(&self) {
        self.state().is_draining = true;
        loop {
            let ended = self.ended.notified();
            if self.state().stops.is_empty() {
                return;
            }
            ended.await;
        }
    }

    /// Works until dropped. Dropping it is as safe as a crash: the next engine resumes what was running.
    pub async fn work(self: Arc<Self>, runners: Vec<Arc<dyn Runner>>) {
        self.persist(|| self.store.requeue_running()).await;
        let mut tasks = JoinSet::new();
        loop {
            let (now, schemes) = ((self.clock)(), Vec::from_iter(self.state().schemes.iter().copied()));
            let is_draining = self.state().is_draining;
            for run in
                if is_draining { Vec::new() } else { self.persist(|| self.store.claim_runs(now, &schemes)).await }
            {
                let runner = runners.iter().find(|runner| runner.kind() == run.kind).cloned();
                tasks.spawn(self.clone().carry_out(run, runner));
            }
            let next = self.persist(|| self.store.next_wake(now)).await;
            let sleep = next.map_or(Duration::ZERO, |time| time.since((self.clock)()).min(LONGEST_SLEEP));
            tokio::select! {
                () = self.changed.notified() => {}
                Some(_) = tasks.join_next() => {}
                () = tokio::time::sleep(sleep), if next.is_some() => {}
            }
        }
    }

    async fn carry_out(self: Arc<Self>, run: Run, runner: Option<Arc<dyn Runner>>) {
        let (id, stop) = (run.id, CancellationToken::new());
        self.state().stops.insert(id, stop.clone());
        // Loaded after the token is in place, so that a stop is seen through one or the other.
        let running = self.persist(|| Running::load(self.store.clone(), id, stop.clone())).await;
        let result = match &runner {
            Some(_) if run.attempts > MAX_ATTEMPTS => Err(anyhow!("it was interrupted {MAX_ATTEMPTS} times")),
            Some(runner) => unwinding(runner.run(&running)).await,
            None => Err(anyhow!("no runner is registered for its kind")),
        };
        match result {
            Ok(Outcome::Done(reason)) => self.persist(|| self.store.finish_run(id, true, reason)).await,
            Ok(Outcome::Failed(reason)) => self.persist(|| self.store.finish_run(id, false, &reason)).await,
            Ok(Outcome::Parked(wait)) => self.persist(|| self.store.park_run(id, wait, false)).await,
            Err(error) => self.handle_error(&running, runner.as_deref(), error).await,
        }
        self.state().stops.remove(&id);
        self.ended.notify_waiters();
    }

    async fn handle_error(&self, running: &Running, runner: Option<&dyn Runner>, error: anyhow::Error) {
        let run = &running.run;
        self.store.note_fault(&error);
        tracing::error!(run.id = %run.id, run.kind = run.kind, run.errors = run.errors + 1, "a run failed: {error:#}");
        if run.errors + 1 < MAX_ERRORS && run.attempts <= MAX_ATTEMPTS {
            // It keeps its lane through an outage and is due at once, so that no later run gets ahead of it.
            let wait = Wait::Time(if self.store.fault().is_some() {
                self.store.until_fault(false).await;
                Millis::default()
            } else {
                (self.clock)().plus(Duration::from_secs(1 << run.errors))
            });
            return self.persist(|| self.store.park_run(run.id, wait, true)).await;
        }
        if let Some(runner) = runner {
            self.persist(|| unwinding(runner.give_up(running, &error))).await;
        }
        let reason = format!("{error:#}");
        self.persist(|| self.store.finish_run(run.id, false, &reason)).await;
    }

    /// Nothing goes on while the database is out of use, and everything goes on when it is back.
    async fn persist<T, F: Future<Output = Result<T>>>(&self, attempt: impl Fn() -> F) -> T {
        loop {
            match attempt().await {
                Ok(value) => return value,
                Err(error) => {
                    if self.store.note_fault(&error) {
                        tracing::error!("the run engine is waiting for the database: {error:#}");
                    }
                }
            }
            tokio::time::sleep(STORE_RETRY).await;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A panic costs one run, not the process.
async fn unwinding<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    AssertUnwindSafe(work).catch_unwind().await.ok().context("it panicked")?
}
