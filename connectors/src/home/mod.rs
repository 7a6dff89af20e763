//! Home Assistant.

mod devices;
mod server;
mod tools;

pub(crate) use tools::Tools;
