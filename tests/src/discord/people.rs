//! What a person does in Discord's client.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::reading::Interaction;
use super::world::{Message, World, id_at};
use super::{BOT, Discord, Id};
use crate::text::items;

pub struct Person {
    discord: Discord,
    id: Id,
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
                ..Message::default()
            });
            id
        })
    }

    pub fn edits(&self, message: Id, text: &str) {
        self.discord.0.change(|world| world.edit_message(message, |message| message.text = with_mentions(text)));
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
            world.begin_interaction(self.id, message.channel, data, Some(&message))
        });
        self.discord.acknowledged(id).await
    }

    /// Runs a slash command, and gives the reply, which nobody else may be able to see.
    pub async fn runs(&self, channel: Id, name: &str, options: &[(&str, &str)]) -> String {
        self.discord.commands().await;
        let id = self.discord.0.change(|world| {
            let data = invocation(world, name, options);
            world.begin_interaction(self.id, channel, data, None)
        });
        self.discord.acknowledged(id).await.private_reply().await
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
        let known = items(&command["options"]).iter().any(|known| known["name"] == *option && known["type"] == 3);
        assert!(known, "/{name} has no text option {option}");
        json!({ "name": option, "type": 3, "value": value })
    };
    json!({ "id": command["id"], "name": name, "type": 1, "options": options.iter().map(option).collect::<Value>() })
}
