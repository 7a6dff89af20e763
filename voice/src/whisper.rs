//! One piece of speech as text.
//!
//! whisper.cpp's own loop encodes 30 seconds whatever the clip's length, and twice if it has to find the language. Here
//! the encoder sees little more than the clip, once, and the language is read from the decoder's first step.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use whisper_rs::{FullParams, SamplingStrategy, WhisperContext, WhisperContextParameters, WhisperError, WhisperState};

use crate::audio::as_float;
use crate::problem::Problem;
use crate::{HEARING_RATE, Hints};

/// One of the encoder's positions is 20 ms.
const SAMPLES_A_POSITION: usize = 320;
/// Whisper has learned to stop at silence, so it is given this many positions of it.
const TRAILING: usize = 96;
const LEAST_POSITIONS: usize = 384;
/// The longest phrase that is seen to repeat, in tokens.
const LONGEST_LOOP: usize = 60;
const PRIMING_TOKENS: usize = 80;
/// In logits. A short clip is ambiguous, and the household's language is then the best guess.
const USUAL_LANGUAGE_BONUS: f32 = 1.5;
/// Its threads wait for one another by spinning, so a step this slow means that they are competing for a core.
const CROWDED_FACTOR: u32 = 12;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Heard {
    pub text: String,
    pub language: String,
    /// The mean log probability of its tokens.
    pub confidence: f32,
}

pub(crate) struct Whisper {
    context: WhisperContext,
    state: WhisperState,
    threads: usize,
    quickest_step: Duration,
}

impl Whisper {
    pub fn load(path: &Path) -> Result<Self, Problem> {
        #[cfg(target_arch = "x86_64")]
        if option_env!("GGML_AVX2") != Some("OFF") && !is_x86_feature_detected!("avx2") {
            return Err(Problem::OldProcessor);
        }
        whisper_rs::install_logging_hooks();
        let unusable = |_| Problem::Model(format!("{} is no ggml file of Whisper", path.display()));
        let context = WhisperContext::new_with_params(path, WhisperContextParameters::default()).map_err(unusable)?;
        Ok(Self {
            state: context.create_state().map_err(unusable)?,
            context,
            threads: 1,
            quickest_step: Duration::from_millis(4),
        })
    }

    pub fn hear(&mut self, samples: &[i16], hints: &Hints) -> Result<Heard, WhisperError> {
        let gain = crate::pauses::gain(samples);
        let samples: Vec<_> = samples.iter().map(|sample| as_float(sample) * gain).collect();
        let (most, cut) = (self.context.n_audio_ctx() as usize, samples.len() / SAMPLES_A_POSITION + TRAILING);
        let (heard, has_ended) =
            self.attempt(&samples, cut.max(LEAST_POSITIONS).next_multiple_of(32).min(most), hints)?;
        // A short window now and then makes it lose its place, or think that nothing was said.
        if has_ended { Ok(heard) } else { Ok(self.attempt(&samples, most, hints)?.0) }
    }

    /// Also gives whether the text came to its own end.
    fn attempt(&mut self, samples: &[f32], positions: usize, hints: &Hints) -> Result<(Heard, bool), WhisperError> {
        self.encode(samples, positions)?;
        let (start, end) = (self.context.token_sot(), self.context.token_eot());
        let first = self.step(&[start], 0)?.to_vec();
        let no_speech = (first[self.context.token_nosp() as usize] - log_sum(&first)).exp();
        let language = self.language(&first, hints);
        let mut prompt = self.priming(hints);
        prompt.push(start);
        if self.context.is_multilingual() {
            prompt.extend([self.context.token_lang(language), self.context.token_transcribe()]);
        }
        self.step(&prompt, 0)?;

        let most = (self.context.n_text_ctx() as usize - prompt.len() - 2).min(20 + 14 * samples.len() / HEARING_RATE);
        let (mut tokens, mut next, mut sum) = (Vec::new(), self.context.token_not(), 0.0);
        // People repeat themselves too, so with the whole window a repetition is followed to see whether it ends.
        let is_whole = positions == self.context.n_audio_ctx() as usize;
        while next != end && tokens.len() < most && (is_whole || repetition(&tokens).is_none()) {
            // Timestamps and the other special tokens come after the end of text.
            let logits = &self.step(&[next], prompt.len() + tokens.len())?[..=end as usize];
            let best = (0..logits.len()).fold(0, |best, at| if logits[at] > logits[best] { at } else { best });
            (next, sum) = (best as i32, sum + logits[best] - log_sum(logits));
            tokens.extend((next != end).then_some(next));
        }
        let confidence = sum / (tokens.len() + 1) as f32;
        while next != end
            && let Some(round) = repetition(&tokens)
        {
            tokens.truncate(tokens.len() - round);
        }
        let bytes: Vec<_> =
            tokens.iter().flat_map(|token| self.context.token_to_bytes(*token).unwrap_or_default()).copied().collect();
        let is_noise = no_speech > 0.5 && confidence < -0.8 || confidence < -1.6;
        let text = if is_noise { String::new() } else { without_sounds(&String::from_utf8_lossy(&bytes)) };
        let language = whisper_rs::get_lang_str(language).unwrap_or_default().to_owned();
        Ok((
            Heard { text, language, confidence: if next == end { confidence } else { f32::MIN } },
            next == end && !tokens.is_empty(),
        ))
    }

    fn encode(&mut self, samples: &[f32], positions: usize) -> Result<(), WhisperError> {
        self.threads = matins_host::cores().min(8);
        // Only `full` sets the window. Given a tenth of a second to transcribe, it does that and the spectrogram alone.
        let mut parameters = FullParams::new(SamplingStrategy::Greedy { best_of: 1 });
        parameters.set_audio_ctx(positions as i32);
        parameters.set_duration_ms(100);
        parameters.set_n_threads(self.threads as i32);
        self.state.full(parameters, samples)?;
        self.state.encode(0, self.threads)
    }

    /// Only the logits after a single token can be read.
    fn step(&mut self, tokens: &[i32], before: usize) -> Result<&[f32], WhisperError> {
        let began = Instant::now();
        self.state.decode(tokens, before, self.threads)?;
        self.quickest_step = self.quickest_step.min(began.elapsed());
        let width = self.context.model_n_text_state() as u32 / 256;
        if tokens.len() == 1 && began.elapsed() > self.quickest_step * width * CROWDED_FACTOR {
            self.threads = 1;
        }
        self.state.get_logits()
    }

    fn language(&self, logits: &[f32], hints: &Hints) -> i32 {
        let id = |tag: &str| whisper_rs::get_lang_id(tag.split('-').next()?);
        let usual = id(&hints.usual_language);
        let score = |language: &i32| {
            let bonus = if Some(*language) == usual { USUAL_LANGUAGE_BONUS } else { 0.0 };
            logits[self.context.token_lang(*language) as usize] + bonus
        };
        let all = (0..=whisper_rs::get_lang_max_id())
            .filter(|it| self.context.token_lang(*it) < self.context.token_translate());
        let detected = || all.max_by(|a, b| score(a).total_cmp(&score(b)));
        // English is 0.
        hints.language.as_deref().and_then(id).or_else(detected).filter(|_| self.context.is_multilingual()).unwrap_or(0)
    }

    /// The names are given as what was said just before.
    fn priming(&self, hints: &Hints) -> Vec<i32> {
        let text = format!(" {}.", hints.names.join(", ").replace('\0', ""));
        let tokens = self.context.tokenize(&text, text.len()).ok().filter(|_| !hints.names.is_empty());
        tokens.map_or(Vec::new(), |tokens| {
            [self.context.token_prev()].into_iter().chain(tokens).take(PRIMING_TOKENS).collect()
        })
    }
}

fn log_sum(logits: &[f32]) -> f32 {
    let top = logits.iter().fold(f32::MIN, |top, logit| if *logit > top { *logit } else { top });
    top + logits.iter().filter(|logit| **logit > top - 12.0).map(|logit| (logit - top).exp()).sum::<f32>().ln()
}

/// The length of the phrase that the text ends in again and again, if it does.
fn repetition(tokens: &[i32]) -> Option<usize> {
    (1..=LONGEST_LOOP).find(|length| {
        let tail = tokens.len().checked_sub(((12 / length).max(1) + 1) * length).map(|from| &tokens[from..]);
        tail.is_some_and(|tail| tail[*length..] == tail[..tail.len() - length])
    })
}

/// Whisper writes what is not speech in brackets, or between stars or notes.
fn without_sounds(text: &str) -> String {
    let sounds = regex::Regex::new(r"\[[^\]]*\]?|^\s*\([^)]*\)?\W*$|\*[^*]*\*|[♪♫\u{fffd}]").expect("a fixed pattern");
    let words = sounds.replace_all(text, " ").split_whitespace().collect::<Vec<_>>().join(" ");
    if words.contains(char::is_alphanumeric) { words } else { String::new() }
}
