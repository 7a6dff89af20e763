//! Who can read a channel.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::Context;
use futures::future::try_join_all;
use matins_assistant::Caller;
use matins_store::{Audience, PersonId};
use serde::Deserialize;
use serenity::all::{ApplicationFlags, ChannelId, ChannelType, GuildChannel, GuildId, Member, UserId};

use crate::Bot;
use crate::channels::governing;
use crate::rest::{RestError, unless_refused};

/// The most that one request lists. A larger server's channels all count as shared.
const MAX_MEMBERS: u64 = 1000;
const SHARED_FOR: Duration = Duration::from_secs(60);

/// The channels that a stranger may be able to read, each with when that was found and how many people were paired.
/// Nothing else is remembered, since only being wrong about this leaks nothing.
#[derive(Default)]
pub(crate) struct KnownShared(Mutex<HashMap<ChannelId, (Instant, usize)>>);

impl KnownShared {
    pub(crate) fn forget(&self) {
        self.all().clear();
    }

    fn all(&self) -> MutexGuard<'_, HashMap<ChannelId, (Instant, usize)>> {
        let mut known = matins_host::locked(&self.0);
        known.retain(|_, (since, _)| since.elapsed() < SHARED_FOR);
        known
    }
}

/// A channel as an audience of its own. Whoever speaks there is known to be in it.
pub(crate) fn shared(channel: ChannelId, speaker: Caller) -> Audience {
    Audience::people(id_of(speaker)).with_channel(channel.get())
}

pub(crate) fn id_of(caller: Caller) -> Option<PersonId> {
    if let Caller::Known(id) = caller { Some(id) } else { None }
}

impl Bot {
    /// The people who can see the channel, if all of them are known and paired. Otherwise it is an audience of its own.
    pub(crate) async fn readers(&self, id: ChannelId, speaker: Caller) -> Result<Audience, RestError> {
        let users = self.users();
        if self.shared.all().get(&id).is_some_and(|(_, paired)| *paired == users.len()) {
            return Ok(shared(id, speaker));
        }
        let viewers = unless_refused(self.viewers(id, &users).await)?.flatten();
        let people = viewers
            .and_then(|viewers| viewers.into_iter().map(|user| id_of(self.caller(user))).collect::<Option<Vec<_>>>());
        match people.filter(|people| !people.is_empty()) {
            Some(people) => Ok(Audience::people(people.into_iter().chain(id_of(speaker)))),
            None => {
                if self.directs.recipient(id).is_none() {
                    self.shared.all().insert(id, (Instant::now(), users.len()));
                }
                Ok(shared(id, speaker))
            }
        }
    }

    /// `None` if they cannot be told. No event need say that someone has joined, so Discord is asked every time.
    async fn viewers(&self, id: ChannelId, users: &[UserId]) -> Result<Option<Vec<UserId>>, RestError> {
        let Some(channel) = self.server_channel(id).await? else {
            return Ok(self.directs.recipient(id).map(|user| vec![user]));
        };
        let (cache, guild) = (self.cache(), channel.guild_id);
        let counted = cache.guild(guild).map(|guild| guild.member_count).context("the server is not available yet")?;
        let lists_members = ApplicationFlags::GATEWAY_GUILD_MEMBERS | ApplicationFlags::GATEWAY_GUILD_MEMBERS_LIMITED;
        let members = match counted {
            ..MAX_MEMBERS if self.has_flag(lists_members) => self.listed(guild).await?,
            // The owner and the bot.
            ..=2 if users.len() == 1 => return Ok((self.count(guild).await? <= 2).then(|| users.to_vec())),
            _ if counted <= users.len() as u64 + 1 => self.looked_up(guild, users).await?,
            _ => None,
        };
        Ok(members.and_then(|members| self.with_access(&channel, &members)))
    }

    fn with_access(&self, channel: &GuildChannel, members: &[Member]) -> Option<Vec<UserId>> {
        let cache = self.cache();
        let guild = cache.guild(channel.guild_id)?;
        let governing = guild.channels.get(&governing(channel))?;
        let can_view =
            |member: &&Member| !member.user.bot && guild.user_permissions_in(governing, member).view_channel();
        let viewers: Vec<_> = members.iter().filter(can_view).map(|member| member.user.id).collect();
        // Only some of them are in a private thread.
        (channel.kind != ChannelType::PrivateThread || viewers.len() == 1).then_some(viewers)
    }

    async fn listed(&self, guild: GuildId) -> Result<Option<Vec<Member>>, RestError> {
        let members: Vec<Member> = self.rest.get(&format!("/guilds/{guild}/members?limit={MAX_MEMBERS}")).await?;
        Ok(((members.len() as u64) < MAX_MEMBERS).then_some(members))
    }

    /// Without the Members intent: if the paired people and the bot make up the server's count, nobody else is there.
    async fn looked_up(&self, guild: GuildId, users: &[UserId]) -> Result<Option<Vec<Member>>, RestError> {
        let member =
            async |user| unless_refused(self.rest.get::<Member>(&format!("/guilds/{guild}/members/{user}")).await);
        let (count, members) = tokio::try_join!(self.count(guild), try_join_all(users.iter().copied().map(member)))?;
        let members: Vec<_> = members.into_iter().flatten().collect();
        Ok((count <= members.len() as u64 + 1).then_some(members))
    }

    async fn count(&self, guild: GuildId) -> Result<u64, RestError> {
        #[derive(Deserialize)]
        struct Counted {
            approximate_member_count: Option<u64>,
        }
        let counted: Counted = self.rest.get(&format!("/guilds/{guild}?with_counts=true")).await?;
        Ok(counted.approximate_member_count.unwrap_or(u64::MAX))
    }
}
