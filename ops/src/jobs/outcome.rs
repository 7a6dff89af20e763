//! One slot's run: its check, its command, and what follows from how it ends.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use matins_config::text::tail;
use matins_config::{Severity, say, span_text};
use matins_host::Ending as Exit;
use matins_outbox::Letter;
use matins_scheduler::{Effect, Outcome, Running, Step};
use matins_store::{Audience, Millis, Origin, PersonId, Provenance, Slot, SlotState, Wait};
use serde::{Deserialize, Serialize};
use tokio::sync::OwnedMutexGuard;

use crate::{Action, Alert, Job, Ops, Order, Sheet, Task};

const REST_AFTER: u32 = 5;
/// A job rests for this many of its own intervals, and twice as long after each further failure.
const RESTED_SLOTS: u32 = 10;
const LONGEST_REST: Duration = Duration::from_hours(12);
const CHECK_TIME: Duration = Duration::from_secs(60);
const SHOWN_ON_FAILURE: usize = 1200;
const FAILURE: &str = "failure";
const REMEDY: &str = "remedy";
pub(super) const BY_HAND: &str = "hand";

pub struct Shift<'a> {
    pub job: Arc<Job>,
    pub(super) ops: &'a Ops,
    pub(super) running: &'a Running,
    slot: Slot,
    _alone: OwnedMutexGuard<()>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ending {
    pub state: SlotState,
    /// Why it did not simply run.
    pub note: String,
    pub output: String,
    /// What its destination is sent.
    pub letter: Option<Letter>,
    /// `None` if it is its person's alone, and made from nothing that is stored.
    pub provenance: Option<Provenance>,
}

impl Ending {
    pub fn ran(output: String, letter: Option<Letter>) -> Self {
        Self { state: SlotState::Ran, note: String::new(), output, letter, provenance: None }
    }

    pub fn because(state: SlotState, note: String) -> Self {
        Self { state, note, ..Self::ran(String::new(), None) }
    }

    /// Of a task whose success is silent.
    pub fn of_sheet(sheet: &Sheet) -> Self {
        let ending =
            sheet.failure.clone().map_or(Self::ran(String::new(), None), |note| Self::because(SlotState::Failed, note));
        Self { output: sheet.text(), ..ending }
    }
}

/// What went wrong with a command, if anything did.
pub(crate) fn complaint(ending: Exit, time: Duration) -> Option<String> {
    match ending {
        Exit::Exited(0) => None,
        Exit::Exited(code) => Some(say!("command-exit-status", code = code)),
        Exit::OutOfTime => Some(say!("command-out-of-time", time = span_text(time))),
        Exit::OutOfMemory | Exit::TooMuchOutput => Some(say!("command-flood")),
    }
}

impl Ops {
    /// `None` if there is nothing left to do for the run.
    pub async fn begin_shift<'a>(&'a self, running: &'a Running) -> Result<Option<Shift<'a>>> {
        let slot = self.store.slot_of(running.run.id).await?;
        if self.job(&slot.job).is_none() {
            self.reload_jobs().await?;
        }
        let Some(job) = self.job(&slot.job).filter(|_| matches!(slot.state, SlotState::Waiting | SlotState::Running))
        else {
            self.abandon_shift(running, SlotState::Skipped, say!("slot-removed")).await?;
            return self.set_off_followers(&self.store.slot_of(running.run.id).await?).await.map(|()| None);
        };
        let _alone = self.turn_of(&job.subject()).await.lock_owned().await;
        self.store.start_slot(running.run.id).await?;
        let slot = Slot { started: slot.started.or(Some(Millis::now())), ..slot };
        Ok(Some(Shift { job, ops: self, running, slot, _alone }))
    }

    /// Does nothing to a slot that has ended.
    async fn abandon_shift(&self, running: &Running, state: SlotState, note: String) -> Result<()> {
        self.store.end_slot(&Slot { state, note, ..self.store.slot_of(running.run.id).await? }).await?;
        self.store.drop_matter(running.run.id).await
    }
}

impl Shift<'_> {
    fn failures(&self) -> u32 {
        self.running.outputs::<()>(FAILURE).len() as u32
    }

    async fn script(&self, script: &str, time: Duration) -> Result<(Exit, String)> {
        let (input, _) = self.input(&Audience::person(self.job.person)).await?;
        let finished = matins_host::run_script(script, self.job.folder.as_deref(), &input, time).await;
        Ok(match finished {
            Ok(finished) => (finished.ending, self.ops.redacted(finished.output.trim_end())),
            Err(error) => (Exit::Exited(126), say!("command-unstarted", cause = error)),
        })
    }

    /// What the job's check printed, or else how the slot ends.
    pub async fn check(&self) -> Result<Result<String, Ending>> {
        if self.ops.kit.is_locked()
            && (self.job.check.is_some() || matches!(self.job.action, Action::Command(_)))
            && !self.running.had_effects()
        {
            return Ok(Err(Ending::because(SlotState::Skipped, say!("slot-lockdown"))));
        }
        let Some(check) = &self.job.check else { return Ok(Ok(String::new())) };
        if let Some(output) = self.running.output("check")? {
            return Ok(Ok(output));
        }
        let (exit, output) = self.script(check, CHECK_TIME).await?;
        Ok(match complaint(exit, CHECK_TIME) {
            None => {
                self.running.finish("check", &output, &self.slot.provenance).await?;
                Ok(output)
            }
            Some(_) if exit == Exit::Exited(1) => Err(Ending::because(SlotState::Skipped, say!("slot-unneeded"))),
            Some(cause) => {
                Err(Ending { output, ..Ending::because(SlotState::Failed, say!("slot-check-failed", cause = cause)) })
            }
        })
    }

    /// One that was cut off is not run again, since nobody knows how far it got.
    pub async fn command(&self, command: &str) -> Result<Ending> {
        let (step, provenance) = (format!("try {}", self.failures()), &self.slot.provenance);
        match self.running.begin(&step, Effect::Once, provenance).await? {
            Step::Finished(ending) => return Ok(ending),
            Step::Unknown => return Ok(Ending::because(SlotState::Interrupted, say!("slot-cut-off"))),
            Step::Begun => {}
        }
        let (exit, output) = self.script(command, self.job.timeout).await?;
        let (_, sources) = self.input(&provenance.audience).await?;
        let mut sheet = Sheet::default();
        sheet.show(&output);
        let ending = match complaint(exit, self.job.timeout) {
            None => Ending::ran(output, (!sheet.blocks.is_empty()).then(|| sheet.letter())),
            Some(note) => Ending { output, ..Ending::because(SlotState::Failed, note) },
        };
        let ending = Ending { provenance: Some(Provenance { origin: Origin::Outside, ..sources }), ..ending };
        self.running.finish(&step, &ending, provenance).await.map(|()| ending)
    }

    /// Parks the run if it is to be tried again.
    pub async fn end(self, ending: Ending) -> Result<Outcome> {
        if let Some(repair) = self.running.output::<Option<i64>>(REMEDY)?.flatten() {
            self.ops.store.end_repair(repair, ending.state == SlotState::Ran, false).await?;
            self.running.finish(REMEDY, &None::<i64>, &self.slot.provenance).await?;
        }
        if ending.state == SlotState::Failed
            && let Some(wait) = self.prepare_retry(&ending).await?
        {
            return Ok(Outcome::Parked(Wait::Time(Millis::now().plus(wait))));
        }
        self.conclude(ending).await
    }

    pub async fn conclude(self, Ending { state, note, output, letter, provenance }: Ending) -> Result<Outcome> {
        let (store, job) = (&self.ops.store, &self.job);
        let millis = self.slot.started.map(|started| Millis::now().since(started).as_millis() as i64);
        let provenance = provenance.unwrap_or(self.slot.provenance.clone());
        let slot = Slot { state, note: self.ops.redacted(&note), output, millis, provenance, ..self.slot.clone() };
        // Someone who runs it in a terminal has its output there.
        if let Some(letter) = letter.filter(|_| !job.is_silent && (slot.cause != BY_HAND || self.ops.has_routes())) {
            self.ops
                .alert(format!("slot {}", slot.id), &self.result(letter), slot.provenance.clone(), Some(slot.id))
                .await?;
        }
        store.end_slot(&slot).await?;
        match state {
            SlotState::Ran => drop(tokio::try_join!(store.rest_job(job.name(), None), self.resolve())?),
            SlotState::Skipped if slot.note == say!("slot-unneeded") => self.note_working_check().await?,
            SlotState::Failed | SlotState::Interrupted if !self.running.is_stopped() => self.report(&slot).await?,
            _ => {}
        }
        self.ops.set_off_followers(&slot).await?;
        store.drop_matter(self.running.run.id).await?;
        Ok(if state == SlotState::Failed {
            Outcome::Failed("the job failed".to_owned())
        } else {
            Outcome::Done("ended")
        })
    }

    async fn resolve(&self) -> Result<bool> {
        self.ops.resolve(&self.job.subject().to_string(), false).await
    }

    /// Ends the job's incident, if it was its check that failed.
    async fn note_working_check(&self) -> Result<()> {
        let (store, name) = (&self.ops.store, self.job.name());
        // Asked first, since looking for a failure where there is none reads the whole history.
        if self.ops.failing(&self.job.subject().to_string()).await?.is_none() {
            return Ok(());
        }
        let failed = store.slot_history(Some(name), Some(SlotState::Failed), 1).await?.pop();
        let was_check = failed.is_some_and(|it| it.note.starts_with(&say!("slot-check-failed", cause = "")));
        if was_check && self.resolve().await? {
            store.clear_failures(name).await?;
        }
        Ok(())
    }

    /// Applies a rule that knows the failure, once. Gives the wait before the next try, if there is to be one.
    async fn prepare_retry(&self, ending: &Ending) -> Result<Option<Duration>> {
        let (failures, subject, provenance) = (self.failures(), self.job.subject(), &self.slot.provenance);
        let rules =
            self.ops.rules_for(&subject, &self.job.rules, &format!("{}\n{}", ending.note, ending.output)).await?;
        let wait = match rules.first().filter(|_| !self.running.has_effect(REMEDY) && !self.ops.kit.is_locked()) {
            Some(rule) => {
                self.running.begin::<Option<i64>>(REMEDY, Effect::Once, provenance).await?;
                let repair = self.ops.begin_repair(&subject, &rule.pattern, &rule.remedy).await?;
                self.script(&rule.remedy, self.job.timeout).await?;
                self.running.finish(REMEDY, &Some(repair), provenance).await?;
                Duration::ZERO
            }
            None if failures < self.job.retries && self.slot.cause != BY_HAND => {
                Duration::from_secs(2 << (2 * failures)).min(crate::HOUR)
            }
            None => return Ok(None),
        };
        self.running.finish(&format!("{FAILURE} {failures}"), &(), provenance).await.map(|()| Some(wait))
    }

    fn result(&self, letter: Letter) -> Alert {
        let job = &self.job;
        let alert = Alert::new(job.person, Severity::Info, job.name(), job.name().to_owned(), letter);
        let alert = Alert { to: job.to.clone(), is_wanted: true, ..alert };
        match &job.action {
            Action::Remind(reminder) => super::reminders::framed(reminder, alert),
            Action::Command(_) => Alert {
                is_shared: self
                    .job
                    .after
                    .iter()
                    .filter_map(|name| self.ops.job(name))
                    .all(|it| matches!(it.action, Action::Command(_))),
                ..alert
            },
            Action::Task(Task::Audit) => Alert {
                is_shared: true,
                is_wanted: self.slot.cause == BY_HAND,
                headline: say!("audit-headline"),
                ..alert
            },
            Action::Task(_) => Alert { is_wanted: self.slot.cause == BY_HAND, ..alert },
            Action::Prompt(_) | Action::Team(..) => alert,
        }
    }

    /// Raises the incident, and gives the job a rest if it keeps failing.
    async fn report(&self, slot: &Slot) -> Result<()> {
        let (ops, job, name) = (self.ops, &self.job, self.job.name());
        // Whoever ran it by hand has just been told.
        if slot.cause == BY_HAND {
            return Ok(());
        }
        let mut sheet = Sheet::saying(say!("job-failed-why", cause = slot.note.trim_end_matches('.')));
        sheet.show(tail(&slot.output, SHOWN_ON_FAILURE));
        sheet.offer(say!("button-run", name = name), Order::RunJob(name.to_owned()));
        if matches!(job.action, Action::Command(_)) {
            sheet.offer(say!("button-diagnose"), Order::Diagnose(name.to_owned()));
        }
        let headline = match slot.state {
            SlotState::Failed => say!("job-failed", name = name),
            _ => say!("job-interrupted", name = name),
        };
        let is_news = ops
            .raise(
                &job.subject().to_string(),
                Alert::new(job.person, Severity::Warning, name, headline, sheet.letter()),
            )
            .await?;
        if is_news && job.person == PersonId::OWNER && job.event.is_none() && job.after.is_empty() {
            ops.emit("job.failed", &format!("{name}: {}", slot.note)).await?;
        }
        let failures = ops.store.job_state(name).await?.failures;
        if slot.state != SlotState::Failed || failures < REST_AFTER {
            return Ok(());
        }
        let next = job.entry.timing.as_ref().and_then(|timing| timing.after(slot.due, slot.due));
        let interval = next.map_or(Duration::from_secs(60), |next| next.since(slot.due));
        let rest = interval.saturating_mul(RESTED_SLOTS << (failures - REST_AFTER).min(16)).min(LONGEST_REST);
        ops.store.rest_job(name, Some(Millis::now().plus(rest))).await?;
        if failures == REST_AFTER {
            let mut sheet = Sheet::saying(say!("job-rests-why", count = failures, rest = span_text(rest)));
            sheet.offer(say!("button-resume", name = name), Order::PauseJob(name.to_owned(), false));
            let alert = Alert::new(job.person, Severity::Warning, name, say!("job-rests", name = name), sheet.letter());
            ops.alert(format!("rest after slot {}", slot.id), &alert, self.slot.provenance.clone(), None).await?;
        }
        Ok(())
    }
}
