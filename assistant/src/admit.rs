//! Messages arrive, change and are deleted. Each is stored before anything is done about it.

use std::time::Duration;

use anyhow::Result;
use matins_agent::render_content;
use matins_config::say;
use matins_store::{Admission, Content, Message, Millis, NewChunk, NewMessage, PersonId, Provenance, RunId};

use crate::turn::{Task, TurnInput};
use crate::{Assistant, Caller};

/// After this long, an answer is more likely to confuse than to help.
const STALE_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Debug)]
pub struct Incoming {
    pub caller: Caller,
    pub conversation: String,
    /// Where the reply goes.
    pub destination: String,
    /// A message with an id is answered once, however often it arrives.
    pub external_id: Option<String>,
    pub author: String,
    pub content: Content,
    /// Why its content could not be had. The person is told this instead of an answer.
    pub unreadable: Option<String>,
    pub sent_at: Millis,
    /// Its audience is everyone who can read the conversation.
    pub provenance: Provenance,
}

impl Assistant {
    /// Admits messages of one conversation together, oldest first. Gives the runs that they started.
    pub async fn receive(&self, messages: Vec<Incoming>) -> Result<Vec<RunId>> {
        let Some(first) = messages.first() else { return Ok(Vec::new()) };
        let (conversation, person) = (first.conversation.clone(), first.caller.person()?);
        let stops = matches!(&messages[..], [only] if asks_to_stop(&only.content))
            && !self.store.open_runs(&conversation).await?.is_empty();

        let (mut admissions, cutoff) = (Vec::<Admission>::new(), Millis::now().minus(STALE_AFTER));
        let stale = messages.iter().filter(|incoming| incoming.sent_at < cutoff).count();
        for incoming in messages {
            let is_stale = incoming.sent_at < cutoff;
            let task = match &incoming.unreadable {
                _ if stops => Task::Stop,
                _ if is_stale => Task::Tell(say!("turn-offline", count = stale)),
                Some(sentence) => Task::Tell(sentence.clone()),
                None => Task::Answer,
            };
            let input = TurnInput {
                task,
                rewrites: None,
                destination: incoming.destination.clone(),
                reply_to: incoming.external_id.clone(),
            };
            let key = incoming.external_id.clone().unwrap_or_else(crate::turn::unique_id);
            let run = input.into_run(format!("message {key}"), person, &conversation, incoming.provenance.clone());
            let message = if stops { None } else { Some(new_message(incoming, person).await?) };
            match admissions.last_mut() {
                Some(lot) if is_stale => lot.messages.extend(message),
                _ => admissions.push(Admission { run, messages: message.into_iter().collect() }),
            }
        }
        let admitted: Vec<_> = self.store.admit(&admissions).await?.into_iter().flatten().collect();
        match admitted.first() {
            Some(own) if stops => drop(self.stop_runs(&conversation, |run| run.id < *own).await?),
            Some(_) => {
                self.turns.supersede(&conversation, |turn| turn.caller == person && !admitted.contains(&turn.run))
            }
            None => {}
        }
        self.engine.wake();
        self.memory.notice_changes();
        Ok(admitted)
    }

    /// Replaces a stored message's text, with no second answer. False if no such message was ever admitted.
    pub async fn edited(&self, external_id: &str, text: &str, edited_at: Millis) -> Result<bool> {
        let Some(mut message) = self.store.message(external_id).await? else { return Ok(false) };
        if !message.deleted && message.content.text != text {
            (message.content.text, message.edited_at) = (text.to_owned(), Some(edited_at));
            self.rewrite(&message).await?;
            self.turns.supersede(&message.conversation, |turn| turn.run == message.turn);
        }
        Ok(true)
    }

    /// A person's message or one of Matins' replies is gone, and is not to be recalled.
    pub async fn deleted(&self, external_id: &str) -> Result<()> {
        if let Some(message) = self.store.message(external_id).await? {
            self.store.delete_message(&message).await?;
            self.turns.supersede(&message.conversation, |turn| turn.run == message.turn);
        } else if let Some(letter) = self.store.letter_sent_as(external_id).await?
            && letter.state == matins_store::LetterState::Delivered
        {
            self.store.delete_reply(letter.envelope.subject).await?;
        }
        Ok(())
    }

    pub(crate) async fn rewrite(&self, message: &Message) -> Result<()> {
        self.store.rewrite_message(message, &chunks(&message.author, render_content(&message.content)).await?).await?;
        self.memory.notice_changes();
        Ok(())
    }
}

pub(crate) async fn chunks(heading: &str, text: String) -> Result<Vec<NewChunk>> {
    let heading = heading.to_owned();
    Ok(tokio::task::spawn_blocking(move || matins_rag::plain_chunks(&heading, &text)).await?)
}

async fn new_message(incoming: Incoming, person: PersonId) -> Result<NewMessage> {
    let Incoming { conversation, external_id, author, content, sent_at, provenance, .. } = incoming;
    let chunks = chunks(&author, render_content(&content)).await?;
    Ok(NewMessage { conversation, external_id, person: Some(person), author, content, sent_at, provenance, chunks })
}

fn asks_to_stop(content: &Content) -> bool {
    content.attachments.is_empty() && content.text.trim_end_matches(['.', '!']).eq_ignore_ascii_case("stop")
}
