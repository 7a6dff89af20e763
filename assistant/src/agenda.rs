//! A person's calendars, for them to read and for the reports that draw on them.

use anyhow::{Result, ensure};
use futures::FutureExt;
use jiff::ToSpan;
use matins_config::say;
use matins_connectors::{Agenda, Event, moment};
use matins_outbox::Block;
use matins_store::Person;
use serde_json::Value;

use crate::{Assistant, Report};

const USUAL_WEEKS: i64 = 4;

impl Assistant {
    pub(crate) async fn show_agenda(
        &self,
        person: &Person,
        from: Option<String>,
        to: Option<String>,
    ) -> Result<Report> {
        ensure!(self.ops.errands.has_calendar(person), say!("agenda-no-calendar"));
        let from = moment(from.as_deref().unwrap_or("today"), &self.zone(person))?;
        let to = to.map_or_else(|| Ok(from.checked_add(1.week())?), |to| moment(&to, from.time_zone()))?;
        let Agenda { events, failures, flaws } = self.ops.errands.agenda(person, from.clone()..to).await?;
        let (mut report, day) = (Report::of(Vec::new(), events.iter().map(Event::data).collect()), |it: &Event| {
            it.start.date().max(from.date())
        });
        for events in events.chunk_by(|a, b| day(a) == day(b)) {
            report.say(day(&events[0]).strftime("%a %F").to_string());
            events.iter().for_each(|event| report.quote(event.line()));
        }
        report.blocks.extend((events.is_empty() && failures.is_empty()).then(|| Block::Sentence(say!("agenda-empty"))));
        flaws.into_iter().for_each(|flaw| report.say(flaw));
        Ok(Report { failure: (!failures.is_empty()).then(|| failures.join("\n")), ..report })
    }

    /// Counted in days from the start of today. Empty for someone with no calendar.
    pub(crate) async fn events(&self, person: &Person, days: std::ops::Range<i64>) -> Result<Agenda> {
        let today = moment("today", &self.zone(person))?;
        self.ops
            .errands
            .agenda(person, today.checked_add(days.start.days())?..today.checked_add(days.end.days())?)
            .boxed()
            .await
    }

    pub(crate) async fn events_today(&self, person: &Person) -> Result<Report> {
        let Agenda { events, failures, .. } = self.events(person, 0..1).await?;
        Ok(Report::of(
            failures.into_iter().chain(events.iter().map(Event::line)).map(Block::Quote).collect(),
            Value::Null,
        ))
    }

    /// The hours of appointments in the coming week, and in a usual one. `None` if that cannot be told.
    pub(crate) async fn calendar_load(&self, person: &Person) -> Result<Option<(f64, f64)>> {
        let (agenda, today) = (self.events(person, -7 * USUAL_WEEKS..7).await?, moment("today", &self.zone(person))?);
        let hours = |is_coming: bool| {
            let events = agenda.busy().filter(|it| !it.is_all_day && (it.start >= today) == is_coming);
            events.fold(0.0, |hours, it| hours + it.end.duration_since(&it.start).as_secs_f64() / 3600.0)
        };
        Ok((agenda.failures.is_empty() && !agenda.events.is_empty())
            .then(|| (hours(true), hours(false) / USUAL_WEEKS as f64)))
    }
}
