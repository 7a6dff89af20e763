//! The model's way to the calendars. Anyone can put an invitation into one, so what they hold is outside text.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use futures::FutureExt;
use jiff::civil::time;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan, ZonedDateTime};
use matins_config::{CalendarSettings, say};
use matins_skills::{CallContext, Output, Permit, Plan, Risk, ToolSpec, arguments, spec, text_parameter};
use serde::Deserialize;
use serde_json::{Value, json};

use super::change::Change;
use super::occurrences::within;
use super::{Event, moment};
use crate::Errands;
use crate::errands::usable;
use crate::tool::{Service, one_line};

const MOST_LINES: usize = 120;

pub(crate) struct Tools(pub Arc<Errands>);

#[derive(Deserialize)]
struct Input {
    id: Option<String>,
    title: Option<String>,
    start: Option<String>,
    end: Option<String>,
    location: Option<String>,
    calendar: Option<String>,
    minutes: Option<u32>,
    hours: Option<matins_config::Hours>,
    #[serde(default)]
    series: bool,
}

impl Input {
    /// Without an end, it has the `usual` length.
    fn stretch(&self, zone: &TimeZone, usual: jiff::Span) -> Result<Range<ZonedDateTime>> {
        let start = moment(self.start.as_deref().context("Give the start.")?, zone)?;
        let end = self.end.as_deref().map_or_else(|| Ok(start.checked_add(usual)?), |end| moment(end, zone))?;
        // The same date twice means that day.
        let end = if end == start && self.is_by_date() { start.tomorrow()? } else { end };
        ensure!(start < end, "The end must lie after the start.");
        Ok(start..end)
    }

    fn is_by_date(&self) -> bool {
        self.start.as_ref().is_some_and(|start| !start.contains(':'))
    }

    fn new_event(&self, zone: &TimeZone) -> Result<Event> {
        ensure!(
            self.end.as_ref().is_none_or(|end| end.contains(':') != self.is_by_date()),
            "Give both start and end with a time, or both without."
        );
        let Range { start, end } = self.stretch(zone, if self.is_by_date() { 1.day() } else { 1.hour() })?;
        let text = |text: &Option<String>| one_line(text.as_deref().unwrap_or_default(), 300);
        ensure!(!text(&self.title).is_empty(), "Give a title.");
        let (uid, href, calendar) = Default::default();
        Ok(Event {
            title: text(&self.title),
            location: text(&self.location),
            start,
            end,
            is_all_day: self.is_by_date(),
            is_busy: true,
            calendar,
            uid,
            href,
            occurrence: None,
        })
    }

    fn change(&self, tool: &str, event: &Event) -> Result<Change> {
        if tool == "calendar_delete" {
            return Ok(Change::Delete(self.series));
        }
        ensure!(
            self.is_by_date() == event.is_all_day,
            "Give a date for an all-day event, and a date with a time for any other."
        );
        let length = if event.is_all_day {
            event.start.date().until(event.end.date())?
        } else {
            event.start.until(&event.end)?
        };
        Ok(Change::Move(self.stretch(event.start.time_zone(), length)?))
    }
}

impl Tools {
    /// From the copies, so that a plan sends nothing anywhere.
    async fn find<'a>(
        &self,
        calendars: &[&'a CalendarSettings],
        id: Option<&str>,
        zone: &TimeZone,
    ) -> Result<(&'a CalendarSettings, Event)> {
        let start = id
            .and_then(|id| Timestamp::from_second(id.split_once('@')?.1.parse().ok()?).ok())
            .context("Give an id from calendar_events.")?;
        for calendar in calendars {
            for part in self.0.kept_copy(calendar).await.parts {
                let found = within(&part.items, &part.name, &(start..start + Duration::from_secs(1)), zone);
                if let Some(event) = found.into_iter().find(|event| Some(event.id().as_str()) == id) {
                    ensure!(part.collection.is_some(), "That calendar is a feed or a file, and cannot be changed.");
                    return Ok((calendar, event));
                }
            }
        }
        bail!("There is no such event now. Look again with calendar_events.")
    }

    /// The account, the calendar's name and its address.
    async fn target<'a>(
        &self,
        calendars: &[&'a CalendarSettings],
        wanted: Option<&str>,
    ) -> Result<(&'a CalendarSettings, String, String)> {
        let mut all = Vec::new();
        for calendar in calendars {
            let mut copy = self.0.kept_copy(calendar).await;
            // Only to learn which calendars the account has.
            if copy.parts.is_empty()
                && let Err(error) = self.0.refresh(calendar, &mut copy).await
                && calendars.len() == 1
            {
                return Err(error);
            }
            all.extend(copy.parts.into_iter().filter_map(|part| Some((*calendar, part.name, part.collection?))));
        }
        let names = Vec::from_iter(all.iter().map(|(_, name, _)| name.clone())).join(", ");
        let found = all
            .into_iter()
            .find(|(_, name, _)| wanted.is_none_or(|wanted| wanted.to_lowercase() == name.to_lowercase()));
        found.with_context(|| {
            if names.is_empty() {
                "No calendar can be written to.".to_owned()
            } else {
                format!("The calendars that can be written to are: {names}.")
            }
        })
    }
}

#[async_trait]
impl Service for Tools {
    fn specs(&self) -> Vec<ToolSpec> {
        let (text, start) =
            (text_parameter(""), text_parameter("Local, as 2027-03-05T14:30; a date alone for whole days."));
        let (end, id) = (text_parameter("Exclusive."), text_parameter("From calendar_events."));
        let hours = text_parameter("Of each day; 09:00-18:00 by default.");
        let free = json!({ "start": start, "end": end, "minutes": { "type": "integer" }, "hours": hours });
        vec![
            spec(
                "calendar_events",
                "List the agenda: events, meetings and appointments. A week by default.",
                json!({ "start": start, "end": end }),
                &["start"],
            ),
            spec("calendar_free", "Find free time in the calendar.", free, &["start"]),
            spec(
                "calendar_create",
                "Add an event to the calendar.",
                json!({ "title": text, "start": start, "end": end, "location": text, "calendar": text }),
                &["title", "start"],
            ),
            spec(
                "calendar_move",
                "Move one event to another time.",
                json!({ "id": id, "start": start, "end": end }),
                &["id", "start"],
            ),
            spec(
                "calendar_delete",
                "Delete one event, or its whole series.",
                json!({ "id": id, "series": { "type": "boolean" } }),
                &["id"],
            ),
        ]
    }

    async fn plan(&self, tool: &str, input: &Value, context: &CallContext<'_>) -> Result<Plan> {
        let (input, config) = (arguments::<Input>(input)?, self.0.config.get());
        let calendars = usable(&config.settings.calendars, context.caller);
        let realm = self.0.realm(&calendars, context).await?;
        let (scope, (sentence, lines)) = match tool {
            "calendar_events" | "calendar_free" => return Ok(Plan::new(Risk::Read, realm, "")),
            "calendar_create" => {
                let (_, name, _) = self.target(&calendars, input.calendar.as_deref()).await?;
                let preview = (say!("dry-run-event-new", name = name), input.new_event(context.zone)?.dated_line());
                (Some(name), preview)
            }
            _ => {
                let (_, event) = self.find(&calendars, input.id.as_deref(), context.zone).await?;
                (None, preview(input.change(tool, &event)?, event))
            }
        };
        // Anyone's invitation can ask for other events to be moved or deleted, and neither can be undone.
        let plan = Plan::new(Risk::Outward, realm, lines.replace('\n', " "));
        Ok(Plan { always_asks: scope.is_none(), scope, ..plan }.showing(sentence, &lines))
    }

    async fn call(&self, tool: &str, input: &Value, context: &CallContext<'_>, _: Permit) -> Result<Output> {
        let (input, config, errands) = (arguments::<Input>(input)?, self.0.config.get(), &self.0);
        let calendars = usable(&config.settings.calendars, context.caller);

        match tool {
            "calendar_events" | "calendar_free" => return look(errands, tool, &input, context).await,
            "calendar_create" => {
                let ((calendar, _, collection), event) =
                    (self.target(&calendars, input.calendar.as_deref()).await?, input.new_event(context.zone)?);
                let (server, times) = (errands.calendar_server(calendar)?, event.start..event.end);
                errands
                    .guard_calendar(
                        calendar,
                        server.create(&collection, [&event.title, &event.location], &times, event.is_all_day).boxed(),
                    )
                    .await?;
            }
            _ => {
                let (calendar, event) = self.find(&calendars, input.id.as_deref(), context.zone).await?;
                let (server, change) = (errands.calendar_server(calendar)?, input.change(tool, &event)?);
                errands.guard_calendar(calendar, server.change(&event, &change).boxed()).await?;
            }
        }
        Ok(Output::text("Done."))
    }
}

/// A sentence, and the lines under it.
fn preview(change: Change, event: Event) -> (String, String) {
    let line = event.dated_line();
    match change {
        Change::Move(Range { start, end }) => {
            (say!("dry-run-event-move"), format!("{line}\n→ {}", Event { start, end, ..event }.dated_line()))
        }
        Change::Delete(true) if event.occurrence.is_some() => (say!("dry-run-series-delete"), line),
        Change::Delete(_) => (say!("dry-run-event-delete"), line),
    }
}

async fn look(errands: &Errands, tool: &str, input: &Input, context: &CallContext<'_>) -> Result<Output> {
    let stretch = input.stretch(context.zone, 1.week())?;
    let agenda = errands.agenda(context.caller, stretch.clone()).await?;
    let mut lines = if tool == "calendar_free" {
        ensure!(agenda.failures.is_empty(), "Free time cannot be told. {}", agenda.failures.join(" "));
        let hours = input.hours.map_or(time(9, 0, 0, 0)..time(18, 0, 0, 0), |it| {
            it.0..if it.1 > it.0 { it.1 } else { time(23, 59, 0, 0) }
        });
        let gaps =
            agenda.gaps(&stretch, hours, SignedDuration::from_mins(input.minutes.unwrap_or(30).max(1).into()))?;
        Vec::from_iter(
            gaps.iter().map(|gap| format!("{}–{}", gap.start.strftime("%a %F %H:%M"), gap.end.strftime("%H:%M"))),
        )
    } else {
        agenda
            .events
            .iter()
            .map(|event| format!("{} [{}] id {}", event.dated_line(), event.calendar, event.id()))
            .collect()
    };
    if lines.len() > MOST_LINES {
        lines.splice(MOST_LINES.., [format!("and {} more: ask for a shorter time", lines.len() - MOST_LINES)]);
    }
    lines.extend(lines.is_empty().then(|| "There is none.".to_owned()));
    Ok(if tool == "calendar_free" {
        Output::text(lines.join("\n"))
    } else {
        Output::outside([lines, agenda.failures, agenda.flaws].concat().join("\n"))
    })
}
