//! A voice channel while Matins is in it, as a face sees it.

use std::sync::Mutex;

use matins_config::{Live, say};
use matins_host::locked;
use matins_outbox::{Block, Letter};
use matins_store::{Audience, PersonId};
use matins_voice::{Floor, Playback, Utterance};
use serde_json::Value;
use tokio::sync::{mpsc, watch};

use super::meeting::Meeting;
use crate::{Caller, Command, Report, RoomOrder};

/// Who is there, apart from Matins.
#[derive(Clone, Debug, PartialEq)]
pub struct Company {
    pub people: Vec<PersonId>,
    /// All who can hear.
    pub readers: Audience,
    /// How many people and bots that is.
    pub size: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RoomState {
    /// There is something to play.
    pub is_sounding: bool,
    pub is_muted: bool,
    pub has_left: bool,
    pub(super) is_speaking: bool,
    pub(super) is_thinking: bool,
    pub(super) is_ready: bool,
    /// For whom notes are taken.
    pub(super) notes_for: Option<String>,
    /// What went wrong last.
    pub(super) problem: Option<String>,
}

pub struct Room {
    pub(super) channel: u64,
    /// The conversation of its text chat.
    pub(super) chat: String,
    pub(super) wake_word: Option<String>,
    pub(super) company: Live<Company>,
    pub(super) floor: Mutex<Floor<PersonId>>,
    pub(super) playback: Mutex<Playback>,
    pub(super) state: watch::Sender<RoomState>,
    pub(super) events: mpsc::UnboundedSender<Event>,
    /// The destination of the turn that is being answered, and its letter so far.
    pub(super) answer: watch::Sender<Option<(String, Option<Letter>)>>,
    pub(super) meeting: Mutex<Option<Meeting>>,
}

pub(super) enum Event {
    Said(Utterance<PersonId>),
    /// Someone has come, who may not be meant to hear the answer.
    Arrival,
    Announce(String),
    /// The sender is dropped once all that has been said is noted.
    Flush(tokio::sync::oneshot::Sender<()>),
}

impl Room {
    /// The next 20 ms of each who sends sound, at 16 kHz. That of strangers is dropped here.
    pub fn hear(&self, sounds: &[(Caller, &[i16])]) {
        let is_deaf = {
            let state = self.state.borrow();
            state.is_muted || !state.is_ready
        };
        let known = sounds.iter().filter_map(|(caller, sound)| match caller {
            Caller::Known(person) if !is_deaf => Some((*person, *sound)),
            _ => None,
        });
        let (said, is_taken) = {
            let mut floor = locked(&self.floor);
            (floor.tick(&Vec::from_iter(known)), floor.speakers().next().is_some())
        };
        let answers_all = self.wanted_word().is_none();
        self.play(|playback| {
            // It stays held until the words are known: a cough lets it go on.
            playback.is_held |= is_taken;
            if answers_all && !is_taken && !said.is_empty() {
                playback.cue();
            }
        });
        said.into_iter().for_each(|utterance| drop(self.events.send(Event::Said(utterance))));
    }

    /// The next samples to be played, at [`SPEAKING_RATE`](crate::SPEAKING_RATE).
    pub fn fill(&self, frame: &mut [f32]) {
        self.play(|playback| playback.fill(frame));
    }

    pub fn watch(&self) -> watch::Receiver<RoomState> {
        self.state.subscribe()
    }

    pub fn set_company(&self, company: Company) {
        let before = self.company.get();
        if company.size > before.size || !before.readers.admits(&company.readers) {
            self.play(|playback| playback.is_held = true);
            let _ = self.events.send(Event::Arrival);
        }
        self.company.set(company);
    }

    pub fn leave(&self) {
        self.show(|state| state.has_left = true);
    }

    /// Its state in words, and what can be done about it.
    pub fn letter(&self) -> Letter {
        let state = self.state.borrow().clone();
        let doing = match state {
            RoomState { has_left: true, .. } => say!("room-left"),
            RoomState { is_muted: true, .. } => say!("room-muted"),
            RoomState { is_ready: false, .. } => say!("room-preparing"),
            RoomState { is_speaking: true, .. } => say!("room-speaking"),
            RoomState { is_thinking: true, .. } => say!("room-thinking"),
            _ => self
                .wanted_word()
                .map_or_else(|| say!("room-listening"), |word| say!("room-listening-for", word = word)),
        };
        let notes = state.notes_for.as_ref().map(|name| say!("room-notes-for", name = name));
        let mut report = Report::of(
            [Some(doing), notes, state.problem].into_iter().flatten().map(Block::Sentence).collect(),
            Value::Null,
        );
        let orders = [
            if state.is_muted {
                (say!("button-unmute"), RoomOrder::Mute(false))
            } else {
                (say!("button-mute"), RoomOrder::Mute(true))
            },
            match state.notes_for {
                Some(_) => (say!("button-end-notes"), RoomOrder::Notes(false)),
                None => (say!("button-notes"), RoomOrder::Notes(true)),
            },
            (say!("button-leave"), RoomOrder::Leave),
        ];
        for (label, order) in orders.into_iter().filter(|_| !state.has_left) {
            report.offer(label, Command::Room(self.channel, order));
        }
        report.letter()
    }

    /// During a meeting, people talk to one another.
    pub(super) fn wanted_word(&self) -> Option<String> {
        self.wake_word.clone().or_else(|| self.state.borrow().notes_for.is_some().then(|| say!("author-matins")))
    }

    pub(super) fn play<T>(&self, change: impl FnOnce(&mut Playback) -> T) -> T {
        let mut playback = locked(&self.playback);
        let result = change(&mut playback);
        let is_speaking = playback.waiting() > 0 && !playback.is_held;
        self.show(|state| (state.is_sounding, state.is_speaking) = (playback.is_sounding(), is_speaking));
        result
    }

    pub(super) fn show(&self, change: impl FnOnce(&mut RoomState)) {
        self.state.send_if_modified(|state| {
            let before = state.clone();
            change(state);
            *state != before
        });
    }
}
