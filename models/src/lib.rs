//! Chat models: which ones there are, which serves a role, and what happens when one fails.
//! Never knows what memory is or how a tool runs.

mod builtin;
mod chat;
mod error;
mod failover;
mod lineup;
mod member;
mod meter;
mod provider;
mod remote;
mod size;

use matins_config::{Config, Live, Secrets, say};
use matins_host::Hub;
use matins_store::{RunId, Store};
use tokio::sync::OnceCell;

pub use chat::{Brief, Delta, Image, Message, Reply, Request, ToolCall, ToolResult, ToolSpec};
pub use error::ModelError;
pub use lineup::Choice;
pub use matins_config::Role;
pub use remote::EmbeddingServer;
pub use size::{shorten, tokens};

use lineup::Lineup;
use meter::Meter;

#[derive(Clone)]
pub struct Models {
    current: Live<Current>,
    store: Store,
    hub: Hub,
}

/// What one version of the settings asks for.
struct Current {
    lineup: OnceCell<Lineup>,
    secrets: Secrets,
    hub: Hub,
}

impl Current {
    fn new(config: &Config, hub: &Hub) -> anyhow::Result<Self> {
        let lineup = OnceCell::new_with(Lineup::stated(config, hub)?);
        Ok(Self { lineup, secrets: config.secrets.clone(), hub: hub.clone() })
    }

    async fn lineup(&self) -> &Lineup {
        self.lineup.get_or_init(|| Lineup::found(&self.secrets, &self.hub)).await
    }
}

impl Models {
    /// Checks the settings, without touching the network.
    pub fn new(config: &Config, store: Store, hub: Hub) -> anyhow::Result<Self> {
        Ok(Self { current: Live::new(Current::new(config, &hub)?), store, hub })
    }

    /// Calls under way finish with the models that they began with. After an error, nothing has changed.
    pub fn reconfigure(&self, config: &Config) -> anyhow::Result<()> {
        Current::new(config, &self.hub).map(|current| self.current.set(current))
    }

    /// The models in use, and why.
    pub async fn choice(&self) -> Choice {
        self.current.get().lineup().await.choice()
    }

    /// Whether the settings name a model for the role, as opposed to one that serves it for lack of another.
    pub async fn has_own(&self, role: Role) -> bool {
        self.current.get().lineup().await.for_role(role, None)[0].roles.contains(&role)
    }

    /// Whether the role's first model can follow instructions. The built-in one cannot.
    pub async fn is_capable(&self, role: Role) -> bool {
        !self.current.get().lineup().await.for_role(role, None)[0].starter
    }

    /// The context window of the first model, in tokens.
    pub async fn window(&self, role: Role, named: Option<&str>) -> usize {
        self.current.get().lineup().await.for_role(role, named)[0].provider.abilities().await.window
    }

    /// Downloads the built-in model if it is the first choice.
    pub async fn prepare(&self) -> anyhow::Result<()> {
        self.current.get().lineup().await.for_role(Role::Main, None)[0].provider.prepare().await
    }

    /// One reply, from the first model that can give it. Dropping the future stops the model.
    pub async fn respond(
        &self,
        role: Role,
        request: &Request,
        run: RunId,
        on: &mut (dyn FnMut(Delta) + Send),
    ) -> Result<Reply, ModelError> {
        let current = self.current.get();
        let members = current.lineup().await.for_role(role, request.model.as_deref());
        failover::respond(members, request, &Meter { store: &self.store, run, role }, on).await
    }

    /// Like [`Self::respond`], but from the role's first model only, for input that no other is to see.
    pub async fn respond_alone(&self, role: Role, request: &Request, run: RunId) -> Result<Reply, ModelError> {
        let current = self.current.get();
        let mut members = current.lineup().await.for_role(role, None);
        members.truncate(1);
        failover::respond(members, request, &Meter { store: &self.store, run, role }, &mut drop).await
    }

    /// For work that nobody watches: the text that `instructions` make of `input`, from a model that can follow them.
    pub async fn work(&self, role: Role, instructions: &str, input: &str, run: RunId) -> Result<Reply, ModelError> {
        let messages = vec![Message::User { text: input.to_owned(), images: Vec::new() }];
        let request = Request { system: instructions.to_owned(), messages, ..Request::default() };
        let current = self.current.get();
        let mut members = current.lineup().await.for_role(role, None);
        members.retain(|member| !member.starter);
        if members.is_empty() {
            return Err(ModelError::Failed { sentence: say!("model-only-starter") });
        }
        failover::respond(members, &request, &Meter { store: &self.store, run, role }, &mut drop).await
    }
}
