//! What Matins is saying, and how much of it has been heard.

use std::collections::VecDeque;
use std::f32::consts::{PI, TAU};
use std::mem::take;

use crate::SPEAKING_RATE;
use crate::audio::as_float;

/// In samples: 120 ms.
const CUE: usize = SPEAKING_RATE * 12 / 100;
const CUE_HERTZ: f32 = 660.0;

#[derive(Default)]
pub struct Playback {
    sentences: VecDeque<(String, Vec<i16>)>,
    /// The samples of the first that have been played.
    played: usize,
    /// The sentences that were played to their end.
    heard: Vec<String>,
    /// A cue or an announcement. It goes first, and nobody can interrupt it.
    signal: VecDeque<f32>,
    /// Someone else has the floor.
    pub is_held: bool,
}

impl Playback {
    pub fn add(&mut self, sentence: String, samples: Vec<i16>) {
        self.sentences.push_back((sentence, samples));
    }

    /// A short tone, which says that someone has been heard.
    pub fn cue(&mut self) {
        let sample = |at: usize| {
            0.15 * (PI * at as f32 / CUE as f32).sin() * (TAU * CUE_HERTZ * at as f32 / SPEAKING_RATE as f32).sin()
        };
        self.signal.extend((0..CUE).map(sample));
    }

    pub fn announce(&mut self, samples: &[i16]) {
        self.signal.extend(samples.iter().map(as_float));
    }

    /// How many sentences are still to be played.
    pub fn waiting(&self) -> usize {
        self.sentences.len()
    }

    pub fn is_sounding(&self) -> bool {
        !self.signal.is_empty() || !self.is_held && !self.sentences.is_empty()
    }

    pub fn fill(&mut self, frame: &mut [f32]) {
        frame.fill_with(|| self.next_sample().unwrap_or(0.0));
    }

    /// Drops what is still to be played. Gives what was heard since the last time, to the nearest word.
    pub fn cut(&mut self) -> String {
        let (sentences, played, mut heard) = (take(&mut self.sentences), take(&mut self.played), take(&mut self.heard));
        if let Some((sentence, samples)) = sentences.front() {
            let words: Vec<_> = sentence.split_whitespace().collect();
            heard.push(words[..words.len() * played / samples.len().max(1)].join(" "));
        }
        heard.join(" ").trim().to_owned()
    }

    fn next_sample(&mut self) -> Option<f32> {
        if let Some(sample) = self.signal.pop_front() {
            return Some(sample);
        }
        let (_, samples) = self.sentences.front().filter(|_| !self.is_held)?;
        let sample = samples.get(self.played).map(as_float);
        self.played += 1;
        if self.played >= samples.len() {
            self.played = 0;
            self.heard.extend(self.sentences.pop_front().map(|(sentence, _)| sentence));
        }
        sample
    }
}
