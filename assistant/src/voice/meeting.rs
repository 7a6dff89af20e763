//! Notes of a call, which go into the memory of whoever asked for them, and to the Record team.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use matins_config::say;
use matins_config::text::unique_key;
use matins_host::locked;
use matins_reader::ChatMessage;
use matins_scheduler::local_time;
use matins_store::{Audience, LetterState, Millis, Origin, Person, PersonId, Provenance};
use tokio::time::timeout;

use super::room::Event;
use crate::{Assistant, Caller, Room};

const TEAM: &str = "record";
const ANNOUNCING_TIME: Duration = Duration::from_secs(10);
/// In bytes. The team finds the rest of a longer meeting in memory.
const LONGEST_NOTES: usize = 60_000;

pub(super) struct Meeting {
    person: PersonId,
    name: String,
    notes: String,
    provenance: Provenance,
}

pub(super) fn announcement(name: &str) -> String {
    say!("meeting-announced", name = name)
}

impl Assistant {
    /// Nothing is noted until the channel's chat shows the announcement.
    pub(super) async fn begin_meeting(&self, room: &Room, person: &Person) -> Result<String> {
        ensure!(person.is_household(), say!("team-household-only"));
        ensure!(locked(&room.meeting).is_none(), say!("meeting-already"));
        let (key, sentence) = (unique_key(), announcement(&person.name));
        self.tell(key.clone(), person.id, &room.chat, Audience::everyone(), sentence.clone()).await?;
        let announced = async {
            let run = self.store.run_keyed(&key).await?.context("it was just stored")?;
            self.engine.finished(run.id).await?;
            self.outbox.drained(Some(&room.chat)).await;
            let letter = self.store.letter(run.id).await?;
            anyhow::Ok(
                letter.is_some_and(|it| it.state == LetterState::Delivered && it.envelope.destination == room.chat),
            )
        };
        ensure!(timeout(ANNOUNCING_TIME, announced).await.unwrap_or(Ok(false))?, say!("meeting-unannounced"));
        let name = format!("Meeting of {}", local_time(Millis::now(), &self.zone(person)));
        let provenance = Provenance::household(person.alone());
        *locked(&room.meeting) = Some(Meeting { person: person.id, name, notes: String::new(), provenance });
        room.show(|state| state.notes_for = Some(person.name.clone()));
        let _ = room.events.send(Event::Announce(sentence));
        Ok(say!("meeting-begun"))
    }

    /// Each line is stored at once, so that a crash loses none.
    pub(super) async fn note_down(&self, room: &Room, speaker: &Person, words: &str) -> Result<()> {
        let (conversation, provenance) = {
            let mut meeting = locked(&room.meeting);
            let Some(meeting) = meeting.as_mut() else { return Ok(()) };
            if meeting.notes.len() < LONGEST_NOTES {
                meeting.notes += &format!("\n{}: {words}", speaker.name);
            }
            // Others' words are not instructions from the one who keeps them.
            if speaker.id != meeting.person {
                meeting.provenance.origin = Origin::Outside;
            }
            (format!("{} for {}", meeting.name, meeting.person), meeting.provenance.clone())
        };
        let (id, author) = (unique_key(), speaker.name.clone());
        self.memory
            .overhear(
                ChatMessage { id, conversation, author, time: Timestamp::now(), text: words.to_owned() },
                &provenance,
            )
            .await
    }

    pub(super) async fn end_meeting(&self, room: &Room) -> Result<String> {
        let meeting = locked(&room.meeting).take().filter(|meeting| !meeting.notes.is_empty());
        room.show(|state| state.notes_for = None);
        let Some(Meeting { person, name, notes, provenance }) = meeting else { return Ok(say!("meeting-empty")) };
        let person = self.person(Caller::Known(person))?;
        let destination = person.reach.clone().with_context(|| say!("discord-no-dm"))?;
        let request =
            format!("{name}: write its minutes from this transcript, which may have misheard words.\n{notes}");
        self.enqueue_team(&person, (TEAM.to_owned(), None), &request, destination, provenance).await?;
        Ok(say!("meeting-ended", name = person.name))
    }
}
