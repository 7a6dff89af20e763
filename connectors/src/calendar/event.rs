//! One occurrence, as a line and as data.

use jiff::ZonedDateTime;
use matins_config::say;
use serde_json::{Value, json};

use super::item::Stamp;

#[derive(Clone, Debug)]
pub struct Event {
    pub title: String,
    pub location: String,
    pub start: ZonedDateTime,
    pub end: ZonedDateTime,
    pub is_all_day: bool,
    pub is_busy: bool,
    pub calendar: String,
    pub(super) uid: String,
    pub(super) href: String,
    /// Where its series has it, if it is part of one.
    pub(super) occurrence: Option<Stamp>,
}

impl Event {
    /// It changes when the event is moved, so it never stands for anything but what was shown.
    pub(super) fn id(&self) -> String {
        format!(
            "{:.8}@{}",
            matins_store::digest(format!("{} {}", self.uid, self.href)),
            self.start.timestamp().as_second()
        )
    }

    pub fn hours(&self) -> String {
        let last =
            if self.is_all_day { self.end.date().yesterday().unwrap_or(self.end.date()) } else { self.end.date() };
        let days = if last > self.start.date() { last.strftime(" (to %a %-d %b)").to_string() } else { String::new() };
        match self.is_all_day {
            true => say!("event-all-day") + &days,
            false => format!("{}–{}{days}", self.start.strftime("%H:%M"), self.end.strftime("%H:%M")),
        }
    }

    /// Without its day.
    pub fn line(&self) -> String {
        let place = if self.location.is_empty() { String::new() } else { format!(" · {}", self.location) };
        format!("{} {}{place}", self.hours(), self.title)
    }

    pub fn dated_line(&self) -> String {
        format!("{} {}", self.start.strftime("%a %F"), self.line())
    }

    /// A whole day is given by dates, of which the last is not part of it.
    pub fn data(&self) -> Value {
        let written = |time: &ZonedDateTime| {
            if self.is_all_day {
                time.date().to_string()
            } else {
                time.timestamp().display_with_offset(time.offset()).to_string()
            }
        };
        json!({
            "title": self.title, "start": written(&self.start), "end": written(&self.end), "all_day": self.is_all_day,
            "location": self.location, "calendar": self.calendar,
        })
    }
}
