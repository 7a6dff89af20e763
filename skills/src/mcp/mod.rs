//! The Model Context Protocol, in both directions.

mod connection;
mod server;
mod servers;
mod tool;

pub use server::serve;
pub(crate) use servers::Servers;
