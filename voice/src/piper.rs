//! A Piper voice: text to phonemes with eSpeak NG, and phonemes to sound.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use matins_config::say;
use matins_host::Hub;
use rten::Model;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use unicode_normalization::UnicodeNormalization;

use crate::SPEAKING_RATE;
use crate::audio::Resampler;
use crate::convert::json_at;

const VOICES: &str = "rhasspy/piper-voices";
/// Its recordings are in the public domain.
const ENGLISH: &str = "en_US-ljspeech-medium";
pub(crate) const PHONEMISER: &str = "espeak-ng";

/// What the model is given.
#[derive(Serialize, Deserialize)]
pub(crate) struct Script {
    pub model: PathBuf,
    ids: Vec<i32>,
    scales: [f32; 3],
    rate: usize,
}

impl Script {
    pub async fn of(sentence: &str, model: PathBuf) -> Result<Self> {
        let mut config = json_at(&model.with_added_extension("json"))?;
        let alphabet: HashMap<String, Vec<i32>> = serde_json::from_value(config["phoneme_id_map"].take())?;
        let phonemes = match config["phoneme_type"].as_str().unwrap_or("espeak") {
            "espeak" => phonemes(sentence, config["espeak"]["voice"].as_str().unwrap_or("en")).await?,
            "text" => sentence.to_lowercase(),
            kind => anyhow::bail!(say!("voice-odd-phonemes", kind = kind)),
        };
        // Each is followed by a pad, and all stand between a start and an end.
        let known = ['^'].into_iter().chain(phonemes.nfd()).filter(|it| alphabet.contains_key(&it.to_string()));
        let marks = known.flat_map(|it| [it, '_']).chain(['$']);
        let ids = marks.filter_map(|it| alphabet.get(&it.to_string())).flatten().copied().collect();
        let scale = |key: &str| config["inference"][key].as_f64().unwrap_or(1.0) as f32;
        let rate =
            config["audio"]["sample_rate"].as_u64().filter(|rate| *rate > 0).context("its sample rate")? as usize;
        Ok(Self { ids, scales: ["noise_scale", "length_scale", "noise_w"].map(scale), rate, model })
    }

    pub fn perform(self, model: &Model) -> Result<Vec<i16>> {
        let count = self.ids.len();
        let mut inputs = vec![
            (model.node_id("input")?, rten::Value::from_shape([1, count], self.ids)?.into()),
            (model.node_id("input_lengths")?, rten::Value::from_shape([1], vec![count as i32])?.into()),
            (model.node_id("scales")?, rten::Value::from_shape([3], self.scales.to_vec())?.into()),
        ];
        if let Some(speaker) = model.find_node("sid") {
            inputs.push((speaker, rten::Value::from_shape([1], vec![0])?.into()));
        }
        let [output] = model.run_n(inputs, [model.node_id("output")?], None)?;
        let (_, mut samples) = output.into_shape_vec::<f32, 4>()?;
        let peak = samples.iter().fold(0.05, |peak: f32, sample| peak.max(sample.abs()));
        samples.iter_mut().for_each(|sample| *sample *= 0.8 / peak);
        let mut resampler = Resampler::new(self.rate, SPEAKING_RATE);
        resampler.push(&samples);
        Ok(resampler.finish())
    }
}

/// The model of the `chosen` voice, or else of one that speaks the language. Its description lies beside it.
pub(crate) async fn fetch(hub: &Hub, chosen: Option<&str>, language: &str) -> Result<PathBuf> {
    if let Some(path) = chosen.and_then(matins_config::full_path) {
        return Ok(path);
    }
    let name = match chosen.or((language == "en").then_some(ENGLISH)) {
        Some(name) => name.to_owned(),
        None => listed(&json_at(&hub.file(VOICES, "voices.json").await?)?, language)
            .with_context(|| say!("voice-none-for", language = language))?,
    };
    let folder = name.split_once('_').map_or(language, |(family, _)| family);
    let file = format!("{folder}/{}/{name}.onnx", name.replace('-', "/"));
    hub.file(VOICES, &format!("{file}.json")).await?;
    hub.file(VOICES, &file).await
}

/// One of medium quality is best, since a higher one is too slow for talk.
fn listed(voices: &Value, language: &str) -> Option<String> {
    let fitting =
        voices.as_object()?.iter().filter(|(name, voice)| name.is_ascii() && voice["language"]["family"] == language);
    // Of Mandarin's voices, only this one takes eSpeak's phonemes.
    let rank = |(name, voice): &(&String, &Value)| {
        (!name.contains("huayan"), voice["quality"] != "medium", voice["num_speakers"] != 1)
    };
    fitting.min_by_key(rank).map(|(name, _)| name.clone())
}

/// eSpeak leaves punctuation out, and the voice needs it for its pauses, so each clause is asked for by itself.
async fn phonemes(sentence: &str, voice: &str) -> Result<String> {
    let missing = || say!("voice-no-espeak");
    let program = matins_host::find_program(PHONEMISER).with_context(missing)?;
    let (marks, mut all) = ([',', ';', ':', '.', '!', '?'], String::new());
    for clause in Vec::from_iter(sentence.split_whitespace()).split_inclusive(|word| word.ends_with(&marks[..3])) {
        let (clause, mut command) = (clause.join(" "), matins_host::plain_command(&program));
        command.args(["-q", "-b", "1", "--ipa", "--stdin", "-v", voice]).kill_on_drop(true);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        // Double brackets would be taken for phonemes.
        child
            .stdin
            .take()
            .context("piped above")?
            .write_all(format!("{}\n", clause.replace("[[", " ")).as_bytes())
            .await?;
        let output = tokio::time::timeout(Duration::from_secs(20), child.wait_with_output()).await??;
        anyhow::ensure!(output.status.success(), say!("voice-espeak-failed", voice = voice));
        // A change of language is announced in brackets.
        let spoken: String = String::from_utf8_lossy(&output.stdout).split(['(', ')']).step_by(2).collect();
        all += &Vec::from_iter(spoken.split_whitespace()).join(" ");
        all.extend([clause.chars().next_back().filter(|last| marks.contains(last)).unwrap_or('.'), ' ']);
    }
    Ok(all.trim_end().to_owned())
}
