//! Listing, adding, running, pausing and removing jobs. Each person reaches their own, and nobody else's.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use matins_config::{say, span_text};
use matins_outbox::Block;
use matins_scheduler::{Timing, local_time};
use matins_store::{Millis, NewRun, NewSlot, Person, PersonId, Slot, SlotState};
use serde_json::{Value, json};

use crate::{Action, Job, JobDraft, Ops, Order, Retraction, Sheet, Subject, dotted};

const HISTORY_OUTPUT: usize = 300;
const DESCRIBED: usize = 100;

fn state_name(state: SlotState) -> String {
    json!(state).as_str().unwrap_or_default().to_owned()
}

fn clipped(text: &str, characters: usize) -> String {
    text.char_indices().nth(characters).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

fn slot_data(slot: &Slot) -> Value {
    json!({
        "job": slot.job, "due": slot.due.timestamp(), "state": slot.state, "note": slot.note,
        "cause": slot.cause.split(' ').next().filter(|cause| !cause.is_empty()).unwrap_or("schedule"),
        "started": slot.started.map(Millis::timestamp), "duration_ms": slot.millis, "cost": slot.cost,
        "output": slot.output, "delivery": slot.delivery,
    })
}

fn slot_line(slot: &Slot, zone: &TimeZone) -> String {
    dotted([
        Some(local_time(slot.due, zone)),
        Some(slot.job.clone()),
        Some(state_name(slot.state)),
        Some(slot.note.clone()).filter(|note| !note.is_empty()),
        slot.millis.map(|millis| span_text(Duration::from_millis(millis.unsigned_abs()))),
        slot.cost.map(matins_models::dollars),
        slot.delivery.clone(),
    ])
}

impl Ops {
    pub fn jobs_of(&self, person: &Person) -> Vec<Arc<Job>> {
        self.roster.jobs.get().values().filter(|job| job.person == person.id).cloned().collect()
    }

    fn own_job(&self, person: &Person, name: &str) -> Result<Arc<Job>> {
        let problem = self.roster.problems.get().get(name).filter(|_| person.id == PersonId::OWNER).cloned();
        let unknown = || problem.unwrap_or_else(|| say!("job-unknown", name = name));
        let job = self.job(name).or_else(|| self.job(&format!("reminder {name}")));
        job.filter(|job| job.person == person.id).with_context(unknown)
    }

    pub async fn list_jobs(&self, person: &Person) -> Result<Sheet> {
        let (zone, mut jobs, mut sheet, mut data) =
            (self.zone(person), self.jobs_of(person), Sheet::default(), Vec::new());
        jobs.sort_by_key(|job| matches!(job.action, Action::Task(_)));
        let (states, latest) = tokio::try_join!(self.store.job_states(), self.store.latest_slot_states())?;
        let states: HashMap<_, _> = states.iter().map(|state| (state.name.as_str(), state)).collect();
        let timetable = self.roster.timetable.lock().await;
        let times: Vec<_> = jobs.iter().map(|job| timetable.next_of(job.name())).collect();
        drop(timetable);
        for (job, next) in jobs.iter().zip(times) {
            let (name, (kind, what)) = (job.name(), job.what());
            if next.is_none() && kind == "reminder" {
                continue;
            }
            let (state, last, when) = (states.get(name), latest.get(name).copied().flatten(), job.when(&zone));
            let paused = job.entry.paused || state.is_some_and(|state| state.paused);
            let rests_until = state.and_then(|state| state.rests_until).filter(|until| *until > Millis::now());
            let standing = match rests_until {
                _ if paused => Some(say!("job-is-paused")),
                Some(until) => Some(say!("job-is-resting", time = local_time(until, &zone))),
                None => next
                    .filter(|_| !matches!(job.entry.timing, Some(Timing::At(_))))
                    .map(|next| say!("job-next", time = local_time(next, &zone))),
            };
            let ended = last.map(|last| say!("job-last", state = state_name(last)));
            sheet.say(dotted([Some(name.to_owned()), Some(when.clone()), standing, ended]));
            sheet.blocks.extend(
                (kind != "task").then(|| Block::Quote(clipped(&self.redacted(&what).replace('\n', " "), DESCRIBED))),
            );
            if kind == "reminder" {
                sheet.offer(say!("button-cancel-one", name = name), Order::RemoveJob(name.to_owned()));
            }
            data.push(json!({
                "name": name, "kind": kind, "what": what, "when": when, "next": next.map(Millis::timestamp),
                "paused": paused || rests_until.is_some(), "to": job.to, "last": last, "problem": null,
            }));
        }
        for (name, problem) in self.roster.problems.get().iter().filter(|_| person.id == PersonId::OWNER) {
            sheet.say(problem.clone());
            match data.iter_mut().find(|job| job["name"] == *name) {
                Some(job) => job["problem"] = json!(problem),
                None => data.push(json!({ "name": name, "problem": problem })),
            }
        }
        Ok(Sheet { data: data.into(), ..sheet }.or(say!("jobs-none")))
    }

    /// The name and the keys of the file that the draft would be.
    pub fn drafted(
        &self,
        person: &Person,
        JobDraft { name, when, mut fields }: JobDraft,
    ) -> Result<(String, BTreeMap<String, Value>)> {
        ensure!(person.is_household(), say!("job-household-only"));
        fields.retain(|_, value| !value.is_null() && *value != json!([]));
        let zone = fields.get("timezone").and_then(Value::as_str).map_or(Ok(self.zone(person)), TimeZone::get)?;
        match when.map(|when| Timing::read(&when, &Timestamp::now().to_zoned_datetime(zone.clone()))).transpose()? {
            Some(Timing::Cron(cron, _)) => fields.insert("schedule".to_owned(), json!(cron.text)),
            Some(Timing::Every(length)) => {
                fields.insert("every".to_owned(), json!(format!("{:#}", jiff::SignedDuration::try_from(length)?)))
            }
            Some(Timing::At(time)) => fields.insert(
                "at".to_owned(),
                json!(time.timestamp().display_with_offset(zone.to_offset(time.timestamp())).to_string()),
            ),
            None => None,
        };
        fields.extend((person.id != PersonId::OWNER).then(|| ("person".to_owned(), json!(person.id))));
        let unused =
            || (1..).map(|number| format!("job-{number}")).find(|name| self.job(name).is_none()).unwrap_or_default();
        let name = name.map_or_else(unused, |name| name.trim().replace(' ', "-"));
        ensure!(self.job(&name).is_none(), say!("name-taken", name = name));
        Ok((name, fields))
    }

    pub async fn add_job(&self, person: &Person, draft: JobDraft) -> Result<Sheet> {
        let (name, fields) = self.drafted(person, draft)?;
        for earlier in fields.get("after").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str) {
            self.own_job(person, earlier)?;
        }
        self.roster.files.lock().await.0.add(&name, &fields)?;
        self.reload_jobs().await?;
        let (job, zone, next) =
            (self.own_job(person, &name)?, self.zone(person), self.roster.timetable.lock().await.next_of(&name));
        let first = next.filter(|_| !matches!(job.entry.timing, Some(Timing::At(_))));
        let first =
            first.map(|next| format!(" {}", say!("job-first", time = local_time(next, &zone)))).unwrap_or_default();
        let mut sheet =
            Sheet::saying(say!("job-added", name = name, when = job.when(&zone)) + &first + &self.unless_serving());
        (sheet.data["name"], sheet.data["next"]) = (json!(name), json!(next.map(Millis::timestamp)));
        sheet.offer(say!("button-run", name = name), Order::RunJob(name));
        Ok(sheet)
    }

    /// Even if it is paused. Waits until it has ended, or needs an approval.
    pub(crate) async fn run_job(&self, person: &Person, name: &str) -> Result<Sheet> {
        let job = self.own_job(person, name)?;
        let is_busy = self.turn_of(&job.subject()).await.try_lock().is_err()
            || self.serving && self.store.count_open_slots(job.name()).await? > 0;
        ensure!(!is_busy, say!("job-busy", name = name));
        let fate = Ok(NewRun { lane: None, ..job.entry.run.clone() });
        let slot =
            NewSlot { job: job.name().to_owned(), cause: super::outcome::BY_HAND.to_owned(), due: Millis::now(), fate };
        let run = self.store.claim_slots(vec![slot]).await?.pop().with_context(|| say!("job-busy", name = name))?;
        self.engine.wake();
        while tokio::time::timeout(Duration::from_millis(250), self.engine.finished(run)).await.is_err() {
            if !self.store.open_questions("approval", Some(run)).await?.is_empty() {
                let mut sheet = Sheet::default();
                sheet.offer(say!("button-approvals"), Order::Approvals);
                return Ok(Sheet { failure: Some(say!("job-waits", name = name)), ..sheet });
            }
        }
        let history = self.store.slot_history(Some(job.name()), None, 50).await?;
        let slot = history.into_iter().find(|slot| slot.run == Some(run)).map_or(self.store.slot_of(run).await, Ok)?;
        let (mut sheet, line) = (Sheet::of(slot_data(&slot)), slot_line(&slot, &self.zone(person)));
        sheet.show(&slot.output);
        match slot.state {
            SlotState::Ran | SlotState::Skipped => sheet.say(line),
            _ => sheet.failure = Some(line),
        }
        Ok(sheet)
    }

    pub(crate) async fn job_history(&self, person: &Person, name: Option<&str>, limit: u32) -> Result<Sheet> {
        let mut slots = self.store.slot_history(name, None, limit).await?;
        let is_theirs = |slot: &Slot| {
            self.job(&slot.job)
                .map_or_else(|| slot.provenance.audience.admits(&person.alone()), |job| job.person == person.id)
        };
        let is_full = slots.len() == limit as usize;
        slots.retain(is_theirs);
        // Other people's have taken the places of some of their own.
        if name.is_none() && is_full && slots.len() < limit as usize {
            let jobs = self.jobs_of(person);
            let names: Vec<_> = jobs.iter().map(|job| job.name()).collect();
            slots.extend(self.store.joint_history(&names, limit).await?);
            slots.sort_by_key(|slot| Reverse((slot.due, slot.id)));
            slots.dedup_by_key(|slot| slot.id);
            slots.truncate(limit as usize);
        }
        if let Some(name) = name.filter(|_| slots.is_empty()) {
            self.own_job(person, name)?;
        }
        let mut sheet = Sheet::of(slots.iter().map(slot_data).collect());
        for slot in slots.iter().rev() {
            sheet.say(slot_line(slot, &self.zone(person)));
            sheet.show(&clipped(if name.is_some() { &slot.output } else { "" }, HISTORY_OUTPUT));
        }
        Ok(sheet.or(say!("history-none")))
    }

    pub(crate) async fn pause_job(&self, person: &Person, name: &str, paused: bool) -> Result<Sheet> {
        let job = self.own_job(person, name)?;
        ensure!(paused || !job.entry.paused, say!("job-paused-in-file", name = name));
        self.retract(Retraction::Pause(job.name().to_owned(), paused)).await?;
        self.store.pause_job(job.name(), paused).await?;
        Ok(Sheet::saying(if paused { say!("job-paused", name = name) } else { say!("job-resumed", name = name) }))
    }

    /// What it has under way is stopped.
    pub async fn remove_job(&self, person: &Person, name: &str) -> Result<Sheet> {
        let is_broken =
            person.id == PersonId::OWNER && self.job(name).is_none() && self.roster.problems.get().contains_key(name);
        let job = if is_broken { None } else { Some(self.own_job(person, name)?) };
        let name = job.as_ref().map_or(name, |job| job.name());
        let sentence = if let Some(Action::Remind(reminder)) = job.as_ref().map(|job| &job.action) {
            self.store.remove_reminder(reminder.id).await?;
            self.retract(Retraction::Reminder(reminder.id)).await?;
            say!("remind-removed")
        } else {
            let kept = self.roster.files.lock().await.0.remove(name)?;
            let kept = kept.with_context(|| say!("job-shipped", name = name))?;
            let subject = Subject::Job(name.to_owned()).to_string();
            // Another job of that name must not inherit them.
            for grant in self.store.grants(person.id).await?.into_iter().filter(|grant| grant.holder == subject) {
                self.retract(Retraction::Grant(grant.id)).await?;
                self.store.remove_grant(grant.id).await?;
            }
            self.store.remove_rules(&subject).await?;
            self.store.pause_job(name, false).await?;
            self.retract(Retraction::Job(name.to_owned())).await?;
            say!("removed-file", name = name, path = kept.display())
        };
        for run in self.store.open_runs(&format!("{}:{name}", crate::JOB)).await? {
            self.engine.stop(run.id).await?;
        }
        self.rebuild_jobs().await.map(|()| Sheet::saying(sentence))
    }
}
