//! A turn while it runs: what it has shown, and whether a further message may still join it.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use matins_agent::Watcher;
use matins_host::{Shares, locked};
use matins_outbox::{Kind, Letter};
use matins_store::{Envelope, PersonId, Provenance, RunId};
use tokio::sync::watch;

use super::Turn;

const RECALLS_EACH: usize = 2;

pub(super) type Shown = (String, Provenance);

/// Only `Open` ever changes, so a turn is either committed or superseded, never both.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Open,
    Committed,
    Superseded,
}

pub(crate) struct LiveTurn {
    pub run: RunId,
    pub caller: PersonId,
    phase: watch::Sender<Phase>,
}

pub(crate) struct LiveTurns {
    by_conversation: Mutex<HashMap<String, LiveTurn>>,
    /// Recall is most of a turn's own work, so this is where one person's many turns would hold up another's.
    pub(super) recalling: Shares<PersonId>,
}

impl Default for LiveTurns {
    fn default() -> Self {
        Self { by_conversation: Mutex::default(), recalling: Shares::new(RECALLS_EACH) }
    }
}

impl LiveTurns {
    /// Makes the conversation's turn start over, if it is `chosen` and has neither shown nor done anything.
    pub(crate) fn supersede(&self, conversation: &str, chosen: impl Fn(&LiveTurn) -> bool) {
        if let Some(turn) = self.all().get(conversation).filter(|turn| chosen(turn)) {
            close(&turn.phase, Phase::Superseded);
        }
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.all().is_empty()
    }

    fn all(&self) -> MutexGuard<'_, HashMap<String, LiveTurn>> {
        locked(&self.by_conversation)
    }
}

/// Whether the phase is `to` afterwards.
fn close(phase: &watch::Sender<Phase>, to: Phase) -> bool {
    phase.send_if_modified(|phase| {
        let is_open = *phase == Phase::Open;
        if is_open {
            *phase = to;
        }
        is_open
    });
    *phase.borrow() == to
}

pub(super) struct Watching<'a> {
    turn: &'a Turn<'a>,
    phase: watch::Sender<Phase>,
    shown: watch::Sender<Option<Shown>>,
}

impl<'a> Watching<'a> {
    pub(super) fn new(turn: &'a Turn<'a>, is_open: bool, shown: Option<Shown>) -> Self {
        let (run, phase) =
            (&turn.running.run, watch::Sender::new(if is_open { Phase::Open } else { Phase::Committed }));
        turn.assistant
            .turns
            .all()
            .insert(turn.conversation.to_owned(), LiveTurn { run: run.id, caller: run.caller, phase: phase.clone() });
        Self { turn, phase, shown: watch::Sender::new(shown) }
    }

    pub(super) async fn superseded(&self) {
        let _ = self.phase.subscribe().wait_for(|phase| *phase == Phase::Superseded).await;
    }

    /// Shows that Matins is at work, until there is text to show instead.
    pub(super) async fn show_working(&self) -> ! {
        let mut shown = self.shown.subscribe();
        tokio::select! {
            never = self.turn.assistant.outbox.show_working(&self.turn.input.destination) => never,
            _ = shown.changed() => {}
        }
        std::future::pending().await
    }

    pub(super) fn shown(&self) -> Option<Shown> {
        self.shown.borrow().clone().filter(|(text, _)| !text.is_empty())
    }
}

impl Watcher for Watching<'_> {
    fn show(&self, text: &str, provenance: &Provenance) {
        if text.is_empty() || !self.commit() {
            return;
        }
        self.shown.send_replace(Some((text.to_owned(), provenance.clone())));
        let envelope = Envelope { provenance: provenance.clone(), ..self.turn.envelope.clone() };
        self.turn.assistant.outbox.draft(&envelope, self.turn.quoting(Letter::new(Kind::Writing, text)));
    }

    fn commit(&self) -> bool {
        close(&self.phase, Phase::Committed)
    }
}

impl Drop for Watching<'_> {
    fn drop(&mut self) {
        self.turn.assistant.turns.all().remove(self.turn.conversation);
    }
}
