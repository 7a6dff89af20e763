//! Taking turns in live talk. Sound comes and goes in frames of 20 ms, and those frames are its only clock.

mod floor;
mod playback;
mod words;

pub use floor::{Floor, Utterance};
pub use playback::Playback;
pub use words::{after_wake_word, is_unfinished};
