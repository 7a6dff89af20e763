//! Reading what the bot wrote. Whatever a test leaves unread fails it, which is how a second answer is caught.

use super::world::{Message, World};
use super::{BOT, Discord, Id};

use super::Sight;

/// A finished answer, in as many messages as it took.
#[derive(Debug)]
pub struct Reply {
    pub parts: Vec<Message>,
    /// The parts, joined by line breaks.
    pub text: String,
}

impl Reply {
    fn of(parts: &[Message]) -> Self {
        let texts: Vec<_> = parts.iter().map(|part| part.text.as_str()).collect();
        Self { parts: parts.to_vec(), text: texts.join("\n") }
    }

    pub fn first(&self) -> &Message {
        &self.parts[0]
    }

    /// The part with the buttons.
    pub fn last(&self) -> &Message {
        &self.parts[self.parts.len() - 1]
    }
}

/// A command or click that has been acknowledged.
pub struct Interaction {
    discord: Discord,
    id: Id,
}

impl Interaction {
    pub async fn private_reply(&self) -> String {
        self.private("a reply to the interaction", |_| true).await.text
    }

    /// Waits for the one of its replies that has this button.
    pub async fn offering(&self, label: &str) -> Message {
        self.private(&format!("a reply with a {label} button"), |message| message.has_button(label)).await
    }

    /// The name and content of what it attached.
    pub async fn file(&self) -> (String, Vec<u8>) {
        self.private("a reply with a file", |message| !message.files.is_empty()).await.files.remove(0)
    }

    pub(super) fn offered(&self) -> serde_json::Value {
        self.discord.0.read(|world| world.interactions[&self.id].offered.clone())
    }

    async fn private(&self, what: &str, check: impl Fn(&Message) -> bool) -> Message {
        let answers = |message: &&Message| message.interaction == Some(self.id) && !message.loading && check(message);
        let reply = self.discord.0.until(what, |world| world.messages.values().find(answers).cloned()).await;
        assert!(reply.ephemeral, "everyone can see {reply}");
        reply
    }
}

impl Discord {
    /// Waits for the next finished answer in the channel.
    pub async fn reply(&self, channel: Id) -> Reply {
        self.read(channel, "a finished reply", |unread| {
            let end = unread.iter().position(|message| is_finished(message))?;
            unread[..end].iter().all(|part| part.buttons().is_empty()).then_some(end + 1)
        })
        .await
    }

    /// Waits for the next message, which has no buttons.
    pub async fn notice(&self, channel: Id) -> Message {
        let is_notice = |unread: &[&Message]| unread.first()?.buttons().is_empty().then_some(1);
        self.read(channel, "a notice", is_notice).await.parts.remove(0)
    }

    /// Waits for an unread message with this button, and reads that one alone.
    pub async fn question(&self, channel: Id, label: &str) -> Message {
        let find = |world: &World| unread(world, channel).into_iter().find(|it| it.has_button(label)).cloned();
        let message = self.0.until(&format!("a {label} button in {channel}"), find).await;
        self.mark_read(std::slice::from_ref(&message));
        message
    }

    /// Waits for an unread message with an embed and this text, and reads that one alone.
    pub async fn alert(&self, channel: Id, text: &str) -> Message {
        let find = |world: &World| {
            unread(world, channel).into_iter().find(|it| !it.embeds.is_empty() && it.words().contains(text)).cloned()
        };
        let message = self.0.until(&format!("an alert with {text:?} in {channel}"), find).await;
        self.mark_read(std::slice::from_ref(&message));
        message
    }

    /// Waits until the message shows this text.
    pub async fn becomes(&self, id: Id, text: &str) -> Message {
        let find = |world: &World| world.messages.get(&id).filter(|it| it.text.contains(text)).cloned();
        self.0.until(&format!("message {id} to show {text:?}"), find).await
    }

    /// Waits for a thread that the bot has opened in the channel.
    pub async fn thread_in(&self, channel: Id) -> Id {
        let is_it =
            |world: &World, id: Id| world.thread(id).is_some_and(|it| it.parent == channel && it.creator == BOT);
        self.0.until("a thread", |world| world.channels.keys().copied().find(|id| is_it(world, *id))).await
    }

    /// Waits until the bot's last message in the channel has this text. All before it then count as read.
    pub async fn ends_with(&self, channel: Id, text: &str) -> Message {
        let is_there =
            |all: &[Message]| all.last().is_some_and(|it| it.words().contains(text) && !it.has_button("Stop"));
        self.settles(channel, &format!("{text:?} in {channel}"), is_there).await.pop().expect("a message")
    }

    /// All that the bot has shown anyone, drafts and suggestions too.
    pub fn sights(&self) -> Vec<Sight> {
        self.0.read(|world| world.sights.clone())
    }

    /// Waits for a finished answer with this text in its last part, and reads everything up to it.
    pub async fn read_through(&self, channel: Id, text: &str) -> Reply {
        self.read(channel, &format!("a finished reply with {text:?}"), |unread| {
            unread.iter().position(|message| is_finished(message) && message.text.contains(text)).map(|end| end + 1)
        })
        .await
    }

    /// Waits until an unread message shows this text, and leaves it unread.
    pub async fn glimpse(&self, channel: Id, text: &str) -> Message {
        let find = |world: &World| unread(world, channel).into_iter().find(|it| it.text.contains(text)).cloned();
        self.0.until(&format!("{text:?} to be shown"), find).await
    }

    /// Waits until the bot's messages in the channel, read or not, pass the check. They then count as read.
    pub async fn settles(&self, channel: Id, what: &str, check: impl Fn(&[Message]) -> bool) -> Vec<Message> {
        let find = |world: &World| Some(written(world, channel)).filter(|messages| check(messages));
        let messages = self.0.until(what, find).await;
        self.mark_read(&messages);
        messages
    }

    /// The bot's messages in the channel as they stand, read or not.
    pub fn written(&self, channel: Id) -> Vec<Message> {
        self.0.read(|world| written(world, channel))
    }

    /// The same, grouped into answers.
    pub fn replies(&self, channel: Id) -> Vec<Reply> {
        self.written(channel).split_inclusive(is_finished).map(Reply::of).collect()
    }

    pub(super) async fn acknowledged(&self, id: Id) -> Interaction {
        self.0.until("an acknowledgement", |world| world.interactions[&id].acknowledged.then_some(())).await;
        Interaction { discord: self.clone(), id }
    }

    /// `take` says how many of the unread messages to read, once they are there.
    async fn read(&self, channel: Id, what: &str, take: impl Fn(&[&Message]) -> Option<usize>) -> Reply {
        let find = |world: &World| {
            let unread = unread(world, channel);
            Some(unread[..take(&unread)?].iter().copied().cloned().collect::<Vec<_>>())
        };
        let parts = self.0.until(&format!("{what} in {channel}"), find).await;
        self.mark_read(&parts);
        Reply::of(&parts)
    }

    fn mark_read(&self, messages: &[Message]) {
        self.0.change(|world| {
            for message in messages {
                world.messages.entry(message.id).and_modify(|message| message.read = true);
            }
        });
    }

    pub(crate) fn problems(&self) -> Vec<String> {
        self.0.read(|world| {
            let mut problems = world.violations.clone();
            for message in world.messages.values().filter(|message| message.author == BOT) {
                if message.loading || message.has_button("Stop") {
                    problems.push(format!("left unfinished: {message}"));
                } else if !message.read && !message.ephemeral {
                    problems.push(format!("left unread: {message}"));
                }
            }
            problems.extend(world.faults.planned.iter().map(|(call, _)| format!("no {call:?} met its injected fault")));
            problems
        })
    }
}

fn is_finished(message: &Message) -> bool {
    message.has_button("Regenerate")
}

fn written(world: &World, channel: Id) -> Vec<Message> {
    world.history(channel).filter(|message| message.author == BOT).cloned().collect()
}

fn unread(world: &World, channel: Id) -> Vec<&Message> {
    world.history(channel).filter(|message| message.author == BOT && !message.read).collect()
}
