//! The time that a query is about: "last March", "on 7 July 2023", "yesterday", "2023년 5월".

use std::ops::Range;

use jiff::civil::{Date, Weekday};
use jiff::{Span, ToSpan, ZonedDateTime};
use matins_store::Millis;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const NUMBERS: [&str; 10] = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
/// A month or day with no year means it in any of this many.
const YEARS_BACK: i16 = 30;
/// People talk about a day for some time after it.
const AFTERMATH_MS: i64 = 7 * 24 * 60 * 60 * 1000;

type Days = (Date, Span);

#[derive(Debug)]
pub(super) struct When {
    /// The words that said it.
    pub phrase: String,
    /// Latest first.
    pub ranges: Vec<Range<Millis>>,
}

impl When {
    pub(super) fn find(text: &str, now: &ZonedDateTime) -> Option<Self> {
        let spaced = text
            .to_lowercase()
            .replace(['年', '년'], " year ")
            .replace(['月', '월'], " month ")
            .replace(['日', '일'], " day ");
        let tokens: Vec<_> = spaced
            .split(|character: char| !character.is_ascii_alphanumeric() && character != '-')
            .filter(|token| !token.is_empty())
            .collect();
        let (length, at, spans) = (0..tokens.len())
            .find_map(|at| phrase(&tokens[at..], now.date()).map(|(length, spans)| (length, at, spans)))?;
        let start = |date: Date| {
            Some(Millis(date.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp().as_millisecond()))
        };
        let ranges: Vec<_> = spans
            .into_iter()
            .filter_map(|(date, span)| Some(start(date)?..start(date.checked_add(span).ok()?)?))
            .collect();
        (!ranges.is_empty()).then(|| Self { phrase: tokens[at..at + length].join(" "), ranges })
    }

    /// 1 if any of `span` is within the time.
    pub(super) fn overlap(&self, span: Range<Millis>) -> f32 {
        f32::from(self.ranges.iter().any(|range| range.start < span.end && span.start < range.end))
    }

    /// 1 within the time, and a half just after it.
    pub(super) fn fit(&self, time: Millis) -> f32 {
        let fit = |range: &Range<Millis>| {
            if range.contains(&time) {
                1.0
            } else if (0..AFTERMATH_MS).contains(&(time.0 - range.end.0)) {
                0.5
            } else {
                0.0
            }
        };
        self.ranges.iter().map(fit).fold(0.0, f32::max)
    }
}

/// The phrase that `tokens` begin with: how many tokens it takes, and the days that it can mean.
fn phrase(tokens: &[&str], today: Date) -> Option<(usize, Vec<Days>)> {
    let one = |length, days: Option<Days>| Some((length, vec![days?]));
    match tokens {
        ["today" | "tonight", ..] => one(1, Some((today, 1.day()))),
        ["yesterday", ..] => one(1, ago("day", 1, today)),
        ["last", "night", ..] => one(2, ago("day", 1, today)),
        ["this", unit @ ("week" | "month" | "year"), ..] => one(2, ago(unit, 0, today)),
        ["last", unit @ ("week" | "weekend" | "month" | "year"), ..] => one(2, ago(unit, 1, today)),
        [count, unit, "ago", ..] => one(3, ago(unit.trim_end_matches('s'), number(count)?, today)),
        ["last" | "on", day, ..] if WEEKDAYS.contains(day) => {
            let weekday =
                Weekday::from_monday_zero_offset(WEEKDAYS.iter().position(|known| known == day)? as i8).ok()?;
            one(2, Some((today.nth_weekday(-1, weekday).ok()?, 1.day())))
        }
        ["last", name, ..] => {
            let month = month(name)?;
            one(2, days(today.year() - i16::from(month >= today.month()), month, None))
        }
        _ => calendar(tokens, today),
    }
}

fn calendar(tokens: &[&str], today: Date) -> Option<(usize, Vec<Days>)> {
    let at = |place: usize| tokens.get(place).copied().unwrap_or_default();
    if let Ok(date) = at(0).parse::<Date>().map(|date| at(0).contains('-').then_some(date)) {
        return Some((1, vec![(date?, 1.day())]));
    }
    let (mut length, month, day, mut in_year) =
        if let (Some(in_year), "year", Some(month), "month") = (year(at(0)), at(1), day(at(2)), at(3)) {
            let day = day(at(4)).filter(|_| at(5) == "day");
            (if day.is_some() { 6 } else { 4 }, month, day, Some(in_year))
        } else if let (Some(day), Some((length, month))) = (
            day(at(0)),
            month(at(1)).map(|month| (2, month)).or(month(at(2)).filter(|_| at(1) == "of").map(|month| (3, month))),
        ) {
            (length, month, Some(day), None)
        } else if let (Some(month), Some(day)) = (month(at(0)), day(at(1))) {
            (2, month, Some(day), None)
        } else if let (Some(month), Some(_)) = (month(at(0)), year(at(1))) {
            (1, month, None, None)
        } else if ["in", "during", "of", "from", "this", "early", "late"].contains(&at(0)) && day(at(2)).is_none() {
            // Alone, "may" and "march" are verbs.
            match (month(at(1)), year(at(1))) {
                (Some(month), _) => (2, month, None, None),
                (_, in_year) => return Some((2, vec![(Date::new(in_year?, 1, 1).ok()?, 1.year())])),
            }
        } else {
            return None;
        };
    if in_year.is_none() {
        in_year = year(at(length));
        length += usize::from(in_year.is_some());
    }
    let years = in_year.map_or(today.year() - YEARS_BACK..=today.year(), |year| year..=year);
    Some((
        length,
        years
            .rev()
            .filter_map(|year| days(year, month, day))
            .filter(|(first, _)| in_year.is_some() || *first <= today)
            .collect(),
    ))
}

fn ago(unit: &str, count: i64, today: Date) -> Option<Days> {
    let monday = today.checked_sub(i64::from(today.weekday().to_monday_zero_offset()).days()).ok()?;
    let (start, step, length) = match unit {
        "day" => (today, 1.day(), 1.day()),
        "week" => (monday, 1.week(), 1.week()),
        "weekend" => (monday.checked_add(5.days()).ok()?, 1.week(), 2.days()),
        "month" => (today.first_of_month(), 1.month(), 1.month()),
        "year" => (today.first_of_year(), 1.year(), 1.year()),
        _ => return None,
    };
    Some((start.checked_sub(step.checked_mul(count).ok()?).ok()?, length))
}

fn days(year: i16, month: i8, day: Option<i8>) -> Option<Days> {
    Some((Date::new(year, month, day.unwrap_or(1)).ok()?, if day.is_some() { 1.day() } else { 1.month() }))
}

fn number(token: &str) -> Option<i64> {
    let spelt = NUMBERS.iter().position(|number| *number == token).map(|at| at as i64 + 1);
    spelt.or((token == "a").then_some(1)).or(token.parse::<u16>().ok().map(i64::from))
}

fn month(token: &str) -> Option<i8> {
    MONTHS
        .iter()
        .position(|month| *month == token || matches!(token.len(), 3 | 4) && month.starts_with(token))
        .map(|at| at as i8 + 1)
}

fn day(token: &str) -> Option<i8> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|suffix| token.strip_suffix(suffix)).unwrap_or(token);
    digits.parse().ok().filter(|day| (1..=31).contains(day))
}

fn year(token: &str) -> Option<i16> {
    token.parse().ok().filter(|year| (1970..2200).contains(year))
}
