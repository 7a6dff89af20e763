//! Making, moving and deleting an event on a CalDAV server. All else that it holds stays as it is.

use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use calcard::icalendar::{
    ICalendar, ICalendarComponent, ICalendarComponentType, ICalendarEntry, ICalendarParameter,
    ICalendarProperty as Property, ICalendarValue, ICalendarValueType,
};
use jiff::{Timestamp, ZonedDateTime};
use matins_config::text::unique_key;
use reqwest::{RequestBuilder, StatusCode};
use url::Url;

use super::Event;
use super::dav::Server;
use super::item::{Item, Stamp, calendars, clock_of};
use super::occurrences::{is_same, within};
use super::zones::Zones;
use crate::breaker::Declined;
use crate::web::{body, send};

pub(super) enum Change {
    Move(Range<ZonedDateTime>),
    /// With all of its series, if true.
    Delete(bool),
}

fn entry(property: Property, stamp: &Stamp, zone_name: Option<&str>) -> ICalendarEntry {
    let entry = ICalendarEntry::new(property).with_value(ICalendarValue::PartialDateTime(Box::new(stamp.written())));
    let zone = zone_name.filter(|_| stamp.zone.as_ref().is_some_and(|zone| zone != "UTC"));
    let entry = entry.with_param_opt(zone.map(|name| ICalendarParameter::tzid(name.to_owned())));
    entry.with_param_opt(stamp.is_date.then(|| ICalendarParameter::value(ICalendarValueType::Date)))
}

fn set_times(event: &mut ICalendarComponent, times: &Range<ZonedDateTime>, is_date: bool) {
    let sequence = event.property(&Property::Sequence).and_then(|it| it.values.first()?.as_integer());
    let replaced = [Property::Dtstart, Property::Dtend, Property::Duration, Property::Sequence, Property::Dtstamp];
    event.entries.retain(|entry| !replaced.contains(&entry.name));
    let utc = |time: Timestamp| Stamp { clock: time.as_second(), zone: Some("UTC".to_owned()), is_date: false };
    for (property, time) in [(Property::Dtstart, &times.start), (Property::Dtend, &times.end)] {
        let stamp = if is_date {
            Stamp { clock: clock_of(time.datetime()), zone: None, is_date }
        } else {
            utc(time.timestamp())
        };
        event.entries.push(entry(property, &stamp, None));
    }
    event.add_dtstamp(utc(Timestamp::now()).written());
    event.add_sequence(sequence.map_or(0, |sequence| sequence + 1));
}

fn add(calendar: &mut ICalendar, event: ICalendarComponent) {
    let id = calendar.components.len() as u32;
    calendar.components.push(event);
    calendar.components[0].component_ids.push(id);
}

async fn write(request: RequestBuilder, calendar: Option<ICalendar>) -> Result<()> {
    let request = calendar.into_iter().fold(request, |it, calendar| {
        it.header("content-type", "text/calendar; charset=utf-8").body(calendar.to_string())
    });
    let response = send(request).await?;
    ensure!(response.status() != StatusCode::PRECONDITION_FAILED, changed_meanwhile());
    body(response).await.map(drop)
}

fn changed_meanwhile() -> Declined {
    Declined("The event has been changed meanwhile, so it was left alone. Look again.".to_owned())
}

impl Server {
    pub async fn create(
        &self,
        collection: &str,
        [title, location]: [&str; 2],
        times: &Range<ZonedDateTime>,
        is_all_day: bool,
    ) -> Result<()> {
        let (uid, mut event) = (unique_key(), ICalendarComponent::new(ICalendarComponentType::VEvent));
        event.add_uid(&uid);
        for (property, text) in [(Property::Summary, title), (Property::Location, location)]
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
        {
            event.add_property(property, text.to_owned());
        }
        set_times(&mut event, times, is_all_day);
        let mut calendar = calendars("BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//Matins//EN\nEND:VCALENDAR")?.remove(0);
        add(&mut calendar, event);
        let url = Url::parse(&format!("{}/{uid}.ics", collection.trim_end_matches('/')))?;
        write(self.request("PUT", &url).header("if-none-match", "*"), Some(calendar)).await
    }

    /// Only if it is still as it was shown.
    pub async fn change(&self, event: &Event, change: &Change) -> Result<()> {
        let (url, zone) = (Url::parse(&event.href)?, event.start.time_zone());
        let response = send(self.request("GET", &url)).await?;
        let version = response.headers().get("etag").cloned();
        let guarded = |method| {
            version.iter().fold(self.request(method, &url), |request, version| request.header("if-match", version))
        };
        let mut calendar = calendars(&String::from_utf8_lossy(&body(response).await?))?.remove(0);
        let (places, items): (Vec<_>, Vec<_>) = {
            let (zones, all) = (Zones::of(&calendar), calendar.components.iter().enumerate());
            all.filter(|(_, it)| it.component_type == ICalendarComponentType::VEvent)
                .filter_map(|(at, it)| Some((at, Item::of(it, &zones, &event.href)?)))
                .unzip()
        };
        let instant = event.start.timestamp()..event.start.timestamp() + Duration::from_secs(1);
        ensure!(
            within(&items, "", &instant, zone).iter().any(|it| it.dated_line() == event.dated_line()),
            changed_meanwhile()
        );
        let find = |check: &dyn Fn(&Item) -> bool| items.iter().position(check).map(|at| places[at]);
        let series = find(&|item| item.replaces.is_none());
        let own = match &event.occurrence {
            Some(occurrence) => {
                find(&|item| item.replaces.as_ref().is_some_and(|(it, _)| is_same(it, occurrence, zone)))
            }
            None => series,
        };
        let zone_name =
            series.and_then(|at| calendar.components[at].property(&Property::Dtstart)?.tz_id().map(str::to_owned));
        match (change, own, series.zip(event.occurrence.as_ref())) {
            (Change::Move(times), Some(own), _) => set_times(&mut calendar.components[own], times, event.is_all_day),
            (Change::Move(times), None, Some((series, occurrence))) => {
                let mut moved = calendar.components[series].clone();
                moved
                    .entries
                    .retain(|entry| ![Property::Rrule, Property::Rdate, Property::Exdate].contains(&entry.name));
                moved.entries.push(entry(Property::RecurrenceId, occurrence, zone_name.as_deref()));
                set_times(&mut moved, times, event.is_all_day);
                add(&mut calendar, moved);
            }
            (Change::Move(_), None, None) => bail!(changed_meanwhile()),
            (Change::Delete(true), ..) => return write(guarded("DELETE"), None).await,
            (Change::Delete(false), _, None) if items.len() == 1 => return write(guarded("DELETE"), None).await,
            (Change::Delete(false), own, series) => {
                if let Some((series, occurrence)) = series {
                    calendar.components[series].entries.push(entry(Property::Exdate, occurrence, zone_name.as_deref()));
                }
                calendar.components[0].component_ids.retain(|id| Some(*id as usize) != own);
            }
        }
        write(guarded("PUT"), Some(calendar)).await
    }
}
