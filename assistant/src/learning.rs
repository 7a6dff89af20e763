//! The work on memory that nobody waits for: drawing facts, reviewing them, rewriting pages and summarising.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use matins_agent::Compaction;
use matins_config::{Live, say};
use matins_models::{ModelError, Role};
use matins_scheduler::{Outcome, Runner, Running};
use matins_store::{Facts, Millis, NewRun, Person, PersonId, Provenance, RunId, Wait};
use matins_wiki::{Unanswered, Working};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::{Notify, RwLock, RwLockWriteGuard};

use crate::{Assistant, Caller, Report};

const KIND: &str = "learning";
/// One lane for all of it, so that it takes one model call at a time.
const LEARNING: &str = "learning";
const SUMMARISING: &str = "summarising";
const FIRST_RETRY: Duration = Duration::from_secs(5 * 60);
/// After this, the turns wait for the person's next message there, so that a hopeless case stops costing calls.
const PATIENCE: Duration = Duration::from_secs(24 * 60 * 60);
const YIELD: Duration = Duration::from_secs(1);
/// Where someone is always being answered, learning must not wait for ever.
const LONGEST_YIELD: Duration = Duration::from_secs(30);
/// Timers stand still during suspend.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Background {
    /// Read by each run while it works.
    working: RwLock<()>,
    interrupted: Notify,
    learnable: Notify,
    /// The day on which old conversations were last removed.
    pub expired_for: Live<Millis>,
    pub last_failure: Live<String>,
}

impl Background {
    /// Makes every run drop what it has read and start again once the guard is gone.
    pub(crate) async fn interrupt(&self) -> RwLockWriteGuard<'_, ()> {
        let mut alone = std::pin::pin!(self.working.write());
        loop {
            tokio::select! {
                biased;
                guard = &mut alone => return guard,
                () = async {
                    self.interrupted.notify_waiters();
                    tokio::time::sleep(Duration::from_millis(20)).await;
                } => {}
            }
        }
    }
}

/// It is stored, so a change needs a migration.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Work {
    Learn(String),
    Review,
    Synthesise,
    Lint,
    Summarise { conversation: String, turn: RunId, model: Option<String> },
}

#[derive(Serialize, Deserialize)]
struct Input {
    work: Work,
    /// Someone waits for it, so it neither yields nor is tried again later.
    awaited: bool,
}

impl Assistant {
    /// Call after something was said or stated.
    pub(crate) fn notice_learnable(&self) {
        self.background.learnable.notify_one();
    }

    pub(crate) async fn learn_when_quiet(&self) -> ! {
        self.engine.open_lanes(LEARNING);
        self.engine.open_lanes(SUMMARISING);
        loop {
            let due_in = self.start_due_work().await.unwrap_or_else(|error| {
                self.note_failure("learning", &error);
                Some(LONGEST_SLEEP)
            });
            tokio::select! {
                () = self.background.learnable.notified() => tokio::time::sleep(YIELD / 4).await,
                () = tokio::time::sleep(due_in.unwrap_or_default().min(LONGEST_SLEEP)), if due_in.is_some() => {}
            }
        }
    }

    /// Gives how long it is until more is due.
    async fn start_due_work(&self) -> Result<Option<Duration>> {
        let (quiet, now) = (Duration::from_secs(self.config.get().settings.memory.learn_after.into()), Millis::now());
        let mut next = None::<Duration>;
        for (person, work, active_at) in self.waiting_work().await? {
            let wait = active_at.plus(quiet).since(now);
            if !wait.is_zero() {
                next = Some(next.map_or(wait, |next| next.min(wait)));
            } else if self.agent.models.is_capable(Role::Fast).await {
                let key = format!("{} for {} at {active_at}", json!(work), person.id);
                self.enqueue_work(key, person.id, work, Provenance::household(person.alone()), false).await?;
            }
        }
        Ok(next)
    }

    /// Each with the time since which it has been quiet.
    async fn waiting_work(&self) -> Result<Vec<(Person, Work, Millis)>> {
        let (unlearned, unreviewed) = (self.store.unlearned().await?, self.store.facts(Facts::Unreviewed).await?);
        let mut waiting = Vec::new();
        for person in self.paired() {
            let theirs = unlearned.iter().filter(|turns| turns.person == person.id);
            waiting
                .extend(theirs.map(|turns| (person.clone(), Work::Learn(turns.conversation.clone()), turns.active_at)));
            let newest = unreviewed.iter().filter(|fact| fact.person == person.id).map(|fact| fact.created_at).max();
            waiting.extend(newest.map(|newest| (person.clone(), Work::Review, newest)));
        }
        Ok(waiting)
    }

    pub(crate) async fn enqueue_work(
        &self,
        key: String,
        caller: PersonId,
        work: Work,
        provenance: Provenance,
        awaited: bool,
    ) -> Result<Option<RunId>> {
        let (scheme, lane) = match &work {
            Work::Summarise { conversation, .. } => (SUMMARISING, conversation.as_str()),
            _ => (LEARNING, "all"),
        };
        // A short command leaves these lanes closed, since it would end before a call that it began.
        self.engine.open_lanes(scheme);
        let (lane, input) = (Some(format!("{scheme}:{lane}")), json!(Input { work, awaited }));
        self.engine.enqueue(&NewRun { kind: KIND, key, parent: None, caller, lane, input, provenance }).await
    }

    /// Does the work now. Gives why it could not be done, if it could not.
    pub(crate) async fn await_work(&self, person: &Person, work: Work) -> Result<Option<String>> {
        let provenance = Provenance::household(person.alone());
        let Some(id) = self.enqueue_work(matins_config::text::unique_key(), person.id, work, provenance, true).await?
        else {
            return Ok(None);
        };
        let run = self.engine.finished(id).await?;
        Ok(run.outcome.filter(|_| run.state != "done"))
    }

    /// For everyone, without waiting for quiet.
    pub(crate) async fn learn_now(&self, caller: Caller) -> Result<Report> {
        let (owner, mut failure) = (self.owner(caller)?, None);
        let count = async || anyhow::Ok(self.store.browse_facts(owner.id, 0, 0).await?.1);
        let before = count().await?;
        for (person, work, _) in self.waiting_work().await? {
            failure = self.await_work(&person, work).await?.or(failure);
        }
        Ok(Report { failure, ..Report::saying(say!("learn-done", before = before, count = count().await?)) })
    }

    async fn carry_out(&self, running: &Running, person: &Person, work: Work) -> Result<()> {
        let working = Working { run: running, person };
        match work {
            Work::Learn(conversation) => {
                for lesson in self.wiki.learn(working, &conversation).await? {
                    self.announce(&lesson).await?;
                }
            }
            Work::Review => self.wiki.review_new(working).await?,
            Work::Lint => self.wiki.review_all(working).await?,
            Work::Synthesise => return self.wiki.synthesise(working).await,
            Work::Summarise { conversation, turn, model } => {
                let (models, run) = (&self.agent.models, &running.run);
                let (prompts, window) = (self.prompts.get(), models.window(Role::Main, model.as_deref()).await);
                let (store, readers) = (&self.store, &run.provenance.audience);
                let compaction = Compaction {
                    store,
                    models,
                    prompts: &prompts,
                    run: run.id,
                    person,
                    conversation: &conversation,
                    readers,
                    window,
                };
                return compaction.carry_out(turn).await;
            }
        }
        self.notice_learnable();
        Ok(())
    }
}

pub(crate) struct LearningRunner(pub Arc<Assistant>);

#[async_trait]
impl Runner for LearningRunner {
    fn kind(&self) -> &'static str {
        KIND
    }

    async fn run(&self, running: &Running) -> Result<Outcome> {
        let (assistant, Input { work, awaited }) = (&self.0, Input::deserialize(&running.run.input)?);
        let Ok(person) = assistant.person(Caller::Known(running.run.caller)) else {
            return Ok(Outcome::Done("revoked"));
        };
        let can_wait = !awaited && !matches!(work, Work::Summarise { .. });
        let later = |wait| Outcome::Parked(Wait::Time(Millis::now().plus(wait)));
        let age = || Millis::now().since(running.run.created_at);
        if can_wait && !assistant.turns.is_idle() && age() < LONGEST_YIELD {
            return Ok(later(age().min(LONGEST_YIELD.saturating_sub(age())).max(YIELD)));
        }
        let _working = assistant.background.working.read().await;
        let done = tokio::select! {
            biased;
            () = assistant.background.interrupted.notified() => None,
            done = assistant.carry_out(running, &person, work) => Some(done),
        };
        // What a model wrote must neither outlast a forget nor be taken for a new try's answer.
        running.start_over().await?;
        let Some(done) = done else { return Ok(later(Duration::ZERO)) };
        assistant.raise_disputes(&person).await?;
        match done {
            Ok(()) => Ok(Outcome::Done("done")),
            Err(error) if !error.is::<Unanswered>() && !error.is::<ModelError>() => Err(error),
            Err(error) if can_wait && age() < PATIENCE => {
                tracing::warn!(run.id = %running.run.id, "learning will be tried again: {error}");
                Ok(later(FIRST_RETRY.max(3 * age())))
            }
            Err(error) => Ok(Outcome::Failed(error.to_string())),
        }
    }

    /// The turns stay unlearned, which the status shows.
    async fn give_up(&self, _running: &Running, _error: &anyhow::Error) -> Result<()> {
        Ok(())
    }
}
