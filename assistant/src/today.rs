//! What a person's day holds.

use std::time::Duration;

use anyhow::{Result, anyhow};
use futures::future::BoxFuture;
use jiff::tz::TimeZone;
use matins_config::say;
use matins_outbox::Block;
use matins_scheduler::Timing;
use matins_store::{EntryKind, Millis, Person, Reminder};
use serde_json::{Value, json};

use crate::{Action, Assistant, Command, Report, excerpt};

const PATIENCE: Duration = Duration::from_secs(5);
const LISTED: usize = 10;

impl Assistant {
    pub(crate) async fn today(&self, person: &Person) -> Report {
        let sources: [Source<'_>; _] = [
            ("events", say!("today-events"), Box::pin(self.events_today(person))),
            ("reminders", say!("today-reminders"), Box::pin(self.reminders_today(person))),
            ("commitments", say!("today-commitments"), Box::pin(self.due_entries(person, EntryKind::Commitment))),
            ("approvals", say!("today-approvals"), Box::pin(self.approvals_today(person))),
            ("incidents", say!("today-incidents"), Box::pin(self.incidents_today(person))),
            ("forecasts", say!("today-forecasts"), Box::pin(self.due_entries(person, EntryKind::Forecast))),
        ];
        compile(sources, PATIENCE, LISTED).await
    }

    /// Each with its next time, the soonest first.
    pub(crate) async fn coming_reminders(&self, person: &Person) -> Result<Vec<(Millis, Reminder)>> {
        let (mut reminders, now) = (self.store.reminders().await?, Millis::now());
        reminders.retain(|reminder| reminder.person == person.id);
        let next = |it: Reminder| {
            Some((
                Timing::from_stored(&it.timing, &TimeZone::get(&it.zone).unwrap_or(self.zone(person)))?
                    .after(now, it.created_at)?,
                it,
            ))
        };
        let mut coming: Vec<_> = reminders.into_iter().filter_map(next).collect();
        coming.sort_by_key(|(time, _)| *time);
        Ok(coming)
    }

    async fn reminders_today(&self, person: &Person) -> Result<Report> {
        let (zone, coming) = (self.zone(person), self.coming_reminders(person).await?);
        let today = coming.iter().filter(|(time, _)| time.date(&zone) == Millis::now().date(&zone));
        let line = |(time, it): &(Millis, Reminder)| {
            Block::Quote(format!("{} {}", time.timestamp().to_zoned_datetime(zone.clone()).strftime("%H:%M"), it.text))
        };
        Ok(Report::of(today.map(line).collect(), Value::Null))
    }

    /// Every open commitment, and the forecasts whose day has passed.
    pub(crate) async fn due_entries(&self, person: &Person, kind: EntryKind) -> Result<Report> {
        let (mut entries, mut report) = (self.store.open_entries(person.id, &[kind]).await?, Report::default());
        entries.retain(|entry| kind == EntryKind::Commitment || entry.due < Some(Millis::now()));
        entries.sort_by_key(|entry| (entry.due.is_none(), entry.due));
        for entry in &entries {
            report.quote(crate::entries::line(entry, &self.zone(person)));
            report.actions.extend(crate::entries::actions(entry).take(if kind == EntryKind::Commitment {
                1
            } else {
                2
            }));
        }
        Ok(report)
    }

    async fn approvals_today(&self, person: &Person) -> Result<Report> {
        let mut report = Report::default();
        for decision in self.store.open_decisions(person.id, None).await? {
            let words: Vec<_> = crate::questions::question_of(&decision).blocks.iter().map(Block::plain).collect();
            report.quote(format!("{} · {}", decision.id, excerpt(&words.join(" "), 120)));
        }
        report.actions.extend(
            (!report.blocks.is_empty())
                .then(|| Action { label: say!("button-approvals"), command: Command::Questions }),
        );
        Ok(report)
    }

    async fn incidents_today(&self, person: &Person) -> Result<Report> {
        let open = self.store.open_incidents().await?.into_iter().filter(|incident| incident.person == person.id);
        Ok(Report::of(open.map(|incident| Block::Quote(incident.headline)).collect(), Value::Null))
    }
}

/// Its key in the data, its heading, and the work that gives it.
pub(crate) type Source<'a> = (&'static str, String, BoxFuture<'a, Result<Report>>);

/// With `listed` lines of each at most. A source that fails or is slow is named, and hides none of the others.
pub(crate) async fn compile<'a>(
    sources: impl IntoIterator<Item = Source<'a>>,
    patience: Duration,
    listed: usize,
) -> Report {
    let (mut report, mut work, mut problems) = (Report::of(Vec::new(), json!({})), Vec::new(), Vec::new());
    for (key, heading, source) in sources {
        work.push(async move {
            (
                key,
                heading,
                tokio::time::timeout(patience, source).await.unwrap_or_else(|_| Err(anyhow!(say!("service-silent")))),
            )
        });
    }
    for (key, heading, part) in futures::future::join_all(work).await {
        let Report { blocks, actions, .. } = part.unwrap_or_else(|error| {
            problems.push(say!("today-failed", source = heading.trim_end_matches(':'), cause = format!("{error:#}")));
            Report::default()
        });
        report.data[key] = blocks.iter().map(Block::plain).collect();
        report.blocks.extend((!blocks.is_empty()).then_some(Block::Sentence(heading)));
        let more = (blocks.len() > listed).then(|| Block::Quote(say!("forget-more", count = blocks.len() - listed)));
        report.blocks.extend(blocks.into_iter().take(listed).chain(more));
        report.actions.extend(actions.into_iter().take(listed));
    }
    report.data["problems"] = json!(problems);
    report.blocks.extend(problems.into_iter().map(Block::Sentence));
    report.blocks.extend(report.blocks.is_empty().then(|| Block::Sentence(say!("today-clear"))));
    report
}
