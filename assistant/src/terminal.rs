//! A question whose asker waits for the answer. It is a turn like any other, with the asker as its route.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use matins_config::say;
use matins_outbox::{Kind, Letter, Piece, Route, RouteError};
use matins_scheduler::Engine;
use matins_store::{Audience, Content, Millis, PersonId, Provenance, RunId};
use tokio::sync::watch;

use crate::questions::question_of;
use crate::request::Reporter;
use crate::{Assistant, Caller, Incoming, Progress};

pub(crate) const SCHEME: &str = "terminal";
const MAX_QUESTION_MB: usize = 1;

pub(crate) fn address(name: &str) -> String {
    format!("{SCHEME}:{name}")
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
        let person = self.owner(caller)?;
        let incoming = Incoming {
            caller,
            parent: None,
            link: None,
            conversation: address(conversation),
            destination: address(&crate::turn::unique_id()),
            external_id: None,
            author: person.name.clone(),
            content: Content { text: text.to_owned(), ..Content::default() },
            unreadable: None,
            sent_at: Millis::now(),
            provenance: Provenance::household(person.alone()),
        };
        report(Progress::Model(self.model_choice().await.sentence));
        let (sender, mut letters) = watch::channel(None);
        self.listeners.all().insert(incoming.destination.clone(), sender);
        let mut waiting = Waiting {
            listeners: &self.listeners,
            engine: self.engine.clone(),
            destination: incoming.destination.clone(),
            runs: Vec::new(),
        };
        waiting.runs = self.receive(vec![incoming]).await?;
        loop {
            letters.changed().await?;
            let letter: Letter = letters.borrow_and_update().clone().context("a change without a letter")?;
            if letter.kind != Kind::Writing {
                for run in std::mem::take(&mut waiting.runs) {
                    let raised = self.store.open_decisions(person.id, Some(run)).await?;
                    raised.iter().for_each(|decision| report(Progress::Question(question_of(decision))));
                }
                return Ok(letter);
            }
            report(Progress::Draft(letter));
        }
    }
}

/// Stops the turn if the asker leaves before it ends.
struct Waiting<'a> {
    listeners: &'a Listeners,
    engine: Arc<Engine>,
    destination: String,
    runs: Vec<RunId>,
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
    fn all(&self) -> MutexGuard<'_, HashMap<String, watch::Sender<Option<Letter>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Route for Listeners {
    async fn readers(&self, _destination: &str) -> Result<Audience, RouteError> {
        // Only the owner can open the data folder's socket.
        Ok(Audience::person(PersonId::OWNER))
    }

    fn render(&self, letter: &Letter) -> Vec<Piece> {
        vec![Piece { text: letter.to_json(), buttons: Vec::new() }]
    }

    fn draft_pause(&self, _destination: &str) -> Duration {
        Duration::from_millis(30)
    }

    async fn post(
        &self,
        destination: &str,
        piece: &Piece,
        nonce: &str,
        _reply_to: Option<&str>,
    ) -> Result<String, RouteError> {
        self.edit(destination, nonce, piece).await?;
        Ok(nonce.to_owned())
    }

    async fn edit(&self, destination: &str, _id: &str, piece: &Piece) -> Result<(), RouteError> {
        if let Some(listener) = self.all().get(destination) {
            listener.send_replace(Some(Letter::from_json(&piece.text)?));
        }
        Ok(())
    }
}
