//! Slash commands and clicks: one acknowledgement within three seconds, then replies through a webhook.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::messages::unknown_message;
use super::payloads::{self, merged};
use super::rest::{self, Answer, Refusal};
use super::world::{Message, World, name_of};
use super::{BOT, GUILD, Id};

use super::{Sight, rules};

const TIME_TO_ACKNOWLEDGE: Duration = Duration::from_secs(3);

pub(super) const COMMAND: u8 = 2;
pub(super) const CLICK: u8 = 3;
pub(super) const TYPING: u8 = 4;
pub(super) const FORM: u8 = 5;

pub(super) struct Pending {
    pub acknowledged: bool,
    pub user: Id,
    /// The suggestions or the form that it was answered with.
    pub offered: Value,
    kind: u8,
    channel: Id,
    started: Instant,
    clicked: Option<Id>,
    /// What `@original` means: the reply, or the clicked message after an update.
    original: Option<Id>,
}

impl World {
    pub fn begin_interaction(&mut self, kind: u8, user: Id, channel: Id, data: Value, clicked: Option<&Message>) -> Id {
        let id = self.next_id();
        self.note(format_args!("{} interacts in {channel}: {data}", name_of(user)));
        let permissions = self.bot_permissions(channel).to_string();
        let mut event = json!({
            "id": id.to_string(), "application_id": BOT.to_string(), "token": token_of(id), "version": 1, "type": kind,
            "data": data, "channel_id": channel.to_string(), "channel": self.channel_payload(channel),
            "locale": "en-GB", "app_permissions": permissions, "entitlements": [], "attachment_size_limit": 10 << 20,
        });
        let caller = if self.is_direct(channel) {
            json!({ "context": 1, "user": payloads::user(user) })
        } else {
            let member = merged(payloads::member(user), json!({ "permissions": permissions }));
            json!({ "context": 0, "guild_id": GUILD.to_string(), "member": member })
        };
        if let Some(message) = clicked {
            event = merged(event, json!({ "message": self.fetched_payload(message) }));
        }
        let clicked = clicked.map(|message| message.id);
        let pending = Pending {
            acknowledged: false,
            user,
            offered: Value::Null,
            kind,
            channel,
            started: Instant::now(),
            clicked,
            original: None,
        };
        self.interactions.insert(id, pending);
        self.dispatch(0, "INTERACTION_CREATE", merged(event, caller));
        id
    }

    pub fn acknowledge(&mut self, id: Id, token: &str, body: &Value) -> Answer {
        let pending = self.interactions.get(&id).filter(|_| token == token_of(id));
        let pending = pending.ok_or_else(|| Refusal::violation(404, 10062, "Unknown interaction"))?;
        if pending.acknowledged {
            return Err(Refusal::violation(400, 40060, "Interaction has already been acknowledged"));
        }
        if pending.started.elapsed() > TIME_TO_ACKNOWLEDGE {
            return Err(Refusal::violation(404, 10062, "Unknown interaction: three seconds have passed"));
        }
        let (channel, data) = (pending.channel, &body["data"]);
        if let (Some(8), TYPING) | (Some(9), COMMAND | CLICK) = (body["type"].as_u64(), pending.kind) {
            rules::offer(data)?;
            self.sights.push(Sight { channel, only: Some(pending.user), text: data.to_string() });
            self.interactions.entry(id).and_modify(|it| (it.acknowledged, it.offered) = (true, data.clone()));
            return Ok(Value::Null);
        }
        let original = match (body["type"].as_u64().filter(|_| pending.kind != TYPING), pending.clicked) {
            (Some(4), _) => {
                let message = self.compose(channel, data)?;
                self.add_reply(id, message, data)?
            }
            (Some(5), _) => {
                let waiting = Message { id: self.next_id(), channel, author: BOT, loading: true, ..Message::default() };
                self.add_reply(id, waiting, data)?
            }
            (Some(6), Some(clicked)) => clicked,
            (Some(7), Some(clicked)) => self.edit(clicked, data).map(|_| clicked)?,
            _ => return Err(anyhow::anyhow!("{} is no callback type for this interaction", body["type"]).into()),
        };
        self.interactions
            .entry(id)
            .and_modify(|pending| (pending.acknowledged, pending.original) = (true, Some(original)));
        Ok(Value::Null)
    }

    /// The first follow-up after a deferral takes the placeholder's place, and keeps its visibility.
    pub fn follow_up(&mut self, token: &str, body: &Value) -> Answer {
        let (id, pending) = self.webhook(token)?;
        if let Some(waiting) = pending.original.filter(|id| self.messages.get(id).is_some_and(|it| it.loading)) {
            return self.edit(waiting, body);
        }
        let message = self.compose(pending.channel, body)?;
        let message = self.add_reply(id, message, body)?;
        Ok(self.fetched_payload(&self.messages[&message]))
    }

    pub fn webhook_message(&self, token: &str, which: &str) -> Result<Id, Refusal> {
        let (_, pending) = self.webhook(token)?;
        let id = if which == "@original" { pending.original } else { Some(rest::id(which)?) };
        id.filter(|id| self.messages.contains_key(id)).ok_or_else(unknown_message)
    }

    fn webhook(&self, token: &str) -> Result<(Id, &Pending), Refusal> {
        let found = self.interactions.iter().find(|(id, pending)| pending.acknowledged && token == token_of(**id));
        found.map(|(id, pending)| (*id, pending)).ok_or_else(|| Refusal::violation(404, 10015, "Unknown Webhook"))
    }

    fn add_reply(&mut self, interaction: Id, message: Message, body: &Value) -> Result<Id, Refusal> {
        if !body["nonce"].is_null() {
            return Err(anyhow::anyhow!("an interaction's reply takes no nonce").into());
        }
        let (id, ephemeral) = (message.id, body["flags"].as_u64().is_some_and(|flags| flags & 64 != 0));
        self.add_message(Message { ephemeral, interaction: Some(interaction), ..message });
        Ok(id)
    }
}

fn token_of(interaction: Id) -> String {
    format!("interaction-token-{interaction}")
}
