//! However a turn ends, the person who asked gets a reply.

use std::time::Duration;

use anyhow::Result;
use jiff::tz::TimeZone;
use matins_agent::{Answer, passage_detail, without_citations};
use matins_config::say;
use matins_models::Role;
use matins_outbox::{Citation, Kind, Letter};
use matins_scheduler::Outcome;
use matins_store::{Content, Envelope, MessageId, Millis, NewMessage, Passage, Provenance, RunId, Wait};

use super::Turn;
use super::live::Shown;
use super::prepare::Sequel;
use crate::Caller;
use crate::learning::Work;

/// How long after the question a busy model is still waited for.
const PATIENCE: Duration = Duration::from_secs(60 * 60);
const STARTER_MARK: &str = "starter-explained";

pub(super) enum Ending {
    Answered {
        answer: Answer,
        sequel: Sequel,
        zone: TimeZone,
    },
    Busy {
        retry_after: Duration,
        sentence: String,
    },
    Failed(String),
    Waiting(matins_skills::Ask),
    /// That run is still transcribing what was asked.
    Listening(RunId),
    /// Files came with no question: these sentences say what became of them.
    Acknowledged(Vec<String>),
    Stopped,
    /// The question was deleted.
    Withdrawn,
}

impl Turn<'_> {
    pub(super) async fn end(&self, ending: Ending, shown: Option<Shown>) -> Result<Outcome> {
        self.assistant.offer_raises(Some(self.running.run.id)).await?;
        if self.running.had_effects() && !matches!(ending, Ending::Waiting(_)) {
            self.assistant.withdraw_approvals(Some(self.running.run.id)).await?;
            self.assistant.agent.settle_calls(self.running).await?;
        }
        match ending {
            Ending::Listening(run) => Ok(Outcome::Parked(Wait::Child(run))),
            Ending::Waiting(ask) => self.wait_for(ask, shown).await,
            Ending::Answered { answer, sequel, zone } => {
                self.deliver(answer, &sequel, &zone).await?;
                if sequel.is_long {
                    self.have_summarised().await?;
                }
                Ok(Outcome::Done("answered"))
            }
            Ending::Busy { retry_after, .. }
                if Millis::now().since(self.running.run.created_at) + retry_after < PATIENCE =>
            {
                let note = say!("turn-busy", count = retry_after.as_secs().div_ceil(60).max(1));
                self.assistant.outbox.draft(&self.envelope, Letter::new(Kind::Writing, "").with_note(note));
                Ok(Outcome::Parked(Wait::Time(Millis::now().plus(retry_after))))
            }
            Ending::Busy { sentence, .. } | Ending::Failed(sentence) => {
                tracing::warn!(run.id = %self.running.run.id, "no model gave an answer");
                self.send_without_answer(sentence).await.map(|()| Outcome::Failed("no model gave an answer".to_owned()))
            }
            Ending::Acknowledged(sentences) => self.tell(&sentences.join("\n")).await,
            Ending::Stopped => self.send_stopped(shown).await.map(|()| Outcome::Done("stopped")),
            Ending::Withdrawn => {
                if !self.input.is_fresh_question() || self.assistant.store.letter(self.subject).await?.is_some() {
                    self.send_without_answer(say!("control-question-deleted")).await?;
                }
                Ok(Outcome::Done("the message was deleted"))
            }
        }
    }

    pub(super) async fn tell(&self, sentence: &str) -> Result<Outcome> {
        self.assistant.outbox.send(&self.envelope, &self.quoting(Letter::new(Kind::Notice, sentence))).await?;
        Ok(Outcome::Done("it needed no model"))
    }

    /// Where the question itself does not appear, the conversation is told that there is one.
    async fn wait_for(&self, ask: matins_skills::Ask, shown: Option<Shown>) -> Result<Outcome> {
        let parked = self.assistant.park(&self.running.run, ask).await?;
        let (text, provenance) = shown.unwrap_or((String::new(), self.envelope.provenance.clone()));
        let letter = if self.input.destination.starts_with(crate::terminal::SCHEME) {
            Some(Letter { question: Some(parked.question), ..Letter::new(Kind::Writing, text) })
        } else {
            let is_elsewhere = parked.destination.as_ref() != Some(&self.input.destination);
            (is_elsewhere || !text.is_empty())
                .then(|| Letter::new(Kind::Writing, text).with_note(say!("approval-waiting")))
        };
        letter.into_iter().for_each(|letter| {
            self.assistant.outbox.draft(&Envelope { provenance: provenance.clone(), ..self.envelope.clone() }, letter)
        });
        Ok(parked.outcome)
    }

    async fn have_summarised(&self) -> Result<()> {
        let (assistant, run) = (self.assistant, &self.running.run);
        if assistant.agent.models.is_capable(Role::Fast).await {
            let model = assistant.channel(self.conversation, self.input.parent.as_deref()).model;
            let work = Work::Summarise { conversation: self.conversation.to_owned(), turn: run.id, model };
            let provenance = Provenance::household(run.provenance.audience.clone());
            assistant.enqueue_work(format!("summary after {}", run.id), run.caller, work, provenance, false).await?;
        }
        Ok(())
    }

    async fn deliver(&self, answer: Answer, sequel: &Sequel, zone: &TimeZone) -> Result<()> {
        let store = &self.assistant.store;
        let explains_starter = answer.by_starter && store.mark::<bool>(STARTER_MARK).await?.is_none();
        let mut letter = Letter { offers_privacy: sequel.withheld, ..letter_of(&answer, zone) };
        letter.notes.extend(explains_starter.then(|| say!("turn-starter")));
        if self.input.is_fresh_question()
            && let Ok(person) = self.assistant.person(Caller::Known(self.running.run.caller))
        {
            self.assistant.learn_from_turn(&person, &sequel.asked, &answer.flaws, &mut letter).await?;
        }
        let numbers: Vec<_> = answer.sources.iter().filter_map(|(number, _)| *number).collect();
        self.remember(without_citations(&answer.text, &numbers), &sequel.asked, &answer.provenance).await?;
        self.send(&letter, answer.provenance.clone()).await?;
        if let Ok(person) = self.assistant.person(Caller::Known(self.running.run.caller)) {
            self.assistant
                .have_spoken(&person, &Envelope { provenance: answer.provenance, ..self.envelope.clone() })
                .await?;
        }
        if explains_starter {
            store.set_mark(STARTER_MARK, &true).await?;
        }
        Ok(())
    }

    async fn send_stopped(&self, shown: Option<Shown>) -> Result<()> {
        let Some((text, provenance)) = shown else { return self.send_without_answer(say!("turn-stopped")).await };
        if self.input.task != super::Task::Answer || !self.assistant.asked_in(self.subject).await?.is_empty() {
            self.remember(text.clone(), &[], &provenance).await?;
        }
        self.send(&Letter::new(Kind::Answer, text).with_note(say!("turn-stopped")), provenance).await
    }

    /// A failed attempt to regenerate a reply leaves the earlier text in place.
    async fn send_without_answer(&self, sentence: String) -> Result<()> {
        match self.assistant.store.turn_messages(self.subject).await?.pop().filter(|message| message.person.is_none()) {
            Some(earlier) => {
                self.send(&Letter::new(Kind::Answer, earlier.content.text).with_note(sentence), earlier.provenance)
                    .await
            }
            None => {
                self.send(&Letter::new(Kind::Failure, "").with_note(sentence), self.envelope.provenance.clone()).await
            }
        }
    }

    /// However the turn ends, it says what its tools have done.
    async fn send(&self, letter: &Letter, provenance: Provenance) -> Result<()> {
        let letter = matins_agent::with_receipts(self.quoting(letter.clone()), self.running);
        self.assistant.outbox.send(&Envelope { provenance, ..self.envelope.clone() }, &letter).await
    }

    async fn remember(&self, text: String, asked: &[MessageId], provenance: &Provenance) -> Result<()> {
        let author = say!("author-matins");
        let reply = NewMessage {
            conversation: self.conversation.to_owned(),
            external_id: None,
            person: None,
            link: None,
            chunks: crate::admit::chunks(&self.assistant.memory, &author, text.clone()).await?,
            author,
            content: Content { text, ..Content::default() },
            sent_at: Millis::now(),
            provenance: provenance.clone(),
        };
        self.assistant.memory.mending(|| self.assistant.store.save_reply(self.subject, asked, &reply)).await?;
        self.assistant.memory.notice_changes();
        Ok(())
    }
}

pub(crate) fn letter_of(answer: &Answer, zone: &TimeZone) -> Letter {
    let cite = |(number, passage): &(Option<usize>, Passage)| Citation {
        number: *number,
        detail: passage_detail(passage, zone),
        kind: passage.kind,
        source: passage.source.clone(),
        text: passage.text.clone(),
        quoted: answer.by_starter,
    };
    Letter {
        sources: answer.sources.iter().map(cite).collect(),
        notes: answer.notes.clone(),
        model: Some(answer.model.clone()),
        ..Letter::new(Kind::Answer, &answer.text)
    }
}
