//! The events within a stretch of time.
//!
//! calcard expands each rule on the wall clock. Zones and exceptions are applied here, because its own expansion takes
//! UNTIL for local time, loses times at a change of the clock, and matches moved events by SEQUENCE.

use std::collections::HashMap;
use std::ops::Range;

use calcard::common::IanaParse;
use calcard::common::timezone::Tz;
use calcard::icalendar::{
    ICalendar, ICalendarDay, ICalendarFrequency, ICalendarProperty as Property, ICalendarRecurrenceRule,
    ICalendarValue, ICalendarWeekday,
};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::Event;
use super::item::{DAY, Item, Stamp, clock_of};

/// Of one rule, within one stretch.
const MOST_OCCURRENCES: usize = 100_000;

pub(super) fn within(items: &[Item], calendar: &str, stretch: &Range<Timestamp>, zone: &TimeZone) -> Vec<Event> {
    let mut changes = HashMap::<&str, Vec<&Item>>::new();
    for item in items.iter().filter(|item| item.replaces.is_some() && !item.uid.is_empty()) {
        changes.entry(&item.uid).or_default().push(item);
    }
    let mut events = Vec::new();
    for item in items {
        let changes = changes.get(&*item.uid).filter(|_| item.replaces.is_none()).map_or(&[][..], Vec::as_slice);
        let onward = || {
            changes
                .iter()
                .filter_map(|it| it.replaces.as_ref().filter(|(_, is_onward)| *is_onward).map(|(from, _)| (from, *it)))
        };
        // No zone is as much as a day from UTC.
        let reach = DAY + onward().map(|(from, it)| (it.start.clock - from.clock).abs()).max().unwrap_or(0);
        let clocks = stretch.start.as_second() - reach - (item.end.clock - item.start.clock).max(0)
            ..stretch.end.as_second() + reach;
        let is_series = !item.rules.is_empty() || !item.added.is_empty();
        let gone = || item.removed.iter().chain(changes.iter().filter_map(|it| Some(&it.replaces.as_ref()?.0)));
        for start in starts(item, &clocks, zone).into_iter().filter(|start| !gone().any(|it| is_same(it, start, zone)))
        {
            let change =
                onward().filter(|(from, _)| from.time(zone) < start.time(zone)).max_by_key(|(from, _)| from.clock);
            let (shift, shown) = change.map_or((0, item), |(from, it)| (it.start.clock - from.clock, it));
            let occurrence = item.replaces.clone().map(|(stamp, _)| stamp).or_else(|| is_series.then(|| start.clone()));
            events.extend(
                event(shown, Stamp { clock: start.clock + shift, ..start }, zone).map(|it| Event { occurrence, ..it }),
            );
        }
    }
    events.retain(|it| {
        it.start.timestamp() < stretch.end
            && (it.end.timestamp() > stretch.start || it.start.timestamp() >= stretch.start)
    });
    events.iter_mut().for_each(|event| calendar.clone_into(&mut event.calendar));
    events
}

pub(super) fn is_same(one: &Stamp, other: &Stamp, zone: &TimeZone) -> bool {
    if one.is_date || other.is_date {
        return one.clock.div_euclid(DAY) == other.clock.div_euclid(DAY);
    }
    (one.clock - other.clock).abs() <= 2 * DAY && one.time(zone) == other.time(zone)
}

fn event(item: &Item, start: Stamp, zone: &TimeZone) -> Option<Event> {
    let end = match item.start.is_date {
        true => Stamp { clock: start.clock + item.end.clock - item.start.clock, ..start.clone() }.time(zone)?,
        false => start
            .time(zone)?
            .checked_add(item.end.time(zone)?.duration_since(&item.start.time(zone)?).max(SignedDuration::ZERO))
            .ok()?,
    };
    (!item.is_cancelled).then_some(Event {
        title: item.title.clone(),
        location: item.location.clone(),
        start: start.time(zone)?.with_time_zone(zone.clone()),
        end: end.with_time_zone(zone.clone()),
        is_all_day: item.start.is_date,
        is_busy: item.is_busy,
        calendar: String::new(),
        uid: item.uid.clone(),
        href: item.href.clone(),
        occurrence: None,
    })
}

fn starts(item: &Item, clocks: &Range<i64>, zone: &TimeZone) -> Vec<Stamp> {
    let mut own = Vec::from_iter(item.rules.is_empty().then_some(item.start.clock));
    for rule in item.rules.iter().filter(|_| item.start.clock < clocks.end) {
        own.extend(expanded(rule, &item.start, clocks, zone).unwrap_or_else(|| vec![item.start.clock]));
    }
    own.retain(|clock| clocks.contains(clock));
    own.sort_unstable();
    own.dedup();
    let mut starts = Vec::from_iter(own.into_iter().map(|clock| Stamp { clock, ..item.start.clone() }));
    for added in item.added.iter().filter(|added| clocks.contains(&added.clock)) {
        starts.extend(starts.iter().all(|known| !is_same(known, added, zone)).then(|| added.clone()));
    }
    starts
}

/// `None` if the rule makes no sense.
fn expanded(rule: &str, start: &Stamp, clocks: &Range<i64>, zone: &TimeZone) -> Option<Vec<i64>> {
    let mut calendar = ICalendar::parse(format!("BEGIN:VEVENT\nRRULE:{rule}\nEND:VEVENT\n")).ok()?;
    let event = calendar.components.first_mut()?;
    let ICalendarValue::RecurrenceRule(rule) = event.entries.first_mut()?.values.first_mut()? else { return None };
    let until = match rule.until.as_ref().and_then(|until| Stamp::of(until, None)) {
        Some(until) if until.is_date => until.clock + DAY - 1,
        Some(until) if until.zone.is_some() && !start.is_date => {
            clock_of(until.time(zone)?.with_time_zone(start.zone(zone)).datetime())
        }
        until => until.map_or(i64::MAX, |until| until.clock),
    };
    complete(rule, start)?;
    // calcard counts BYSETPOS from the start of the series instead of the start of its week.
    let counts_in_week = rule.freq == ICalendarFrequency::Weekly && !rule.bysetpos.is_empty();
    // A series that began years ago is taken up a whole number of its rounds later.
    let unit = match rule.freq {
        ICalendarFrequency::Monthly | ICalendarFrequency::Yearly => None,
        ICalendarFrequency::Weekly => Some(7 * DAY),
        _ => Some(DAY),
    };
    let round = unit.map_or(0, |unit| unit * i64::from(rule.interval.unwrap_or(1).max(1)));
    let skipped = if round > 0 && rule.count.is_none() { ((clocks.start - start.clock) / round - 1).max(0) } else { 0 };
    let first = start.clock + (skipped - i64::from(counts_in_week)) * round;
    let count = rule.count.take_if(|_| counts_in_week).map_or(usize::MAX, |count| count as usize);
    if until < clocks.start.max(first) {
        return Some(Vec::from_iter((until < start.clock).then_some(start.clock)));
    }
    let floating = |clock| Stamp { clock, zone: None, is_date: false }.written();
    rule.until = Some(floating(until.min(clocks.end)));
    event.add_property(Property::Dtstart, ICalendarValue::PartialDateTime(Box::new(floating(first))));
    let expansion = calendar.expand_dates(Tz::Floating, MOST_OCCURRENCES);
    let clocks = expansion.events.iter().map(|it| it.start.naive_local().and_utc().timestamp());
    expansion.errors.is_empty().then(|| clocks.filter(|clock| *clock >= start.clock).take(count).collect())
}

/// What a rule leaves out is taken from its start, and a series of days has no times (RFC 5545, 3.3.10).
fn complete(rule: &mut ICalendarRecurrenceRule, start: &Stamp) -> Option<()> {
    let day = Timestamp::from_second(start.clock).ok()?.to_zoned_datetime(TimeZone::UTC);
    if start.is_date {
        (rule.byhour, rule.byminute, rule.bysecond) = Default::default();
    }
    if !rule.byweekno.is_empty() && rule.byday.is_empty() && rule.bymonthday.is_empty() && rule.byyearday.is_empty() {
        let weekday = ICalendarWeekday::parse(day.strftime("%a").to_string().as_bytes().get(..2)?)?;
        rule.byday.push(ICalendarDay { ordwk: None, weekday });
    }
    Some(())
}
