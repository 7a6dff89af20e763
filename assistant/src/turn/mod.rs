//! One turn of a conversation, as a run: recall, answer, deliver.

mod attachments;
mod input;
mod live;
mod prepare;
mod reply;

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use matins_agent::{AgentError, Answering, Watcher};
use matins_config::{Live, say};
use matins_models::ModelError;
use matins_outbox::{Kind, Letter};
use matins_scheduler::{Outcome, Runner, Running};
use matins_store::{Envelope, LetterState, Message, RunId};

use crate::voice::Listened;
use crate::{Assistant, Caller};
use live::Watching;
use prepare::Prepared;
use reply::Ending;

pub(crate) use attachments::{PASTE, fetch, index_upload, upload_key};
pub(crate) use input::{Task, TurnInput};
pub(crate) use live::LiveTurns;
pub(crate) use reply::letter_of;

pub(crate) const KIND: &str = "turn";

pub(crate) struct TurnRunner(pub Arc<Assistant>);

struct Turn<'a> {
    assistant: &'a Assistant,
    running: &'a Running,
    input: TurnInput,
    conversation: &'a str,
    /// The run that the messages and the reply belong to.
    subject: RunId,
    envelope: Envelope,
    /// The spoken words that it answers.
    heard: Live<Option<String>>,
}

#[async_trait]
impl Runner for TurnRunner {
    fn kind(&self) -> &'static str {
        KIND
    }

    async fn run(&self, running: &Running) -> Result<Outcome> {
        let turn = Turn::new(&self.0, running)?;
        let begun = self.0.store.letter(turn.subject).await?.filter(|letter| letter.envelope.writer == running.run.id);
        match (&turn.input.task, begun) {
            (_, Some(letter)) if letter.state != LetterState::Draft => Ok(Outcome::Done("answered")),
            (Task::Stop, _) => Ok(Outcome::Done("it asked to stop")),
            (Task::Tell(sentence), _) => turn.tell(sentence).await,
            (_, Some(draft)) => {
                turn.answer(Some((Letter::from_json(&draft.body)?.text, draft.envelope.provenance))).await
            }
            (_, None) => turn.answer(None).await,
        }
    }

    async fn give_up(&self, running: &Running, error: &anyhow::Error) -> Result<()> {
        let Ok(turn) = Turn::new(&self.0, running) else { return Ok(()) };
        self.0
            .outbox
            .send(&turn.envelope, &Letter::new(Kind::Failure, "").with_note(say!("turn-crashed", cause = error)))
            .await
    }
}

impl<'a> Turn<'a> {
    fn new(assistant: &'a Assistant, running: &'a Running) -> Result<Self> {
        let (run, input) = (&running.run, TurnInput::of(&running.run)?);
        let subject = input.subject(run);
        let (destination, reply_to) = (input.destination.clone(), input.reply_to.clone());
        let envelope = Envelope { subject, writer: run.id, destination, reply_to, provenance: run.provenance.clone() };
        Ok(Self {
            assistant,
            running,
            input,
            conversation: run.lane.as_deref().unwrap_or_default(),
            subject,
            envelope,
            heard: Live::default(),
        })
    }

    fn quoting(&self, letter: Letter) -> Letter {
        Letter { heard: Option::clone(&self.heard.get()), ..letter }
    }

    /// `shown` is the draft that an earlier start of this run left standing.
    async fn answer(&self, shown: Option<live::Shown>) -> Result<Outcome> {
        // Until text is shown or an effect made, a further message is answered together with this one.
        let is_open = self.input.is_fresh_question() && shown.is_none() && !self.running.had_effects();
        loop {
            let watching = Watching::new(self, is_open, shown.clone());
            let ending = tokio::select! {
                biased;
                () = self.running.stopped() => Some(Ending::Stopped),
                () = watching.superseded() => None,
                ending = self.attempt(&watching, is_open) => ending.map(|it| watching.commit().then_some(it))?,
                never = watching.show_working() => never,
            };
            match ending {
                Some(ending) => return self.end(ending, watching.shown()).await,
                None => self.running.start_over().await?,
            }
        }
    }

    async fn attempt(&self, watching: &Watching<'_>, is_open: bool) -> Result<Ending> {
        if is_open {
            self.take_in_waiting_messages().await?;
        }
        let Ok(person) = &self.assistant.person(Caller::Known(self.running.run.caller)) else {
            return Ok(Ending::Stopped);
        };
        let mut asked = self.assistant.asked_in(self.subject).await?;
        let mut mishaps = Vec::new();
        if asked.iter().flat_map(|message| &message.content.attachments).any(crate::voice::is_recording) {
            mishaps = match self.assistant.listen(&self.running.run, &self.envelope, &asked).await? {
                Listened::Done(mishaps) => mishaps,
                Listened::NotYet(run) => return Ok(Ending::Listening(run)),
            };
            asked = self.assistant.asked_in(self.subject).await?;
            self.heard.set(quoted_speech(&asked));
        }
        let Some(Prepared { prompt, notes, sequel }) = self.prepare(person, asked, mishaps).await? else {
            return Ok(Ending::Withdrawn);
        };
        let Some(prompt) = prompt else { return Ok(Ending::Acknowledged(notes)) };
        let failed = |sentence| Ending::Failed(notes.iter().cloned().chain([sentence]).collect::<Vec<_>>().join("\n"));
        let zone = self.assistant.zone(person);
        let answering = Answering { run: self.running, person, zone: &zone, watcher: watching, agent: None, part: "" };
        Ok(match self.assistant.agent.answer(answering, prompt).await {
            Ok(mut answer) => {
                answer.notes.splice(..0, notes);
                Ending::Answered { answer, sequel, zone }
            }
            Err(AgentError::Model(ModelError::Busy { retry_after, sentence })) => {
                Ending::Busy { retry_after, sentence }
            }
            Err(AgentError::Waits(ask)) => Ending::Waiting(ask),
            Err(AgentError::Internal(error)) => return Err(error),
            Err(error) => failed(error.to_string()),
        })
    }

    async fn take_in_waiting_messages(&self) -> Result<()> {
        let own = &self.running.run;
        let joins = |run: &matins_store::Run| {
            let is_question = TurnInput::of(run).is_ok_and(|input| input.is_fresh_question());
            is_question && run.caller == own.caller && run.attempts == 0 && !run.stop_asked
        };
        let open = self.assistant.store.open_runs(self.conversation).await?;
        let later: Vec<_> =
            open.into_iter().filter(|run| run.id > own.id).take_while(joins).map(|run| run.id).collect();
        if !later.is_empty() {
            self.assistant.store.merge_turns(own.id, &later).await?;
            self.running.start_over().await?;
        }
        Ok(())
    }
}

/// What was said aloud in the messages, or in the recordings that came with them.
fn quoted_speech(asked: &[Message]) -> Option<String> {
    let spoken = |message: &Message| {
        let recordings = message.content.attachments.iter().filter(|attachment| crate::voice::is_recording(attachment));
        let words = recordings
            .filter_map(|it| if it.heard.is_some() { Some(message.content.text.clone()) } else { it.text.clone() });
        Vec::from_iter(words)
    };
    Some(Vec::from_iter(asked.iter().flat_map(spoken)).join(" ")).filter(|words| !words.is_empty())
}
