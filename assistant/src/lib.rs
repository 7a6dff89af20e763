//! The use cases. Each checks its caller and calls the crates below in order. Never knows how anything looks.
//!
//! A message's way: admit (`admit`), then recall, answer and deliver (`turn`), and later learn (`learning`).

mod access;
mod actions;
mod admit;
mod agenda;
mod amend;
mod approvals;
mod board;
mod briefing;
mod calls;
mod channels;
mod command;
mod controls;
mod dev;
mod dev_cards;
mod dev_proposals;
mod dev_tools;
mod entries;
mod evidence;
mod exits;
mod export;
mod facts;
mod forget;
mod goal;
mod grants;
mod guesses;
mod healing;
mod hooks;
pub mod import;
mod in_process;
mod insights;
mod jobs;
mod learning;
mod map;
mod memory;
mod minutes;
mod mistakes;
mod names;
mod news;
mod night_tools;
mod nudges;
mod pages;
mod pairing;
mod passphrase;
mod people;
mod profile;
mod questions;
mod raises;
mod reload;
mod report;
mod reporting;
mod request;
mod restarts;
mod restored;
mod scrubbing;
mod senses;
mod skills;
mod status;
mod team_tool;
mod teams;
mod terminal;
mod today;
mod tools;
mod trace;
mod turn;
mod usage;
mod voice;
mod waiters;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use matins_agent::{Agent, Prompts};
use matins_config::{Config, Live};
use matins_host::Hub;
use matins_models::Models;
use matins_ops::Ops;
use matins_outbox::{Outbox, Route};
use matins_rag::Memory;
use matins_reader::Reader;
use matins_scheduler::Engine;
use matins_skills::{Kit, Toolbox};
use matins_store::{Channel, Millis, Person, Store};
use matins_voice::{Ears, Mouth};
use matins_wiki::Wiki;

pub use access::{Access, PassKind, SESSION_LASTS};
pub use admit::Incoming;
pub use channels::ChannelEdit;
pub use command::Command;
pub use controls::Control;
pub use dev::Dev;
pub use goal::Goal;
pub use map::{Map, NodeKind};
pub use matins_coder::{Draft as TaskDraft, RepositoryEdit, WORKBENCH, serve_workbench};
pub use matins_connectors::{Knock, Rebuff, browser_program, profile_arguments};
pub use matins_models::dollars;
pub use matins_models::{TOOL_BRIDGE, ToolSpec};
pub use matins_ops::{
    Check, Examiner, Installation, JobDraft, Key, Order, Snapshot, check_settings, finish_restoring, restore,
};
pub use matins_outbox::{Block, Chart, Citation, Kind, Letter, Question};
pub use matins_rag::{Depth, ImportReport, IndexReport};
pub use matins_skills::{OVERRIDE, REJECT, serve as serve_mcp};
pub use matins_store::{DecisionId, EntryKind, FactId, Grouping, PassageKind, Receipt, Standing};
pub use matins_voice::{SPEAKING_RATE, VOICE_WORKER, work as serve_voice};
pub use memory::{Found, Indexing, excerpt, source_label};
pub use names::Names;
pub use pairing::Applicant;
pub use people::{Caller, role_named};
pub use profile::ProfileEdit;
pub use questions::CANCEL;
pub use report::{Action, Report};
pub use request::{Progress, Request, Response};
pub use skills::SKILL_PREFIX;
pub use status::{Link, Presence, Status};
pub use trace::{Exchange, Trace};
pub use usage::USAGE_DAYS;
pub use voice::{Company, Room, RoomOrder, RoomState};

/// How often the settings and the wiki are looked at for edits.
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);

const DRAIN_TIME: Duration = Duration::from_secs(10);

pub struct Assistant {
    config: Live<Config>,
    prompts: Live<Prompts>,
    people: Live<Vec<Person>>,
    channels: Live<HashMap<String, Channel>>,
    store: Store,
    hub: Hub,
    engine: Arc<Engine>,
    outbox: Arc<Outbox>,
    memory: Arc<Memory>,
    wiki: Arc<Wiki>,
    agent: Agent,
    kit: Arc<Kit>,
    ops: Arc<Ops>,
    coder: Arc<matins_coder::Coder>,
    ears: Arc<Ears>,
    mouth: Mouth,
    rooms: Arc<voice::Rooms>,
    /// Nothing that was sent before this is answered.
    restored_at: Live<Millis>,
    calls: waiters::Waiters<String>,
    reporting: waiters::Waiters<Report>,
    turns: turn::LiveTurns,
    listeners: Arc<terminal::Listeners>,
    background: learning::Background,
    scrubbing: scrubbing::Scrubbing,
    reloading: reload::Reloading,
    /// Held while people and channels are changed, and while the limits on pairing are counted.
    administering: tokio::sync::Mutex<()>,
    presence: Mutex<Presence>,
    /// The console's address, once it listens.
    console: tokio::sync::watch::Sender<Option<String>>,
}

impl Assistant {
    /// The caller must hold the data folder's lock. Nothing happens until [`Self::work`] runs.
    pub async fn open(config: &Config, discord: Arc<dyn Examiner>, serving: bool) -> Result<Arc<Self>> {
        let (store, hub, live) = (matins_ops::open_store(config).await?, Hub::new(), Live::new(config.clone()));
        let models = Models::new(&live, store.clone(), &hub)?;
        let kit = Kit::open(live.clone(), store.clone(), models.clone(), Reader::default()).await?;
        let ears = Arc::new(Ears::new(live.clone(), hub.clone()));
        let senses = Arc::new(senses::Perception(models.clone(), ears.clone()));
        let memory = Memory::open(live.clone(), store.clone(), hub.clone(), Reader::default(), senses).await?;
        let wiki = Wiki::open(live.clone(), store.clone(), memory.clone(), models.clone()).await?;
        let (prompts, people, channels) = (Prompts::load(config)?, store.people().await?, store.channels().await?);
        let (engine, outbox) = (Engine::new(store.clone(), Arc::new(Millis::now)), Outbox::new(store.clone()));
        let errands = matins_connectors::Errands::new(live.clone(), store.clone());
        let ops = Ops::new(matins_ops::Parts {
            errands: errands.clone(),
            config: live.clone(),
            store: store.clone(),
            engine: engine.clone(),
            outbox: outbox.clone(),
            kit: kit.clone(),
            memory: memory.clone(),
            models: models.clone(),
            discord,
            serving,
        })?;
        let coder = matins_coder::Coder::new(live.clone(), store.clone(), engine.clone(), models.clone(), kit.clone());
        let assistant = Arc::new_cyclic(|assistant| Self {
            agent: Agent {
                models,
                tools: Toolbox::new(
                    kit.clone(),
                    [
                        tools::all(assistant),
                        night_tools::all(assistant),
                        team_tool::tools(assistant),
                        dev_tools::tools(assistant),
                        matins_connectors::tools(&errands, &kit),
                    ]
                    .concat(),
                ),
                store: store.clone(),
            },
            kit,
            calls: waiters::Waiters::default(),
            reporting: waiters::Waiters::default(),
            ears,
            mouth: Mouth::new(live.clone(), hub.clone()),
            rooms: Arc::default(),
            config: live,
            prompts: Live::new(prompts),
            people: Live::new(people),
            channels: Live::new(channels.into_iter().collect()),
            engine,
            outbox,
            ops,
            coder,
            restored_at: Live::default(),
            console: tokio::sync::watch::Sender::default(),
            turns: turn::LiveTurns::default(),
            listeners: Arc::default(),
            background: learning::Background::default(),
            scrubbing: scrubbing::Scrubbing::default(),
            reloading: reload::Reloading::new(&config.home),
            administering: tokio::sync::Mutex::default(),
            presence: Mutex::new(Presence { serving, discord: Link::Off }),
            store,
            hub,
            memory,
            wiki,
        });
        // Whoever asked these in a terminal went away with the process that held them, unless they wait for approval.
        assistant.store.ask_scheme_to_stop(terminal::SCHEME).await?;
        assistant.attach(terminal::SCHEME, in_process::route(&assistant.listeners)).await?;
        assistant.store.ask_scheme_to_stop(voice::SCHEME).await?;
        assistant.attach(voice::SCHEME, in_process::route(&assistant.rooms)).await?;
        assistant.wiki.follow_household().await.unwrap_or_else(|error| assistant.note_failure("the wiki", &error));
        assistant.complete_restore().await?;
        assistant.coder.sweep().await.unwrap_or_else(|error| assistant.note_failure("the dev-queue", &error));
        if !serving {
            assistant.tidy().await;
        }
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
        let serving = self.presence().serving;
        let runs = self.engine.clone().work(vec![
            Arc::new(turn::TurnRunner(self.clone())),
            Arc::new(questions::QuestionRunner(self.clone())),
            Arc::new(learning::LearningRunner(self.clone())),
            Arc::new(calls::CallRunner(self.clone())),
            Arc::new(jobs::JobRunner(self.clone())),
            Arc::new(teams::TeamRunner(self.clone())),
            Arc::new(reporting::ReportRunner(self.clone())),
            Arc::new(dev::DevRunner(self.clone())),
            Arc::new(voice::HearingRunner(self.clone())),
            Arc::new(voice::SpeechRunner(self.clone())),
            Arc::new(healing::DiagnosisRunner(self.clone())),
            Arc::new(matins_ops::AlertRunner(self.ops.clone())),
        ]);
        // Each has a task of its own, so that none can hold up a turn. They end with this set.
        let (mut chores, tidying, learning) = (tokio::task::JoinSet::new(), self.clone(), self.clone());
        chores.spawn(async move { tidying.keep_tidy().await });
        if serving {
            chores.spawn(async move { learning.learn_when_quiet().await });
            chores.spawn(self.ops.clone().work());
            chores.spawn(self.coder.clone().work());
            self.engine.open_lanes(teams::KIND);
        }
        tokio::select! {
            () = runs => {}
            never = self.memory.clone().work(serving) => never
        }
    }

    async fn keep_tidy(&self) -> ! {
        loop {
            tokio::time::sleep(BETWEEN_LOOKS).await;
            self.config().await;
            self.tidy().await;
        }
    }

    async fn tidy(&self) {
        let tidied = async {
            let tended = self.offer_raises(None).await.and(self.wiki.tend().await);
            tended.and(self.expire_conversations_daily().await).and(self.scrub_if_quiet().await)
        };
        match tidied.await {
            Ok(()) => self.background.last_failure.set(String::new()),
            Err(error) => self.note_failure("memory", &error),
        }
    }

    /// For a chore that is tried again and again: the same failure is logged once.
    fn note_failure(&self, what: &str, error: &anyhow::Error) {
        let failure = format!("{what} could not be brought up to date: {error:#}");
        if *self.background.last_failure.get() != failure {
            tracing::error!("{failure}");
            self.background.last_failure.set(failure);
        }
    }

    /// Starts no more runs, and waits some seconds for those that are running.
    pub async fn drain(&self) {
        let _ = tokio::time::timeout(DRAIN_TIME, self.engine.drain()).await;
    }

    /// Gives what is under way a moment to finish. The rest is stored, and resumes at the next start.
    pub async fn close(&self) {
        self.agent.tools.close();
        self.ops.errands.close_browser();
        self.kit.close().await;
        let finishing = async { tokio::join!(self.outbox.drained(None), self.memory.catch_up_briefly(1)) };
        let _ = tokio::time::timeout(Duration::from_secs(3), finishing).await;
        self.store.close().await;
    }

    /// For a face's own bookmarks, such as how far it has read each channel.
    pub fn store(&self) -> &Store {
        &self.store
    }
}
