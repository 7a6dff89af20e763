//! What a message says: its words, what it quotes or forwards, and its files.

use anyhow::Result;
use matins_config::say;
use matins_store::{Attachment, Content, Origin, Provenance, Quote, Source};
use serenity::all::{self as discord, Embed, Message, RoleId, User};

use crate::Bot;

/// Models scale larger images down to this anyway.
const IMAGE_SIDE: u32 = 1568;
const RESIZE_FROM_BYTES: u32 = 3 << 20;

impl Bot {
    pub(crate) async fn content(&self, message: &Message, provenance: &mut Provenance) -> Result<Content> {
        let mut content = Content { text: self.own_words(&message.content, &message.mentions), ..Content::default() };
        let is_voice_message =
            message.flags.is_some_and(|flags| flags.contains(discord::MessageFlags::IS_VOICE_MESSAGE));
        content.attachments.extend(message.attachments.iter().map(|file| Attachment {
            id: Some(file.id.to_string()),
            is_voice_message,
            ..attachment(file)
        }));
        content.text.extend(message.sticker_items.iter().map(|sticker| format!(" :{}:", sticker.name)));
        if let Some(quoted) = &message.referenced_message {
            let origin = match self.assistant.store().letter_sent_as(&quoted.id.to_string()).await? {
                Some(letter) => letter.envelope.provenance.origin,
                None if self.assistant.person(self.caller(quoted.author.id)).is_ok_and(|it| it.is_household()) => {
                    Origin::Household
                }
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
    pub(crate) fn own_words(&self, content: &str, mentions: &[User]) -> String {
        let mut text =
            self.own_roles().iter().fold(content.to_owned(), |text, role| text.replace(&format!("<@&{role}>"), ""));
        for user in mentions {
            let name = if user.id == self.me() { String::new() } else { format!("@{}", user.display_name()) };
            text = text.replace(&format!("<@{}>", user.id), &name).replace(&format!("<@!{}>", user.id), &name);
        }
        text.trim().to_owned()
    }

    /// Discord gives a bot a role with its name, and people often mention that by mistake.
    pub(crate) fn own_roles(&self) -> Vec<RoleId> {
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
        name: file.filename.clone(),
        media_type,
        size: file.size.into(),
        url: file.url.clone(),
        ..Attachment::default()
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
