//! The world as Discord's JSON. Clients drop an event that lacks a required field without a word.

use serde_json::{Value, json};

use super::permission::INVITED;
use super::world::{Message, Overwrite, Place, World, name_of, time_of};
use super::{BOT, GUILD, Id, OTHER_BOT, OWNER, gateway, portal};

const JOINED: &str = "2024-05-01T09:00:00Z";

pub(super) fn merged(mut base: Value, more: Value) -> Value {
    if let (Value::Object(base), Value::Object(more)) = (&mut base, more) {
        base.extend(more);
    }
    base
}

pub(super) fn user(id: Id) -> Value {
    json!({
        "id": id.to_string(), "username": name_of(id), "discriminator": "0", "global_name": null, "avatar": null,
        "bot": id == BOT || id == OTHER_BOT,
    })
}

fn membership() -> Value {
    json!({ "roles": [], "joined_at": JOINED, "deaf": false, "mute": false, "flags": 0 })
}

pub(super) fn member(id: Id) -> Value {
    merged(membership(), json!({ "user": user(id), "guild_id": GUILD.to_string() }))
}

pub(super) fn thread_member(thread: Id) -> Value {
    json!({ "id": thread.to_string(), "user_id": BOT.to_string(), "join_timestamp": time_of(thread), "flags": 1 })
}

fn overwrite((id, overwrite): (&Id, &Overwrite)) -> Value {
    json!({
        "id": id.to_string(), "type": u8::from(*id != GUILD),
        "allow": overwrite.allowed.to_string(), "deny": overwrite.denied.to_string(),
    })
}

impl World {
    pub fn gateway_url(&self) -> String {
        self.origin.replacen("http", "ws", 1)
    }

    pub fn application_payload(&self) -> Value {
        json!({
            "id": BOT.to_string(), "name": "Matins", "icon": null, "description": "", "verify_key": "00",
            "bot_public": false, "bot_require_code_grant": false, "owner": user(OWNER), "team": null,
            "flags": self.portal,
        })
    }

    pub fn ready_payload(&self, session: &str) -> Value {
        json!({
            "v": 10, "user": user(BOT), "guilds": [{ "id": GUILD.to_string(), "unavailable": true }], "shard": [0, 1],
            "session_id": session, "resume_gateway_url": self.gateway_url(),
            "application": { "id": BOT.to_string(), "flags": self.portal },
        })
    }

    pub fn guild_payload(&self) -> Value {
        let everyone = json!({
            "id": GUILD.to_string(), "name": "@everyone", "permissions": INVITED.to_string(), "position": 0, "flags": 0,
            "color": 0, "colors": { "primary_color": 0 }, "hoist": false, "managed": false, "mentionable": false,
        });
        json!({
            "id": GUILD.to_string(), "name": "Home", "owner_id": OWNER.to_string(), "roles": [everyone],
            "afk_channel_id": null, "afk_timeout": 300, "preferred_locale": "en-GB",
            "emojis": [], "stickers": [], "features": [],
            "verification_level": 0, "default_message_notifications": 0, "explicit_content_filter": 0, "mfa_level": 0,
            "system_channel_flags": 0, "premium_tier": 0, "nsfw_level": 0, "premium_progress_bar_enabled": false,
        })
    }

    /// Without the presences intent, the only member listed is the bot itself.
    pub fn guild_create_payload(&self) -> Value {
        let listed = |wanted: fn(&Place) -> bool| -> Value {
            let channels = self.channels.iter().filter(|(_, channel)| wanted(&channel.place));
            channels.map(|(id, _)| self.channel_payload(*id)).collect()
        };
        let live = json!({
            "joined_at": JOINED, "large": false, "unavailable": false,
            "member_count": self.members.len(), "members": [member(BOT)],
            "channels": listed(|place| matches!(place, Place::Server)),
            "threads": listed(|place| matches!(place, Place::Thread(thread) if thread.archived.is_none())),
            "voice_states": [], "presences": [], "stage_instances": [], "guild_scheduled_events": [],
        });
        merged(self.guild_payload(), live)
    }

    pub fn channel_payload(&self, id: Id) -> Value {
        let channel = &self.channels[&id];
        let mut particular = match &channel.place {
            Place::Direct(person) => json!({ "type": 1, "recipients": [user(*person)] }),
            Place::Server => json!({
                "type": if id == super::LOUNGE { 2 } else { 0 }, "guild_id": GUILD.to_string(),
                "name": channel.name, "position": 0, "parent_id": null,
                "permission_overwrites": channel.overwrites.iter().map(overwrite).collect::<Value>(),
            }),
            Place::Thread(thread) => json!({
                "type": 11, "guild_id": GUILD.to_string(), "name": channel.name,
                "parent_id": thread.parent.to_string(), "owner_id": thread.creator.to_string(),
                "thread_metadata": {
                    "archived": thread.archived.is_some(), "locked": false, "auto_archive_duration": 1440,
                    "archive_timestamp": thread.archived.unwrap_or(time_of(id)),
                },
            }),
        };
        if self.thread(id).is_some_and(|thread| thread.joined) {
            particular["member"] = thread_member(id);
        }
        let last_message = channel.last_message.map(|id| id.to_string());
        merged(particular, json!({ "id": id.to_string(), "last_message_id": last_message, "flags": 0 }))
    }

    /// As REST gives it: with no server, member or nonce.
    pub fn fetched_payload(&self, message: &Message) -> Value {
        self.message_payload(message, self.portal & portal::MESSAGE_CONTENT != 0)
    }

    pub fn live_payload(&self, message: &Message) -> Value {
        let mut payload = self.message_payload(message, self.gateway.has_intent(gateway::MESSAGE_CONTENT));
        if !self.is_direct(message.channel) {
            payload = merged(payload, json!({ "guild_id": GUILD.to_string(), "member": membership() }));
        }
        if let Some(nonce) = &message.nonce {
            payload["nonce"] = nonce.clone();
        }
        payload
    }

    pub fn deletion_payload(&self, message: &Message) -> Value {
        let mut payload = json!({ "id": message.id.to_string(), "channel_id": message.channel.to_string() });
        if !self.is_direct(message.channel) {
            payload["guild_id"] = GUILD.to_string().into();
        }
        payload
    }

    fn message_payload(&self, message: &Message, may_read: bool) -> Value {
        let mut payload = self.bare_message(message, may_read);
        if let Some(quoted) = message.replies_to {
            payload["referenced_message"] = self.messages.get(&quoted).map(|it| self.bare_message(it, may_read)).into();
        }
        payload
    }

    fn bare_message(&self, message: &Message, may_read: bool) -> Value {
        let readable = may_read || self.is_direct(message.channel) || message.author == BOT || message.mentions(BOT);
        let mentions: Value = self.members.iter().filter(|id| message.mentions(**id)).map(|id| user(*id)).collect();
        let mut payload = json!({
            "id": message.id.to_string(), "channel_id": message.channel.to_string(), "author": user(message.author),
            "timestamp": time_of(message.id), "edited_timestamp": message.edited, "type": 0, "tts": false,
            "pinned": false, "mention_everyone": false, "mentions": mentions, "mention_roles": [],
            "embeds": message.embeds,
            "content": "", "attachments": [], "components": message.components,
            "flags": u64::from(message.ephemeral) << 6 | u64::from(message.loading) << 7
                | u64::from(message.is_voice_message) << 13,
        });
        if readable {
            payload = merged(payload, json!({ "content": message.text, "attachments": message.attachments }));
        }
        if let Some(quoted) = message.replies_to {
            let reference =
                json!({ "type": 0, "message_id": quoted.to_string(), "channel_id": message.channel.to_string() });
            payload = merged(payload, json!({ "type": 19, "message_reference": reference }));
        }
        if let Some(text) = message.forwarded.as_ref().filter(|_| readable) {
            payload = merged(payload, forward(text));
        }
        payload
    }
}

/// The original is in a place that the bot cannot see, and its author is not given.
fn forward(text: &str) -> Value {
    let elsewhere = (GUILD + 50).to_string();
    json!({
        "flags": 1 << 14,
        "message_reference": { "type": 1, "message_id": elsewhere, "channel_id": elsewhere },
        "message_snapshots": [{ "message": {
            "type": 0, "content": text, "timestamp": JOINED, "edited_timestamp": null, "flags": 0,
            "mentions": [], "mention_roles": [], "attachments": [], "embeds": [], "components": [],
        }}],
    })
}
