//! Messages arrive. Each is stored before anything is done about it.

use std::time::Duration;

use anyhow::Result;
use matins_agent::render_content;
use matins_config::text::unique_key;
use matins_config::{DAY, say};
use matins_rag::Memory;
use matins_store::{
    Admission, Audience, Content, Millis, NewChunk, NewMessage, Origin, Person, PersonId, Provenance, RunId,
};

use crate::controls::may_stop;
use crate::turn::{Task, TurnInput};
use crate::{Assistant, Caller};

/// After this long, an answer is more likely to confuse than to help.
const STALE_AFTER: Duration = DAY;

#[derive(Clone, Debug)]
pub struct Incoming {
    pub caller: Caller,
    pub conversation: String,
    /// The conversation that it branched from, whose settings it inherits.
    pub parent: Option<String>,
    /// Where the reply goes.
    pub destination: String,
    /// A message with an id is answered once, however often it arrives.
    pub external_id: Option<String>,
    pub author: String,
    /// Where a person can open it.
    pub link: Option<String>,
    pub content: Content,
    /// Why its content could not be had. The person is told this instead of an answer.
    pub unreadable: Option<String>,
    pub sent_at: Millis,
    /// Its audience is everyone who can read the conversation.
    pub provenance: Provenance,
}

impl Assistant {
    /// Admits one person's messages of one conversation together, oldest first. Gives the runs that they started.
    pub async fn receive(&self, mut messages: Vec<Incoming>) -> Result<Vec<RunId>> {
        messages.retain(|incoming| incoming.sent_at >= *self.restored_at.get() || incoming.external_id.is_none());
        let Some(first) = messages.first() else { return Ok(Vec::new()) };
        let Ok(sender) = self.person(first.caller) else { return Ok(Vec::new()) };
        let (conversation, person) = (first.conversation.clone(), sender.id);
        self.meet(first.caller, Some(&first.author), None).await?;
        let cutoff = Millis::now().minus(STALE_AFTER);
        let stale = messages.iter().filter(|incoming| incoming.sent_at < cutoff).count();

        let (mut admissions, mut last_stop) = (Vec::<Admission>::new(), None);
        for (at, incoming) in messages.into_iter().enumerate() {
            let Incoming {
                parent,
                destination,
                external_id,
                author,
                link,
                content,
                unreadable,
                sent_at,
                mut provenance,
                ..
            } = incoming;
            // Whoever uploads a file has not always written it.
            if !sender.is_household()
                || content.attachments.iter().any(|file| file.name != crate::turn::PASTE && !file.is_voice_message)
            {
                provenance.origin = Origin::Outside;
            }
            let task = match unreadable {
                _ if at < stale => Task::Tell(say!("turn-offline", count = stale)),
                _ if asks_to_stop(&content)
                    && (at > stale || self.runs_at(&conversation).await?.iter().any(|run| may_stop(&sender, run))) =>
                {
                    Task::Stop
                }
                Some(sentence) => Task::Tell(sentence),
                None => Task::Answer,
            };
            let chunks = if task == Task::Stop {
                Vec::new()
            } else {
                chunks(&self.memory, &author, searchable(&content)).await?
            };
            last_stop = if task == Task::Stop { Some(admissions.len()) } else { last_stop };
            let key = format!("message {}", external_id.clone().unwrap_or_else(unique_key));
            let run = TurnInput { task, rewrites: None, parent, destination, reply_to: external_id.clone() }.into_run(
                key,
                person,
                &conversation,
                provenance.clone(),
            );
            let message = NewMessage {
                conversation: conversation.clone(),
                external_id,
                person: Some(person),
                author,
                link,
                content,
                sent_at,
                provenance,
                chunks,
            };
            match admissions.last_mut() {
                Some(lot) if at < stale => lot.messages.push(message),
                _ => admissions.push(Admission { run, messages: vec![message] }),
            }
        }
        let runs = self.memory.mending(|| self.store.admit(&admissions)).await?;
        if let Some(stop) = last_stop.and_then(|at| runs[at]) {
            self.stop_runs(&sender, &conversation, |run| run.id < stop).await?;
        }
        let admitted: Vec<_> = runs.into_iter().flatten().collect();
        if !admitted.is_empty() {
            self.turns.supersede(&conversation, |turn| turn.caller == person && !admitted.contains(&turn.run));
        }
        self.engine.wake();
        self.memory.notice_changes();
        self.notice_learnable();
        Ok(admitted)
    }

    /// Sends a fixed sentence that nobody asked for, once for each `key`.
    pub(crate) async fn tell(
        &self,
        key: String,
        caller: PersonId,
        to: &str,
        readers: Audience,
        sentence: String,
    ) -> Result<()> {
        let input = TurnInput {
            task: Task::Tell(sentence),
            rewrites: None,
            parent: None,
            destination: to.to_owned(),
            reply_to: None,
        };
        self.engine.enqueue(&input.into_run(key, caller, to, Provenance::household(readers))).await.map(drop)
    }

    /// Does nothing for someone who uses only the terminal.
    pub(crate) async fn tell_in_private(&self, person: &Person, sentence: String) -> Result<()> {
        let Some(reach) = &person.reach else { return Ok(()) };
        self.tell(unique_key(), person.id, reach, person.alone(), sentence).await
    }
}

pub(crate) async fn chunks(memory: &Memory, author: &str, text: String) -> Result<Vec<NewChunk>> {
    let (chunker, author) = (memory.chunker(), author.to_owned());
    Ok(tokio::task::spawn_blocking(move || chunker.said(&author, &text)).await?)
}

/// An upload is searched as a document of its own, so here it is only named.
pub(crate) fn searchable(content: &Content) -> String {
    let mut content = content.clone();
    content
        .attachments
        .iter_mut()
        .filter(|attachment| attachment.receipt.is_some())
        .for_each(|upload| upload.text = None);
    content.attachments.retain(|attachment| attachment.heard.is_none());
    render_content(&content)
}

fn asks_to_stop(content: &Content) -> bool {
    content.attachments.is_empty() && is_stop(&content.text)
}

pub(crate) fn is_stop(text: &str) -> bool {
    text.trim_end_matches(['.', '!']).eq_ignore_ascii_case("stop")
}
