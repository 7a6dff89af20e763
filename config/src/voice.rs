//! `[voice]`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct VoiceSettings {
    /// A size such as "small", a Hugging Face repository, or the path of a ggml file.
    pub whisper: Option<String>,
    /// By language: the name of a Piper voice, or the path of its ONNX file.
    pub voices: BTreeMap<String, String>,
    /// In a voice channel, only what begins with it is answered.
    pub wake_word: Option<String>,
    /// Speaks in Piper's place.
    pub server: Option<SpeechServer>,
}

/// One with OpenAI's speech endpoint.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpeechServer {
    #[schemars(with = "String")]
    pub url: Url,
    pub model: String,
    pub voice: String,
    /// The name of the variable that holds its key.
    pub key_env: Option<String>,
}
