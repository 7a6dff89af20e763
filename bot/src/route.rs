//! Discord as one of the outbox's routes.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use async_trait::async_trait;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use matins_assistant::Caller;
use matins_config::say;
use matins_outbox::{Letter, Piece, Posted, Route, RouteError};
use matins_store::Audience;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use serenity::all::{ChannelId, ChannelType};

use crate::channels::is_thread;
use crate::history::{PAGE, history};
use crate::rest::{RestError, unless_refused};
use crate::{Bot, channel_at, render};

/// Discord allows about five edits in five seconds.
const BETWEEN_DRAFTS: Duration = Duration::from_millis(1200);
const PUBLIC_THREAD: u8 = 11;
const VOICE_MESSAGE: u32 = 1 << 13;
const SPEECH: &str = "voice-message.ogg";
const PAGES_SEARCHED: usize = 50;

const UNKNOWN_CHANNEL: u32 = 10_003;
const UNKNOWN_MESSAGE: u32 = 10_008;
const TOO_MANY_OLD_EDITS: u32 = 30_046;
const NO_ACCESS: u32 = 50_001;
const NO_DM: [u32; 2] = [50_007, 50_278];
const NO_PERMISSION: u32 = 50_013;
const ARCHIVED: u32 = 50_083;
const LOCKED: u32 = 160_005;

pub(crate) struct DiscordRoute(pub Arc<Bot>);

#[derive(Deserialize)]
struct Created {
    id: String,
}

impl DiscordRoute {
    fn explain(&self, id: ChannelId, error: RestError) -> RouteError {
        let (status, code) = match error {
            RestError::Refused { status, code } => (status, code),
            RestError::Unavailable(error) => return RouteError::Unavailable(error),
        };
        let (channel, in_thread) =
            (format!("<#{id}>"), self.0.cached_channel(id).is_some_and(|channel| is_thread(&channel)));
        RouteError::Refused(match code {
            UNKNOWN_MESSAGE => return RouteError::Gone,
            // The letter waits for a start with a working token.
            _ if status == 401 => return anyhow!(say!("discord-bad-token")).into(),
            TOO_MANY_OLD_EDITS => return anyhow!("too many old messages were edited").into(),
            UNKNOWN_CHANNEL => say!("discord-channel-gone"),
            NO_ACCESS => say!("discord-missing-permission", channel = channel, permission = "View Channel"),
            NO_PERMISSION => say!(
                "discord-missing-permission",
                channel = channel,
                permission = if in_thread { "Send Messages in Threads" } else { "Send Messages" }
            ),
            ARCHIVED | LOCKED => say!("discord-thread-locked", channel = channel),
            _ if NO_DM.contains(&code) => say!("discord-no-dm"),
            _ => say!("discord-refused", channel = channel, status = status, code = code),
        })
    }

    fn fitted(&self, id: ChannelId, piece: &Piece) -> Piece {
        let permissions = || self.0.own_permissions(&self.0.cached_channel(id)?);
        if piece.card.is_some() && permissions().is_some_and(|it| !it.embed_links()) {
            render::without_embed(piece)
        } else {
            piece.clone()
        }
    }

    /// Where it may not send a voice message, the same file goes as an ordinary attachment.
    async fn post_speech(
        &self,
        path: &str,
        mut body: Value,
        speech: &matins_outbox::Spoken,
    ) -> Result<String, RestError> {
        let (rest, audio) = (&self.0.rest, BASE64_STANDARD.decode(&speech.audio).map_err(anyhow::Error::from)?);
        body.as_object_mut()
            .into_iter()
            .for_each(|body| body.retain(|key, _| !["content", "components"].contains(&key.as_str())));
        let mut voiced = body.clone();
        voiced["flags"] = VOICE_MESSAGE.into();
        voiced["attachments"] =
            json!([{ "id": 0, "filename": SPEECH, "duration_secs": speech.seconds, "waveform": speech.waveform }]);
        match unless_refused(rest.upload(path, &voiced, SPEECH, &audio).await)? {
            Some(Created { id }) => Ok(id),
            None => rest.upload(path, &body, SPEECH, &audio).await.map(|Created { id }| id),
        }
    }

    async fn change(
        &self,
        method: Method,
        destination: &str,
        id: &str,
        body: Option<&Value>,
    ) -> Result<(), RouteError> {
        let (rest, channel) = (&self.0.rest, channel_at(destination)?);
        let path = format!("/channels/{channel}/messages/{id}");
        let mut changed = rest.request::<IgnoredAny>(method.clone(), &path, body).await;
        if let Err(RestError::Refused { code: ARCHIVED, .. }) = changed {
            let reopened = rest
                .request::<IgnoredAny>(
                    Method::PATCH,
                    &format!("/channels/{channel}"),
                    Some(&json!({ "archived": false })),
                )
                .await;
            changed = match reopened {
                Ok(_) => rest.request(method, &path, body).await,
                // Posting reopens a thread too.
                Err(RestError::Refused { .. }) => return Err(RouteError::Gone),
                Err(error) => Err(error),
            };
        }
        changed.map(drop).map_err(|error| self.explain(channel, error))
    }
}

#[async_trait]
impl Route for DiscordRoute {
    async fn readers(&self, destination: &str) -> Result<Audience, RouteError> {
        let channel = channel_at(destination)?;
        self.0.readers(channel, Caller::Stranger).await.map_err(|error| self.explain(channel, error))
    }

    async fn find(&self, name: &str) -> Option<String> {
        if let Some(id) = channel_at(name).ok().or_else(|| name.trim_matches(['<', '#', '>']).parse().ok()) {
            return Some(crate::address(id));
        }
        let (cache, name, mut found) = (self.0.cache(), name.trim_start_matches('#').to_lowercase(), Vec::new());
        for guild in cache.guilds().into_iter().filter_map(|guild| cache.guild(guild)) {
            found.extend(
                guild
                    .channels
                    .values()
                    .filter(|it| it.name.to_lowercase() == name && it.is_text_based())
                    .map(|it| it.id),
            );
        }
        found.first().filter(|_| found.len() == 1).map(|id| crate::address(*id))
    }

    async fn open_thread(&self, destination: &str, title: &str) -> Option<String> {
        let (bot, id) = (&self.0, channel_at(destination).ok()?);
        bot.cached_channel(id).filter(|channel| channel.kind == ChannelType::Text)?;
        let Created { id } = bot
            .rest
            .post(&format!("/channels/{id}/threads"), &json!({ "name": title, "type": PUBLIC_THREAD }))
            .await
            .ok()?;
        // From here on, what is written there is for Matins.
        let thread: ChannelId = id.parse().ok()?;
        let _ = bot.marks.set_joined(thread, thread.get()).await;
        Some(crate::address(thread))
    }

    fn render(&self, letter: &Letter) -> Vec<Piece> {
        render::pieces(letter)
    }

    /// One edit is always left for the finished answer.
    fn draft_pause(&self, destination: &str) -> Duration {
        let spare = channel_at(destination)
            .map(|channel| self.0.rest.wait_for_spare(&Method::PATCH, &format!("/channels/{channel}/messages/0")));
        spare.unwrap_or_default().max(BETWEEN_DRAFTS)
    }

    async fn post(
        &self,
        destination: &str,
        piece: &Piece,
        nonce: &str,
        reply_to: Option<&str>,
    ) -> Result<String, RouteError> {
        let (bot, channel) = (&self.0, channel_at(destination)?);
        let (path, mut body) = (format!("/channels/{channel}/messages"), render::body(&self.fitted(channel, piece)));
        (body["nonce"], body["enforce_nonce"]) = (nonce.into(), true.into());
        if let Some(speech) = &piece.speech {
            return self.post_speech(&path, body, speech).await.map_err(|error| self.explain(channel, error));
        }
        let file = match piece.chart.clone() {
            Some(chart) => tokio::task::spawn_blocking(move || Some((render::CHART.to_owned(), chart.png().ok()?)))
                .await
                .unwrap_or_default(),
            None if piece.picture.is_some() => {
                piece.picture.as_ref().and_then(|png| Some(("page.png".to_owned(), BASE64_STANDARD.decode(png).ok()?)))
            }
            None => piece.file.clone().map(|(name, text)| (name, text.into_bytes())),
        };
        if let Some((name, bytes)) = file {
            let posted = unless_refused(bot.rest.upload(&path, &body, &name, &bytes).await);
            // It may lack only the permission to attach files.
            match posted.map_err(|error| self.explain(channel, error))? {
                Some(Created { id }) => return Ok(id),
                None => drop(body.pointer_mut("/embeds/0/image").map(Value::take)),
            }
        }
        if let Some(question) =
            reply_to.filter(|question| bot.directs.recipient(channel).is_none() && *question != channel.to_string())
        {
            let mut referring = body.clone();
            referring["message_reference"] = json!({ "message_id": question, "fail_if_not_exists": false });
            // A reference needs permission to read the history, and the answer matters more.
            if let Some(Created { id }) =
                unless_refused(bot.rest.post(&path, &referring).await).map_err(|error| self.explain(channel, error))?
            {
                return Ok(id);
            }
        }
        bot.rest.post(&path, &body).await.map(|Created { id }| id).map_err(|error| self.explain(channel, error))
    }

    async fn edit(&self, destination: &str, id: &str, piece: &Piece) -> Result<(), RouteError> {
        // A voice message cannot be edited.
        if piece.speech.is_some() {
            return Ok(());
        }
        self.change(Method::PATCH, destination, id, Some(&render::body(&self.fitted(channel_at(destination)?, piece))))
            .await
    }

    async fn remove(&self, destination: &str, id: &str) -> Result<(), RouteError> {
        self.change(Method::DELETE, destination, id, None).await
    }

    async fn posted_since(&self, destination: &str, after: Option<&str>) -> Result<Vec<Posted>, RouteError> {
        let (channel, mut after, mut posted) =
            (channel_at(destination)?, after.and_then(|id| id.parse().ok()), Vec::new());
        for _ in 0..PAGES_SEARCHED {
            let page = unless_refused(history(&self.0, channel, after).await)
                .map_err(|error| self.explain(channel, error))?
                .unwrap_or_default();
            after = page.last().filter(|_| page.len() == PAGE).map(|(id, _)| *id);
            let own =
                page.into_iter().filter_map(|(_, message)| message).filter(|message| message.author.id == self.0.me());
            posted.extend(own.map(|message| Posted {
                id: message.id.to_string(),
                text: message.content
                    + &String::from_iter(message.embeds.into_iter().filter_map(|embed| embed.description)),
            }));
            if after.is_none() {
                break;
            }
        }
        Ok(posted)
    }

    async fn show_working(&self, destination: &str) {
        if let Some(channel) = channel_at(destination).ok().filter(|_| !self.0.rest.is_crowded()) {
            let _ = self.0.rest.post::<IgnoredAny>(&format!("/channels/{channel}/typing"), &json!({})).await;
        }
    }
}
