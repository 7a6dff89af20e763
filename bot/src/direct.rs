//! Direct messages: whose each one is, and what a stranger gets for writing.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use anyhow::Result;
use matins_assistant::{Applicant, Caller};
use serde_json::json;
use serenity::all::{ChannelId, PrivateChannel, User, UserId};

use crate::readers::shared;
use crate::rest::{RestError, unless_refused};
use crate::{Bot, account, address};

/// Strangers are in it too, so it is emptied rather than left to grow.
const MOST_KNOWN: usize = 10_000;

#[derive(Default)]
pub(crate) struct Directs(Mutex<HashMap<ChannelId, UserId>>);

impl Directs {
    pub(crate) fn recipient(&self, channel: ChannelId) -> Option<UserId> {
        self.all().get(&channel).copied()
    }

    pub(crate) fn note(&self, channel: ChannelId, recipient: UserId) {
        let mut all = self.all();
        if all.len() >= MOST_KNOWN {
            all.clear();
        }
        all.insert(channel, recipient);
    }

    fn all(&self) -> MutexGuard<'_, HashMap<ChannelId, UserId>> {
        matins_host::locked(&self.0)
    }
}

impl Bot {
    /// Bots cannot list their DMs, so the channel is opened once and remembered.
    pub(crate) async fn dm(&self, user: UserId) -> Result<ChannelId, RestError> {
        let channel = match self.marks.dm(user).await? {
            Some(known) => known,
            None => {
                let channel: PrivateChannel =
                    self.rest.post("/users/@me/channels", &json!({ "recipient_id": user })).await?;
                self.marks.set_cursor(channel.id, channel.last_message_id.map_or(0, |id| id.get())).await?;
                self.marks.set_dm(user, channel.id).await?;
                channel.id
            }
        };
        self.directs.note(channel, user);
        if let caller @ Caller::Known(_) = self.caller(user) {
            self.assistant.meet(caller, None, Some(&address(channel))).await?;
        }
        Ok(channel)
    }

    /// The code goes to their DMs wherever they wrote, so that nobody else sees it.
    pub(crate) async fn offer_pairing(&self, user: &User) -> Result<()> {
        if self.assistant.may_apply(&account(user.id)).await?
            && let Some(dm) = unless_refused(self.dm(user.id).await)?
        {
            // Unlike a display name, a user name cannot be copied from someone else.
            let (account, name) = (account(user.id), user.name.clone());
            self.assistant
                .apply(Applicant { account, name, reach: address(dm), readers: shared(dm, Caller::Stranger) })
                .await?;
        }
        Ok(())
    }
}
