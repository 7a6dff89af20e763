//! Which messages are meant for Matins. Live and caught-up messages both come through here.

use anyhow::Result;
use matins_assistant::{Caller, Incoming, excerpt};
use matins_config::{DiscordSettings, say};
use matins_store::{Answers, Millis, Provenance};
use serde::de::IgnoredAny;
use serde_json::json;
use serenity::all::{
    self as discord, ChannelId, ChannelType, GuildChannel, Message, MessageId, MessageType, Timestamp, User,
};

use crate::channels::{governing, is_thread, parent_of};
use crate::readers::shared;
use crate::rest::RestError;
use crate::{Bot, address};

const DISCORD_EPOCH: u64 = 1_420_070_400_000;
const THREAD_EXISTS: u32 = 160_004;

impl Bot {
    /// A quick look, which spares a busy server's other messages any further work.
    pub(crate) fn may_concern(&self, message: &Message) -> bool {
        !message.author.bot
            && (self.caller(message.author.id) != Caller::Stranger
                || message.guild_id.is_none()
                || self.is_named(message))
    }

    /// `None` if the message is not for Matins to answer.
    pub(crate) async fn incoming(&self, message: &Message) -> Result<Option<Incoming>> {
        let caller = self.caller(message.author.id);
        if message.webhook_id.is_some() || !matches!(message.kind, MessageType::Regular | MessageType::InlineReply) {
            return Ok(None);
        }
        let (config, channel) = (self.assistant.config().await, self.server_channel(message.channel_id).await?);
        let settings = &config.settings.discord;
        if let Some(channel) = &channel
            && !self.is_addressed(message, channel, settings).await?
        {
            return Ok(None);
        }
        if caller == Caller::Stranger {
            return self.offer_pairing(&message.author).await.map(|()| None);
        }
        let (mut conversation, mut parent, mut is_withheld) = (message.channel_id, None, false);
        if let Some(channel) = &channel {
            is_withheld = !self.reads_content() && message.content.is_empty() && message.attachments.is_empty();
            conversation = self.conversation_for(message, channel, settings).await?;
            parent = if conversation == channel.id { parent_of(channel) } else { Some(address(channel.id)) };
        }
        // Not knowing who can read the channel is no reason to leave the message unstored.
        let readers = self.readers(conversation, caller).await.unwrap_or_else(|_| shared(conversation, caller));
        let mut provenance = Provenance::household(readers);
        let content = self.content(message, &mut provenance).await?;
        Ok(Some(Incoming {
            caller,
            conversation: address(conversation),
            parent,
            link: Some(message.id.link(message.channel_id, channel.map(|channel| channel.guild_id))),
            destination: address(conversation),
            external_id: Some(message.id.to_string()),
            author: message.author.display_name().to_owned(),
            content,
            unreadable: is_withheld.then(|| say!("discord-no-content-intent")),
            sent_at: sent_at(message),
            provenance,
        }))
    }

    /// A slash command that stands for a message with this text.
    pub(crate) async fn commanded(&self, author: &User, channel: ChannelId, text: &str) -> Result<Incoming> {
        let (caller, parent) =
            (self.caller(author.id), self.server_channel(channel).await?.as_ref().and_then(parent_of));
        Ok(Incoming {
            caller,
            conversation: address(channel),
            parent,
            link: None,
            destination: address(channel),
            external_id: None,
            author: author.display_name().to_owned(),
            content: matins_store::Content { text: text.to_owned(), ..Default::default() },
            unreadable: None,
            sent_at: Millis::now(),
            provenance: Provenance::household(self.readers(channel, caller).await?),
        })
    }

    /// Whether the message is one that was admitted.
    pub(crate) async fn edited(
        &self,
        id: MessageId,
        content: &str,
        mentions: &[User],
        files: Option<&[discord::Attachment]>,
        at: Option<Timestamp>,
    ) -> Result<bool> {
        match at.filter(|_| !content.is_empty() || self.reads_content()) {
            Some(at) => {
                let files: Option<Vec<_>> = files.map(|files| files.iter().map(|file| file.id.to_string()).collect());
                self.assistant
                    .edited(
                        &id.to_string(),
                        &self.own_words(content, mentions),
                        files.as_deref(),
                        Millis(at.timestamp_millis()),
                    )
                    .await
            }
            None => Ok(self.assistant.store().message(&id.to_string()).await?.is_some()),
        }
    }

    /// Whether it mentions Matins or replies to it.
    fn is_named(&self, message: &Message) -> bool {
        addressees(message).any(|user| user.id == self.me())
            || message.mention_roles.iter().any(|role| self.own_roles().contains(role))
    }

    async fn is_addressed(
        &self,
        message: &Message,
        channel: &GuildChannel,
        settings: &DiscordSettings,
    ) -> Result<bool> {
        match self.assistant.channel(&address(channel.id), parent_of(channel).as_deref()).answers {
            Some(Answers::Never) => return Ok(false),
            _ if self.is_named(message) => return Ok(true),
            _ if addressees(message).any(|user| user.bot) => return Ok(false),
            Some(answers) => return Ok(answers == Answers::Always),
            None => {}
        }
        let named = [Some(channel.clone()), self.cached_channel(governing(channel))];
        if named.iter().flatten().any(|named| {
            settings
                .channels
                .iter()
                .any(|wanted| *wanted == named.id.to_string() || *wanted == named.name.to_lowercase())
        }) {
            return Ok(true);
        }
        // What was said in a thread before Matins joined it was not said to Matins.
        let added = channel.member.as_ref().is_some_and(|member| member.join_timestamp <= message.timestamp);
        Ok(is_thread(channel)
            && (added || self.marks.joined(channel.id).await?.is_some_and(|joined| joined <= message.id.get())))
    }

    /// Joins the thread that the message is in, or opens one for it if the settings say so.
    async fn conversation_for(
        &self,
        message: &Message,
        channel: &GuildChannel,
        settings: &DiscordSettings,
    ) -> Result<ChannelId> {
        let opens_thread = settings.threads
            && matches!(channel.kind, ChannelType::Text | ChannelType::News)
            && self.open_thread(message).await?;
        // A thread that is opened from a message has the message's id.
        let conversation = if opens_thread { ChannelId::new(message.id.get()) } else { channel.id };
        if (opens_thread || is_thread(channel)) && self.marks.joined(conversation).await?.is_none() {
            self.marks.set_joined(conversation, message.id.get()).await?;
        }
        Ok(conversation)
    }

    async fn open_thread(&self, message: &Message) -> Result<bool> {
        let name =
            Some(excerpt(&self.own_words(&message.content, &message.mentions), 60)).filter(|name| !name.is_empty());
        let body = json!({ "name": name.unwrap_or_else(|| say!("author-matins")) });
        match self
            .rest
            .post::<IgnoredAny>(&format!("/channels/{}/messages/{}/threads", message.channel_id, message.id), &body)
            .await
        {
            Ok(_) | Err(RestError::Refused { code: THREAD_EXISTS, .. }) => Ok(true),
            Err(RestError::Refused { .. }) => {
                tracing::warn!("{}", say!("discord-no-threads", channel = message.channel_id));
                Ok(false)
            }
            Err(error) => Err(error.into()),
        }
    }
}

fn addressees(message: &Message) -> impl Iterator<Item = &User> {
    message.mentions.iter().chain(message.referenced_message.as_ref().map(|quoted| &quoted.author))
}

pub(crate) fn sent_at(message: &Message) -> Millis {
    Millis(((message.id.get() >> 22) + DISCORD_EPOCH).cast_signed())
}
