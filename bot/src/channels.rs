//! What a channel is, and what Matins may do there.

use serenity::all::{Channel, ChannelId, GuildChannel, Permissions};

use crate::rest::RestError;
use crate::{Bot, address};

impl Bot {
    /// `None` for a DM, whose recipient is then known.
    pub(crate) async fn server_channel(&self, id: ChannelId) -> Result<Option<GuildChannel>, RestError> {
        if self.directs.recipient(id).is_some() {
            return Ok(None);
        }
        if let Some(channel) = self.cached_channel(id) {
            return Ok(Some(channel));
        }
        let channel: Channel = self.rest.get(&format!("/channels/{id}")).await?;
        if let Channel::Private(direct) = &channel {
            self.directs.note(id, direct.recipient.id);
        }
        Ok(channel.guild())
    }

    pub(crate) fn cached_channel(&self, id: ChannelId) -> Option<GuildChannel> {
        let cache = self.cache();
        cache.guilds().into_iter().find_map(|guild| {
            let guild = cache.guild(guild)?;
            guild.channels.get(&id).or_else(|| guild.threads.iter().find(|thread| thread.id == id)).cloned()
        })
    }

    /// What the gateway has said of the bot's own permissions there, if anything.
    pub(crate) fn own_permissions(&self, channel: &GuildChannel) -> Option<Permissions> {
        let (cache, me) = (self.cache(), self.me());
        let guild = cache.guild(channel.guild_id)?;
        Some(guild.user_permissions_in(guild.channels.get(&governing(channel))?, guild.members.get(&me)?))
    }
}

/// The conversation that a thread inherits its settings from.
pub(crate) fn parent_of(channel: &GuildChannel) -> Option<String> {
    is_thread(channel).then(|| address(governing(channel)))
}

pub(crate) fn is_thread(channel: &GuildChannel) -> bool {
    channel.thread_metadata.is_some()
}

/// A thread has its parent's permissions.
pub(crate) fn governing(channel: &GuildChannel) -> ChannelId {
    channel.parent_id.filter(|_| is_thread(channel)).unwrap_or(channel.id)
}
