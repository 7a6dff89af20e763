//! An iCalendar text as the little that an agenda needs of each event.

use anyhow::{Result, bail};
use calcard::common::PartialDateTime;
use calcard::icalendar::{
    ICalendar, ICalendarComponent, ICalendarComponentType, ICalendarEntry, ICalendarParameterName,
    ICalendarParameterValue, ICalendarParticipationStatus, ICalendarPeriod, ICalendarProperty as Property,
    ICalendarStatus, ICalendarTransparency, ICalendarValue,
};
use calcard::{Entry, Parser};
use jiff::ZonedDateTime;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use matins_config::say;
use serde::{Deserialize, Serialize};

use super::zones::Zones;
use crate::tool::one_line;

const EPOCH: DateTime = jiff::civil::datetime(1970, 1, 1, 0, 0, 0, 0);
pub(super) const DAY: i64 = 24 * 60 * 60;

/// A time as a calendar writes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Stamp {
    /// What the wall clock shows, as seconds after 1970.
    pub clock: i64,
    /// A name or a POSIX rule. Without one, it is the reader's.
    pub zone: Option<String>,
    pub is_date: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Item {
    pub uid: String,
    /// Where a CalDAV server keeps it.
    pub href: String,
    pub title: String,
    pub location: String,
    pub start: Stamp,
    pub end: Stamp,
    pub rules: Vec<String>,
    /// Further starts.
    pub added: Vec<Stamp>,
    pub removed: Vec<Stamp>,
    /// The occurrence that it stands in for, and whether for all later ones too.
    pub replaces: Option<(Stamp, bool)>,
    pub is_cancelled: bool,
    pub is_busy: bool,
    /// The addresses of those who have said no, in lower case.
    pub declined_by: Vec<String>,
}

pub(super) fn civil(clock: i64) -> DateTime {
    EPOCH.saturating_add(jiff::SignedDuration::from_secs(clock))
}

pub(super) fn clock_of(time: DateTime) -> i64 {
    time.duration_since(EPOCH).as_secs()
}

impl Stamp {
    pub fn of(time: &PartialDateTime, zone: Option<String>) -> Option<Self> {
        let read = time.to_date_time()?;
        let offset = read.offset.map(|offset| i64::from(offset.local_minus_utc()));
        let zone = offset.map(|_| "UTC".to_owned()).or(zone).filter(|_| time.hour.is_some());
        Some(Self {
            clock: read.date_time.and_utc().timestamp() - offset.unwrap_or(0),
            zone,
            is_date: time.hour.is_none(),
        })
    }

    pub fn zone(&self, readers: &TimeZone) -> TimeZone {
        self.zone
            .as_ref()
            .and_then(|zone| TimeZone::get(zone).or_else(|_| TimeZone::posix(zone)).ok())
            .unwrap_or_else(|| readers.clone())
    }

    /// A time that a change of the clock skips is moved past it, and one that it repeats is the first.
    pub fn time(&self, readers: &TimeZone) -> Option<ZonedDateTime> {
        civil(self.clock).to_zoned_datetime(self.zone(readers)).ok()
    }

    /// With no zone: one in UTC is marked as such.
    pub fn written(&self) -> PartialDateTime {
        let (time, is_utc) = (civil(self.clock), self.zone.as_deref() == Some("UTC"));
        let part = |value: i8| (!self.is_date).then_some(value as u8);
        PartialDateTime {
            year: Some(time.year() as u16),
            month: Some(time.month() as u8),
            day: Some(time.day() as u8),
            hour: part(time.hour()),
            minute: part(time.minute()),
            second: part(time.second()),
            tz_hour: is_utc.then_some(0),
            tz_minute: is_utc.then_some(0),
            tz_minus: false,
        }
    }
}

/// An error if there is none, or one breaks off.
pub(super) fn calendars(text: &str) -> Result<Vec<ICalendar>> {
    let (mut parser, mut calendars) = (Parser::new(text.trim_start_matches('\u{feff}').trim()), Vec::new());
    let is_whole = text.trim_end().rsplit('\n').take(3).any(|line| line.trim().eq_ignore_ascii_case("END:VCALENDAR"));
    loop {
        match parser.entry() {
            Entry::ICalendar(calendar) => calendars.push(calendar),
            Entry::Eof if is_whole && !calendars.is_empty() => return Ok(calendars),
            Entry::InvalidLine(_) | Entry::VCard(_) => {}
            _ => bail!(say!("calendar-damaged")),
        }
    }
}

/// Adds its events to `items`, and a clause to `flaws` for each that cannot be placed.
pub(super) fn read(text: &str, href: &str, items: &mut Vec<Item>, flaws: &mut Vec<String>) -> Result<()> {
    for calendar in calendars(text)? {
        let zones = Zones::of(&calendar);
        for event in calendar.components.iter().filter(|it| it.component_type == ICalendarComponentType::VEvent) {
            let item = Item::of(event, &zones, href);
            let unknown = event
                .property(&Property::Dtstart)
                .and_then(ICalendarEntry::tz_id)
                .filter(|name| zones.get(name).is_none());
            flaws.extend(unknown.map(|zone| say!("calendar-unknown-zone", zone = one_line(zone, 60))));
            let is_unread = event.properties(&Property::Rrule).any(|rule| match rule.values.first() {
                Some(ICalendarValue::RecurrenceRule(rule)) => rule.rscale.is_some(),
                other => other.and_then(ICalendarValue::as_text).is_some_and(|text| !text.is_empty()),
            });
            if item.is_none() || is_unread {
                flaws.push(say!("calendar-bad-event", title = text_of(event, &Property::Summary)));
            }
            items.extend(item);
        }
    }
    flaws.dedup();
    Ok(())
}

fn text_of(event: &ICalendarComponent, property: &Property) -> String {
    one_line(event.property(property).and_then(|entry| entry.values.first()?.as_text()).unwrap_or_default(), 300)
}

fn declined_by(event: &ICalendarComponent) -> Vec<String> {
    let has_declined = |entry: &&ICalendarEntry| {
        entry
            .params
            .iter()
            .any(|it| it.value == ICalendarParameterValue::Partstat(ICalendarParticipationStatus::Declined))
    };
    let addresses =
        event.properties(&Property::Attendee).filter(has_declined).filter_map(|entry| entry.values.first()?.as_text());
    addresses.map(|address| address.to_lowercase().replace("mailto:", "")).collect()
}

impl Item {
    pub fn of(event: &ICalendarComponent, zones: &Zones<'_>, href: &str) -> Option<Self> {
        let own_zone = event.property(&Property::Dtstart).and_then(ICalendarEntry::tz_id);
        let stamps =
            |property: Property| {
                let mut stamps = Vec::new();
                for entry in event.properties(&property) {
                    let times = entry.values.iter().filter_map(|value| match value {
                        ICalendarValue::Period(
                            ICalendarPeriod::Range { start, .. } | ICalendarPeriod::Duration { start, .. },
                        ) => Some(start),
                        other => other.as_partial_date_time(),
                    });
                    stamps.extend(times.filter_map(|time| {
                        Stamp::of(time, entry.tz_id().or(own_zone).and_then(|name| zones.get(name)))
                    }));
                }
                stamps
            };
        let replaced = stamps(Property::RecurrenceId).pop();
        let start = stamps(Property::Dtstart).pop().or(replaced.clone())?;
        let duration = event.property(&Property::Duration).and_then(|entry| match entry.values.first()? {
            ICalendarValue::Duration(duration) => Some(duration.as_seconds()),
            _ => None,
        });
        let mut end = stamps(Property::Dtend)
            .pop()
            .unwrap_or(Stamp { clock: start.clock + duration.unwrap_or(0), ..start.clone() });
        if start.is_date {
            end = Stamp { clock: end.clock.max(start.clock + DAY), ..start.clone() };
        }
        let is_onward =
            event.property(&Property::RecurrenceId).is_some_and(|it| it.has_parameter(&ICalendarParameterName::Range));
        let rule = |entry: &ICalendarEntry| match entry.values.first()? {
            ICalendarValue::RecurrenceRule(rule) => Some(rule.to_string()),
            _ => None,
        };
        Some(Self {
            uid: event.uid().unwrap_or_default().to_owned(),
            href: href.to_owned(),
            title: text_of(event, &Property::Summary),
            location: text_of(event, &Property::Location),
            rules: event.properties(&Property::Rrule).filter_map(rule).collect(),
            added: stamps(Property::Rdate),
            removed: stamps(Property::Exdate),
            replaces: replaced.map(|stamp| (stamp, is_onward)),
            declined_by: declined_by(event),
            is_cancelled: event.status() == Some(&ICalendarStatus::Cancelled),
            is_busy: event.transparency().map_or(!start.is_date, |it| *it == ICalendarTransparency::Opaque),
            start,
            end,
        })
    }
}
