//! Sends each gateway event to what deals with it: in order within a channel, and channels side by side.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use matins_assistant::Caller;
use matins_config::say;
use serenity::all::{ChannelId, Event, Interaction};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::gateway::Delivery;
use crate::route::DiscordRoute;
use crate::{Bot, SCHEME, address, buttons, catch_up, commands, welcome};

pub(crate) async fn handle(bot: Arc<Bot>, mut events: mpsc::UnboundedReceiver<Delivery>) -> Result<()> {
    let (mut latest, mut attached) = (HashMap::<ChannelId, JoinHandle<()>>::new(), false);
    while let Some(Delivery { context, event, shards }) = events.recv().await {
        let channel = match &event {
            Event::MessageCreate(created) if bot.may_concern(&created.message) => created.message.channel_id,
            Event::MessageUpdate(updated)
                if updated.author.as_ref().is_none_or(|author| bot.caller(author.id) != Caller::Stranger) =>
            {
                updated.channel_id
            }
            Event::MessageDelete(deleted) => deleted.channel_id,
            Event::ReactionAdd(added) if added.reaction.emoji.to_string().starts_with('👎') => {
                added.reaction.channel_id
            }
            Event::MessageDeleteBulk(deleted) => deleted.channel_id,
            Event::ChannelDelete(deleted) => deleted.channel.id,
            Event::ThreadDelete(deleted) => deleted.thread.id,
            Event::Ready(ready) => {
                tracing::info!(servers = ready.ready.guilds.len(), "connected to Discord as {}", ready.ready.user.name);
                if ready.ready.guilds.is_empty() {
                    tracing::warn!("{}", say!("discord-invite", url = bot.application.invite_url()));
                }
                if !std::mem::replace(&mut attached, true) {
                    bot.assistant.attach(SCHEME, Arc::new(DiscordRoute(bot.clone()))).await?;
                }
                // A call does not outlive the session that it was begun in.
                bot.calls.leave_all();
                bot.catching_up.after_new_session(ready.ready.guilds.iter().map(|guild| guild.id));
                continue;
            }
            Event::GuildCreate(created) => {
                catch_up::meet_guild(&bot, &created.guild).await;
                welcome::send_if_due(&bot).await;
                continue;
            }
            Event::VoiceStateUpdate(_) | Event::VoiceServerUpdate(_) => {
                bot.calls.follow(&bot, event);
                continue;
            }
            Event::ChannelUpdate(_) | Event::GuildRoleUpdate(_) => {
                bot.shared.forget();
                continue;
            }
            Event::InteractionCreate(created) => {
                match created.interaction.clone() {
                    Interaction::Component(click) => tokio::spawn(buttons::pressed(bot.clone(), context, click)),
                    Interaction::Modal(form) => tokio::spawn(buttons::submitted(bot.clone(), context, form)),
                    interaction => tokio::spawn(commands::run(bot.clone(), context, shards, interaction)),
                };
                continue;
            }
            _ => continue,
        };
        latest.retain(|_, task| !task.is_finished());
        let (bot, before) = (bot.clone(), latest.remove(&channel));
        let task = async move {
            if let Some(before) = before {
                let _ = before.await;
            }
            if let Err(error) = message_event(&bot, event).await {
                tracing::error!(channel.id = %channel, "an unstored message will be fetched again: {error:#}");
                bot.assistant.store().note_fault(&error);
                bot.catching_up.after_fault();
            }
        };
        latest.insert(channel, tokio::spawn(task));
    }
    Ok(())
}

async fn message_event(bot: &Bot, event: Event) -> Result<()> {
    match event {
        Event::MessageCreate(created) => {
            catch_up::read_up_to(bot, &created.message).await?;
            let incoming = bot.incoming(&created.message).await?;
            bot.assistant.receive(incoming.into_iter().collect()).await?;
        }
        Event::MessageUpdate(updated) => {
            let (content, mentions) = (updated.content.unwrap_or_default(), updated.mentions.unwrap_or_default());
            let is_known = bot
                .edited(updated.id, &content, &mentions, updated.attachments.as_deref(), updated.edited_timestamp)
                .await?;
            if !is_known && mentions.iter().any(|user| user.id == bot.me()) {
                // The edit added the mention that was forgotten.
                bot.catching_up.soon();
            }
        }
        Event::MessageDelete(deleted) => {
            bot.assistant.deleted(&address(deleted.channel_id), &[deleted.message_id.to_string()]).await?
        }
        Event::ReactionAdd(added) => {
            let caller = added.reaction.user_id.map_or(Caller::Stranger, |user| bot.caller(user));
            bot.assistant.disliked(caller, &added.reaction.message_id.to_string()).await?;
        }
        Event::MessageDeleteBulk(deleted) => {
            let ids = Vec::from_iter(deleted.ids.iter().map(ToString::to_string));
            bot.assistant.deleted(&address(deleted.channel_id), &ids).await?;
        }
        Event::ChannelDelete(deleted) => bot.assistant.conversation_deleted(&address(deleted.channel.id)).await?,
        Event::ThreadDelete(deleted) => bot.assistant.conversation_deleted(&address(deleted.thread.id)).await?,
        _ => {}
    }
    Ok(())
}
