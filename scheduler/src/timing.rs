//! When something is due.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use matins_config::{Span, say, span_text};
use matins_store::Millis;

use crate::cron::Cron;

#[derive(Clone, Debug)]
pub enum Timing {
    Cron(Cron, TimeZone),
    /// Counted from when it was set.
    Every(Duration),
    At(Millis),
}

impl Timing {
    /// A cron expression, or plain words.
    pub fn read(text: &str, now: &ZonedDateTime) -> Result<Self> {
        let (text, zone) = (text.trim(), now.time_zone());
        ensure!(text.len() <= crate::phrase::LONGEST, say!("when-not-understood"));
        let cause = match Cron::parse(text) {
            Ok(cron) => return Ok(Self::Cron(cron, zone.clone())),
            Err(cause) => cause,
        };
        match crate::phrase::timing_in(text, now) {
            Some(timing) => timing,
            None if text.contains(['*', '@']) => bail!(say!("when-bad-cron", cause = cause)),
            None => bail!(say!("when-not-understood")),
        }
    }

    /// The inverse of [`Self::stored`].
    pub fn from_stored(text: &str, zone: &TimeZone) -> Option<Self> {
        Some(match text.split_once(' ')? {
            ("at", time) => Self::At(Millis(time.parse().ok()?)),
            ("every", length) => Self::Every(length.parse::<Span>().ok()?.0),
            (_, expression) => Self::Cron(Cron::parse(expression).ok()?, zone.clone()),
        })
    }

    pub fn stored(&self) -> String {
        match self {
            Self::Cron(cron, zone) => format!("{} {}", zone.iana_name().unwrap_or("local"), cron.text),
            Self::Every(length) => format!("every {}ms", length.as_millis()),
            Self::At(time) => format!("at {time}"),
        }
    }

    /// The first slot strictly after `time`, if it was set at `since`.
    pub fn after(&self, time: Millis, since: Millis) -> Option<Millis> {
        match self {
            Self::Cron(cron, zone) => Some(Millis(cron.after(time.timestamp(), zone)?.as_millisecond())),
            Self::Every(length) => {
                let length = i64::try_from(length.as_millis()).ok()?;
                let next = since.0 + ((time.0 - since.0).max(0) / length + 1) * length;
                jiff::Timestamp::from_millisecond(next).is_ok().then_some(Millis(next))
            }
            Self::At(at) => Some(*at).filter(|at| *at > time),
        }
    }

    pub fn slots(&self, after: Millis, since: Millis) -> impl Iterator<Item = Millis> {
        std::iter::successors(self.after(after, since), move |time| self.after(*time, since))
    }

    pub fn describe(&self, zone: &TimeZone) -> String {
        match self {
            Self::Cron(cron, own) if own.iana_name() == zone.iana_name() => cron.describe(),
            Self::Cron(cron, own) => format!("{} ({})", cron.describe(), own.iana_name().unwrap_or_default()),
            Self::Every(length) => say!("when-every", length = span_text(*length)),
            Self::At(time) => local_time(*time, zone),
        }
    }
}

/// With its seconds only if it has any.
pub fn local_time(time: Millis, zone: &TimeZone) -> String {
    let time = time.timestamp().to_zoned_datetime(zone.clone());
    time.strftime(if time.second() == 0 { "%a %-d %b %Y, %H:%M %Z" } else { "%a %-d %b %Y, %H:%M:%S %Z" }).to_string()
}
