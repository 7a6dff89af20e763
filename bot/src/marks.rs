//! What the bot remembers between starts. Each application has its own, so a new token starts afresh.

use std::collections::HashMap;

use anyhow::Result;
use matins_store::{Millis, Store};
use serenity::all::{ApplicationId, ChannelId, GuildId, UserId};

/// Each channel's last message when a server was first seen. Nothing up to there is ever answered.
pub(crate) type FirstSight = HashMap<u64, u64>;

pub(crate) struct Marks {
    store: Store,
    application: ApplicationId,
}

macro_rules! marks {
    ($($(#[$doc:meta])* $get:ident, $set:ident($($of:ident: $id:ty)?): $value:ty;)*) => {$(
        $(#[$doc])*
        pub(crate) async fn $get(&self $(, $of: $id)?) -> Result<Option<$value>> {
            self.store.mark(&self.key(stringify!($get), &[$($of.get())?])).await
        }

        pub(crate) async fn $set(&self, $($of: $id,)? value: $value) -> Result<()> {
            self.store.set_mark(&self.key(stringify!($get), &[$($of.get())?]), &value).await
        }
    )*};
}

impl Marks {
    pub(crate) fn new(store: Store, application: ApplicationId) -> Self {
        Self { store, application }
    }

    fn key(&self, name: &str, of: &[u64]) -> String {
        of.iter().fold(format!("discord {} {name}", self.application), |key, id| format!("{key} {id}"))
    }

    // The getters' names are stored as keys, so renaming one needs a migration.
    marks! {
        dm, set_dm(person: UserId): ChannelId;
        /// Every message up to this one has been read from the history and stored.
        cursor, set_cursor(channel: ChannelId): u64;
        first_sight, set_first_sight(guild: GuildId): FirstSight;
        /// The message with which Matins joined a thread.
        joined, set_joined(thread: ChannelId): u64;
        /// A digest of the slash commands that Discord has.
        commands, set_commands(): String;
        /// The owner has had the first DM.
        welcomed, set_welcomed(): bool;
        caught_up_at, set_caught_up_at(): Millis;
    }
}
