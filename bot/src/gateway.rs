//! Keeps a gateway connection alive, and says truthfully whether there is one.
//!
//! serenity resumes and identifies by itself, but can stay stuck doing so, and cannot be stopped then.
//! So each client gets a runtime of its own, which is dropped whole when the client stops being healthy.
//! That runtime has one thread, which also keeps events in the order that they came.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use async_trait::async_trait;
use matins_assistant::Link;
use matins_config::say;
use serenity::all::{
    BotGateway, ClientBuilder, ConnectionStage, Context, Event, GatewayError, GatewayIntents, Http, RawEventHandler,
    ShardManager, ShardMessenger,
};
use serenity::cache::Settings;
use serenity_tungstenite::tungstenite::Message as Frame;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::rest::Rest;
use crate::{Bot, patiently};

const PULSE: Duration = Duration::from_millis(250);
/// After a close frame with no code, serenity spins on the dead socket, and the pulse stops.
const NO_PULSE: Duration = Duration::from_secs(3);
/// Long enough for serenity's own new session, which waits up to ten seconds.
const PATIENCE: Duration = Duration::from_secs(20);
const BETWEEN_IDENTIFIES: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// Discord resets the token of a bot that starts 1,000 sessions in a day, so the count is checked this often.
const SESSIONS_PER_LOOK_UP: u64 = 10;

pub(crate) struct Delivery {
    pub context: Context,
    pub event: Event,
    pub shards: Arc<ShardManager>,
}

enum Report {
    Event(Box<(Context, Event)>),
    Started(Arc<ShardManager>),
    /// It is opening a socket, so the last one is gone.
    Dialling,
    Pulse {
        connected: bool,
    },
    Ended(serenity::Result<()>),
}

/// The gateway's address, once Discord has sessions to spare.
pub(crate) async fn look_up(rest: &Rest) -> Result<String> {
    loop {
        let gateway: BotGateway = patiently(|| rest.get("/gateway/bot")).await?;
        let limit = gateway.session_start_limit;
        if limit.remaining > 2 * SESSIONS_PER_LOOK_UP {
            return Ok(gateway.url);
        }
        tracing::error!("{}", say!("discord-out-of-sessions", count = limit.reset_after.div_ceil(60_000)));
        sleep(Duration::from_millis(limit.reset_after).max(BETWEEN_IDENTIFIES)).await;
    }
}

pub(crate) async fn stay_connected(
    bot: &Bot,
    mut address: String,
    events: mpsc::UnboundedSender<Delivery>,
) -> Result<()> {
    let mut intents = GatewayIntents::GUILDS | GatewayIntents::GUILD_MESSAGES | GatewayIntents::DIRECT_MESSAGES;
    intents.set(GatewayIntents::MESSAGE_CONTENT, bot.reads_content());
    intents |= GatewayIntents::GUILD_VOICE_STATES
        | GatewayIntents::GUILD_MESSAGE_REACTIONS
        | GatewayIntents::DIRECT_MESSAGE_REACTIONS;
    let mut pause = BETWEEN_IDENTIFIES;
    loop {
        let (sender, reports) = mpsc::unbounded_channel();
        let (keep_running, dropped) = oneshot::channel::<()>();
        let client = run_client(bot.rest.serenity_http()?, intents, address, sender);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::Builder::new().name("gateway".to_owned()).spawn(move || {
            runtime.block_on(async {
                tokio::select! { () = client => {}, _ = dropped => {} }
            });
            runtime.shutdown_background();
        })?;
        let started = Instant::now();
        let was_connected = watch(bot, reports, &events).await?;
        drop(keep_running);

        bot.assistant.set_discord(Link::Reconnecting);
        pause = if was_connected && started.elapsed() > LONGEST_PAUSE { BETWEEN_IDENTIFIES } else { pause };
        tracing::warn!("the connection to Discord is not healthy: starting a new session");
        sleep_until(started + pause).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
        address = look_up(&bot.rest).await?;
    }
}

/// Passes events on until the client has to be replaced. Gives whether it was ever connected.
async fn watch(
    bot: &Bot,
    mut reports: mpsc::UnboundedReceiver<Report>,
    events: &mpsc::UnboundedSender<Delivery>,
) -> Result<bool> {
    let (mut manager, mut messenger, mut sessions, mut healthy_at) = (None, None::<ShardMessenger>, 0, Instant::now());
    let mut dialling = true;
    while sessions <= SESSIONS_PER_LOOK_UP && healthy_at.elapsed() < PATIENCE {
        let Ok(Some(report)) = timeout(if messenger.is_some() { NO_PULSE } else { PATIENCE }, reports.recv()).await
        else {
            // Writing to the dead socket fails, which ends the spin.
            messenger.inspect(|shard| shard.websocket_message(Frame::Ping(Vec::new())));
            break;
        };
        match report {
            Report::Started(shards) => manager = Some(shards),
            Report::Dialling => dialling = true,
            Report::Event(event) => {
                let (context, event) = *event;
                dialling &= !matches!(event, Event::Ready(_) | Event::Resumed(_));
                if let Event::Ready(_) = event {
                    sessions += 1;
                    messenger = Some(context.shard.clone());
                    *matins_host::locked(&bot.cache) = context.cache.clone();
                    bot.assistant.set_discord(Link::Connected);
                }
                if let Some(shards) = manager.clone() {
                    let _ = events.send(Delivery { context, event, shards });
                }
            }
            Report::Pulse { connected } => {
                let connected = connected && !dialling;

                if connected {
                    healthy_at = Instant::now();
                }
                if sessions > 0 {
                    bot.assistant.set_discord(if connected { Link::Connected } else { Link::Reconnecting });
                }
            }
            Report::Ended(Err(serenity::Error::Gateway(GatewayError::InvalidAuthentication))) => {
                bail!(say!("discord-bad-token"))
            }
            Report::Ended(Err(serenity::Error::Gateway(GatewayError::DisallowedGatewayIntents))) => {
                bail!(say!("discord-intent-refused"))
            }
            Report::Ended(_) => break,
        }
    }
    Ok(sessions > 0)
}

async fn run_client(http: Http, intents: GatewayIntents, address: String, reports: mpsc::UnboundedSender<Report>) {
    let serve = async {
        let mut cache = Settings::default();
        cache.cache_users = false;
        let mut client = ClientBuilder::new_with_http(http, intents)
            .cache_settings(cache)
            .raw_event_handler(Forward(reports.clone()))
            .await?;
        // serenity falls back to Discord's own address when its look-up fails.
        *client.ws_url.lock().await = address;
        let shards = client.shard_manager.clone();
        let _ = reports.send(Report::Started(shards.clone()));
        let url = client.ws_url.clone();
        let first_socket = async {
            while shards.runners.lock().await.is_empty() {
                sleep(Duration::from_millis(5)).await;
            }
        };
        let pulse = async {
            first_socket.await;
            loop {
                // serenity announces no resume, but it needs this lock for one. Holding it between pulses
                // shows each attempt, and keeps a storm of them to one a pulse.
                let held = url.lock().await;
                sleep(PULSE).await;
                let connected =
                    shards.runners.lock().await.values().any(|runner| runner.stage == ConnectionStage::Connected);
                let _ = reports.send(Report::Pulse { connected });
                drop(held);
                if url.try_lock().is_err() {
                    let _ = reports.send(Report::Dialling);
                }
            }
        };
        tokio::select! {
            ended = client.start() => ended,
            ended = pulse => ended,
        }
    };
    let _ = reports.send(Report::Ended(serve.await));
}

struct Forward(mpsc::UnboundedSender<Report>);

#[async_trait]
impl RawEventHandler for Forward {
    async fn raw_event(&self, context: Context, event: Event) {
        let _ = self.0.send(Report::Event(Box::new((context, event))));
    }
}
