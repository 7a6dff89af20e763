//! Chat models: which ones there are, which serves a role, what they may cost, and what happens when one fails.
//! Never knows what memory is or how a tool runs.

mod budget;
mod builtin;
mod chat;
mod claude_cli;
mod error;
mod failover;
mod lineup;
mod member;
mod meter;
mod overview;
mod price;
mod provider;
mod remote;
mod size;
mod slots;

use std::sync::Arc;

pub use budget::{Budget, Cap, Reached, dollars};
pub use chat::{Brief, Delta, Image, Message, Reply, Request, ToolCall, ToolResult, ToolSpec, WebHit, json_in};
pub use claude_cli::{SWITCHES as CLAUDE_SWITCHES, TOOL_BRIDGE};
pub use error::ModelError;
pub use lineup::Choice;
use lineup::Lineup;
pub use matins_config::Role;
use matins_config::{Config, EmbedderProvider, Live, Provider, say};
use matins_host::Hub;
use matins_store::{RunId, Standing, Store};
use member::Member;
use meter::Meter;
pub use overview::ModelOverview;
pub use remote::{EmbeddingServer, is_local};
pub use size::{shorten, tokens};
use tokio::sync::OnceCell;

#[derive(Clone)]
pub struct Models {
    pub budget: Arc<Budget>,
    current: Live<Current>,
    store: Store,
}

/// What one version of the settings asks for.
struct Current {
    lineup: OnceCell<Lineup>,
    config: Config,
    hub: Hub,
}

impl Current {
    fn new(config: &Config, hub: &Hub) -> anyhow::Result<Self> {
        let settings = &config.settings;
        if (settings.local_only || settings.zero_spend)
            && matches!(settings.embedder.provider, EmbedderProvider::Ollama | EmbedderProvider::Openai)
        {
            anyhow::ensure!(
                EmbeddingServer::new(&settings.embedder, &config.secrets)?.is_local(),
                say!("model-embedder-not-local")
            );
        }
        Ok(Self { lineup: OnceCell::new_with(Lineup::stated(config, hub)?), config: config.clone(), hub: hub.clone() })
    }

    async fn lineup(&self) -> &Lineup {
        self.lineup.get_or_init(|| Lineup::found(&self.config, &self.hub)).await
    }
}

impl Models {
    /// Checks the settings, without touching the network.
    pub fn new(config: &Live<Config>, store: Store, hub: &Hub) -> anyhow::Result<Self> {
        let current = Live::new(Current::new(&config.get(), hub)?);
        Ok(Self { budget: Budget::new(store.clone(), config.clone()), current, store })
    }

    /// Calls under way finish with the models that they began with. After an error, nothing has changed.
    pub fn reconfigure(&self, config: &Config) -> anyhow::Result<()> {
        Current::new(config, &self.current.get().hub).map(|current| self.current.set(current))
    }

    /// The models in use, and why.
    pub async fn choice(&self) -> Choice {
        self.current.get().lineup().await.choice()
    }

    /// Whether the settings name a model for the role, as opposed to one that serves it for lack of another.
    pub async fn has_own(&self, role: Role) -> bool {
        self.current.get().lineup().await.for_role(role, None)[0].serves(role)
    }

    /// Whether the role's first model can follow instructions. The built-in one cannot.
    pub async fn is_capable(&self, role: Role) -> bool {
        !self.current.get().lineup().await.for_role(role, None)[0].is_starter()
    }

    /// Whether the provider of the first model has a web search of its own.
    pub async fn can_search(&self) -> bool {
        self.current.get().lineup().await.for_role(Role::Main, None)[0].provider.can_search()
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
        self.ask(role, request, run, |_, _| true, on).await
    }

    /// Like [`Self::respond`], but from the role's first model only, for input that no other is to see.
    pub async fn respond_alone(&self, role: Role, request: &Request, run: RunId) -> Result<Reply, ModelError> {
        self.ask(role, request, run, |member, first| member.provider.name() == first.provider.name(), &mut drop).await
    }

    /// For work that nobody watches: the text that `instructions` make of `input`, from a model that can follow them.
    pub async fn work(&self, role: Role, instructions: &str, input: &str, run: RunId) -> Result<Reply, ModelError> {
        let request = Request { system: instructions.to_owned(), messages: said(input), ..Request::default() };
        self.ask(role, &request, run, |member, _| !member.is_starter(), &mut drop).await
    }

    /// Asks each model but the built-in one for a word. Gives its name, and why it did not answer.
    pub async fn try_each(&self) -> anyhow::Result<Vec<(String, Option<String>)>> {
        let (current, run) = (self.current.get(), RunId::default());
        let kind = Some(matins_config::RunKind::Diagnosis.name());
        let spender = matins_store::Spender { kind, ..self.store.spender(run).await? };
        let request = Request { messages: said("Reply with OK."), ..Request::default() };
        let meter = Meter { store: &self.store, budget: &self.budget, spender: &spender, run, role: Role::Fast };
        let mut verdicts = Vec::new();
        for member in current.lineup().await.for_role(Role::Main, None).into_iter().filter(|it| !it.is_starter()) {
            let failure = failover::respond(vec![member], &request, &meter, &mut drop).await.err();
            verdicts.push((member.provider.name(), failure.map(|error| error.to_string())));
        }
        Ok(verdicts)
    }

    pub async fn search(&self, query: &str, run: RunId) -> anyhow::Result<Vec<WebHit>> {
        let request = Request { messages: said(query), searches: true, ..Request::default() };
        let reply = self.ask(Role::Fast, &request, run, |member, _| member.provider.can_search(), &mut drop).await?;
        Ok(serde_json::from_str(&reply.text)?)
    }

    /// `suits` is given each model beside the role's first.
    async fn ask(
        &self,
        role: Role,
        request: &Request,
        run: RunId,
        suits: fn(&Member, &Member) -> bool,
        on: &mut (dyn FnMut(Delta) + Send),
    ) -> Result<Reply, ModelError> {
        let failed = |sentence| ModelError::Failed { sentence };
        let (current, spender) = (self.current.get(), self.store.spender(run).await);
        let spender = spender.map_err(|error| failed(say!("cap-unchecked", cause = error)))?;
        let mut members = current.lineup().await.for_role(role, request.model.as_deref());
        // A plan's terms allow its holder's own requests only.
        members
            .retain(|member| member.settings.provider != Provider::ClaudeCli || spender.role == Some(Standing::Owner));
        let first = *members.first().ok_or_else(|| failed(say!("model-owner-only")))?;
        members.retain(|member| suits(member, first));
        let is_withheld =
            |member: &&Member| !std::ptr::eq(*member, first) && first.terms().local && !member.terms().local;
        let (cloud, members): (Vec<_>, Vec<_>) = members.into_iter().partition(is_withheld);
        let meter = Meter { store: &self.store, budget: &self.budget, spender: &spender, run, role };
        if request.may_leave {
            return failover::respond([cloud, members].concat(), request, &meter, on).await;
        } else if members.is_empty() {
            return Err(failed(say!("model-only-starter")));
        }
        match (failover::respond(members, request, &meter, on).await, cloud.first()) {
            (Err(ModelError::Failed { sentence }), Some(next)) => {
                Err(ModelError::NeedsConsent { model: next.provider.name(), sentence })
            }
            (result, _) => result,
        }
    }
}

fn said(text: &str) -> Vec<Message> {
    vec![Message::User { text: text.to_owned(), images: Vec::new() }]
}
