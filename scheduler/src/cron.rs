//! Cron expressions in a time zone. croner reads them and searches the calendar; the changes of the clock are ours.

use anyhow::Result;
use croner::parser::{CronParser, Year};
use croner::{CivilDateTime, CronDateTime, CronError, Resolution, Weekday};
use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp};

const SECOND: SignedDuration = SignedDuration::from_secs(1);

#[derive(Clone, Debug)]
pub struct Cron {
    pub text: String,
    pattern: Box<croner::Cron>,
    /// It names its times of day, as opposed to a range or a rhythm.
    is_fixed: bool,
}

impl Cron {
    pub fn parse(text: &str) -> Result<Self, CronError> {
        let pattern = CronParser::builder().year(Year::Disallowed).sloppy_ranges(true).build().parse(text)?;
        let fields: Vec<_> = text.split_whitespace().collect();
        let is_fixed = !text.eq_ignore_ascii_case("@hourly")
            && fields.iter().rev().skip(3).all(|field| !field.contains(['*', '?', '-', '/']));
        Ok(Self { text: fields.join(" "), pattern: Box::new(pattern), is_fixed })
    }

    pub fn describe(&self) -> String {
        self.pattern.describe().trim_end_matches('.').to_owned()
    }

    /// A time that the clock skips is due at the change. A fixed time that it repeats is due the first time only.
    pub fn after(&self, mut from: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        from = Timestamp::from_second(from.as_second() - i64::from(from.subsec_nanosecond() < 0)).ok()?;
        loop {
            let offset = zone.to_offset(from.checked_add(SECOND).ok()?);
            let change = zone.following(from).next().map(|change| (change.timestamp(), change.offset()));
            let is_changing = change.is_some_and(|(at, _)| at == from + SECOND);
            // Just before a jump forward, the search begins in the time that is skipped.
            let start = if is_changing { zone.to_offset(from).min(offset) } else { offset }.to_datetime(from);
            let Wall(wall) = self.pattern.find_next_occurrence(&Wall(start), false).ok()?;
            let time = offset.to_timestamp(wall).ok()?.max(from + SECOND);
            let next_change = zone.following(from + SECOND).next().map(|change| change.timestamp());
            let is_repeat = matches!(zone.to_ambiguous_timestamp(wall).offset(), AmbiguousOffset::Fold { after, .. } if after == offset);
            from = match next_change {
                Some(change) if change <= time => change - SECOND,
                _ if is_repeat && self.is_fixed => time,
                _ => return Some(time),
            };
        }
    }
}

/// What a wall clock shows.
#[derive(Clone)]
struct Wall(DateTime);

impl CronDateTime for Wall {
    fn to_civil(&self) -> CivilDateTime {
        let Self(it) = self;
        let [month, day, hour, minute, second] =
            [it.month(), it.day(), it.hour(), it.minute(), it.second()].map(|part| part as u32);
        CivilDateTime::from_ymd_hms_opt(it.year().into(), month, day, hour, minute, second).expect("a valid time")
    }

    fn civil_weekday(&self) -> Weekday {
        Weekday::from_days_from_sunday(self.0.weekday().to_sunday_zero_offset() as u32)
    }

    fn resolve_civil(&self, it: CivilDateTime) -> Result<Resolution<Self>, CronError> {
        let [month, day, hour, minute, second] =
            [it.month(), it.day(), it.hour(), it.minute(), it.second()].map(|part| part as i8);
        let time = DateTime::new(it.year() as i16, month, day, hour, minute, second, 0);
        time.map(|time| Resolution::Single(Self(time))).map_err(|_| CronError::InvalidDate)
    }

    fn checked_add_seconds(&self, seconds: i64) -> Option<Self> {
        self.0.checked_add(SignedDuration::from_secs(seconds)).ok().map(Self)
    }

    fn cmp_instant(&self, other: &Self) -> std::cmp::Ordering {
        self.0.cmp(&other.0)
    }
}
