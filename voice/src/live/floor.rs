//! Who is speaking, and when they have finished.

use std::collections::HashMap;
use std::hash::Hash;

use earshot::Detector;

use crate::HEARING_RATE;
use crate::pauses::FRAME;

/// In samples, like the next two.
const TICK: usize = HEARING_RATE / 50;
/// What is kept from before speech is noticed.
const LEAD: usize = HEARING_RATE * 3 / 10;
const LONGEST: usize = HEARING_RATE * 27;
/// In the detector's frames of 16 ms: this much voice begins speech, and this much quiet ends it.
const ONSET: usize = 3;
const END: usize = 22;
const VOICE: f32 = 0.6;
/// Some 50 dB below full scale. The detector hears on for a while after a voice has stopped.
const FAINTEST: u16 = 100;

pub struct Utterance<S> {
    pub speaker: S,
    pub samples: Vec<i16>,
}

pub struct Floor<S>(HashMap<S, Line>);

impl<S> Default for Floor<S> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<S: Copy + Eq + Hash> Floor<S> {
    /// Takes the next 20 ms of everyone who sends any. Gives what has been said to its end.
    pub fn tick(&mut self, sounds: &[(S, &[i16])]) -> Vec<Utterance<S>> {
        for (speaker, _) in sounds {
            self.0.entry(*speaker).or_insert_with(Line::new);
        }
        let sound =
            |speaker: S| sounds.iter().find(|(it, _)| *it == speaker).map_or(&[0; TICK][..], |(_, sound)| sound);
        let hear = |(speaker, line): (&S, &mut Line)| {
            Some(Utterance { speaker: *speaker, samples: line.hear(sound(*speaker))? })
        };
        self.0.iter_mut().filter_map(hear).collect()
    }

    /// Takes what is being said as finished.
    pub fn flush(&mut self) -> Vec<Utterance<S>> {
        self.0
            .drain()
            .filter(|(_, line)| line.is_speaking)
            .map(|(speaker, line)| Utterance { speaker, samples: line.samples })
            .collect()
    }

    pub fn speakers(&self) -> impl Iterator<Item = S> {
        self.0.iter().filter(|(_, line)| line.is_speaking).map(|(speaker, _)| *speaker)
    }
}

/// One speaker's sound.
struct Line {
    detector: Box<Detector>,
    samples: Vec<i16>,
    /// How many of them the detector has had.
    judged: usize,
    is_speaking: bool,
    /// The frames in a row that say otherwise.
    against: usize,
}

impl Line {
    fn new() -> Self {
        Self { detector: Detector::default_boxed(), samples: Vec::new(), judged: 0, is_speaking: false, against: 0 }
    }

    fn hear(&mut self, sound: &[i16]) -> Option<Vec<i16>> {
        let was_speaking = self.is_speaking;
        self.samples.extend_from_slice(sound);
        while let Some(frame) = self.samples.get(self.judged..self.judged + FRAME) {
            let is_voice =
                self.detector.predict_i16(frame) >= VOICE && frame.iter().any(|it| it.unsigned_abs() > FAINTEST);
            (self.judged, self.against) =
                (self.judged + FRAME, if is_voice == self.is_speaking { 0 } else { self.against + 1 });
            if self.against >= if self.is_speaking { END } else { ONSET } {
                (self.is_speaking, self.against) = (is_voice, 0);
            }
        }
        // Someone who never pauses is cut where they draw breath, or at the latest when Whisper's window is full.
        let is_full = self.judged + if self.against > 4 { 5 * HEARING_RATE } else { 0 } >= LONGEST;
        if was_speaking && (!self.is_speaking || is_full) {
            return Some(self.samples.drain(..std::mem::take(&mut self.judged)).collect());
        }
        let stale = if self.is_speaking { 0 } else { self.judged.saturating_sub(LEAD) };
        self.samples.drain(..stale);
        self.judged -= stale;
        None
    }
}
