//! A reply is also sent as a voice message, to those who want that.

use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use matins_config::{language_tag, say};
use matins_outbox::{Kind, Letter, Spoken};
use matins_scheduler::{Outcome, Runner, Running};
use matins_store::{Envelope, NewRun, Person, RunId, Speech};
use matins_voice::{SPEAKING_RATE, VoiceMessage};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::task::spawn_blocking;

use crate::voice::SCHEME;
use crate::{Assistant, Caller, Response};

const KIND: &str = "speech";
const MOST_MINUTES: usize = 10;

#[derive(Serialize, Deserialize)]
struct Input {
    /// Whose stored reply is spoken.
    turn: RunId,
    destination: String,
    language: Option<String>,
}

impl Assistant {
    /// To be called once the turn's reply is stored.
    pub(crate) async fn have_spoken(&self, person: &Person, envelope: &Envelope) -> Result<()> {
        let Some(wish @ (Speech::WhenSpokenTo | Speech::Always)) = person.profile.voice else { return Ok(()) };
        let asked = self.asked_in(envelope.subject).await?;
        let heard = asked.iter().find_map(|message| message.content.heard());
        let is_chat = ![crate::terminal::SCHEME, SCHEME].iter().any(|scheme| envelope.destination.starts_with(scheme));
        if is_chat && (wish == Speech::Always || heard.is_some()) {
            let language = person.profile.language.clone().or(heard.and_then(|heard| heard.language.clone()));
            let input = json!(Input { turn: envelope.subject, destination: envelope.destination.clone(), language });
            let (key, provenance) = (format!("{KIND} {}", envelope.writer), envelope.provenance.clone());
            self.engine
                .enqueue(&NewRun { kind: KIND, key, parent: None, caller: person.id, lane: None, input, provenance })
                .await?;
        }
        Ok(())
    }

    /// `None` if nothing in it can be said. What lies past the limit is left out, which is given too.
    pub(crate) async fn speak(&self, markdown: &str, language: Option<&str>) -> Result<Option<(VoiceMessage, bool)>> {
        let (sentences, mut samples) = (matins_voice::sentences(markdown), Vec::new());
        let (language, mut rest) = (self.mouth.language(language, &sentences.join(" ")), sentences.iter());
        while samples.len() < MOST_MINUTES * 60 * SPEAKING_RATE
            && let Some(sentence) = rest.next()
        {
            samples.extend(self.mouth.say(sentence, &language).await?);
        }
        if samples.is_empty() {
            return Ok(None);
        }
        Ok(Some((spawn_blocking(move || VoiceMessage::of(&samples)).await??, rest.next().is_some())))
    }

    pub(crate) async fn speak_for(&self, caller: Caller, text: &str, language: Option<String>) -> Result<Response> {
        self.owner(caller)?;
        let language =
            language.map(|typed| language_tag(&typed).with_context(|| say!("profile-bad-language"))).transpose()?;
        let (message, is_cut) = self.speak(text, language.as_deref()).await?.with_context(|| say!("voice-no-words"))?;
        Ok(Response::Audio { ogg: message.ogg, gap: is_cut.then(|| say!("voice-cut", minutes = MOST_MINUTES)) })
    }
}

pub(crate) struct SpeechRunner(pub Arc<Assistant>);

#[async_trait]
impl Runner for SpeechRunner {
    fn kind(&self) -> &'static str {
        KIND
    }

    async fn run(&self, running: &Running) -> Result<Outcome> {
        let (assistant, run) = (&self.0, &running.run);
        let Input { turn, destination, language } = Input::deserialize(&run.input)?;
        let reply = assistant.store.turn_messages(turn).await?.pop().filter(|message| message.person.is_none());
        let text = reply.map(|reply| reply.content.text).unwrap_or_default();
        let (letter, outcome) = match assistant.speak(&text, language.as_deref()).await {
            Ok(None) => return Ok(Outcome::Done("there was nothing to say")),
            Ok(Some((VoiceMessage { ogg, seconds, waveform }, _))) => {
                let speech = Some(Spoken {
                    audio: BASE64_STANDARD.encode(ogg),
                    seconds,
                    waveform: BASE64_STANDARD.encode(waveform),
                });
                (Letter { speech, ..Letter::new(Kind::Notice, "") }, Outcome::Done("spoken"))
            }
            Err(error) => {
                let sentence = unspoken(&error);
                (Letter::plain(&sentence), Outcome::Failed(sentence))
            }
        };
        let envelope = Envelope {
            subject: run.id,
            writer: run.id,
            destination,
            reply_to: None,
            provenance: run.provenance.clone(),
        };
        assistant.outbox.send(&envelope, &letter).await.map(|()| outcome)
    }

    /// The text has been sent.
    async fn give_up(&self, _: &Running, _: &anyhow::Error) -> Result<()> {
        Ok(())
    }
}

pub(super) fn unspoken(error: &anyhow::Error) -> String {
    say!("voice-unspoken", cause = format!("{error:#}"))
}
