//! Stopping, redoing and clearing. None of it waits for the conversation's queue to be free of a model.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_store::{Audience, Person, Provenance, Run, Standing};

use crate::turn::{Task, TurnInput};
use crate::{Assistant, Caller};

const DELIVERY_WAIT: Duration = Duration::from_secs(30);

/// What can be done to a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Stop,
    Regenerate,
    Summarise,
    /// Answers again where only the asker can read it, with all their memory.
    Privately,
}

/// The owner may stop anyone's turn.
pub(crate) fn may_stop(person: &Person, run: &Run) -> bool {
    run.caller == person.id || person.role == Some(Standing::Owner)
}

impl Assistant {
    /// Stops the running turn and those that wait. Gives a sentence that says what happened.
    pub async fn stop(&self, caller: Caller, conversation: &str) -> Result<String> {
        Ok(if self.stop_runs(&self.person(caller)?, conversation, |_| true).await? {
            say!("stop-done")
        } else {
            say!("stop-nothing")
        })
    }

    /// Starts the conversation afresh, with no model call. What was said stays searchable.
    pub async fn clear(&self, caller: Caller, conversation: &str, is_private: bool) -> Result<String> {
        ensure!(self.person(caller)?.is_household() || is_private, say!("clear-not-yours"));
        self.store.clear_conversation(conversation).await?;
        Ok(say!("clear-done"))
    }

    /// Acts on the reply that was sent as `message`, in `destination`, which `readers` can see now.
    /// A second press while the first is being carried out does nothing.
    pub async fn control(
        &self,
        caller: Caller,
        control: Control,
        message: &str,
        destination: &str,
        readers: Audience,
    ) -> Result<()> {
        let person = self.person(caller)?;
        let mut letter = self.store.letter_sent_as(message).await?;
        // A message can be seen a moment before its id is stored.
        if letter.is_none() {
            if control == Control::Stop {
                return self.stop_runs(&person, destination, |run| run.attempts > 0).await.map(drop);
            }
            let _ = tokio::time::timeout(DELIVERY_WAIT, self.outbox.drained(Some(destination))).await;
            letter = self.store.letter_sent_as(message).await?;
        }
        let subject = self.store.run(letter.with_context(|| say!("control-unknown-reply"))?.envelope.subject).await?;
        if subject.kind == crate::teams::KIND {
            ensure!(control == Control::Stop && may_stop(&person, &subject), say!("control-not-yours"));
            return self.engine.stop(subject.id).await;
        }
        let (mut conversation, original) = (subject.lane.clone().unwrap_or_default(), TurnInput::of(&subject)?);
        let (destination, mut readers) = (destination.to_owned(), readers);
        // A new answer is made with the rights of whoever presses, so it must be to their own words.
        let is_allowed = match control {
            Control::Stop => may_stop(&person, &subject),
            Control::Regenerate | Control::Privately => subject.caller == person.id,
            Control::Summarise => true,
        };
        ensure!(is_allowed, say!("control-not-yours"));
        let input = match control {
            Control::Stop => {
                let writes_it = |run: &Run| TurnInput::of(run).is_ok_and(|input| input.subject(run) == subject.id);
                return self.stop_runs(&person, &conversation, writes_it).await.map(drop);
            }
            Control::Regenerate => TurnInput { rewrites: Some(subject.id), destination, ..original },
            Control::Summarise => TurnInput {
                task: Task::Summarise(subject.id),
                rewrites: None,
                parent: None,
                destination,
                reply_to: Some(message.to_owned()),
            },
            Control::Privately => {
                (conversation, readers) =
                    (person.reach.clone().with_context(|| say!("discord-no-dm"))?, person.alone());
                let destination = conversation.clone();
                TurnInput {
                    task: Task::Privately(subject.id),
                    rewrites: None,
                    parent: None,
                    destination,
                    reply_to: None,
                }
            }
        };
        ensure!(
            !matches!(input.task, Task::Answer) || !self.asked_in(subject.id).await?.is_empty(),
            say!("control-question-deleted")
        );

        // The key is the same for presses that come before the run for an earlier one has ended.
        let key = format!("{control:?} {} after {}", subject.id, self.store.count_finished_children(subject.id).await?);
        let mut run = input.into_run(key, person.id, &conversation, Provenance::household(readers));
        run.parent = Some(subject.id);
        self.engine.enqueue(&run).await.map(drop)
    }

    /// Its turns, and the teams that report there.
    pub(crate) async fn runs_at(&self, conversation: &str) -> Result<Vec<Run>> {
        let teams = self.store.open_runs(&format!("{}:{conversation}", crate::teams::KIND)).await?;
        Ok([self.store.open_runs(conversation).await?, teams].concat())
    }

    /// False if there was nothing to stop.
    pub(crate) async fn stop_runs(
        &self,
        by: &Person,
        conversation: &str,
        chosen: impl Fn(&Run) -> bool,
    ) -> Result<bool> {
        let mut runs = self.runs_at(conversation).await?;
        runs.retain(|run| may_stop(by, run) && chosen(run));
        // Last first, so that none can start in the place of one that has just been stopped.
        for run in runs.iter().rev() {
            self.engine.stop(run.id).await?;
        }
        Ok(!runs.is_empty())
    }
}
