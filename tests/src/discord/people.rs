//! What a person does in Discord's client.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::reading::Interaction;
use super::world::{Message, World, id_at};
use super::{BOT, Discord, Id};
use crate::text::items;

use super::interactions::{CLICK, COMMAND, FORM, TYPING};
use super::world::Place;
use crate::text::string;

pub struct Person {
    discord: Discord,
    pub id: Id,
}

/// A message that is more than its text.
#[derive(Default)]
pub struct Draft<'a> {
    /// `@matins` becomes a mention of the bot.
    pub text: &'a str,
    /// With the ping switched off, so that the reference is the only sign of who is meant.
    pub replies_to: Option<Id>,
    pub forwards: Option<&'a str>,
    /// The name, the media type and the content.
    pub file: Option<(&'a str, &'a str, &'a [u8])>,
    pub hours_ago: i64,
    /// The file was recorded in the client.
    pub is_voice_message: bool,
}

impl Discord {
    pub fn person(&self, id: Id) -> Person {
        Person { discord: self.clone(), id }
    }
}

impl Person {
    pub fn says(&self, channel: Id, text: &str) -> Id {
        self.sends(channel, Draft { text, ..Draft::default() })
    }

    pub fn replies(&self, channel: Id, to: Id, text: &str) -> Id {
        self.sends(channel, Draft { text, replies_to: Some(to), ..Draft::default() })
    }

    pub fn sends(&self, channel: Id, draft: Draft<'_>) -> Id {
        self.discord.0.change(|world| {
            let now = Timestamp::now();
            let id = world.next_id() - (id_at(now) - id_at(now - SignedDuration::from_hours(draft.hours_ago)));
            let attachments = draft.file.map(|file| upload(world, file)).into_iter().collect();
            world.add_message(Message {
                id,
                channel,
                author: self.id,
                text: with_mentions(draft.text),
                replies_to: draft.replies_to,
                forwarded: draft.forwards.map(str::to_owned),
                attachments,
                is_voice_message: draft.is_voice_message,
                ..Message::default()
            });
            id
        })
    }

    pub fn speaks(&self, channel: Id, ogg: &[u8]) -> Id {
        self.sends(
            channel,
            Draft { file: Some(("voice-message.ogg", "audio/ogg", ogg)), is_voice_message: true, ..Draft::default() },
        )
    }

    pub fn edits(&self, message: Id, text: &str) {
        self.discord.0.change(|world| world.edit_message(message, |message| message.text = with_mentions(text)));
    }

    pub fn reacts(&self, message: Id, emoji: &str) {
        self.discord.0.change(|world| {
            let channel = world.messages[&message].channel;
            let mut data = json!({
                "user_id": self.id.to_string(), "channel_id": channel.to_string(), "message_id": message.to_string(),
                "emoji": { "id": null, "name": emoji }, "burst": false, "type": 0,
            });
            let is_direct = world.is_direct(channel);
            if !is_direct {
                data["guild_id"] = super::GUILD.to_string().into();
            }
            world.dispatch(if is_direct { 1 << 13 } else { 1 << 10 }, "MESSAGE_REACTION_ADD", data);
        });
    }

    pub fn deletes(&self, message: Id) {
        self.discord.0.change(|world| world.delete_message(message));
    }

    /// Clicks a button, and waits for the click to be acknowledged.
    pub async fn clicks(&self, message: Id, label: &str) -> Interaction {
        let id = self.discord.0.change(|world| {
            let message = world.messages[&message].clone();
            let button = message.live_buttons().find(|button| button["label"] == label);
            let button = button.unwrap_or_else(|| panic!("there is no {label} button on {message}"));
            let data = json!({ "component_type": 2, "custom_id": button["custom_id"] });
            world.begin_interaction(CLICK, self.id, message.channel, data, Some(&message))
        });
        self.discord.acknowledged(id).await
    }

    /// Runs a slash command, and gives the reply, which nobody else may be able to see.
    pub async fn runs(&self, channel: Id, name: &str, options: &[(&str, &str)]) -> String {
        self.begins(channel, name, options).await.private_reply().await
    }

    /// Runs a slash command, and waits only for it to be acknowledged.
    pub async fn begins(&self, channel: Id, name: &str, options: &[(&str, &str)]) -> Interaction {
        self.invokes(COMMAND, channel, name, options).await
    }

    /// Types the beginning of an option, and gives what is suggested.
    pub async fn types(&self, channel: Id, name: &str, option: &str, typed: &str) -> Vec<String> {
        let offered = self.invokes(TYPING, channel, name, &[(option, typed)]).await.offered();
        items(&offered["choices"]).iter().map(|choice| string(&choice["value"]).to_owned()).collect()
    }

    /// Clicks a button that opens a form of one field, and submits that.
    pub async fn fills_in(&self, message: Id, label: &str, text: &str) -> Interaction {
        let form = self.clicks(message, label).await.offered();
        let field =
            json!({ "type": 4, "custom_id": form["components"][0]["components"][0]["custom_id"], "value": text });
        let data = json!({ "custom_id": form["custom_id"], "components": [{ "type": 1, "components": [field] }] });
        let id = self.discord.0.change(|world| {
            let message = world.messages[&message].clone();
            world.begin_interaction(FORM, self.id, message.channel, data, Some(&message))
        });
        self.discord.acknowledged(id).await
    }

    async fn invokes(&self, kind: u8, channel: Id, name: &str, options: &[(&str, &str)]) -> Interaction {
        self.discord.commands().await;
        let id = self.discord.0.change(|world| {
            let mut data = invocation(world, name, options);
            if kind == TYPING {
                data["options"][0]["focused"] = true.into();
            }
            world.begin_interaction(kind, self.id, channel, data, None)
        });
        self.discord.acknowledged(id).await
    }

    /// The channel between them and the bot.
    pub fn dm(&self) -> Id {
        let is_theirs = |place: &Place| matches!(place, Place::Direct(with) if *with == self.id);
        self.discord.0.read(|world| *world.channels.iter().find(|(_, it)| is_theirs(&it.place)).expect("a DM").0)
    }
}

fn with_mentions(text: &str) -> String {
    text.replace("@matins", &format!("<@{BOT}>"))
}

fn upload(world: &mut World, (name, media_type, content): (&str, &str, &[u8])) -> Value {
    let id = world.next_id();
    world.files.insert(id, content.to_vec());
    let expiry = Timestamp::now().as_second() + 86_400;
    let url = format!("{}/attachments/{id}/{name}?ex={expiry:x}&is=0&hm=signature&", world.origin);
    json!({
        "id": id.to_string(), "filename": name, "content_type": media_type, "size": content.len(),
        "url": url, "proxy_url": url,
    })
}

/// The client offers only the commands and options that were registered.
fn invocation(world: &World, name: &str, options: &[(&str, &str)]) -> Value {
    let command = world.commands.iter().find(|command| command["name"] == name);
    let command = command.unwrap_or_else(|| panic!("/{name} is not registered"));
    let option = |(option, value): &(&str, &str)| {
        let known = items(&command["options"]).iter().find(|known| known["name"] == *option);
        let kind = &known.unwrap_or_else(|| panic!("/{name} has no option {option}"))["type"];
        let value = if kind == 3 { json!(value) } else { value.parse().expect("a number or a truth value") };
        json!({ "name": option, "type": kind, "value": value })
    };
    json!({ "id": command["id"], "name": name, "type": 1, "options": options.iter().map(option).collect::<Value>() })
}
