//! The dev-queue: tasks are worked on away from the owner's checkout, and verified without taking a model's word.
//! Never knows Discord.

mod attempt;
mod built_in;
mod commands;
mod delivery;
mod diff;
mod engines;
mod eval;
mod git;
mod guard;
mod outline;
mod queue;
mod repositories;
mod runs;
mod task;
mod toolchains;
mod tree;
mod verify;
mod workbench;

use std::sync::Arc;

use matins_config::{Config, Live};
use matins_models::Models;
use matins_scheduler::Engine;
use matins_skills::Kit;
use matins_store::Store;

pub use eval::Score;
pub use queue::Draft;
pub use repositories::{Repository, RepositoryEdit};
pub use runs::KIND;
pub use task::{Ran, State, Task};
pub use workbench::{WORKBENCH, serve_workbench};

pub struct Coder {
    config: Live<Config>,
    store: Store,
    engine: Arc<Engine>,
    models: Models,
    kit: Arc<Kit>,
    /// Held while a task or the list of repositories is read and written back.
    changing: tokio::sync::Mutex<()>,
    changed: tokio::sync::Notify,
}

impl Coder {
    pub fn new(config: Live<Config>, store: Store, engine: Arc<Engine>, models: Models, kit: Arc<Kit>) -> Arc<Self> {
        Arc::new(Self { config, store, engine, models, kit, changing: Default::default(), changed: Default::default() })
    }
}
