//! Which messages are meant for Matins, and what they say. Live and caught-up messages both come through here.

use anyhow::Result;
use matins_assistant::{Incoming, excerpt};
use matins_config::say;
use matins_store::{Attachment, Content, Millis, Origin, Provenance, Quote, Source};
use serde::de::IgnoredAny;
use serde_json::json;
use serenity::all::{
    self as discord, ChannelId, ChannelType, Embed, GuildChannel, Message, MessageId, MessageType, RoleId, Timestamp,
    User,
};

use crate::channels::{governing, is_thread, shared};
use crate::rest::RestError;
use crate::{Bot, address};

const DISCORD_EPOCH: u64 = 1_420_070_400_000;
const THREAD_EXISTS: u32 = 160_004;
/// Models scale larger images down to this anyway.
const IMAGE_SIDE: u32 = 1568;
const RESIZE_FROM_BYTES: u32 = 3 << 20;

impl Bot {
    /// `None` if the message is not for Matins.
    pub(crate) async fn incoming(&self, message: &Message) -> Result<Option<Incoming>> {
        let caller = self.caller(message.author.id);
        if caller.person().is_err()
            || message.webhook_id.is_some()
            || !matches!(message.kind, MessageType::Regular | MessageType::InlineReply)
        {
            return Ok(None);
        }
        let (mut conversation, mut is_withheld) = (message.channel_id, false);
        if let Some(channel) = self.server_channel(message.channel_id).await? {
            if !self.is_addressed(message, &channel).await? {
                return Ok(None);
            }
            is_withheld = !self.reads_content() && message.content.is_empty() && message.attachments.is_empty();
            conversation = self.conversation_for(message, &channel).await?;
        }
        // Not knowing who can read the channel is no reason to leave the message unstored.
        let readers = self.readers(conversation).await.unwrap_or_else(|_| shared(conversation));
        let mut provenance = Provenance::household(readers);
        let content = self.content(message, &mut provenance).await?;
        Ok(Some(Incoming {
            caller,
            conversation: address(conversation),
            destination: address(conversation),
            external_id: Some(message.id.to_string()),
            author: message.author.display_name().to_owned(),
            content,
            unreadable: is_withheld.then(|| say!("discord-no-content-intent")),
            sent_at: Millis(((message.id.get() >> 22) + DISCORD_EPOCH).cast_signed()),
            provenance,
        }))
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

    async fn is_addressed(&self, message: &Message, channel: &GuildChannel) -> Result<bool> {
        let mut addressees =
            message.mentions.iter().chain(message.referenced_message.as_ref().map(|quoted| &quoted.author));
        if addressees.clone().any(|user| user.id == self.me())
            || message.mention_roles.iter().any(|role| self.own_roles().contains(role))
        {
            return Ok(true);
        }
        if addressees.any(|user| user.bot) {
            return Ok(false);
        }
        let named = [Some(channel.clone()), self.cached_channel(governing(channel))];
        if named.iter().flatten().any(|named| {
            self.settings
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
    async fn conversation_for(&self, message: &Message, channel: &GuildChannel) -> Result<ChannelId> {
        let opens_thread = self.settings.threads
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

    async fn content(&self, message: &Message, provenance: &mut Provenance) -> Result<Content> {
        let mut content = Content { text: self.own_words(&message.content, &message.mentions), ..Content::default() };
        content.attachments.extend(
            message.attachments.iter().map(|file| Attachment { id: Some(file.id.to_string()), ..attachment(file) }),
        );
        content.text.extend(message.sticker_items.iter().map(|sticker| format!(" :{}:", sticker.name)));
        if let Some(quoted) = &message.referenced_message {
            let origin = match self.assistant.store().letter_sent_as(&quoted.id.to_string()).await? {
                Some(letter) => letter.envelope.provenance.origin,
                None if quoted.author.id == self.owner => Origin::Household,
                None => Origin::Outside,
            };
            provenance
                .derive_from(Source::External(quoted.id.to_string()), &Provenance { origin, ..provenance.clone() });
            let text = with_embeds(self.own_words(&quoted.content, &quoted.mentions), &quoted.embeds);
            content.quotes.push(Quote {
                author: Some(quoted.author.display_name().to_owned()),
                of: Some(quoted.id.to_string()),
                text,
            });
            content.attachments.extend(quoted.attachments.iter().map(attachment));
        }
        for forward in message
            .message_snapshots
            .iter()
            .chain(message.referenced_message.iter().flat_map(|quoted| &quoted.message_snapshots))
        {
            provenance.origin = Origin::Outside;
            content.quotes.push(Quote {
                author: None,
                of: None,
                text: with_embeds(self.own_words(&forward.content, &forward.mentions), &forward.embeds),
            });
            content.attachments.extend(forward.attachments.iter().map(attachment));
        }
        if content == Content::default() {
            // Nothing but a mention: a greeting.
            content.text = format!("@{}", say!("author-matins"));
        }
        Ok(content)
    }

    /// Without the mention that called Matins, and with other people's names in place of their ids.
    fn own_words(&self, content: &str, mentions: &[User]) -> String {
        let mut text =
            self.own_roles().iter().fold(content.to_owned(), |text, role| text.replace(&format!("<@&{role}>"), ""));
        for user in mentions {
            let name = if user.id == self.me() { String::new() } else { format!("@{}", user.display_name()) };
            text = text.replace(&format!("<@{}>", user.id), &name).replace(&format!("<@!{}>", user.id), &name);
        }
        text.trim().to_owned()
    }

    /// Discord gives a bot a role with its name, and people often mention that by mistake.
    fn own_roles(&self) -> Vec<RoleId> {
        let (cache, me) = (self.cache(), Some(self.me()));
        cache
            .guilds()
            .into_iter()
            .filter_map(|guild| Some(cache.guild(guild)?.roles.values().find(|role| role.tags.bot_id == me)?.id))
            .collect()
    }
}

/// Other bots and shared links often have their whole text in an embed.
fn with_embeds(text: String, embeds: &[Embed]) -> String {
    let lines = embeds.iter().flat_map(|embed| {
        let fields = embed.fields.iter().map(|field| format!("{}: {}", field.name, field.value));
        embed.title.iter().chain(&embed.description).cloned().chain(fields)
    });
    lines.fold(text, |text, line| format!("{text}\n{line}")).trim().to_owned()
}

fn attachment(file: &discord::Attachment) -> Attachment {
    let media_type =
        file.content_type.as_deref().and_then(|kind| kind.split(';').next()).unwrap_or_default().trim().to_lowercase();
    let mut attachment = Attachment {
        id: None,
        receipt: None,
        name: file.filename.clone(),
        media_type,
        size: file.size.into(),
        url: file.url.clone(),
        text: None,
    };
    // A photo from a phone is larger than models accept, and Discord's media proxy scales it down.
    if let (Some((width, height)), Ok(mut url)) = (file.dimensions(), url::Url::parse(&file.proxy_url))
        && file.size > RESIZE_FROM_BYTES
        && width.max(height) > IMAGE_SIDE
    {
        let scaled =
            |side: u32| (u64::from(side) * u64::from(IMAGE_SIDE) / u64::from(width.max(height))).max(1).to_string();
        url.query_pairs_mut().append_pair("width", &scaled(width)).append_pair("height", &scaled(height));
        (attachment.url, attachment.size) = (url.into(), 0);
    }
    attachment
}
