//! The use cases. Each checks its caller and calls the crates below in order. Never knows how anything looks.
//!
//! A message's way: admit (`admit`), then recall, answer and deliver (`turn`).

mod admit;
mod amend;
mod caller;
mod controls;
mod eyes;
mod memory;
mod request;
mod status;
mod terminal;
mod tools;
mod turn;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use matins_agent::{Agent, Prompts};
use matins_config::Config;
use matins_host::Hub;
use matins_models::Models;
use matins_outbox::{Outbox, Route};
use matins_rag::Memory;
use matins_reader::Reader;
use matins_scheduler::Engine;
use matins_skills::Toolbox;
use matins_store::{Millis, Store};

pub use admit::Incoming;
pub use caller::Caller;
pub use controls::Control;
pub use matins_outbox::{Citation, Kind, Letter};
pub use matins_rag::{Depth, ImportReport, IndexReport};
pub use matins_store::{PassageKind, Usage};
pub use memory::{Found, Indexing, excerpt, source_label};
pub use request::{Progress, Request, Response};
pub use status::{Link, Presence, Status, USAGE_DAYS, usage_lines};

pub struct Assistant {
    store: Store,
    hub: Hub,
    engine: Arc<Engine>,
    outbox: Arc<Outbox>,
    memory: Arc<Memory>,
    agent: Agent,
    prompts: Prompts,
    turns: turn::LiveTurns,
    listeners: Arc<terminal::Listeners>,
    presence: Mutex<Presence>,
}

impl Assistant {
    /// The caller must hold the data folder's lock. Nothing happens until [`Self::work`] runs.
    pub async fn open(config: &Config, reader: Reader, serving: bool) -> Result<Arc<Self>> {
        let (store, hub) = (Store::open(&config.home.database()).await?, Hub::new());
        let models = Models::new(config, store.clone(), hub.clone())?;
        let memory =
            Memory::open(config, store.clone(), hub.clone(), reader, Arc::new(eyes::VisionModel(models.clone())))
                .await?;
        let assistant = Arc::new(Self {
            agent: Agent {
                models,
                tools: Toolbox::new(tools::all(&store, &memory)),
                zone: config.settings.timezone.clone(),
            },
            prompts: Prompts::load(&config.home.prompts(), &config.settings.language.to_string())?,
            engine: Engine::new(store.clone(), Arc::new(Millis::now)),
            outbox: Outbox::new(store.clone()),
            turns: turn::LiveTurns::default(),
            listeners: Arc::default(),
            presence: Mutex::new(Presence { serving, discord: Link::Off }),
            store,
            hub,
            memory,
        });
        // Whoever asked these in a terminal went away with the process that held them.
        assistant.store.ask_scheme_to_stop(terminal::SCHEME).await?;
        assistant.attach(terminal::SCHEME, assistant.listeners.clone()).await?;
        Ok(assistant)
    }

    /// Starts answering, and delivering to, the conversations whose addresses begin with `scheme:`.
    pub async fn attach(&self, scheme: &'static str, route: Arc<dyn Route>) -> Result<()> {
        self.outbox.attach(scheme, route).await?;
        self.engine.open_lanes(scheme);
        Ok(())
    }

    /// Carries out runs and keeps memory current, until dropped.
    pub async fn work(self: Arc<Self>) {
        let runs = self.engine.clone().work(vec![Arc::new(turn::TurnRunner(self.clone()))]);
        tokio::select! {
            () = runs => {}
            never = self.memory.clone().work(self.presence().serving) => match never {}
        }
    }

    /// Gives what is under way a moment to finish. The rest is stored, and resumes at the next start.
    pub async fn close(&self) {
        let finishing = async { tokio::join!(self.outbox.drained(None), self.memory.catch_up_briefly(1)) };
        let _ = tokio::time::timeout(Duration::from_secs(3), finishing).await;
        self.store.close().await;
    }

    /// For a face's own bookmarks, such as how far it has read each channel.
    pub fn store(&self) -> &Store {
        &self.store
    }
}
