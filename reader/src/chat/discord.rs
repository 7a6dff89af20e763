//! The JSON that DiscordChatExporter writes for one channel.

use anyhow::anyhow;
use jiff::Timestamp;
use matins_config::say;
use serde::Deserialize;
use serde_json::Value;

use super::ChatMessage;

#[derive(Deserialize)]
struct Export {
    guild: Option<Named>,
    channel: Named,
    messages: Vec<Message>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
    nickname: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    id: Value,
    timestamp: Timestamp,
    author: Named,
    #[serde(flatten)]
    body: Body,
    forwarded_message: Option<Body>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    content: Option<String>,
    attachments: Vec<Attachment>,
    embeds: Vec<Embed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment {
    file_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Embed {
    title: Option<String>,
    description: Option<String>,
    fields: Vec<Field>,
    footer: Option<Footer>,
}

#[derive(Deserialize)]
struct Field {
    name: String,
    value: String,
}

#[derive(Deserialize)]
struct Footer {
    text: Option<String>,
}

/// An export names its channel before its list of messages. A line of JSON Lines has a `time` instead.
pub(super) fn is_export(text: &str) -> bool {
    text.split_once("\"messages\"").is_some_and(|(head, _)| head.contains("\"channel\"") && !head.contains("\"time\""))
}

pub(super) fn messages(text: &str) -> anyhow::Result<impl Iterator<Item = ChatMessage>> {
    let export: Export =
        serde_json::from_str(text).map_err(|error| anyhow!(say!("read-chat-export", reason = error)))?;
    let conversation = match export.guild {
        Some(guild) => format!("{} #{}", guild.name, export.channel.name),
        None => format!("#{}", export.channel.name),
    };
    Ok(export.messages.into_iter().map(move |message| {
        let lines: Vec<_> = [message.body].into_iter().chain(message.forwarded_message).flat_map(Body::lines).collect();
        ChatMessage {
            id: message.id.as_str().map_or_else(|| message.id.to_string(), str::to_owned),
            conversation: conversation.clone(),
            author: message.author.nickname.filter(|name| !name.is_empty()).unwrap_or(message.author.name),
            time: message.timestamp,
            text: lines.join("\n"),
        }
    }))
}

impl Body {
    fn lines(self) -> impl Iterator<Item = String> {
        let attachments = self.attachments.into_iter().map(|file| say!("read-label-attachment", name = file.file_name));
        let embeds = self.embeds.into_iter().flat_map(|embed| {
            let fields = embed.fields.into_iter().map(|field| format!("{}: {}", field.name, field.value));
            let footer = embed.footer.and_then(|footer| footer.text);
            embed.title.into_iter().chain(embed.description).chain(fields).chain(footer)
        });
        self.content.into_iter().chain(attachments).chain(embeds).filter(|line| !line.is_empty())
    }
}
