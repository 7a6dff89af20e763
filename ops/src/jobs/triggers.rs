//! Jobs that an event sets off, or other jobs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, ensure};
use matins_config::say;
use matins_store::{Audience, Millis, NewSlot, Origin, PersonId, Provenance, RunId, Slot, SlotState};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Action, Job, Ops, Shift};

const LONGEST_EVENT: usize = 100_000;

/// Each job that waits for one that does not exist or is someone else's, or in the end for itself.
pub(super) fn unreachable(jobs: &BTreeMap<String, Arc<Job>>) -> Vec<(String, String)> {
    let mut waiting: BTreeSet<_> = jobs.values().filter(|job| !job.after.is_empty()).map(|job| job.name()).collect();
    let can_run = |name: &str, waiting: &BTreeSet<&str>| {
        jobs[name]
            .after
            .iter()
            .all(|it| jobs.get(it).is_some_and(|it| it.person == jobs[name].person) && !waiting.contains(it.as_str()))
    };
    while let Some(name) = waiting.iter().copied().find(|name| can_run(name, &waiting)) {
        waiting.remove(name);
    }
    let problem = |name: &str| say!("job-unreachable", name = name, jobs = jobs[name].after.join(", "));
    waiting.into_iter().map(|name| (name.to_owned(), problem(name))).collect()
}

impl Ops {
    /// Gives the jobs that run on it. The text is theirs to read, as outside text.
    pub async fn emit(&self, event: &str, text: &str) -> Result<Vec<String>> {
        self.emit_once(PersonId::OWNER, event, &crate::unique_key()[..8], text).await
    }

    /// The same for that person's jobs, except those that have had an event with this key.
    pub async fn emit_once(&self, person: PersonId, event: &str, key: &str, text: &str) -> Result<Vec<String>> {
        ensure!(text.len() <= LONGEST_EVENT, say!("event-too-long", limit = LONGEST_EVENT / 1000));
        let (mut names, cause, _one_at_a_time) =
            (Vec::new(), format!("event {event} {key}"), self.emitting.lock().await);
        for job in self.listeners(person, event) {
            if !self.store.has_slot(job.name(), &cause).await? {
                self.set_off(&job, cause.clone(), json!({ "event": text }), None).await?;
                names.push(job.name().to_owned());
            }
        }
        Ok(names)
    }

    pub fn listeners(&self, person: PersonId, event: &str) -> Vec<Arc<Job>> {
        self.roster
            .jobs
            .get()
            .values()
            .filter(|job| job.person == person && job.event.as_deref() == Some(event))
            .cloned()
            .collect()
    }

    /// Safe to repeat.
    pub(super) async fn set_off_followers(&self, slot: &Slot) -> Result<()> {
        let (jobs, problems) = (self.roster.jobs.get(), self.roster.problems.get());
        'jobs: for job in
            jobs.values().filter(|job| job.after.contains(&slot.job) && !problems.contains_key(job.name()))
        {
            let cause = format!("after {} {}", slot.job, slot.id);
            if self.store.has_slot(job.name(), &cause).await? {
                continue;
            }
            let refusal = (slot.state != SlotState::Ran).then(|| say!("slot-forerunner", job = slot.job));
            let last = self.store.slot_history(Some(job.name()), None, 1).await?.pop().map(|last| last.due);
            let mut results = Vec::new();
            for name in job.after.iter().filter(|_| refusal.is_none()) {
                let ran = self.store.slot_history(Some(name), Some(SlotState::Ran), 1).await?.pop();
                // Each must have succeeded since this job was last set off.
                let is_fresh = |ran: &Slot| {
                    ran.id == slot.id
                        || ran.started.map(|started| Millis(started.0 + ran.millis.unwrap_or_default())) > last
                };
                let Some(ran) = ran.filter(is_fresh) else { continue 'jobs };
                results.push(ran.run);
            }
            self.set_off(job, cause, json!({ "results": results }), refusal).await?;
        }
        Ok(())
    }

    async fn set_off(&self, job: &Job, cause: String, matter: Value, refusal: Option<String>) -> Result<()> {
        let due = Millis::now();
        let mut fate = match refusal {
            Some(note) => Err((SlotState::Skipped, note)),
            None => job.entry.fate(&self.store, due, true).await?,
        };
        fate.iter_mut().for_each(|run| run.input["matter"] = matter.clone());
        self.store.claim_slots(vec![NewSlot { job: job.name().to_owned(), cause, due, fate }]).await?;
        self.engine.wake();
        Ok(())
    }
}

impl Shift<'_> {
    /// What set the job off, with its provenance: the event's text, or the results of the jobs before it.
    /// A result is left out unless all of `readers` may see it.
    pub async fn input(&self, readers: &Audience) -> Result<(String, Provenance)> {
        let (matter, mut provenance) = (&self.running.run.input["matter"], Provenance::household(readers.clone()));
        let mut texts = Vec::from_iter(matter["event"].as_str().filter(|text| !text.is_empty()).map(str::to_owned));
        let runs = Option::<Vec<RunId>>::deserialize(&matter["results"])?.unwrap_or_default();
        for run in &runs {
            let Slot { job, output, provenance: of_result, .. } = self.ops.store.slot_of(*run).await?;
            // What a command printed goes wherever its owner has chained it to.
            let is_command = self.ops.job(&job).is_some_and(|job| matches!(job.action, Action::Command(_)));
            if of_result.audience.admits(readers) || is_command && of_result.sources.is_empty() {
                provenance.sources.extend(of_result.sources);
                texts.push(if runs.len() > 1 { format!("## {job}\n{output}") } else { output });
            } else {
                texts.push(say!("job-result-private", job = job));
            }
        }
        provenance.origin = if texts.is_empty() { Origin::Household } else { Origin::Outside };
        Ok((texts.join("\n\n"), provenance))
    }
}
