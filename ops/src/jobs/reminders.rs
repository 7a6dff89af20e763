//! Reminders: jobs that only say something, and are never too late.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use matins_config::{say, span_text};
use matins_outbox::Block;
use matins_scheduler::{Timing, local_time};
use matins_store::{Millis, Person, Provenance, Reminder};
use serde_json::json;

use crate::{Action, Alert, Job, Ops, Order, Sheet};

const LONGEST: usize = 1500;
const MOST_PER_PERSON: usize = 1000;
const SHORTEST_INTERVAL: Duration = Duration::from_secs(60);
const SNOOZES: [u32; 2] = [10, 60];
const SHORT_HEADLINE: usize = 150;

fn name(id: i64) -> String {
    format!("reminder {id}")
}

pub(super) fn job(reminder: Reminder) -> Option<Job> {
    let timing =
        Timing::from_stored(&reminder.timing, &TimeZone::get(&reminder.zone).unwrap_or_else(|_| TimeZone::system()))?;
    let (name, person, to) = (name(reminder.id), reminder.person, reminder.destination.clone());
    Some(Job { to, ..Job::new(&name, person, Action::Remind(reminder), Some(timing)) })
}

/// A short one is all in its headline, which is what a phone shows.
pub(super) fn framed(reminder: &Reminder, alert: Alert) -> Alert {
    let (source, is_short) = (say!("reminder"), reminder.text.chars().count() <= SHORT_HEADLINE);
    let mut sheet = if is_short { Sheet::default() } else { Sheet::saying(reminder.text.clone()) };
    sheet.offer(say!("button-done"), Order::Done(reminder.id));
    for minutes in SNOOZES {
        let length = span_text(Duration::from_secs(60) * minutes);
        sheet.offer(say!("button-snooze", length = length), Order::Snooze(reminder.id, minutes));
    }
    let headline = if is_short { format!("{source}: {}", reminder.text) } else { source.clone() };
    Alert { headline, cover: Some(source.clone()), source, letter: sheet.letter(), ..alert }
}

impl Ops {
    /// The words hold both the time and the text. The answer says which time was understood.
    pub async fn remind(
        &self,
        person: &Person,
        words: &str,
        key: String,
        destination: Option<String>,
        provenance: Provenance,
    ) -> Result<Sheet> {
        ensure!(words.chars().count() <= LONGEST, say!("remind-too-long", limit = LONGEST));
        let (timing, text) =
            matins_scheduler::reminder_in(words, &Timestamp::now().to_zoned_datetime(self.zone(person)))?;
        let reminder = Reminder {
            id: 0,
            key,
            person: person.id,
            text,
            timing: String::new(),
            zone: String::new(),
            destination,
            created_at: Millis::now(),
            provenance,
        };
        self.set_reminder(person, reminder, &timing).await
    }

    async fn set_reminder(&self, person: &Person, reminder: Reminder, timing: &Timing) -> Result<Sheet> {
        let (now, zone) = (Millis::now(), self.zone(person));
        let is_live = |job: &&Arc<Job>| {
            job.person == person.id && job.entry.timing.as_ref().is_some_and(|it| it.after(now, now).is_some())
        };
        let live = self
            .roster
            .jobs
            .get()
            .values()
            .filter(|job| matches!(job.action, Action::Remind(_)))
            .filter(is_live)
            .count();
        ensure!(live < MOST_PER_PERSON, say!("remind-too-many", limit = MOST_PER_PERSON));
        ensure!(!matches!(timing, Timing::Every(length) if *length < SHORTEST_INTERVAL), say!("remind-too-often"));
        let reminder =
            Reminder { timing: timing.stored(), zone: zone.iana_name().unwrap_or_default().to_owned(), ..reminder };
        let Reminder { id, text, .. } = self.store.add_reminder(&reminder).await?;
        self.rebuild_jobs().await?;
        let next = timing.after(now, now).unwrap_or(now);
        let sentence = match timing {
            Timing::At(time) => say!("remind-once", time = local_time(*time, &zone), text = text),
            _ => say!("remind-recurring", timing = timing.describe(&zone), time = local_time(next, &zone), text = text),
        };
        let mut sheet = Sheet::saying(sentence);
        if !self.has_routes() {
            sheet.say(say!("remind-no-route"));
        }
        sheet.blocks.extend((!self.serving).then(|| Block::Sentence(self.unless_serving().trim().to_owned())));
        (sheet.data["name"], sheet.data["text"], sheet.data["next"]) =
            (json!(name(id)), json!(text), json!(next.timestamp()));
        sheet.offer(say!("button-cancel"), Order::RemoveJob(name(id)));
        Ok(sheet)
    }

    fn reminder_of(&self, person: &Person, id: i64) -> Result<(Reminder, bool)> {
        match self.job(&name(id)).as_deref().filter(|job| job.person == person.id) {
            Some(Job { action: Action::Remind(reminder), entry, .. }) => {
                Ok((reminder.clone(), !matches!(entry.timing, Some(Timing::At(_)))))
            }
            _ => bail!(say!("remind-gone")),
        }
    }

    /// One that repeats goes on.
    pub(crate) async fn finish_reminder(&self, person: &Person, id: i64) -> Result<Sheet> {
        let mut sheet = Sheet::saying(say!("remind-done"));
        if self.reminder_of(person, id)?.1 {
            sheet.offer(say!("button-stop-repeating"), Order::RemoveJob(name(id)));
        } else {
            self.remove_job(person, &name(id)).await?;
        }
        Ok(sheet)
    }

    pub(crate) async fn snooze(&self, person: &Person, id: i64, minutes: u32) -> Result<Sheet> {
        let ((reminder, repeats), now) = (self.reminder_of(person, id)?, Millis::now());
        // A double click snoozes once.
        let key = format!("snooze {id} for {minutes} at {}", now.0 / 60_000);
        let timing = Timing::At(Millis(now.0 / 1000 * 1000).plus(Duration::from_secs(60) * minutes));
        let sheet = self.set_reminder(person, Reminder { key, created_at: now, ..reminder }, &timing).await?;
        if !repeats {
            self.remove_job(person, &name(id)).await?;
        }
        Ok(sheet)
    }
}
