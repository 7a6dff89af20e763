//! Services outside the machine that the owner has named, and the tools that reach them.

mod breaker;
mod browser;
mod calendar;
mod errands;
mod feeds;
mod home;
mod mail;
mod notes;
mod prices;
mod tool;
mod weather;
mod web;
mod webhooks;

pub use browser::{browser_program, profile_arguments};
pub use calendar::{Agenda, Event, moment};
pub use errands::Errands;
pub use feeds::{News, Story, gather};
pub use mail::{Arrival, Heading};
pub use prices::{Quote, quotes};
pub use tool::tools;
pub use webhooks::{Knock, Rebuff};
