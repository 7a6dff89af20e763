//! What the stand-in knows: members, channels, messages and who may do what.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::time::Instant;

use jiff::Timestamp;
use serde_json::Value;

use super::faults::Faults;
use super::gateway::{self, Gateway};
use super::interactions::Pending;
use super::permission::{INVITED, VIEW_CHANNEL};
use super::{BOT, DM, GENERAL, GUEST, GUEST_DM, GUILD, Id, KITCHEN, OTHER_BOT, OWNER, STUDY, portal};
use crate::text::{items, shortened, string};

use super::{FAMILY, FAMILY_DM};

const EPOCH_MS: i64 = 1_420_070_400_000;

pub(super) struct World {
    pub origin: String,
    pub portal: u64,
    /// The address of the voice server.
    pub voice_server: String,
    /// What the bot last told the gateway of its voice connection.
    pub own_voice: Value,
    pub members: Vec<Id>,
    pub channels: BTreeMap<Id, Channel>,
    pub messages: BTreeMap<Id, Message>,
    pub files: HashMap<Id, Vec<u8>>,
    pub nonces: HashMap<String, Id>,
    pub commands: Vec<Value>,
    pub interactions: HashMap<Id, Pending>,
    /// The files that came with the request that is being served.
    pub uploads: Vec<(String, Vec<u8>)>,
    pub gateway: Gateway,
    pub faults: Faults,
    pub violations: Vec<String>,
    pub sights: Vec<Sight>,
    pub transcript: Vec<String>,
    started: Instant,
    last_id: Id,
}

pub(super) struct Channel {
    pub name: String,
    pub place: Place,
    /// By member, or by the server's id for `@everyone`.
    pub overwrites: BTreeMap<Id, Overwrite>,
    /// As on Discord, it may name a message that has since been deleted.
    pub last_message: Option<Id>,
}

pub(super) enum Place {
    Direct(Id),
    Server,
    Thread(Thread),
}

pub(super) struct Thread {
    pub parent: Id,
    pub creator: Id,
    pub joined: bool,
    pub archived: Option<Timestamp>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Overwrite {
    pub allowed: u64,
    pub denied: u64,
}

impl Overwrite {
    pub fn allow(&mut self, permissions: u64) {
        *self = Self { allowed: self.allowed | permissions, denied: self.denied & !permissions };
    }

    pub fn deny(&mut self, permissions: u64) {
        *self = Self { allowed: self.allowed & !permissions, denied: self.denied | permissions };
    }
}

/// Text that the bot showed, if only for a moment.
#[derive(Clone, Debug)]
pub struct Sight {
    pub channel: Id,
    /// Who saw it, if not everyone in the channel.
    pub only: Option<Id>,
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Message {
    pub id: Id,
    pub channel: Id,
    pub author: Id,
    pub text: String,
    pub replies_to: Option<Id>,
    pub edits: usize,
    /// Seen only by the person whose interaction it answers.
    pub ephemeral: bool,
    /// What the bot attached: each name and content.
    pub files: Vec<(String, Vec<u8>)>,
    pub embeds: Vec<Value>,
    pub is_voice_message: bool,
    pub(super) components: Vec<Value>,
    pub(super) attachments: Vec<Value>,
    pub(super) forwarded: Option<String>,
    pub(super) edited: Option<Timestamp>,
    pub(super) nonce: Option<Value>,
    pub(super) interaction: Option<Id>,
    /// The "thinking…" placeholder of a deferred interaction.
    pub(super) loading: bool,
    /// By the test.
    pub(super) read: bool,
}

impl Message {
    /// With the text of its embeds.
    pub fn words(&self) -> String {
        self.embeds
            .iter()
            .fold(self.text.clone(), |words, embed| words + "\n" + embed["description"].as_str().unwrap_or_default())
    }

    /// The labels of the buttons that can be clicked.
    pub fn buttons(&self) -> Vec<&str> {
        self.live_buttons().map(|button| string(&button["label"])).collect()
    }

    pub fn has_button(&self, label: &str) -> bool {
        self.buttons().contains(&label)
    }

    pub(super) fn live_buttons(&self) -> impl Iterator<Item = &Value> {
        self.components.iter().flat_map(|row| items(&row["components"])).filter(|button| button["disabled"] != true)
    }

    pub(super) fn mentions(&self, user: Id) -> bool {
        self.text.contains(&format!("<@{user}>"))
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}: {}", self.id, self.channel, shortened(&self.words()))?;
        self.buttons().iter().try_for_each(|label| write!(f, " [{label}]"))
    }
}

impl World {
    pub fn new() -> Self {
        let mut study = Channel::new("study", Place::Server);
        study.overwrites.entry(GUILD).or_default().deny(VIEW_CHANNEL);
        study.overwrites.entry(BOT).or_default().allow(VIEW_CHANNEL);
        Self {
            origin: String::new(),
            voice_server: String::new(),
            own_voice: Value::Null,
            portal: portal::MESSAGE_CONTENT,
            members: vec![BOT, OWNER, GUEST, OTHER_BOT],
            channels: BTreeMap::from([
                (GENERAL, Channel::new("general", Place::Server)),
                (KITCHEN, Channel::new("kitchen", Place::Server)),
                (STUDY, study),
                (DM, Channel::new("", Place::Direct(OWNER))),
                (GUEST_DM, Channel::new("", Place::Direct(GUEST))),
                (FAMILY_DM, Channel::new("", Place::Direct(FAMILY))),
            ]),
            messages: BTreeMap::new(),
            files: HashMap::new(),
            nonces: HashMap::new(),
            commands: Vec::new(),
            interactions: HashMap::new(),
            uploads: Vec::new(),
            gateway: Gateway::default(),
            faults: Faults::default(),
            violations: Vec::new(),
            sights: Vec::new(),
            transcript: Vec::new(),
            started: Instant::now(),
            last_id: 0,
        }
    }

    pub fn note(&mut self, what: impl fmt::Display) {
        self.transcript.push(format!("{:7.3} {what}", self.started.elapsed().as_secs_f64()));
    }

    pub fn violation(&mut self, what: String) {
        self.note(format_args!("VIOLATION {what}"));
        self.violations.push(what);
    }

    pub fn next_id(&mut self) -> Id {
        self.last_id = id_at(Timestamp::now()).max(self.last_id + 1);
        self.last_id
    }

    pub fn is_direct(&self, channel: Id) -> bool {
        matches!(self.channels[&channel].place, Place::Direct(_))
    }

    pub fn thread(&self, channel: Id) -> Option<&Thread> {
        match &self.channels.get(&channel)?.place {
            Place::Thread(thread) => Some(thread),
            _ => None,
        }
    }

    pub fn bot_permissions(&self, channel: Id) -> u64 {
        let overwrites = &self.channels[&self.thread(channel).map_or(channel, |thread| thread.parent)].overwrites;
        let applying = [GUILD, BOT].into_iter().filter_map(|id| overwrites.get(&id));
        applying.fold(INVITED, |permissions, overwrite| permissions & !overwrite.denied | overwrite.allowed)
    }

    /// Oldest first.
    pub fn history(&self, channel: Id) -> impl DoubleEndedIterator<Item = &Message> {
        self.messages.values().filter(move |message| message.channel == channel && !message.ephemeral)
    }

    pub fn add_thread(&mut self, id: Id, name: &str, thread: Thread) {
        self.channels.insert(id, Channel::new(name, Place::Thread(thread)));
        let mut payload = self.channel_payload(id);
        payload["newly_created"] = true.into();
        self.dispatch(gateway::GUILDS, "THREAD_CREATE", payload);
    }

    pub fn announce_channel(&mut self, id: Id) {
        let event = if self.thread(id).is_some() { "THREAD_UPDATE" } else { "CHANNEL_UPDATE" };
        self.dispatch(gateway::GUILDS, event, self.channel_payload(id));
    }

    pub fn add_message(&mut self, message: Message) {
        let id = message.id;
        self.note(format_args!("{} posts {message}", name_of(message.author)));
        if !message.ephemeral {
            self.touch_channel(&message);
        }
        self.messages.insert(id, message);
        self.announce_message("MESSAGE_CREATE", id);
    }

    pub fn edit_message(&mut self, id: Id, edit: impl FnOnce(&mut Message)) {
        let message = self.messages.get_mut(&id).expect("a known message");
        edit(message);
        message.edits += 1;
        message.edited = Some(Timestamp::now());
        let line = format!("{} edits {message}", name_of(message.author));
        self.note(line);
        self.announce_message("MESSAGE_UPDATE", id);
    }

    pub fn delete_message(&mut self, id: Id) {
        let message = self.messages.remove(&id).expect("a known message");
        self.note(format_args!("deleted {message}"));
        if let Some(intent) = self.intent_for(&message) {
            self.dispatch(intent, "MESSAGE_DELETE", self.deletion_payload(&message));
        }
    }

    pub fn reopen_thread(&mut self, id: Id) {
        let Some(Place::Thread(thread)) = self.channels.get_mut(&id).map(|channel| &mut channel.place) else { return };
        if thread.archived.take().is_some() {
            self.announce_channel(id);
        }
    }

    /// Posting revives an archived thread, and makes the poster a member of it.
    fn touch_channel(&mut self, message: &Message) {
        let channel = self.channels.get_mut(&message.channel).expect("a known channel");
        channel.last_message = channel.last_message.max(Some(message.id));
        let Place::Thread(thread) = &mut channel.place else { return };
        let joins = message.author == BOT && !std::mem::replace(&mut thread.joined, true);
        self.reopen_thread(message.channel);
        if joins {
            self.dispatch(gateway::GUILDS, "THREAD_CREATE", self.channel_payload(message.channel));
        }
    }

    fn announce_message(&mut self, event: &str, id: Id) {
        let message = &self.messages[&id];
        if message.author == BOT {
            let only = message.interaction.filter(|_| message.ephemeral).map(|id| self.interactions[&id].user);
            let files = message.files.iter().map(|(_, content)| String::from_utf8_lossy(content));
            let text = files.fold(message.words(), |text, file| text + &file);
            self.sights.push(Sight { channel: message.channel, only, text });
        }
        if let Some(intent) = self.intent_for(message) {
            self.dispatch(intent, event, self.live_payload(message));
        }
    }

    /// The intent that a message's events need, unless the bot cannot see it at all.
    fn intent_for(&self, message: &Message) -> Option<u64> {
        let visible = !message.ephemeral && self.bot_permissions(message.channel) & VIEW_CHANNEL != 0;
        visible
            .then(|| if self.is_direct(message.channel) { gateway::DIRECT_MESSAGES } else { gateway::GUILD_MESSAGES })
    }
}

impl Channel {
    pub fn new(name: &str, place: Place) -> Self {
        Self { name: name.to_owned(), place, overwrites: BTreeMap::new(), last_message: None }
    }
}

pub(super) fn name_of(user: Id) -> &'static str {
    match user {
        BOT => "matins",
        OWNER => "olive",
        GUEST => "gus",
        FAMILY => "fay",
        _ => "jukebox",
    }
}

pub(super) fn id_at(time: Timestamp) -> Id {
    (time.as_millisecond() - EPOCH_MS).unsigned_abs() << 22
}

pub(super) fn time_of(id: Id) -> Timestamp {
    Timestamp::from_millisecond((id >> 22).cast_signed() + EPOCH_MS).expect("a snowflake's time")
}
