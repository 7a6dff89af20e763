//! What a calendar's names for time zones stand for.

use calcard::icalendar::timezone::TzResolver;
use calcard::icalendar::{
    ICalendar, ICalendarComponent, ICalendarComponentType, ICalendarProperty as Property, ICalendarValue,
};
use jiff::tz::TimeZone;

pub(super) struct Zones<'a> {
    calendar: &'a ICalendar,
    /// It knows IANA's names and Outlook's.
    names: TzResolver<&'a str>,
}

impl<'a> Zones<'a> {
    pub fn of(calendar: &'a ICalendar) -> Self {
        Self { calendar, names: calendar.build_tz_resolver() }
    }

    /// An IANA name, or else the calendar's own definition as a POSIX rule.
    pub fn get(&self, name: &str) -> Option<String> {
        let known = self.names.resolve(name).and_then(|zone| zone.name()).filter(|name| TimeZone::get(name).is_ok());
        known.map(String::from).or_else(|| self.defined(name))
    }

    fn defined(&self, name: &str) -> Option<String> {
        let zone = self
            .calendar
            .timezones()
            .find(|zone| first(zone, &Property::Tzid).and_then(ICalendarValue::as_text) == Some(name))?;
        let parts = || zone.component_ids.iter().rev().filter_map(|id| self.calendar.component_by_id(*id));
        let part = |kind| parts().find(|part| part.component_type == kind);
        let (standard, daylight) = (part(ICalendarComponentType::Standard)?, part(ICalendarComponentType::Daylight));
        let summer = daylight
            .and_then(|daylight| Some(format!("DST{},{},{}", offset(daylight)?, change(daylight)?, change(standard)?)));
        Some(format!("STD{}{}", offset(standard)?, summer.unwrap_or_default()))
    }
}

fn first<'a>(component: &'a ICalendarComponent, property: &Property) -> Option<&'a ICalendarValue> {
    component.property(property)?.values.first()
}

/// POSIX counts westward.
fn offset(part: &ICalendarComponent) -> Option<String> {
    let offset = first(part, &Property::Tzoffsetto)?.as_partial_date_time()?;
    Some(format!("{}{}:{:02}", if offset.tz_minus { "" } else { "-" }, offset.tz_hour?, offset.tz_minute.unwrap_or(0)))
}

fn change(part: &ICalendarComponent) -> Option<String> {
    let ICalendarValue::RecurrenceRule(rule) = first(part, &Property::Rrule)? else { return None };
    let (day, hour) = (rule.byday.first()?, first(part, &Property::Dtstart)?.as_partial_date_time()?.hour?);
    let (week, weekday) =
        (day.ordwk.filter(|week| *week > 0).unwrap_or(5), chrono::Weekday::from(day.weekday).num_days_from_sunday());
    Some(format!("M{}.{week}.{weekday}/{hour}", rule.bymonth.first()?.month()))
}
