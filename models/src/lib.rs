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

use std::sync::Arc;

use matins_config::{Config, Secrets};
use matins_host::Hub;
use matins_store::{RunId, Store};
use tokio::sync::OnceCell;

pub use chat::{Brief, Delta, Image, Message, Reply, Request, ToolCall, ToolResult, ToolSpec};
pub use error::ModelError;
pub use lineup::Choice;
pub use matins_config::Role;
pub use remote::EmbeddingServer;

use lineup::Lineup;
use meter::Meter;

#[derive(Clone)]
pub struct Models {
    lineup: Arc<OnceCell<Lineup>>,
    secrets: Secrets,
    store: Store,
    hub: Hub,
}

impl Models {
    /// Checks the settings, without touching the network.
    pub fn new(config: &Config, store: Store, hub: Hub) -> anyhow::Result<Self> {
        let lineup = Arc::new(OnceCell::new_with(Lineup::stated(config, &hub)?));
        Ok(Self { lineup, secrets: config.secrets.clone(), store, hub })
    }

    /// The models in use, and why.
    pub async fn choice(&self) -> Choice {
        self.lineup().await.choice()
    }

    /// Whether the settings name a model for the role, as opposed to one that serves it for lack of another.
    pub async fn has_own(&self, role: Role) -> bool {
        self.lineup().await.for_role(role)[0].roles.contains(&role)
    }

    /// The context window of the role's first model, in tokens.
    pub async fn window(&self, role: Role) -> usize {
        self.lineup().await.for_role(role)[0].provider.abilities().await.window
    }

    /// Downloads the built-in model if it is the first choice.
    pub async fn prepare(&self) -> anyhow::Result<()> {
        self.lineup().await.for_role(Role::Main)[0].provider.prepare().await
    }

    /// One reply, from the first model that can give it. Dropping the future stops the model.
    pub async fn respond(
        &self,
        role: Role,
        request: &Request,
        run: RunId,
        on: &mut (dyn FnMut(Delta) + Send),
    ) -> Result<Reply, ModelError> {
        let meter = Meter { store: &self.store, run, role };
        failover::respond(self.lineup().await.for_role(role), request, &meter, on).await
    }

    /// Like [`Self::respond`], but from the role's first model only, for input that no other is to see.
    pub async fn respond_alone(&self, role: Role, request: &Request, run: RunId) -> Result<Reply, ModelError> {
        let mut members = self.lineup().await.for_role(role);
        members.truncate(1);
        failover::respond(members, request, &Meter { store: &self.store, run, role }, &mut drop).await
    }

    async fn lineup(&self) -> &Lineup {
        self.lineup.get_or_init(|| Lineup::found(&self.secrets, &self.hub)).await
    }
}
