//! Text as speech, by a Piper voice or a server.

use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use matins_config::{Config, Live, SpeechServer, say};
use matins_host::{Hub, Workers};
use serde_json::json;
use whichlang::Lang;

use crate::piper::Script;
use crate::problem::Problem;
use crate::worker::{IDLE, Product, Task, ask};
use crate::{SPEAKING_RATE, VOICE_WORKER, piper};

const SERVER_TIME: Duration = Duration::from_secs(60);
/// In samples: 150 ms.
const AFTER_A_SENTENCE: usize = SPEAKING_RATE * 15 / 100;
/// In bytes. Less does not tell a language.
const TELLING_TEXT: usize = 100;

/// An error displays as one lower-case clause.
pub struct Mouth {
    config: Live<Config>,
    hub: Hub,
    worker: Workers,
}

impl Mouth {
    pub fn new(config: Live<Config>, hub: Hub) -> Self {
        Self { config, hub, worker: Workers::new(VOICE_WORKER, 1, IDLE) }
    }

    /// The one that is `known`, or else the text's own, or else the household's.
    pub fn language(&self, known: Option<&str>, text: &str) -> String {
        let usual = self.config.get().settings.language.language.to_string();
        let is_telling = text.len() >= TELLING_TEXT
            || text.chars().filter(|it| *it > '\u{36f}' && it.is_alphabetic()).count() * 4 > text.chars().count();
        // It takes a language that it does not know for the nearest one.
        let detected = (is_telling && whichlang::LANGUAGES.iter().any(|it| code(*it) == usual))
            .then(|| code(whichlang::detect_language(text)));
        known.and_then(|tag| tag.split('-').next()).or(detected).map_or(usual, str::to_owned)
    }

    pub async fn say(&self, sentence: &str, language: &str) -> Result<Vec<i16>> {
        let config = self.config.get();
        let product = match self.server() {
            Some(server) => ask(&self.worker, Task::Decode, &self.request(&server, sentence).await?).await?,
            None => {
                let chosen = config.settings.voice.voices.get(language).map(String::as_str);
                let script = Script::of(sentence, piper::fetch(&self.hub, chosen, language).await?).await?;
                ask(&self.worker, Task::Speak(script), &[]).await?
            }
        };
        let Product::Sound(mut samples) = product else { bail!(Problem::Crashed) };
        samples.resize(samples.len() + AFTER_A_SENTENCE, 0);
        Ok(samples)
    }

    /// Fetches a local voice and loads it, or keeps it loaded.
    pub async fn prepare(&self, language: &str) -> Result<()> {
        if self.server().is_some() { Ok(()) } else { self.say("1", language).await.map(drop) }
    }

    /// One that is elsewhere is passed over when models are to be local or free.
    pub fn server(&self) -> Option<SpeechServer> {
        let settings = &self.config.get().settings;
        let may_leave = !settings.local_only && !settings.zero_spend;
        settings.voice.server.clone().filter(|server| may_leave || matins_models::is_local(&server.url))
    }

    async fn request(&self, server: &SpeechServer, sentence: &str) -> Result<Vec<u8>> {
        let body = json!({ "model": server.model, "voice": server.voice, "input": sentence, "response_format": "wav" });
        let url = format!("{}/audio/speech", server.url.as_str().trim_end_matches('/'));
        let key = server.key_env.as_ref().and_then(|name| self.config.get().secrets.get(name));
        let request = matins_host::http().post(url).timeout(SERVER_TIME).json(&body);
        let request = key.iter().fold(request, |request, key| request.bearer_auth(key.expose()));
        let sent = async { request.send().await?.error_for_status()?.bytes().await }.await;
        sent.map(Vec::from).map_err(|error| anyhow!(say!("voice-server-failed", cause = error.without_url())))
    }
}

fn code(language: Lang) -> &'static str {
    match language {
        Lang::Ara => "ar",
        Lang::Cmn => "zh",
        Lang::Deu => "de",
        Lang::Eng => "en",
        Lang::Fra => "fr",
        Lang::Hin => "hi",
        Lang::Ita => "it",
        Lang::Jpn => "ja",
        Lang::Kor => "ko",
        Lang::Nld => "nl",
        Lang::Por => "pt",
        Lang::Rus => "ru",
        Lang::Spa => "es",
        Lang::Swe => "sv",
        Lang::Tur => "tr",
        Lang::Vie => "vi",
    }
}
