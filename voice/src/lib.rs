//! Decodes, transcribes and speaks, and takes turns in live talk. Never knows Discord.
//!
//! Decoders and models run in child processes, so a crash costs one clip, and their memory leaves with them.

mod audio;
mod convert;
mod ears;
mod live;
mod message;
mod mouth;
mod pauses;
mod piper;
mod problem;
mod sentences;
mod whisper;
mod worker;

pub use ears::{Ears, Hints, Recording, Transcript, is_understood};
pub use live::{Floor, Playback, Utterance, after_wake_word, is_unfinished};
pub use message::VoiceMessage;
pub use mouth::Mouth;
pub use sentences::sentences;
pub use worker::{VOICE_WORKER, work};

/// Samples a second of all that is heard. Sound is always of one channel.
pub const HEARING_RATE: usize = 16_000;
/// The same of all that is spoken.
pub const SPEAKING_RATE: usize = 48_000;
pub const LARGEST_RECORDING: u64 = 500 << 20;
