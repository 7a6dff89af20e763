//! Speech as text.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use matins_config::{Config, Live, say};
use matins_host::{Hub, Workers};
use serde::{Deserialize, Serialize};

use crate::VOICE_WORKER;
use crate::convert::Checkpoint;
use crate::problem::Problem;
use crate::worker::{IDLE, Product, Task, ask};

/// A mean log probability. Clearly read speech stays above it.
const SURE: f32 = -0.4;
const SIZES: [&str; 5] = ["tiny", "base", "small", "medium", "large"];

/// What is known of the speaker.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hints {
    /// Without one it is detected.
    pub language: Option<String>,
    /// It is favoured when detecting.
    pub usual_language: String,
    /// That they are likely to say, the likeliest first.
    pub names: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Recording {
    /// Its speech, cut at pauses.
    pub pieces: Vec<Vec<i16>>,
    pub seconds: usize,
    /// A part of the file is damaged.
    pub has_gap: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Transcript {
    /// Empty if nothing was said.
    pub text: String,
    pub language: Option<String>,
    pub is_doubtful: bool,
}

/// An error displays as one lower-case clause.
pub struct Ears {
    config: Live<Config>,
    hub: Hub,
    worker: Workers,
    converting: tokio::sync::Mutex<()>,
}

impl Ears {
    pub fn new(config: Live<Config>, hub: Hub) -> Self {
        Self { config, hub, worker: Workers::new(VOICE_WORKER, 1, IDLE), converting: Default::default() }
    }

    pub async fn cut(&self, file: Vec<u8>) -> Result<Recording> {
        match ask(&self.worker, Task::Cut, &file).await? {
            Product::Recording(recording) => Ok(recording),
            _ => bail!(Problem::Crashed),
        }
    }

    /// Adds one piece. A long recording takes turns with other speech, since each piece is asked for by itself.
    pub async fn hear(&self, piece: Vec<i16>, hints: &Hints, transcript: &mut Transcript) -> Result<()> {
        let hints = Hints {
            usual_language: transcript.language.clone().unwrap_or(hints.usual_language.clone()),
            ..hints.clone()
        };
        if let Product::Heard(heard) = ask(&self.worker, Task::Hear(self.model().await?, hints, piece), &[]).await?
            && !heard.text.is_empty()
        {
            transcript.text.extend([if transcript.text.is_empty() { "" } else { " " }, &heard.text]);
            transcript.language.get_or_insert(heard.language);
            transcript.is_doubtful |= heard.confidence < SURE;
        }
        Ok(())
    }

    /// Fetches the model and loads it, or keeps it loaded.
    pub async fn prepare(&self) -> Result<()> {
        self.hear(Vec::new(), &Hints::default(), &mut Transcript::default()).await
    }

    /// A repository, or a file.
    fn model_name(&self) -> String {
        let by_machine = match (matins_host::cores(), matins_host::total_memory() >> 20) {
            (8.., 7000..) => "small",
            (2.., 1500..) => "base",
            _ => "tiny",
        };
        let name = self.config.get().settings.voice.whisper.clone().unwrap_or(by_machine.to_owned());
        if SIZES.iter().any(|size| name.to_lowercase().starts_with(size)) && !name.contains('/') {
            format!("openai/whisper-{}", name.to_lowercase())
        } else {
            name
        }
    }

    async fn model(&self) -> Result<PathBuf> {
        let name = self.model_name();
        if let Some(path) = matins_config::full_path(&name) {
            return if path.is_file() { Ok(path) } else { bail!("{name}: {}", say!("read-missing")) };
        }
        ensure!(name.contains('/') && !name.ends_with(".bin"), say!("voice-bad-whisper", sizes = SIZES.join(", ")));
        let (path, _converting) = (self.hub.derived(&name, "q8_0.bin"), self.converting.lock().await);
        if !path.is_file() {
            ask(&self.worker, Task::Convert(Checkpoint::fetch(&self.hub, &name).await?, path.clone()), &[]).await?;
        }
        Ok(path)
    }
}

/// Whether Whisper has the language of that tag.
pub fn is_understood(language: &str) -> bool {
    language.split('-').next().and_then(whisper_rs::get_lang_id).is_some()
}
