//! What is said in a room becomes turns, and cuts short the answer that it speaks over.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::FutureExt;
use matins_config::text::unique_key;
use matins_config::{Live, say};
use matins_host::locked;
use matins_outbox::Kind;
use matins_store::{Attachment, Audience, Content, Heard, Millis, Person, PersonId, Provenance, RunId};
use matins_voice::{Transcript, Utterance, after_wake_word, is_unfinished};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout};

use super::SCHEME;
use super::answering::{speak_answers, speakable};
use super::room::Event;
use super::speech::unspoken;
use crate::{Assistant, Caller, Incoming, Room};

/// For how much longer a sentence that sounds unfinished is waited for.
const PAUSE: Duration = Duration::from_millis(700);
/// After the wake word, or its answer, the same person needs none for this long.
const FOLLOW_UP: Duration = Duration::from_secs(10);
/// Sooner than the models leave.
const KEEP_LOADED: Duration = Duration::from_secs(60);
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
const STOPPING_TIME: Duration = Duration::from_secs(3);
const CUT_OFF: &str = "… (Interrupted: they heard no more than this.)";

struct Talk<'a> {
    assistant: &'a Assistant,
    room: &'a Room,
    /// That which was last spoken.
    language: &'a Live<Option<String>>,
    /// Words that may be continued, and when they count as finished.
    pending: HashMap<PersonId, (Transcript, Instant)>,
    /// Finished, and waiting for the answer to someone else. Each with those who heard it.
    queued: std::collections::VecDeque<(PersonId, Transcript, Audience)>,
    /// With its asker.
    turn: Option<(RunId, PersonId)>,
    awake: Option<(PersonId, Instant)>,
}

/// Until the room is left.
pub(super) async fn hold(
    assistant: Arc<Assistant>,
    room: Arc<Room>,
    host: Person,
    inbox: mpsc::UnboundedReceiver<Event>,
) {
    let language = Live::new(host.profile.language);
    let mut talk = Talk {
        assistant: &assistant,
        room: &room,
        language: &language,
        pending: HashMap::new(),
        queued: Default::default(),
        turn: None,
        awake: None,
    };
    tokio::select! {
        () = talk.listen(inbox).boxed() => {}
        never = speak_answers(&assistant, &room, &language) => never,
        never = keep_loaded(&assistant, &room, &language) => never,
    }
    if let Err(error) = talk.interrupt().await.and(assistant.end_meeting(&room).await) {
        tracing::error!("a call could not be wound up: {error:#}");
    }
}

async fn keep_loaded(assistant: &Assistant, room: &Room, language: &Live<Option<String>>) -> ! {
    loop {
        let language = assistant.mouth.language(language.get().as_deref(), "");
        let (ears, mouth) = tokio::join!(assistant.ears.prepare(), assistant.mouth.prepare(&language));
        let problem = ears.as_ref().err().map(unheard).or(mouth.err().as_ref().map(unspoken));
        room.show(|state| (state.is_ready, state.problem) = (state.is_ready || ears.is_ok(), problem));
        sleep(KEEP_LOADED).await;
    }
}

fn unheard(error: &anyhow::Error) -> String {
    say!("room-unheard", cause = format!("{error:#}"))
}

impl Talk<'_> {
    async fn listen(&mut self, mut inbox: mpsc::UnboundedReceiver<Event>) {
        while !self.room.state.borrow().has_left {
            let done = match timeout(BETWEEN_LOOKS, inbox.recv()).await {
                Ok(Some(Event::Said(utterance))) => self.hear(utterance).await,
                Ok(Some(Event::Arrival)) => self.greet_arrival().await,
                Ok(Some(Event::Announce(sentence))) => self.announce(&sentence).await,
                Ok(Some(Event::Flush(done))) => self.note_the_rest(&mut inbox).await.map(|()| drop(done)),
                Ok(None) => return,
                Err(_) => Ok(()),
            };
            if let Err(error) = if inbox.is_empty() { done.and(self.answer_finished().await) } else { done } {
                self.room.show(|state| (state.is_thinking, state.problem) = (false, Some(unheard(&error))));
            }
            let is_free =
                inbox.is_empty() && self.pending.is_empty() && locked(&self.room.floor).speakers().next().is_none();
            if self.room.play(|playback| {
                playback.is_held &= !is_free;
                playback.is_sounding()
            }) || self.room.state.borrow().is_thinking
            {
                self.awake = self.awake.map(|(person, until)| {
                    (person, if until < Instant::now() { until } else { Instant::now() + FOLLOW_UP })
                });
            }
        }
        if let Err(error) = self.note_the_rest(&mut inbox).await {
            tracing::error!("the end of a meeting was not noted: {error:#}");
        }
    }

    /// What has been said, or is being said, belongs to the meeting that ends.
    async fn note_the_rest(&mut self, inbox: &mut mpsc::UnboundedReceiver<Event>) -> Result<()> {
        if locked(&self.room.meeting).is_none() {
            return Ok(());
        }
        let waiting = std::iter::from_fn(|| inbox.try_recv().ok())
            .filter_map(|event| if let Event::Said(it) = event { Some(it) } else { None });
        let rest = Vec::from_iter(waiting.chain(locked(&self.room.floor).flush()));
        for utterance in rest {
            self.hear(utterance).await?;
        }
        self.pending.clear();
        Ok(())
    }

    async fn hear(&mut self, Utterance { speaker, samples }: Utterance<PersonId>) -> Result<()> {
        let (assistant, ended) = (self.assistant, Instant::now());
        let Ok(person) = assistant.person(Caller::Known(speaker)) else { return Ok(()) };
        let mut hints = assistant.hints(&person, &self.room.company.get().readers).await?;
        hints.names.splice(..0, self.room.wanted_word());
        hints.usual_language = self.language.get().as_ref().clone().unwrap_or(hints.usual_language);
        let mut heard = self.pending.remove(&speaker).map(|(heard, _)| heard).unwrap_or_default();
        let before = heard.text.len();
        assistant.ears.hear(samples, &hints, &mut heard).await?;
        if heard.text.len() > before {
            assistant.note_down(self.room, &person, heard.text[before..].trim()).await?;
        }
        if !heard.text.is_empty() {
            let due = if is_unfinished(&heard.text) { ended + PAUSE } else { ended };
            self.pending.insert(speaker, (heard, due));
        }
        Ok(())
    }

    async fn answer_finished(&mut self) -> Result<()> {
        let readers = self.room.company.get().readers.clone();
        let speaking: Vec<_> = locked(&self.room.floor).speakers().collect();
        let finished = self.pending.extract_if(|person, (_, due)| *due <= Instant::now() && !speaking.contains(person));
        for (person, (mut heard, _)) in Vec::from_iter(finished) {
            let is_awake = self.awake.is_some_and(|(awake, until)| awake == person && Instant::now() < until);
            let called = self.room.wanted_word().map(|word| after_wake_word(&heard.text, &word));
            // Talk among the others cuts short what is being said, but not what is still being thought about.
            let is_asker = self.turn.is_none_or(|(_, asker)| asker == person) && (called != Some(None) || is_awake);
            if is_asker || crate::admit::is_stop(&heard.text) || self.room.play(|playback| playback.waiting()) > 0 {
                self.interrupt().await?;
            }
            match called {
                Some(None) if !is_awake => continue,
                Some(words) => {
                    heard.text = words.unwrap_or(heard.text);
                    self.awake = Some((person, Instant::now() + FOLLOW_UP));
                    self.room.play(matins_voice::Playback::cue);
                }
                None => {}
            }
            if !heard.text.is_empty() && !crate::admit::is_stop(&heard.text) {
                self.queued.push_back((person, heard, readers.clone()));
            }
        }
        let is_busy = self.room.state.borrow().is_thinking || self.room.play(|playback| playback.waiting()) > 0;
        match if is_busy { None } else { self.queued.pop_front() } {
            Some((person, heard, readers)) => self.interrupt().await.and(self.ask(person, heard, readers).await),
            None => Ok(()),
        }
    }

    async fn ask(&mut self, person: PersonId, heard: Transcript, readers: Audience) -> Result<()> {
        let (room, caller) = (self.room, Caller::Known(person));
        let conversation = format!("{SCHEME}:{}", room.channel);
        let destination = format!("{conversation}/{}", unique_key());
        self.language.set(heard.language.clone());
        room.answer.send_replace(Some((destination.clone(), None)));
        room.show(|state| (state.is_thinking, state.problem) = (true, None));
        let spoken = Attachment {
            is_voice_message: true,
            heard: Some(Heard { language: heard.language, is_doubtful: heard.is_doubtful }),
            ..Attachment::default()
        };
        let incoming = Incoming {
            caller,
            conversation,
            parent: Some(room.chat.clone()),
            destination,
            external_id: None,
            author: self.assistant.person(caller)?.name,
            link: None,
            content: Content { text: heard.text, attachments: vec![spoken], ..Content::default() },
            unreadable: None,
            sent_at: Millis::now(),
            provenance: Provenance::household(readers),
        };
        self.turn = self.assistant.receive(vec![incoming]).await?.pop().map(|turn| (turn, person));
        Ok(())
    }

    /// The conversation keeps only what was heard of the answer. A turn that waits for approval is left waiting.
    async fn interrupt(&mut self) -> Result<()> {
        let Assistant { engine, store, .. } = self.assistant;
        let letter = self.room.answer.send_replace(None).and_then(|(_, letter)| letter);
        let heard = self.room.play(matins_voice::Playback::cut);
        self.room.show(|state| state.is_thinking = false);
        let Some((turn, _)) = self.turn.take() else { return Ok(()) };
        if letter.is_some_and(|letter| letter.kind != Kind::Writing && speakable(&letter).join(" ") == heard)
            || store.run(turn).await?.state == "parked"
        {
            return Ok(());
        }
        engine.stop(turn).await?;
        let _ = timeout(STOPPING_TIME, engine.finished(turn)).await;
        let Some(mut reply) = store.turn_messages(turn).await?.pop().filter(|message| message.person.is_none()) else {
            return Ok(());
        };
        reply.content.text = format!("{heard}{CUT_OFF}");
        self.assistant.rewrite(&reply).await
    }

    /// An answer that has no words yet is held against the new company when it is delivered.
    async fn greet_arrival(&mut self) -> Result<()> {
        self.pending.clear();
        if self.room.answer.borrow().as_ref().is_some_and(|(_, letter)| letter.is_some()) {
            self.interrupt().await?;
        }
        let notes_for = self.room.state.borrow().notes_for.clone();
        if let Some(name) = notes_for { self.announce(&super::meeting::announcement(&name)).await } else { Ok(()) }
    }

    async fn announce(&mut self, sentence: &str) -> Result<()> {
        let samples = self.assistant.mouth.say(sentence, &self.assistant.mouth.language(None, sentence)).await?;
        self.room.play(|playback| playback.announce(&samples));
        Ok(())
    }
}
