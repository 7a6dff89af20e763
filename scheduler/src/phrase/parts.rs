//! Reads the parts of a time, in any order, without yet deciding what they mean together.

use std::sync::LazyLock;
use std::time::Duration;

use regex::{Captures, Regex};

const NUMBERS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
    sixteen seventeen eighteen nineteen twenty";
const TENS: [&str; 4] = ["twenty", "thirty", "forty", "fifty"];
const WEEKDAY: &str = r"(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?)(?:day)?";
const MONTH: &str = r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?";
const UNIT: &str = r"s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?|months?|years?";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Day {
    /// That many days from today.
    Ahead(i64),
    /// The year, the month and the day.
    Date(Option<i16>, Option<i8>, i8),
    /// Its first two numbers may be a day and a month in either order.
    Numbers(i8, i8, Option<i16>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Clock {
    pub hour: i8,
    pub minute: i8,
    pub second: i8,
    /// It cannot be on the other side of noon.
    pub is_certain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Repeat {
    Days,
    Weeks,
    Months,
    Years,
    Interval(Duration),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Parts {
    pub span: Option<jiff::Span>,
    pub day: Option<Day>,
    /// From 0 for Sunday.
    pub weekdays: Option<Vec<i8>>,
    pub is_next: bool,
    pub repeat: Option<Repeat>,
    pub clock: Option<Clock>,
    /// The hour that "morning" or "evening" stands for.
    pub part_of_day: Option<i8>,
}

type Reading = fn(&mut Parts, &Captures<'_>) -> Option<()>;

/// Each pattern is tried at the start of what is left.
static PATTERNS: LazyLock<Vec<(Regex, Reading)>> = LazyLock::new(|| {
    let length = format!(r"(?:\d+(?:\.\d+)? ?(?:{UNIT})(?: and | ?))+");
    let (ordinal, year) = (r"(\d\d?)(?:st|nd|rd|th)?", r"(?: (20\d\d))?");
    let patterns: [(String, Reading); _] = [
        (format!("(?:in|after) ({length})(?:from now|time)?|({length})(?:from now|later)"), |parts, found| {
            once(&mut parts.span, length_of(found.get(1).or(found.get(2))?.as_str())?)
        }),
        ("(?:every|each) (weekday|workday|weekend)|(weekday|workday|weekend)s".into(), |parts, found| {
            once(&mut parts.weekdays, if found[0].contains("end") { vec![0, 6] } else { (1..=5).collect() })?;
            once(&mut parts.repeat, Repeat::Weeks)
        }),
        (format!("(?:(every|each|next|this) )?({WEEKDAY}s?(?: (?:and )?{WEEKDAY}s?)*)"), |parts, found| {
            let days = found[2].split(' ').filter_map(|day| position("sun mon tue wed thu fri sat", day.get(..3)?));
            once(&mut parts.weekdays, days.collect())?;
            let word = found.get(1).map_or("", |word| word.as_str());
            parts.is_next = word == "next";
            let repeats = word.starts_with('e') || found[2].ends_with("days");
            if repeats && parts.repeat != Some(Repeat::Weeks) { once(&mut parts.repeat, Repeat::Weeks) } else { Some(()) }
        }),
        ("(?:every|each) ?(day|week|month|year|morning|afternoon|evening|night)|(daily|weekly|monthly|yearly|annually)".into(), |parts, found| {
            let word = found.get(1).or(found.get(2))?.as_str();
            parts.part_of_day = part_of_day(word).or(parts.part_of_day);
            let repeat = match &word[..3] {
                "wee" => Repeat::Weeks,
                "mon" => Repeat::Months,
                "yea" | "ann" => Repeat::Years,
                _ => Repeat::Days,
            };
            once(&mut parts.repeat, repeat)
        }),
        (format!("(?:every|each) (?:({length})|(second|minute|hour))|hourly"), |parts, found| {
            let text = found.get(1).map_or(format!("1 {}", found.get(2).map_or("hour", |it| it.as_str())), |it| it.as_str().to_owned());
            once(&mut parts.repeat, Repeat::Interval(text.replace("and ", "").parse::<matins_config::Span>().ok()?.0))
        }),
        ("(?:the )?day after tomorrow|tomorrow|tmrw|today".into(), |parts, found| {
            once(&mut parts.day, Day::Ahead(i64::from(&found[0] != "today") + i64::from(found[0].contains("after"))))
        }),
        ("(this |to|in the )?(morning|afternoon|evening|night)".into(), |parts, found| {
            if found.get(1).is_some_and(|word| word.as_str() != "in the ") {
                once(&mut parts.day, Day::Ahead(0))?;
            }
            once(&mut parts.part_of_day, part_of_day(&found[2])?)
        }),
        (r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)".into(), |parts, found| {
            once(&mut parts.day, Day::Date(number(found, 1), number(found, 2), number(found, 3)?))
        }),
        (r"(\d\d?)/(\d\d?)(?:/(\d{4}|\d\d))?|(\d\d?)\.(\d\d?)\.(\d{4})".into(), |parts, found| {
            let year = number::<i16>(found, 3).map(|year| 2000 + year % 2000);
            let day = match number(found, 1) {
                Some(first) => Day::Numbers(first, number(found, 2)?, year),
                None => Day::Date(number(found, 6), number(found, 5), number(found, 4)?),
            };
            once(&mut parts.day, day)
        }),
        (format!("(?:the )?{ordinal} (?:of )?({MONTH}){year}"), |parts, found| {
            once(&mut parts.day, Day::Date(number(found, 3), month(&found[2]), number(found, 1)?))
        }),
        (format!("({MONTH}) (?:the )?{ordinal}{year}"), |parts, found| {
            once(&mut parts.day, Day::Date(number(found, 3), month(&found[1]), number(found, 2)?))
        }),
        (r"(?:the )?(\d\d?)(?:st|nd|rd|th)(?: of)?".into(), |parts, found| once(&mut parts.day, Day::Date(None, None, number(found, 1)?))),
        ("(?:at )?(?:12 )?(noon|midday|midnight)".into(), |parts, found| {
            once(&mut parts.clock, Clock { hour: if &found[1] == "midnight" { 24 } else { 12 }, minute: 0, second: 0, is_certain: true })
        }),
        (r"(at |around )?(?:(half|quarter|\d\d?)(?: min\w*)? (past|to) )?(\d\d?)(?:[:.](\d\d)(?::(\d\d))?)?(?: ?(o'?clock))?(?: ?([ap])m?)?".into(), clock),
        ("on".into(), |_, _| Some(())),
    ];
    patterns
        .map(|(pattern, reading)| {
            (Regex::new(&format!("(?-u)^(?:{pattern})(?: |$)")).expect("a fixed pattern"), reading)
        })
        .into()
});

impl Parts {
    /// `None` unless every word is a part of one time.
    pub fn of(text: &str) -> Option<Self> {
        let (text, mut parts) = (normal(Some(text).filter(|text| text.len() <= super::LONGEST)?), Self::default());
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let (length, reading, pattern) =
                PATTERNS.iter().find_map(|(it, reading)| Some((it.find(rest)?.len(), reading, it)))?;
            reading(&mut parts, &pattern.captures(rest[..length].trim_end())?)?;
            rest = &rest[length..];
        }
        (parts.has_clock() || parts.names_a_day() || parts.part_of_day.is_some())
            .then_some(parts)
            .filter(|_| !text.ends_with(" on"))
    }

    pub fn has_clock(&self) -> bool {
        self.clock.is_some() || self.is_span() || matches!(self.repeat, Some(Repeat::Interval(_)))
    }

    pub fn is_span(&self) -> bool {
        self.span.is_some()
    }

    pub fn names_a_day(&self) -> bool {
        self.day.is_some() || self.weekdays.is_some() || self.repeat.is_some()
    }
}

fn clock(parts: &mut Parts, found: &Captures<'_>) -> Option<()> {
    // A number alone is no time.
    [1, 3, 5, 7, 8].into_iter().find_map(|group| found.get(group))?;
    let (mut hour, mut minute): (i8, i8) = (number(found, 4)?, number(found, 5).unwrap_or(0));
    let half = found.get(8).map(|half| half.as_str());
    let is_certain = half.is_some() || hour > 12 || found[4].starts_with('0');
    if let Some(half) = half.filter(|_| hour <= 12) {
        hour = hour % 12 + if half == "p" { 12 } else { 0 };
    } else if half == Some("a") {
        return None;
    }
    if let Some(amount) = found.get(2) {
        minute = position("quarter half", amount.as_str()).map(|at| 15 * (at + 1)).or(number(found, 2))?;
        if &found[3] == "to" {
            (hour, minute) = (if hour == 1 && !is_certain { 12 } else { (hour + 23) % 24 }, 60 - minute);
        }
    }
    once(&mut parts.clock, Clock { hour, minute, second: number(found, 6).unwrap_or(0), is_certain })
}

/// In lower case, with numbers as digits and no commas.
fn normal(text: &str) -> String {
    static ISO: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([0-9])t([0-9])").expect("a fixed pattern"));
    let text =
        text.to_lowercase().replace([',', '!'], " ").replace('’', "'").replace("a.m.", "am").replace("p.m.", "pm");
    let text =
        text.replace("an hour and a half", "90 min").replace("half an hour", "30 min").replace("a quarter", "quarter");
    let (text, mut words) = (ISO.replace(&text, "$1 $2").replace("ty-", "ty "), Vec::<String>::new());
    let mut tens = None;
    for word in text.trim_end_matches(['.', ':', ' ']).split_whitespace() {
        let ten = TENS.iter().position(|ten| *ten == word).map(|at| 20 + 10 * at as i8);
        match (
            ten.or(position(NUMBERS, word)).or(["a", "an"].contains(&word).then_some(1)),
            std::mem::replace(&mut tens, ten),
        ) {
            (Some(ones @ 1..=9), Some(tens)) => {
                words.last_mut().into_iter().for_each(|last| *last = (tens + ones).to_string())
            }
            (number, _) => words.push(number.map_or(word.to_owned(), |number| number.to_string())),
        }
    }
    static BARE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^([0-9]{1,2} (?:in the|tonight))").expect("a fixed pattern"));
    BARE.replace(&words.join(" "), "at $1").into_owned()
}

fn length_of(text: &str) -> Option<jiff::Span> {
    text.replace("and ", "").trim().parse().ok()
}

/// `None` if it was given before.
fn once<T>(part: &mut Option<T>, value: T) -> Option<()> {
    part.replace(value).is_none().then_some(())
}

fn number<T: std::str::FromStr>(found: &Captures<'_>, group: usize) -> Option<T> {
    found.get(group)?.as_str().parse().ok()
}

fn position(list: &str, word: &str) -> Option<i8> {
    list.split_whitespace().position(|known| known == word).map(|at| at as i8)
}

fn month(name: &str) -> Option<i8> {
    position("jan feb mar apr may jun jul aug sep oct nov dec", &name[..3]).map(|at| at + 1)
}

fn part_of_day(word: &str) -> Option<i8> {
    position("morning afternoon evening night", word).map(|at| [9, 15, 18, 20][at as usize])
}
