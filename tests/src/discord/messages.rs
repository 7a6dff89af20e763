//! The REST routes for messages and threads.

use serde_json::{Value, json};

use super::payloads::thread_member;
use super::permission::{CREATE_THREADS, READ_HISTORY, SEND_IN_THREADS, SEND_MESSAGES, VIEW_CHANNEL};
use super::rest::{Answer, Refusal, Request, page_size, snowflake};
use super::world::{Message, Thread, World};
use super::{BOT, Id, rules};
use crate::text::{items, string};

impl World {
    pub fn check_access(&self, channel: Id) -> Result<(), Refusal> {
        if !self.channels.contains_key(&channel) {
            return Err(Refusal::new(404, 10003, "Unknown Channel"));
        }
        if self.bot_permissions(channel) & VIEW_CHANNEL == 0 {
            return Err(Refusal::new(403, 50001, "Missing Access"));
        }
        Ok(())
    }

    pub fn check_may_send(&self, channel: Id) -> Result<(), Refusal> {
        self.require(channel, if self.thread(channel).is_some() { SEND_IN_THREADS } else { SEND_MESSAGES })
    }

    fn require(&self, channel: Id, permission: u64) -> Result<(), Refusal> {
        let granted = self.bot_permissions(channel) & permission != 0;
        if granted { Ok(()) } else { Err(Refusal::new(403, 50013, "Missing Permissions")) }
    }

    pub fn find(&self, channel: Id, id: Id) -> Result<Id, Refusal> {
        if self.history(channel).any(|message| message.id == id) { Ok(id) } else { Err(unknown_message()) }
    }

    /// Always newest first, though `after` selects the oldest messages past its id.
    pub fn page(&self, channel: Id, request: &Request) -> Answer {
        let limit = page_size(request, 50, 100)?;
        let history = self.history(channel).filter(|_| self.require(channel, READ_HISTORY).is_ok());
        let mut page: Vec<_> = match (request.number("after")?, request.number("before")?, request.number("around")?) {
            (Some(after), None, None) => history.filter(|message| message.id > after).take(limit).collect(),
            (None, before, None) => history.rev().filter(|it| it.id < before.unwrap_or(Id::MAX)).take(limit).collect(),
            _ => return Err(anyhow::anyhow!("give after or before, and not both").into()),
        };
        page.sort_by_key(|message| std::cmp::Reverse(message.id));
        Ok(page.into_iter().map(|message| self.fetched_payload(message)).collect())
    }

    pub fn post(&mut self, channel: Id, body: &Value) -> Answer {
        self.check_may_send(channel)?;
        let mut message = self.compose(channel, body)?;
        message.replies_to = self.reference(channel, &body["message_reference"])?;
        message.nonce = body.get("nonce").filter(|nonce| !nonce.is_null()).cloned();
        let Some(nonce) = message.nonce.as_ref().filter(|_| body["enforce_nonce"] == true).map(Value::to_string) else {
            return Err(anyhow::anyhow!("without an enforced nonce, a retry would post this twice").into());
        };
        if let Some(earlier) = self.nonces.get(&nonce).and_then(|id| self.messages.get(id)) {
            let payload = self.posted_payload(earlier);
            self.note(format_args!("the nonce {nonce} is repeated"));
            return Ok(payload);
        }
        let payload = self.posted_payload(&message);
        self.nonces.insert(nonce, message.id);
        self.add_message(message);
        Ok(payload)
    }

    fn posted_payload(&self, message: &Message) -> Value {
        let mut payload = self.fetched_payload(message);
        payload["nonce"] = message.nonce.clone().into();
        payload
    }

    /// A new message of the bot's, checked but not yet posted.
    pub fn compose(&mut self, channel: Id, body: &Value) -> Result<Message, Refusal> {
        rules::message(body)?;
        let embeds = items(&body["embeds"]).to_vec();
        let is_voice_message = body["flags"] == 1 << 13;
        if is_voice_message {
            self.require(channel, super::permission::SEND_VOICE_MESSAGES)?;
            rules::voice_message(body, self.uploads.len())?;
        }
        let text = if embeds.is_empty() && self.uploads.is_empty() {
            visible_text(&body["content"])?
        } else {
            string(&body["content"]).to_owned()
        };
        let components = items(&body["components"]).to_vec();
        let files = std::mem::take(&mut self.uploads);
        Ok(Message {
            id: self.next_id(),
            channel,
            author: BOT,
            text,
            components,
            files,
            embeds,
            is_voice_message,
            ..Message::default()
        })
    }

    fn reference(&self, channel: Id, reference: &Value) -> Result<Option<Id>, Refusal> {
        let Some(id) = snowflake(&reference["message_id"]) else { return Ok(None) };
        if self.require(channel, READ_HISTORY).is_err() {
            return Err(Refusal::new(400, 160002, "Cannot reply without permission to read message history"));
        }
        match self.find(channel, id) {
            Ok(id) => Ok(Some(id)),
            Err(_) if reference["fail_if_not_exists"] == false => Ok(None),
            Err(_) => Err(Refusal::new(400, 50035, "Invalid Form Body: message_reference: Unknown message")),
        }
    }

    /// Fields that are left out keep their value.
    pub fn edit(&mut self, id: Id, body: &Value) -> Answer {
        self.check_own(id)?;
        rules::message(body)?;
        if self.messages[&id].is_voice_message {
            return Err(Refusal::violation(400, 50162, "Voice messages cannot be edited"));
        }
        let text = body.get("content").filter(|content| !content.is_null()).map(visible_text).transpose()?;
        let files = std::mem::take(&mut self.uploads);
        self.edit_message(id, |message| {
            message.loading = false;
            message.files.extend(files);
            if let Some(text) = text {
                message.text = text;
            }
            if let Some(rows) = body["components"].as_array() {
                message.components.clone_from(rows);
            }
        });
        Ok(self.fetched_payload(&self.messages[&id]))
    }

    pub fn delete(&mut self, id: Id) -> Answer {
        self.check_own(id)?;
        self.delete_message(id);
        Ok(Value::Null)
    }

    fn check_own(&self, id: Id) -> Result<(), Refusal> {
        let message = self.messages.get(&id).ok_or_else(unknown_message)?;
        if message.author != BOT {
            return Err(Refusal::violation(403, 50005, "Cannot edit a message authored by another user"));
        }
        if self.thread(message.channel).is_some_and(|thread| thread.archived.is_some()) {
            return Err(Refusal::new(400, 50083, "Thread is archived"));
        }
        Ok(())
    }

    /// A thread that starts from a message takes its id. One that does not is private unless its type is given.
    pub fn start_thread(&mut self, parent: Id, from: Option<Id>, body: &Value) -> Answer {
        if from.is_none() && body["type"] != 11 {
            return Err(Refusal::violation(403, 50013, "Missing Permissions"));
        }
        let message = from.unwrap_or_else(|| self.next_id());
        rules::thread(body)?;
        if self.is_direct(parent) || self.thread(parent).is_some() {
            return Err(Refusal::violation(400, 50024, "Cannot execute action on this channel type"));
        }
        self.require(parent, CREATE_THREADS)?;
        if self.channels.contains_key(&message) {
            return Err(Refusal::new(400, 160004, "A thread has already been created for this message"));
        }
        self.note(format_args!("matins opens a thread from {message}"));
        self.add_thread(message, string(&body["name"]), Thread { parent, creator: BOT, joined: true, archived: None });
        Ok(self.channel_payload(message))
    }

    pub fn archived_threads(&self, parent: Id) -> Value {
        let threads = self.channels.keys().rev().filter_map(|id| Some((*id, self.thread(*id)?)));
        let archived: Vec<_> = threads.filter(|(_, it)| it.parent == parent && it.archived.is_some()).collect();
        json!({
            "threads": archived.iter().map(|(id, _)| self.channel_payload(*id)).collect::<Value>(),
            "members": archived.iter().filter(|(_, it)| it.joined).map(|(id, _)| thread_member(*id)).collect::<Value>(),
            "has_more": false,
        })
    }
}

/// Discord trims what it stores, so a message does not always come back as it was sent.
fn visible_text(content: &Value) -> Result<String, Refusal> {
    match string(content).trim() {
        "" => Err(Refusal::violation(400, 50006, "Cannot send an empty message")),
        text => Ok(text.to_owned()),
    }
}

pub(super) fn unknown_message() -> Refusal {
    Refusal::new(404, 10008, "Unknown Message")
}
