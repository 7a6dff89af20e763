//! An installed Chromium, with a profile of its own.

mod cdp;
mod launch;
mod outline;
mod page;
mod tools;
mod traffic;

pub(crate) use launch::examine;
pub use launch::{browser_program, profile_arguments};
pub(crate) use tools::{Browser, Tools};
