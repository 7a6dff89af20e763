//! `/join` and `/leave`, who is in a call, and the message that shows its state.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use matins_assistant::{Command, Company, Report, Room, RoomOrder};
use matins_config::say;
use matins_host::locked;
use matins_outbox::{Piece, Route};
use matins_store::{Audience, Millis};
use serenity::all::{ChannelId, Event, GuildId, ShardMessenger};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use crate::commands::{Context, Described, answer, caller, carry_out};
use crate::route::DiscordRoute;
use crate::voice_line::Line;
use crate::{Bot, address};

const JOINING_TIME: Duration = Duration::from_secs(15);

/// A bot is in one voice channel of a server at most.
#[derive(Default)]
pub(crate) struct Calls(Mutex<HashMap<GuildId, Call>>);

struct Call {
    channel: ChannelId,
    room: Arc<Room>,
    /// For the gateway's events about the bot's own connection.
    signals: mpsc::UnboundedSender<Event>,
}

pub(crate) fn commands() -> Vec<Described> {
    vec![
        (join(), say!("command-join"), vec![say!("command-join-wake"), say!("command-join-notes")]),
        (leave(), say!("command-leave"), Vec::new()),
    ]
}

#[poise::command(slash_command)]
async fn join(context: Context<'_>, wake: Option<String>, notes: Option<bool>) -> Result<()> {
    let work = async {
        let (bot, caller) = (context.data(), caller(context));
        bot.assistant.person(caller)?;
        let place = context.guild_id().and_then(|guild| {
            Some((guild, bot.cache().guild(guild)?.voice_states.get(&context.author().id)?.channel_id?))
        });
        let (guild, channel) = place.ok_or_else(|| anyhow!(say!("call-not-in-voice")))?;
        match bot.calls.channel_in(guild) {
            Some(current) => ensure!(current == channel && wake.is_none(), say!("call-elsewhere")),
            None => {
                let room = bot.assistant.open_room(
                    caller,
                    channel.get(),
                    address(channel),
                    bot.company(guild, channel).0,
                    wake,
                )?;
                connect(bot.clone(), context.serenity_context().shard.clone(), guild, channel, room).await?;
            }
        }
        match notes {
            Some(wanted) => bot.assistant.command(caller, Command::Room(channel.get(), RoomOrder::Notes(wanted))).await,
            None => Ok(Report::saying(say!("call-joined"))),
        }
    };
    answer(context, work).await
}

#[poise::command(slash_command)]
async fn leave(context: Context<'_>) -> Result<()> {
    let channel = context.guild_id().and_then(|guild| context.data().calls.channel_in(guild));
    carry_out(context, Command::Room(channel.map_or(0, ChannelId::get), RoomOrder::Leave)).await
}

/// Returns once the call stands. It then goes on in a task of its own.
async fn connect(
    bot: Arc<Bot>,
    shard: ShardMessenger,
    guild: GuildId,
    channel: ChannelId,
    room: Arc<Room>,
) -> Result<()> {
    let (signals, received) = mpsc::unbounded_channel();
    locked(&bot.calls.0).insert(guild, Call { channel, room: room.clone(), signals });
    let mut line = Line::new(bot.clone(), room.clone(), shard, (guild, channel), received);
    let joined = timeout(JOINING_TIME, line.join()).await;
    let joined = joined.unwrap_or_else(|_| Err(anyhow!(say!("call-no-answer"))));
    if joined.is_err() {
        room.leave();
    }
    tokio::spawn(async move {
        let carry = async {
            line.carry().await;
            locked(&bot.calls.0).remove(&guild);
        };
        tokio::join!(carry, show_state(&bot, channel, &room));
    });
    joined.map_err(|error| anyhow!(say!("call-failed", cause = error)))
}

/// One message in the channel's chat, which is edited as often as Discord allows.
async fn show_state(bot: &Arc<Bot>, channel: ChannelId, room: &Room) {
    let (route, chat) = (DiscordRoute(bot.clone()), address(channel));
    let (mut state, mut posted) = (room.watch(), None::<(String, Piece)>);
    while !state.borrow().has_left || posted.is_some() {
        let has_left = state.borrow_and_update().has_left;
        let piece = route.render(&room.letter()).remove(0);
        let shown = match &posted {
            Some((id, shown)) if *shown == piece => Ok(id.clone()),
            Some((id, _)) => route.edit(&chat, id, &piece).await.map(|()| id.clone()),
            None => route.post(&chat, &piece, &Millis::now().to_string(), None).await,
        };
        if matches!(shown, Err(matins_outbox::RouteError::Gone)) {
            posted = None;
            continue;
        }
        posted = shown.ok().map(|id| (id, piece)).or(posted);
        if has_left {
            return;
        }
        sleep(route.draft_pause(&chat)).await;
        let _ = state.changed().await;
    }
}

impl Calls {
    fn channel_in(&self, guild: GuildId) -> Option<ChannelId> {
        locked(&self.0).get(&guild).map(|call| call.channel)
    }

    pub(crate) fn leave_all(&self) {
        locked(&self.0).values().for_each(|call| call.room.leave());
    }

    pub(crate) fn follow(&self, bot: &Bot, event: Event) {
        let (guild, is_own) = match &event {
            Event::VoiceStateUpdate(update) => (update.voice_state.guild_id, update.voice_state.user_id == bot.me()),
            Event::VoiceServerUpdate(update) => (update.guild_id, true),
            _ => return,
        };
        let calls = locked(&self.0);
        let Some((guild, call)) = guild.and_then(|guild| calls.get_key_value(&guild)) else { return };
        match bot.company(*guild, call.channel) {
            _ if is_own => drop(call.signals.send(event)),
            (company, true) => call.room.set_company(company),
            (_, false) => call.room.leave(),
        }
    }
}

impl Bot {
    /// Also gives whether any of them is a person. Another bot can record, so it counts as a stranger.
    fn company(&self, guild: GuildId, channel: ChannelId) -> (Company, bool) {
        let (cache, me) = (self.cache(), self.me());
        let mut states =
            cache.guild(guild).map(|guild| Vec::from_iter(guild.voice_states.values().cloned())).unwrap_or_default();
        states.retain(|state| state.channel_id == Some(channel) && state.user_id != me);
        let people =
            Vec::from_iter(states.iter().filter_map(|state| crate::readers::id_of(self.caller(state.user_id))));
        let known = Audience::people(people.clone());
        let readers = if people.len() == states.len() { known } else { known.with_channel(channel.get()) };
        let has_people = states.iter().any(|state| state.member.as_ref().is_none_or(|member| !member.user.bot));
        (Company { people, readers, size: states.len() }, has_people)
    }
}
