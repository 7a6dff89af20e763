//! Delivers each letter exactly once, through crashes and outages. It never knows who wrote one.
//!
//! A letter is stored before it is sent, may be shown as a draft while it is written, and is
//! delivered only when every message that it was sent as has an id.

mod chart;
mod courier;
mod letter;
mod push;
mod queue;
mod route;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::Result;
use matins_store::{Audience, Envelope, LetterState, RunId, Store};
use tokio::sync::Notify;

use queue::Queue;

pub use chart::Chart;
pub use letter::{Block, Card, Choice, Citation, Kind, Letter, Question, Spoken};
pub use push::{Notice, Push, smtp_server};
pub use route::{Piece, Posted, Route, RouteError};

pub struct Outbox {
    store: Store,
    state: Mutex<State>,
    drained: Notify,
}

#[derive(Default)]
struct State {
    routes: HashMap<&'static str, Arc<dyn Route>>,
    /// A destination is here exactly while its worker runs.
    queues: HashMap<String, Arc<Queue>>,
}

impl Outbox {
    pub fn new(store: Store) -> Arc<Self> {
        Arc::new(Self { store, state: Mutex::default(), drained: Notify::new() })
    }

    /// Sends to the destinations that start with `scheme:`, beginning with what an earlier process left unsent.
    pub async fn attach(self: &Arc<Self>, scheme: &'static str, route: Arc<dyn Route>) -> Result<()> {
        self.state().routes.insert(scheme, route);
        for letter in self.store.unsent_letters(scheme).await? {
            self.enqueue(&letter.envelope.destination, letter.envelope.subject, None);
        }
        Ok(())
    }

    /// Shows an unfinished letter as soon as the route's pace allows. A newer draft replaces one that waits.
    pub fn draft(self: &Arc<Self>, envelope: &Envelope, letter: Letter) {
        self.enqueue(&envelope.destination, envelope.subject, Some((envelope.clone(), letter)));
    }

    /// Once this returns, the letter will be delivered, by this process or the next.
    pub async fn send(self: &Arc<Self>, envelope: &Envelope, letter: &Letter) -> Result<()> {
        self.store.save_letter(envelope, &letter.to_json(), LetterState::Final).await?;
        self.enqueue(&envelope.destination, envelope.subject, None);
        Ok(())
    }

    /// Shows new text in the place of the run's finished letter, if it has one.
    pub async fn amend(self: &Arc<Self>, subject: RunId, letter: &Letter) -> Result<()> {
        if let Some(destination) = self.store.amend_letter(subject, &letter.to_json()).await? {
            self.enqueue(&destination, subject, None);
        }
        Ok(())
    }

    /// The address of a place that is given by name or by address, and who can read it now.
    pub async fn locate(&self, place: &str) -> Option<(String, Audience)> {
        let routes: Vec<_> = self.state().routes.values().cloned().collect();
        for route in routes {
            if let Some(address) = route.find(place).await {
                return route.readers(&address).await.ok().map(|readers| (address, readers));
            }
        }
        None
    }

    pub async fn open_thread(&self, destination: &str, title: &str) -> Option<String> {
        let route = self.state().route(destination)?;
        route.open_thread(destination, title).await
    }

    /// Shows that an answer is on its way, until dropped. A quick answer causes no traffic.
    pub async fn show_working(&self, destination: &str) -> ! {
        tokio::time::sleep(Duration::from_millis(300)).await;
        loop {
            let route = self.state().route(destination);
            if let Some(route) = route {
                route.show_working(destination).await;
            }
            tokio::time::sleep(Duration::from_secs(8)).await;
        }
    }

    /// Resolves when nothing waits to be sent to `destination`, or with `None` to anywhere.
    pub async fn drained(&self, destination: Option<&str>) {
        loop {
            let drained = self.drained.notified();
            if self
                .state()
                .queues
                .iter()
                .all(|(to, queue)| destination.is_some_and(|wanted| wanted != to) || queue.is_idle())
            {
                return;
            }
            drained.await;
        }
    }

    fn enqueue(self: &Arc<Self>, destination: &str, subject: RunId, draft: Option<(Envelope, Letter)>) {
        let mut state = self.state();
        let Some(route) = state.route(destination) else { return };
        let queue = state.queues.entry(destination.to_owned()).or_insert_with(|| {
            let queue = Arc::new(Queue::new(destination, route));
            tokio::spawn(queue.clone().work(self.clone()));
            queue
        });
        queue.push(subject, draft);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        matins_host::locked(&self.state)
    }
}

impl State {
    fn route(&self, destination: &str) -> Option<Arc<dyn Route>> {
        self.routes.get(destination.split_once(':')?.0).cloned()
    }
}
