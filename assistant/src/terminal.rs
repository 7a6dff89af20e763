//! A question whose asker waits for the answer. It is a turn like any other, with the asker as its route.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_config::text::unique_key;
use matins_host::locked;
use matins_outbox::{Kind, Letter, RouteError};
use matins_scheduler::Engine;
use matins_store::{Audience, Content, Millis, Person, PersonId, Provenance, RunId};
use tokio::sync::watch;

use crate::in_process::Recipient;
use crate::questions::question_of;
use crate::request::Reporter;
use crate::{Assistant, Caller, DecisionId, Incoming, OVERRIDE, Progress, Response};

const CALL_TIME: Duration = Duration::from_secs(10);
pub(crate) const SCHEME: &str = "terminal";
const OF_ANOTHER: &str = ":person:";
const MAX_QUESTION_MB: usize = 1;

pub(crate) fn address(name: &str) -> String {
    format!("{SCHEME}:{name}")
}

/// Anyone else's names them, so that it is known who reads there.
pub(crate) fn address_for(person: &Person, name: &str) -> String {
    if person.id == PersonId::OWNER { address(name) } else { format!("{SCHEME}{OF_ANOTHER}{}:{name}", person.id) }
}

impl Assistant {
    pub(crate) async fn ask(
        &self,
        caller: Caller,
        conversation: &str,
        text: &str,
        report: Reporter<'_>,
    ) -> Result<Letter> {
        let text = text.trim();
        ensure!(!text.is_empty(), say!("ask-empty"));
        ensure!(text.len() <= MAX_QUESTION_MB << 20, say!("ask-too-long", limit = MAX_QUESTION_MB));
        let person = self.person(caller)?;
        let incoming = Incoming {
            caller,
            parent: None,
            link: None,
            conversation: address_for(&person, conversation),
            destination: address_for(&person, &unique_key()),
            external_id: None,
            author: person.name.clone(),
            content: Content { text: text.to_owned(), ..Content::default() },
            unreadable: None,
            sent_at: Millis::now(),
            provenance: Provenance::household(person.alone()),
        };
        report(Progress::Model(self.model_choice().await.sentence));
        let mut waiting = Waiting::at(self, incoming.destination.clone());
        waiting.runs = self.receive(vec![incoming]).await?;
        self.follow(waiting, None, report).await
    }

    pub(crate) async fn decide_in_terminal(
        &self,
        caller: Caller,
        id: DecisionId,
        choice: &str,
        passphrase: Option<String>,
        report: Reporter<'_>,
    ) -> Result<Response> {
        let (decision, answer) = self.check_answer(&self.person(caller)?, id, choice).await?;
        if answer == OVERRIDE {
            self.check_passphrase(passphrase).await?;
        }
        let parent = self.store.run(decision.run).await?.parent.filter(|_| decision.kind == crate::approvals::KIND);
        let turn = match parent {
            Some(parent) => Some(self.store.run(parent).await?)
                .filter(|run| run.outcome.is_none() && run.caller == decision.decider),
            None => None,
        };
        let destination = turn.as_ref().and_then(|turn| turn.input["destination"].as_str()).map(str::to_owned);
        let Some(destination) = destination.filter(|destination| destination.starts_with(SCHEME)) else {
            let decided = self.give_answer(&decision, &answer).await?;
            // One that has no conversation goes on in this very process, which must not end before it.
            if let Some(call) = turn.filter(|run| run.lane.is_none()) {
                let _ = tokio::time::timeout(CALL_TIME, self.engine.finished(call.id)).await;
            }
            return Ok(Response::Report(decided));
        };
        self.engine.open_lanes(crate::teams::KIND);
        let mut waiting = Waiting::at(self, destination);
        self.give_answer(&decision, &answer).await?;
        waiting.runs.extend(parent);
        self.follow(waiting, Some(id), report).await.map(Response::Letter)
    }

    /// Until the turn ends, or parks on a question other than the one that was just `answered`.
    pub(crate) async fn follow(
        &self,
        mut waiting: Waiting<'_>,
        answered: Option<DecisionId>,
        report: Reporter<'_>,
    ) -> Result<Letter> {
        loop {
            waiting.letters.changed().await?;
            let letter: Letter = waiting.letters.borrow_and_update().clone().context("a change without a letter")?;
            if letter.question.as_ref().is_some_and(|question| Some(question.id) != answered) {
                waiting.runs.clear();
                return Ok(letter);
            } else if letter.kind != Kind::Writing {
                for run in std::mem::take(&mut waiting.runs) {
                    let raised = self.store.open_decisions(self.store.run(run).await?.caller, Some(run)).await?;
                    let raised = raised.iter().filter(|decision| decision.kind != crate::approvals::KIND);
                    raised.for_each(|decision| report(Progress::Question(question_of(decision))));
                }
                return Ok(letter);
            }
            report(Progress::Draft(Box::new(letter)));
        }
    }
}

/// Stops the turn if the asker leaves before it ends.
pub(crate) struct Waiting<'a> {
    listeners: &'a Listeners,
    engine: Arc<Engine>,
    destination: String,
    pub runs: Vec<RunId>,
    letters: watch::Receiver<Option<Letter>>,
}

impl<'a> Waiting<'a> {
    pub fn at(assistant: &'a Assistant, destination: String) -> Self {
        let (sender, letters) = watch::channel(None);
        assistant.listeners.all().insert(destination.clone(), sender);
        Self {
            listeners: &assistant.listeners,
            engine: assistant.engine.clone(),
            destination,
            runs: Vec::new(),
            letters,
        }
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.listeners.all().remove(&self.destination);
        for run in self.runs.drain(..) {
            let engine = self.engine.clone();
            tokio::spawn(async move { engine.stop(run).await });
        }
    }
}

#[derive(Default)]
pub(crate) struct Listeners(Mutex<HashMap<String, watch::Sender<Option<Letter>>>>);

impl Listeners {
    pub(crate) fn has(&self, destination: &str) -> bool {
        self.all().contains_key(destination)
    }

    fn all(&self) -> MutexGuard<'_, HashMap<String, watch::Sender<Option<Letter>>>> {
        locked(&self.0)
    }
}

impl Recipient for Listeners {
    const DRAFT_PAUSE: Duration = Duration::from_millis(30);

    fn readers(&self, destination: &str) -> Result<Audience, RouteError> {
        let another = destination.split_once(OF_ANOTHER).and_then(|(_, rest)| rest.split_once(':')?.0.parse().ok());
        Ok(Audience::person(another.map_or(PersonId::OWNER, PersonId)))
    }

    fn take(&self, destination: &str, letter: Letter) -> Result<(), RouteError> {
        if let Some(listener) = self.all().get(destination) {
            listener.send_replace(Some(letter));
        }
        Ok(())
    }
}
