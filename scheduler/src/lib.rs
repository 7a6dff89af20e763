//! The run engine: every piece of work is a stored run that survives a restart.
//! It never knows what a run does, and it is told the time.

mod engine;
mod running;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use async_trait::async_trait;
use matins_store::{Millis, Wait};

pub use engine::Engine;
pub use running::{Effect, Running, Step};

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
