//! Reads from each channel's history what the gateway did not deliver.
//!
//! Only this moves a cursor, and only past what it has stored. A live message does not, because
//! an earlier one may have been missed; reading it again here finds it already admitted. While messages are
//! known to be missing, a live one waits for those before it in its channel, so that answers keep their order.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use anyhow::Result;
use futures::{StreamExt, stream};
use matins_assistant::{Caller, Incoming};
use matins_config::say;
use matins_store::Millis;
use serenity::all::{ChannelId, ChannelType, Guild, GuildChannel, GuildId, Message, Permissions, ThreadsData};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::history::{PAGE, history};
use crate::inbound::sent_at;
use crate::rest::unless_refused;
use crate::{Bot, SCHEME, address, channel_at};

const CHANNELS_AT_ONCE: usize = 4;
/// Keeps the cursors near the present, and finds anything that the gateway dropped in silence.
const SWEEP: Duration = Duration::from_secs(10 * 60);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const WAIT_FOR_SERVERS: Duration = Duration::from_secs(3);
/// Discord archives a quiet thread after an hour at the soonest.
const ARCHIVED_AFTER: Duration = Duration::from_secs(55 * 60);
/// In conversations this recent, the last few messages are checked for edits and deletions.
const RECENT: Duration = Duration::from_secs(14 * 24 * 60 * 60);
const RECHECKED_MESSAGES: u32 = 25;

#[derive(Default)]
pub(crate) struct Requests(watch::Sender<Wanted>);

#[derive(Clone, Default)]
struct Wanted {
    pass: bool,
    gap: Gap,
    /// History has been out of reach for so long that an answer matters more than its order.
    is_stuck: bool,
    awaited: HashSet<GuildId>,
}

/// Whether events were lost. If so, a pass is thorough: it looks for edits and deletions too.
#[derive(Clone, Copy, Default, PartialEq)]
enum Gap {
    #[default]
    None,
    /// Since the last pass began.
    New,
    BeingRead,
}

impl Requests {
    pub(crate) fn after_new_session(&self, guilds: impl Iterator<Item = GuildId>) {
        self.0.send_replace(Wanted { pass: true, gap: Gap::New, awaited: guilds.collect(), ..Wanted::default() });
    }

    pub(crate) fn after_fault(&self) {
        self.0.send_modify(|wanted| (wanted.pass, wanted.gap) = (true, Gap::New));
    }

    pub(crate) fn soon(&self) {
        self.0.send_modify(|wanted| wanted.pass = true);
    }
}

/// A server has become available. The first time, its history so far is marked as not to be answered.
pub(crate) async fn meet_guild(bot: &Bot, guild: &Guild) {
    let remember = async {
        if bot.marks.first_sight(guild.id).await?.is_none() {
            let ends = guild
                .channels
                .values()
                .chain(&guild.threads)
                .map(|channel| (channel.id.get(), channel.last_message_id.map_or(0, |id| id.get())));
            bot.marks.set_first_sight(guild.id, ends.collect()).await?;
        }
        anyhow::Ok(())
    };
    if let Err(error) = remember.await {
        tracing::error!(guild.id = %guild.id, "cannot catch up on a server until the next session: {error:#}");
    }
    bot.catching_up.0.send_modify(|wanted| {
        wanted.awaited.remove(&guild.id);
        wanted.pass = true;
    });
}

pub(crate) async fn keep_up(bot: &Bot) -> ! {
    let (requests, mut pause) = (&bot.catching_up.0, Duration::ZERO);
    let mut wanted = requests.subscribe();
    let _ = wanted.wait_for(|wanted| wanted.pass).await;
    loop {
        let _ = timeout(WAIT_FOR_SERVERS, wanted.wait_for(|wanted| wanted.awaited.is_empty())).await;
        let mut thorough = false;
        requests.send_modify(|wanted| {
            thorough = wanted.gap != Gap::None;
            let gap = if thorough { Gap::BeingRead } else { Gap::None };
            *wanted = Wanted { gap, is_stuck: pause == LONGEST_PAUSE, ..Wanted::default() };
        });
        match pass(bot, thorough).await {
            Ok(()) => {
                requests.send_modify(|wanted| {
                    wanted.gap = if wanted.gap == Gap::New { Gap::New } else { Gap::None };
                    wanted.is_stuck = false;
                });
                if thorough {
                    tracing::info!("caught up");
                }
                pause = Duration::ZERO;
                let _ = timeout(SWEEP, wanted.wait_for(|wanted| wanted.pass)).await;
            }
            Err(error) => {
                pause = (pause * 2).clamp(Duration::from_secs(1), LONGEST_PAUSE);
                tracing::warn!(wait_ms = pause.as_millis(), "catching up will be tried again: {error:#}");
                bot.assistant.store().note_fault(&error);
                sleep(pause).await;
            }
        }
    }
}

/// Admits what may have been missed in the channel before this live message.
pub(crate) async fn read_up_to(bot: &Bot, message: &Message) -> Result<()> {
    let is_behind = |wanted: &Wanted| wanted.gap != Gap::None && !wanted.is_stuck;
    if !is_behind(&bot.catching_up.0.borrow()) || bot.caller(message.author.id) == Caller::Stranger {
        return Ok(());
    }
    let channel = message.channel_id;
    let cursor = match bot.cached_channel(channel) {
        Some(known) => cursor(bot, &known).await?,
        None => bot.marks.cursor(channel).await?,
    };
    match cursor.filter(|cursor| *cursor < message.id.get()) {
        Some(cursor) => read_channel(bot, Target { channel, cursor, recheck: false }, message.id.get()).await,
        None => Ok(()),
    }
}

struct Target {
    channel: ChannelId,
    cursor: u64,
    /// Whether to look behind the cursor for edits and deletions.
    recheck: bool,
}

/// One channel's fault holds up no other.
async fn pass(bot: &Bot, thorough: bool) -> Result<()> {
    let began = Millis::now();
    let targets = targets(bot, thorough).await?;
    let results: Vec<_> = stream::iter(targets)
        .map(|target| read_channel(bot, target, u64::MAX))
        .buffer_unordered(CHANNELS_AT_ONCE)
        .collect()
        .await;
    results.into_iter().collect::<Result<()>>()?;
    bot.marks.set_caught_up_at(began).await
}

async fn targets(bot: &Bot, thorough: bool) -> Result<Vec<Target>> {
    let mut targets = Vec::new();
    for user in bot.users() {
        if let Some(dm) = unless_refused(bot.dm(user).await)? {
            targets.push(Target {
                channel: dm,
                cursor: bot.marks.cursor(dm).await?.unwrap_or_default(),
                recheck: thorough,
            });
        }
    }
    let (cache, mut channels) = (bot.cache(), BTreeMap::new());
    for guild in cache.guilds().into_iter().filter_map(|guild| cache.guild(guild)) {
        channels.extend(guild.channels.values().chain(&guild.threads).map(|channel| (channel.id, channel.clone())));
    }
    let mut recent = Vec::new();
    if thorough {
        for conversation in bot.assistant.store().active_conversations(SCHEME, Millis::now().minus(RECENT)).await? {
            recent.push(channel_at(&conversation)?);
        }
        add_archived_threads(bot, &recent, &mut channels).await?;
    }
    let needed = Permissions::VIEW_CHANNEL | Permissions::READ_MESSAGE_HISTORY;
    for channel in
        channels.values().filter(|channel| channel.kind != ChannelType::Forum && channel.last_message_id.is_some())
    {
        let recheck = recent.contains(&channel.id);
        if bot.own_permissions(channel).is_some_and(|permissions| !permissions.contains(needed)) {
            if recheck {
                tracing::warn!("{}", say!("discord-no-history", channel = channel.name));
            }
        } else if let Some(cursor) = cursor(bot, channel).await?
            && (recheck || channel.last_message_id.is_some_and(|last| last.get() > cursor))
        {
            targets.push(Target { channel: channel.id, cursor, recheck });
        }
    }
    Ok(targets)
}

/// The gateway lists only active threads, and one may have been written in and archived since.
async fn add_archived_threads(
    bot: &Bot,
    recent: &[ChannelId],
    channels: &mut BTreeMap<ChannelId, GuildChannel>,
) -> Result<()> {
    let mut found = Vec::new();
    if bot.marks.caught_up_at().await?.is_some_and(|then| Millis::now().since(then) > ARCHIVED_AFTER) {
        let has_threads = |channel: &&GuildChannel| {
            matches!(channel.kind, ChannelType::Text | ChannelType::News | ChannelType::Forum)
        };
        for parent in channels
            .values()
            .filter(has_threads)
            .filter(|channel| bot.own_permissions(channel).is_none_or(Permissions::view_channel))
        {
            let archived =
                bot.rest.get::<ThreadsData>(&format!("/channels/{}/threads/archived/public", parent.id)).await;
            found.extend(unless_refused(archived)?.into_iter().flat_map(|archived| archived.threads));
        }
    }
    for id in recent.iter().filter(|id| !channels.contains_key(id)) {
        found.extend(unless_refused(bot.server_channel(*id).await)?.flatten());
    }
    channels.extend(found.into_iter().map(|thread| (thread.id, thread)));
    Ok(())
}

/// A channel that appeared after its server was first seen starts from about that moment.
async fn cursor(bot: &Bot, channel: &GuildChannel) -> Result<Option<u64>> {
    if let Some(cursor) = bot.marks.cursor(channel.id).await? {
        return Ok(Some(cursor));
    }
    let first_sight = bot.marks.first_sight(channel.guild_id).await?;
    Ok(first_sight.map(|ends| {
        ends.get(&channel.id.get()).or(ends.keys().chain(ends.values()).max()).copied().unwrap_or_default()
    }))
}

async fn read_channel(bot: &Bot, Target { channel, cursor, recheck }: Target, before: u64) -> Result<()> {
    let stored = if recheck {
        bot.assistant.store().latest_external_ids(&address(channel), RECHECKED_MESSAGES).await?
    } else {
        Vec::new()
    };
    // The message that a thread was opened from is in its parent's history.
    let mut unseen: HashSet<u64> =
        stored.iter().filter_map(|id| id.parse().ok()).filter(|id| *id != channel.get()).collect();
    let start = unseen.iter().map(|id| id - 1).fold(cursor, u64::min);

    let (mut after, mut missed) = (start, Vec::<Incoming>::new());
    loop {
        let Some(mut page) = unless_refused(history(bot, channel, Some(after)).await)? else { return Ok(()) };
        page.retain(|(id, _)| *id < before);
        for (id, message) in &page {
            unseen.remove(id);
            let Some(message) = message else { continue };
            let Ok(person) = bot.assistant.person(bot.caller(message.author.id)) else { continue };
            let is_known = bot
                .edited(
                    message.id,
                    &message.content,
                    &message.mentions,
                    Some(&message.attachments),
                    message.edited_timestamp,
                )
                .await?;
            if !is_known
                && *id > cursor
                // What they wrote as a stranger stays unanswered.
                && sent_at(message) >= person.paired_at
                && let Some(incoming) = bot.incoming(message).await?
            {
                missed.push(incoming);
            }
        }
        after = page.last().map_or(after, |(id, _)| *id);
        if page.len() < PAGE {
            break;
        }
    }
    // Each person's messages in a conversation are answered together, whoever wrote first coming first.
    while let Some(first) = missed.first().map(|first| (first.conversation.clone(), first.caller)) {
        let theirs = missed
            .extract_if(.., |incoming| (&incoming.conversation, incoming.caller) == (&first.0, first.1))
            .collect();
        bot.assistant.receive(theirs).await?;
    }
    // Without permission a history is empty, which must not be taken for deletions.
    if after > start {
        bot.assistant.deleted(&address(channel), &Vec::from_iter(unseen.iter().map(u64::to_string))).await?;
    }
    if after > cursor {
        bot.marks.set_cursor(channel, after).await?;
    }
    Ok(())
}
