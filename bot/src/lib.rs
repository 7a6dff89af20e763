//! Discord. The only crate that sees gateway events; it never knows SQL or a prompt.

mod advice;
mod alert;
mod application;
mod buttons;
mod calls;
mod catch_up;
mod channels;
mod commands;
mod content;
mod dev;
mod direct;
mod events;
mod examiner;
mod gateway;
mod history;
mod inbound;
mod marks;
mod night;
mod readers;
mod render;
mod responder;
mod rest;
mod route;
mod suggestions;
mod voice_line;
mod welcome;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use matins_assistant::{Assistant, Caller, Link};
use matins_config::{Config, say};
use serenity::all::{ApplicationFlags, Cache, ChannelId, UserId};
use tokio::sync::mpsc;

pub use alert::send_unstored;
pub use application::Application;
pub use examiner::DiscordExaminer;
use marks::Marks;
use rest::{Rest, RestError};

const SCHEME: &str = "discord";
pub const TOKEN: &str = "DISCORD_TOKEN";
pub const API_URL: &str = "DISCORD_API_URL";

struct Bot {
    assistant: Arc<Assistant>,
    rest: Rest,
    marks: Marks,
    application: Application,
    owner: UserId,
    directs: direct::Directs,
    /// Replaced with each gateway client.
    cache: Mutex<Arc<Cache>>,
    shared: readers::KnownShared,
    catching_up: catch_up::Requests,
    calls: calls::Calls,
}

pub fn is_configured(config: &Config) -> bool {
    config.secrets.get(TOKEN).is_some()
}

/// Serves Discord until dropped. It returns only with a fault that a person has to fix, as one sentence.
pub async fn serve(config: &Config, assistant: Arc<Assistant>) -> Result<()> {
    assistant.set_discord(Link::Connecting);
    let ended = connect_and_serve(config, assistant.clone()).await;
    assistant.set_discord(Link::Off);
    ended
}

fn rest_of(config: &Config) -> Result<Rest> {
    Rest::new(&config.secrets.get(TOKEN).with_context(|| say!("discord-bad-token"))?, config.secrets.get(API_URL))
}

async fn connect_and_serve(config: &Config, assistant: Arc<Assistant>) -> Result<()> {
    let rest = rest_of(config)?;
    let (application, address) =
        tokio::try_join!(patiently(|| rest.get::<Application>(application::PATH)), gateway::look_up(&rest))?;
    let bot = Arc::new(Bot {
        marks: Marks::new(assistant.store().clone(), application.0.id),
        owner: application.owner()?,
        directs: direct::Directs::default(),
        cache: Mutex::default(),
        shared: readers::KnownShared::default(),
        catching_up: catch_up::Requests::default(),
        calls: calls::Calls::default(),
        application,
        assistant,
        rest,
    });
    if !bot.reads_content() {
        tracing::warn!("{}", say!("discord-no-content-intent"));
    }
    // Before connecting, so that the first start knows where the history ends. Catching up tries again.
    let _ = bot.dm(bot.owner).await;

    let (sender, events) = mpsc::unbounded_channel();
    tokio::select! {
        fault = gateway::stay_connected(&bot, address, sender) => fault,
        fault = events::handle(bot.clone(), events) => fault,
        never = catch_up::keep_up(&bot) => never,
        never = alert::on_database_faults(&bot) => never,
        never = commands::sync(&bot) => never,
    }
}

/// Outlasts an outage, as at boot before the network is up. Only a refused token ends it.
async fn patiently<T, F: Future<Output = Result<T, RestError>>>(request: impl Fn() -> F) -> Result<T> {
    let mut pause = Duration::from_secs(1);
    loop {
        match request().await {
            Ok(value) => return Ok(value),
            Err(RestError::Refused { status: 401, .. }) => bail!(say!("discord-bad-token")),
            Err(error) => tracing::warn!(wait_ms = pause.as_millis(), "{}", say!("discord-unreachable", cause = error)),
        }
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(Duration::from_secs(30));
    }
}

impl Bot {
    fn cache(&self) -> Arc<Cache> {
        matins_host::locked(&self.cache).clone()
    }

    /// Known once a gateway session has begun.
    fn me(&self) -> UserId {
        self.cache().current_user().id
    }

    fn caller(&self, user: UserId) -> Caller {
        if user == self.owner { Caller::OWNER } else { self.assistant.caller_with(&account(user)) }
    }

    /// Everyone who may use Matins.
    fn users(&self) -> Vec<UserId> {
        let accounts = self.assistant.paired().into_iter().filter_map(|person| person.account);
        let others = accounts.filter_map(|account| account.strip_prefix(SCHEME)?.strip_prefix(':')?.parse().ok());
        [self.owner].into_iter().chain(others.filter(|user| *user != self.owner)).collect()
    }

    fn has_flag(&self, any_of: ApplicationFlags) -> bool {
        self.application.has_flag(any_of)
    }

    fn reads_content(&self) -> bool {
        self.application.reads_content()
    }
}

fn account(user: UserId) -> String {
    format!("{SCHEME}:{user}")
}

fn address(channel: ChannelId) -> String {
    format!("{SCHEME}:{channel}")
}

fn channel_at(address: &str) -> Result<ChannelId> {
    address
        .strip_prefix(SCHEME)
        .and_then(|rest| rest.strip_prefix(':')?.parse().ok())
        .with_context(|| format!("{address} is no Discord channel"))
}
