//! Calendars: CalDAV, feeds and files.

mod agenda;
mod change;
mod copy;
mod dav;
mod event;
mod item;
mod occurrences;
mod tools;
mod zones;

pub use agenda::{Agenda, moment};
pub use event::Event;
pub(crate) use tools::Tools;
