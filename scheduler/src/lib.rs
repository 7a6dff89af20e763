//! The run engine: every piece of work is a stored run that survives a restart.
//! The timetable starts those that are due. Neither knows what a run does, and both are told the time.

mod cron;
mod engine;
mod phrase;
mod running;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod time_properties;
#[cfg(test)]
mod time_tests;
mod timetable;
mod timing;

use std::sync::Arc;

use async_trait::async_trait;
use matins_store::{Millis, Wait};

pub use engine::Engine;
pub use phrase::reminder_in;
pub use running::{Effect, Running, Step};
pub use timetable::{Booking, CatchUp, Timetable};
pub use timing::{Timing, local_time};

pub type Clock = Arc<dyn Fn() -> Millis + Send + Sync>;

pub enum Outcome {
    /// Finished, for the reason given.
    Done(&'static str),
    /// Finished without doing what was asked. Whoever asked has been told.
    Failed(String),
    /// Frees the lane. The run starts again, with its finished steps, when the wait is over.
    Parked(Wait),
}

#[async_trait]
pub trait Runner: Send + Sync {
    /// Stored in rows, so renaming needs a migration.
    fn kind(&self) -> &'static str;

    /// Called again after a crash, an error or parking.
    async fn run(&self, run: &Running) -> anyhow::Result<Outcome>;

    /// The run is out of attempts: tell whoever waits for it.
    async fn give_up(&self, run: &Running, error: &anyhow::Error) -> anyhow::Result<()>;
}
