//! Opening and ruling rooms, which are also the route that a live answer takes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use matins_config::{Live, say};
use matins_host::locked;
use matins_outbox::{Kind, Letter, RouteError};
use matins_store::{Audience, Person, PersonId};
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, watch};

use crate::in_process::Recipient;
use crate::{Assistant, Caller, Company, Report, Room};

/// A conversation is `voice:CHANNEL`, and each of its turns has a destination of its own below that.
pub(crate) const SCHEME: &str = "voice";
pub(crate) const MANNER: &str = "This is live talk, and your reply is read aloud. Answer in one to three short \
    sentences, with no lists, code or links. You cannot take an approval by voice.";
const LONGEST_WAKE_WORD: usize = 40;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RoomOrder {
    Mute(bool),
    Notes(bool),
    Leave,
}

#[derive(Default)]
pub(crate) struct Rooms(Mutex<HashMap<u64, Weak<Room>>>);

impl Rooms {
    fn get(&self, channel: u64) -> Option<Arc<Room>> {
        locked(&self.0).get(&channel)?.upgrade().filter(|room| !room.state.borrow().has_left)
    }

    fn at(&self, destination: &str) -> Option<Arc<Room>> {
        self.get(destination.split([':', '/']).nth(1)?.parse().ok()?)
    }
}

impl Assistant {
    /// It is open until [`Room::leave`]. `chat` is the conversation of the channel's own text chat.
    pub fn open_room(
        self: &Arc<Self>,
        caller: Caller,
        channel: u64,
        chat: String,
        company: Company,
        wake_word: Option<String>,
    ) -> Result<Arc<Room>> {
        let person = self.person(caller)?;
        ensure!(person.is_household(), say!("room-household-only"));
        let wake_word =
            wake_word.or(self.config.get().settings.voice.wake_word.clone()).map(|word| word.trim().to_owned());
        let wake_word = wake_word.filter(|word| word.contains(char::is_alphanumeric) && word != "none");
        ensure!(
            wake_word.iter().all(|word| word.len() <= LONGEST_WAKE_WORD),
            say!("room-bad-wake-word", limit = LONGEST_WAKE_WORD)
        );
        let (events, inbox) = mpsc::unbounded_channel();
        let room = Arc::new(Room {
            channel,
            chat,
            wake_word,
            events,
            company: Live::new(company),
            floor: Mutex::default(),
            playback: Mutex::default(),
            state: watch::Sender::default(),
            answer: watch::Sender::default(),
            meeting: Mutex::default(),
        });
        locked(&self.rooms.0).insert(channel, Arc::downgrade(&room));
        tokio::spawn(super::talk::hold(self.clone(), room.clone(), person, inbox));
        Ok(room)
    }

    /// Whoever is there may stop it from listening, and so may the owner.
    pub(crate) async fn rule_room(&self, person: &Person, channel: u64, order: RoomOrder) -> Result<Report> {
        let room = self.rooms.get(channel).with_context(|| say!("room-none"))?;
        ensure!(person.id == PersonId::OWNER || room.company.get().people.contains(&person.id), say!("room-not-there"));
        Ok(Report::saying(match order {
            RoomOrder::Mute(is_muted) => {
                room.show(|state| state.is_muted = is_muted);
                if is_muted { say!("room-muted") } else { say!("room-unmuted") }
            }
            RoomOrder::Notes(true) => self.begin_meeting(&room, person).await?,
            RoomOrder::Notes(false) => {
                let (done, noted) = tokio::sync::oneshot::channel();
                let _ = room.events.send(super::room::Event::Flush(done));
                let _ = noted.await;
                self.end_meeting(&room).await?
            }
            RoomOrder::Leave => {
                room.leave();
                say!("room-left")
            }
        }))
    }
}

impl Recipient for Rooms {
    const DRAFT_PAUSE: Duration = Duration::from_millis(50);

    fn readers(&self, destination: &str) -> Result<Audience, RouteError> {
        let gone = || RouteError::Refused(say!("room-gone"));
        Ok(self.at(destination).ok_or_else(gone)?.company.get().readers.clone())
    }

    fn take(&self, destination: &str, letter: Letter) -> Result<(), RouteError> {
        let Some(room) = self.at(destination) else { return Ok(()) };
        let is_awaited = room.answer.borrow().as_ref().is_some_and(|(awaited, _)| awaited == destination);
        let has_remarks = letter.notes.iter().any(|note| *note != say!("turn-stopped"));
        let is_unspoken = has_remarks
            || is_awaited
                && (room.state.borrow().problem.is_some()
                    || ["```", "://"].iter().any(|mark| letter.text.contains(mark)));
        let is_final = letter.kind != Kind::Writing;
        if is_awaited {
            room.answer.send_replace(Some((destination.to_owned(), Some(letter))));
        }
        // The outbox then sends it to the asker's DMs.
        if is_final && is_unspoken {
            return Err(RouteError::Refused(say!("room-unspoken")));
        }
        Ok(())
    }
}
