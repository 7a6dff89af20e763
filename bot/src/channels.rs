//! What a channel is, who can read it, and what Matins may do there.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use matins_store::{Audience, PersonId};
use serde::Deserialize;
use serenity::all::{ApplicationFlags, Channel, ChannelId, GuildChannel, Member, Permissions};

use crate::Bot;
use crate::rest::RestError;

/// The most that one request lists. A larger server's channels all count as shared.
const MAX_MEMBERS: u64 = 1000;
const SHARED_FOR: Duration = Duration::from_secs(60);

/// Only "shared" is remembered, since being wrong about that leaks nothing.
#[derive(Default)]
pub(crate) struct KnownShared(Mutex<HashMap<ChannelId, Instant>>);

impl KnownShared {
    pub(crate) fn forget(&self) {
        self.all().clear();
    }

    fn all(&self) -> MutexGuard<'_, HashMap<ChannelId, Instant>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|_, since| since.elapsed() < SHARED_FOR);
        known
    }
}

pub(crate) fn owner_alone() -> Audience {
    Audience::person(PersonId::OWNER)
}

pub(crate) fn shared(channel: ChannelId) -> Audience {
    owner_alone().with_channel(channel.get())
}

impl Bot {
    /// `None` for a DM.
    pub(crate) async fn server_channel(&self, id: ChannelId) -> Result<Option<GuildChannel>, RestError> {
        if self.owner_dm.get() == Some(&id) {
            return Ok(None);
        }
        match self.cached_channel(id) {
            Some(channel) => Ok(Some(channel)),
            None => Ok(self.rest.get::<Channel>(&format!("/channels/{id}")).await?.guild()),
        }
    }

    pub(crate) fn cached_channel(&self, id: ChannelId) -> Option<GuildChannel> {
        let cache = self.cache();
        cache.guilds().into_iter().find_map(|guild| {
            let guild = cache.guild(guild)?;
            guild.channels.get(&id).or_else(|| guild.threads.iter().find(|thread| thread.id == id)).cloned()
        })
    }

    /// The owner alone if nobody else can see the channel. Otherwise the channel is an audience of its own.
    pub(crate) async fn readers(&self, id: ChannelId) -> Result<Audience, RestError> {
        if self.shared.all().contains_key(&id) {
            return Ok(shared(id));
        }
        match self.is_private(id).await {
            Ok(true) => return Ok(owner_alone()),
            Ok(false) | Err(RestError::Refused { .. }) => self.shared.all().insert(id, Instant::now()),
            Err(error) => return Err(error),
        };
        Ok(shared(id))
    }

    /// What the gateway has said of the bot's own permissions there, if anything.
    pub(crate) fn own_permissions(&self, channel: &GuildChannel) -> Option<Permissions> {
        let (cache, me) = (self.cache(), self.me());
        let guild = cache.guild(channel.guild_id)?;
        Some(guild.user_permissions_in(guild.channels.get(&governing(channel))?, guild.members.get(&me)?))
    }

    /// Without the Members intent no event says that someone joined, so "private" is asked of Discord every time.
    async fn is_private(&self, id: ChannelId) -> Result<bool, RestError> {
        #[derive(Deserialize)]
        struct Counted {
            approximate_member_count: Option<u64>,
        }
        let Some(channel) = self.server_channel(id).await? else { return Ok(true) };
        let (cache, guild) = (self.cache(), channel.guild_id);
        let lists_members =
            self.has_flag(ApplicationFlags::GATEWAY_GUILD_MEMBERS | ApplicationFlags::GATEWAY_GUILD_MEMBERS_LIMITED);
        let counted = cache
            .guild(guild)
            .map(|guild| guild.member_count)
            .ok_or_else(|| anyhow::anyhow!("the server is not available yet"))?;
        if !lists_members {
            // The owner and the bot.
            return Ok(counted <= 2
                && self
                    .rest
                    .get::<Counted>(&format!("/guilds/{guild}?with_counts=true"))
                    .await?
                    .approximate_member_count
                    .is_some_and(|count| count <= 2));
        }
        if counted >= MAX_MEMBERS {
            return Ok(false);
        }
        let members: Vec<Member> = self.rest.get(&format!("/guilds/{guild}/members?limit={MAX_MEMBERS}")).await?;
        let Some(guild) = cache.guild(guild) else { return Ok(false) };
        let Some(channel) = guild.channels.get(&governing(&channel)) else { return Ok(false) };
        let mut others = members.iter().filter(|member| !member.user.bot && member.user.id != self.owner);
        Ok((members.len() as u64) < MAX_MEMBERS
            && !others.any(|member| guild.user_permissions_in(channel, member).view_channel()))
    }
}

pub(crate) fn is_thread(channel: &GuildChannel) -> bool {
    channel.thread_metadata.is_some()
}

/// A thread has its parent's permissions.
pub(crate) fn governing(channel: &GuildChannel) -> ChannelId {
    channel.parent_id.filter(|_| is_thread(channel)).unwrap_or(channel.id)
}
