//! Voice messages, spoken replies and live talk.

mod answering;
mod hearing;
mod meeting;
mod room;
mod rooms;
mod speech;
mod talk;

pub(crate) use hearing::{HearingRunner, Listened, is_recording, load, transcribe};
pub use room::{Company, Room, RoomState};
pub use rooms::RoomOrder;
pub(crate) use rooms::{MANNER, Rooms, SCHEME};
pub(crate) use speech::SpeechRunner;
