//! A length of time, as people write it.

use std::time::Duration;

use serde::{Deserialize, Deserializer, de};

use crate::say;

pub const HOUR: Duration = Duration::from_hours(1);
pub const DAY: Duration = Duration::from_hours(24);
const LONGEST: Duration = Duration::from_hours(10 * 366 * 24);

/// Such as `"90s"`, `"1h 30m"` or `"2 days"`, or a number of seconds. Never zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(pub Duration);

impl std::str::FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_lowercase();
        let span = text.parse::<f64>().map_or(text, |seconds| format!("{seconds}s")).parse::<jiff::Span>().ok();
        let length = span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok());
        let length = length.and_then(|length| Duration::try_from(length).ok());
        let length = length.filter(|length| (Duration::from_millis(100)..=LONGEST).contains(length));
        length.map(Self).ok_or_else(|| say!("settings-bad-span"))
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(input)?;
        value.as_str().map_or_else(|| value.to_string(), str::to_owned).parse().map_err(de::Error::custom)
    }
}

/// In its largest unit, and the next if that matters.
pub fn span_text(length: Duration) -> String {
    let both = |large: u64, small: u64, (first, second)| match small {
        0 => format!("{large} {first}"),
        _ => format!("{large} {first} {small} {second}"),
    };
    match length.as_secs() {
        0 => format!("{} ms", length.as_millis()),
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => both(seconds / 60, seconds % 60, ("min", "s")),
        seconds @ ..86_400 => both(seconds / 3600, seconds / 60 % 60, ("h", "min")),
        seconds => both(seconds / 86_400, seconds / 3600 % 24, ("d", "h")),
    }
}
