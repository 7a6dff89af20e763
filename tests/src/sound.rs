//! Sound for tests. ffmpeg makes and reads it here, and Matins cannot find that program.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::{Scene, program};

impl Scene {
    /// Lets Matins speak, with a voice that has no randomness, and fixes the size of Whisper.
    pub fn give_voice(&mut self) {
        self.offer_programs(&[program("espeak-ng")]);
        let files = crate::files_under(&crate::model_cache().join("hub/models--rhasspy--piper-voices/snapshots"));
        let model =
            files.iter().find(|file| file.ends_with("en_US-ljspeech-medium.onnx")).expect("scripts/test fetches it");
        let mut voice: Value =
            serde_json::from_slice(&std::fs::read(model.with_added_extension("json")).expect("its description"))
                .expect("JSON");
        (voice["inference"]["noise_scale"], voice["inference"]["noise_w"]) = (0.into(), 0.into());
        self.write("steady.onnx.json", voice.to_string());
        std::os::unix::fs::symlink(model, self.path("steady.onnx")).expect("a link");
        self.add_settings(&format!("[voice]\nwhisper = \"base\"\nvoices.en = {:?}", self.path("steady.onnx")));
    }

    /// The text in Matins' own voice, which is also left in `spoken.ogg`.
    pub async fn spoken(&self, text: &str) -> Vec<u8> {
        self.run(&["speak", "--output", "spoken.ogg", text]).await.ok();
        std::fs::read(self.path("spoken.ogg")).expect("the file")
    }

    /// The same at 48 kHz, without the silence around it.
    pub async fn spoken_live(&self, text: &str) -> Vec<i16> {
        self.spoken(text).await;
        trimmed(&samples_of(&self.path("spoken.ogg"), 48_000))
    }

    /// The last argument is the file that it writes, whose content is given.
    pub fn ffmpeg(&self, arguments: &str) -> Vec<u8> {
        let arguments = crate::words(arguments);
        let status = Command::new(program("ffmpeg"))
            .current_dir(self.path(""))
            .args(["-v", "error", "-y"])
            .args(&arguments)
            .status();
        assert!(status.expect("ffmpeg").success());
        std::fs::read(self.path(arguments[arguments.len() - 1])).expect("its output")
    }

    pub async fn transcript(&self, file: &[u8]) -> String {
        self.write("heard.audio", file);
        self.run(&["transcribe", "heard.audio"]).await.ok()
    }
}

pub fn samples_of(file: &Path, rate: u32) -> Vec<i16> {
    let mut ffmpeg = Command::new(program("ffmpeg"));
    let output = ffmpeg
        .arg("-i")
        .arg(file)
        .args(["-f", "s16le", "-ac", "1", "-ar", &rate.to_string(), "-"])
        .output()
        .expect("ffmpeg");
    output.stdout.as_chunks().0.iter().map(|bytes| i16::from_le_bytes(*bytes)).collect()
}

pub fn trimmed(samples: &[i16]) -> Vec<i16> {
    let is_loud = |sample: &i16| sample.unsigned_abs() > 500;
    samples[samples.iter().position(is_loud).unwrap_or(0)..samples.iter().rposition(is_loud).unwrap_or(0)].to_vec()
}

/// The edits that separate two texts, and the length of the `right` one: in words, or for Korean in letters.
pub fn errors(right: &str, heard: &str, language: &str) -> (usize, usize) {
    let units = |text: &str| -> Vec<String> {
        let text = text.to_lowercase().replace('-', " ").replace(|it: char| !it.is_alphanumeric() && it != ' ', "");
        if language == "ko" {
            text.replace(' ', "").chars().map(String::from).collect()
        } else {
            text.split_whitespace().map(String::from).collect()
        }
    };
    (strsim::generic_levenshtein(&units(right), &units(heard)), units(right).len())
}
