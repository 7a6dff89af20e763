//! Decides what the parts of a time mean together, or asks.

use anyhow::{Context, Result, bail, ensure};
use jiff::civil::{Date, Time};
use jiff::{ToSpan, ZonedDateTime};
use matins_config::say;
use matins_store::Millis;

use super::parts::{Clock, Day, Parts, Repeat};
use crate::cron::Cron;
use crate::{Timing, local_time};

const NIGHT: i8 = 20;
/// An hour before this with no am or pm is as likely to be in the afternoon.
const FIRST_LIKELY_HOUR: i8 = 7;
/// Far enough for the next 29 February.
const DAYS_SEARCHED: usize = 8 * 366;

impl Parts {
    pub(super) fn resolve(&self, now: &ZonedDateTime) -> Result<Timing> {
        let unclear = || say!("when-not-understood");
        let has_time = self.clock.is_some() || self.part_of_day.is_some();
        let is_alone = !has_time && self.day.is_none() && self.weekdays.is_none();
        let time = match (self.span, self.repeat) {
            (None, Some(Repeat::Interval(length))) if is_alone => return Ok(Timing::Every(length)),
            (None, Some(repeat)) => return self.recurring(repeat, now),
            (Some(span), None) if is_alone => now.checked_add(span).ok().with_context(unclear)?,
            (Some(span), None) => {
                let is_days = span.get_hours() == 0 && span.get_minutes() == 0 && span.get_seconds() == 0;
                ensure!(is_days && !self.names_a_day(), unclear());
                self.on(now.date().checked_add(span).ok().with_context(unclear)?, now)?
            }
            (None, None) => self.single(now)?,
            (Some(_), Some(_)) => bail!(unclear()),
        };
        let at = Millis(time.timestamp().as_millisecond());
        ensure!(time > *now, say!("when-past", time = local_time(at, now.time_zone())));
        Ok(Timing::At(at))
    }

    /// The time of day, and whether it falls in the night after the day that is named.
    fn time(&self) -> Result<(Time, bool)> {
        let of_part = self.part_of_day.map(|hour| Clock { hour, minute: 0, second: 0, is_certain: true });
        let clock = self.clock.or(of_part).with_context(|| say!("when-no-time"))?;
        let either = || either(clock);
        let hour = match (self.part_of_day, clock.hour) {
            (Some(NIGHT), 12) if !clock.is_certain => 24,
            (Some(NIGHT), hour @ ..=4) => hour + 24,
            (Some(part), hour @ ..=11) if part > 12 && !clock.is_certain => hour + 12,
            (Some(part), hour) if (part > 12) != (hour >= 12) => bail!(either()),
            (None, ..FIRST_LIKELY_HOUR) if !clock.is_certain => bail!(either()),
            (_, hour) => hour,
        };
        let time = Time::new(hour % 24, clock.minute, clock.second, 0).ok().filter(|_| clock.hour <= 24);
        Ok((time.with_context(|| say!("when-impossible"))?, hour >= 24))
    }

    fn on(&self, date: Date, now: &ZonedDateTime) -> Result<ZonedDateTime> {
        let (time, is_after_midnight) = self.time()?;
        Ok(date
            .checked_add(i64::from(is_after_midnight).days())?
            .to_datetime(time)
            .to_zoned_datetime(now.time_zone().clone())?)
    }

    fn single(&self, now: &ZonedDateTime) -> Result<ZonedDateTime> {
        let (today, ahead) = (now.date(), |date| self.on(date, now).is_ok_and(|time| time > *now));
        let first = |fits: &dyn Fn(Date) -> bool| {
            today.series(1.day()).take(DAYS_SEARCHED).find(|date| fits(*date) && ahead(*date))
        };
        let on_weekday =
            |date: Date| self.weekdays.as_ref().is_none_or(|days| days[..] == [date.weekday().to_sunday_zero_offset()]);
        let which = |a: Date, b: Date| {
            say!("when-which-day", first = a.strftime("%a %-d %B"), second = b.strftime("%a %-d %B"))
        };
        let dated = |year: Option<i16>, month: Option<i8>, day| match year.zip(month) {
            Some((year, month)) => Date::new(year, month, day).ok(),
            None => first(&|date| date.day() == day && month.is_none_or(|month| date.month() == month)),
        };
        let (_, is_after_midnight) = self.time()?;
        let date = match self.day {
            // Said in the small hours, "tonight" is the night that is under way.
            Some(Day::Ahead(0)) if is_after_midnight && ahead(today.yesterday()?) => today.yesterday().ok(),
            Some(Day::Ahead(days)) => today.checked_add(days.days()).ok(),
            Some(Day::Date(year, month, day)) => dated(year, month, day),
            Some(Day::Numbers(a, b, year)) => match (dated(year, Some(a), b), dated(year, Some(b), a)) {
                (Some(one), Some(other)) if one != other => bail!(which(one, other)),
                (one, other) => one.or(other),
            },
            None => {
                let date = first(&|date| on_weekday(date) && !(self.is_next && date == today))
                    .with_context(|| say!("when-not-understood"))?;
                ensure!(
                    !self.is_next || date.iso_week_date().week() != today.iso_week_date().week(),
                    which(date, date.checked_add(7.days())?)
                );
                // Today's evening comes before tomorrow's morning.
                if let Some(clock) = self
                    .clock
                    .filter(|clock| !clock.is_certain && self.part_of_day.is_none() && self.weekdays.is_none())
                {
                    ensure!(
                        date == today || (clock.hour + 12, clock.minute) <= (now.hour(), now.minute()),
                        either(clock)
                    );
                }
                Some(date)
            }
        };
        let date = date.with_context(|| say!("when-impossible"))?;
        ensure!(on_weekday(date), say!("when-other-weekday", date = date.strftime("%A %-d %B %Y")));
        self.on(date, now)
    }

    fn recurring(&self, repeat: Repeat, now: &ZonedDateTime) -> Result<Timing> {
        let all = || "*".to_owned();
        let ((time, is_after_midnight), weekdays) = (self.time()?, self.weekdays.as_ref());
        let listed = |days: &Vec<i8>| {
            days.iter().map(|day| ((day + i8::from(is_after_midnight)) % 7).to_string()).collect::<Vec<_>>().join(",")
        };
        let (day, month, weekday) = match (repeat, self.day, weekdays) {
            (Repeat::Days, None, None) => (all(), all(), all()),
            (Repeat::Weeks, None, Some(days)) => (all(), all(), listed(days)),
            (Repeat::Months, Some(Day::Date(None, None, 31)), None) => ("L".to_owned(), all(), all()),
            (Repeat::Months, Some(Day::Date(None, None, 29 | 30)), None) => bail!(say!("when-short-month")),
            (Repeat::Months, Some(Day::Date(None, None, day)), None) => (day.to_string(), all(), all()),
            (Repeat::Years, Some(Day::Date(None, Some(month), day)), None) => {
                (day.to_string(), month.to_string(), all())
            }
            _ => bail!(say!("when-which-days")),
        };
        let second = if time.second() > 0 { format!("{} ", time.second()) } else { String::new() };
        let cron = Cron::parse(&format!("{second}{} {} {day} {month} {weekday}", time.minute(), time.hour())).ok();
        let cron = cron.filter(|cron| cron.after(now.timestamp(), now.time_zone()).is_some());
        Ok(Timing::Cron(cron.with_context(|| say!("when-impossible"))?, now.time_zone().clone()))
    }
}

fn either(Clock { hour, minute, .. }: Clock) -> String {
    let [early, late] = [0, 12].map(|half| format!("{:02}:{minute:02}", hour % 12 + half));
    say!("when-which-half", early = early, late = late)
}
