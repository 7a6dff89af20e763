//! One destination's letters, in order: finished ones are retried until they arrive, and drafts are paced.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use matins_store::{Envelope, LetterState, RunId};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until};

use crate::courier::Courier;
use crate::{Letter, Outbox, Route, RouteError};

const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(30);
/// Where a route paces drafts, all destinations together get one in this time, which leaves its limit to new and
/// finished letters.
const BETWEEN_ANY_DRAFTS: Duration = Duration::from_millis(100);

pub(crate) struct Queue {
    destination: String,
    route: Arc<dyn Route>,
    waiting: Mutex<Waiting>,
    changed: Notify,
}

/// A draft to show, or `None` for the finished letter in the store.
type Job = Option<(Envelope, Letter)>;

#[derive(Default)]
struct Waiting {
    jobs: BTreeMap<RunId, Job>,
    busy: bool,
}

impl Queue {
    pub(crate) fn new(destination: &str, route: Arc<dyn Route>) -> Self {
        Self { destination: destination.to_owned(), route, waiting: Mutex::default(), changed: Notify::new() }
    }

    pub(crate) fn push(&self, subject: RunId, job: Job) {
        self.waiting().jobs.insert(subject, job);
        self.changed.notify_one();
    }

    pub(crate) fn is_idle(&self) -> bool {
        let waiting = self.waiting();
        waiting.jobs.is_empty() && !waiting.busy
    }

    pub(crate) async fn work(self: Arc<Self>, outbox: Arc<Outbox>) {
        let courier = Courier { store: &outbox.store, route: self.route.as_ref() };
        // The letter whose draft was shown last, and when it may be replaced.
        let mut resting: Option<(RunId, Instant)> = None;
        loop {
            resting = resting.filter(|(_, until)| *until > Instant::now());
            match (self.take(resting.map(|(subject, _)| subject)), resting) {
                (Some((subject, Some((envelope, letter)))), _) => {
                    let pause = match courier.show_draft(&envelope, &letter).await {
                        Ok(()) => match self.route.draft_pause(&self.destination) {
                            Duration::ZERO => Duration::ZERO,
                            pause => pause.max(BETWEEN_ANY_DRAFTS * outbox.state().queues.len() as u32),
                        },
                        // The finished letter meets the same fault, and deals with it.
                        Err(RouteError::Refused(_) | RouteError::Gone) => Duration::from_secs(60),
                        Err(RouteError::Unavailable(error)) => {
                            outbox.store.note_fault(&error);
                            self.waiting().jobs.entry(subject).or_insert(Some((envelope, letter)));
                            Duration::from_secs(1)
                        }
                    };
                    resting = Some((subject, Instant::now() + pause));
                }
                (Some((subject, None)), _) => {
                    self.deliver(&outbox, &courier, subject).await;
                    resting = None;
                }
                (None, Some((_, until))) => tokio::select! {
                    () = sleep_until(until) => {}
                    () = self.changed.notified() => {}
                },
                (None, None) => {
                    let mut state = outbox.state();
                    if self.is_idle() {
                        state.queues.remove(&self.destination);
                        return outbox.drained.notify_waiters();
                    }
                }
            }
        }
    }

    fn take(&self, resting: Option<RunId>) -> Option<(RunId, Job)> {
        let mut waiting = self.waiting();
        let next = waiting
            .jobs
            .iter()
            .find(|(subject, job)| job.is_none() || resting != Some(**subject))
            .map(|(subject, _)| *subject);
        waiting.busy = next.is_some();
        waiting.jobs.remove_entry(&next?)
    }

    async fn deliver(&self, outbox: &Arc<Outbox>, courier: &Courier<'_>, subject: RunId) {
        let mut pause = FIRST_RETRY;
        while let Err(error) = self.try_to_deliver(outbox, courier, subject).await {
            let (destination, wait_ms) = (&self.destination, pause.as_millis());
            tracing::warn!(run.id = %subject, destination, wait_ms, "delivery will be retried: {error}");
            sleep(pause).await;
            pause = (pause * 2).min(LAST_RETRY);
        }
    }

    async fn try_to_deliver(
        &self,
        outbox: &Arc<Outbox>,
        courier: &Courier<'_>,
        subject: RunId,
    ) -> Result<(), RouteError> {
        let Some(stored) = outbox.store.letter(subject).await?.filter(|stored| stored.state == LetterState::Final)
        else {
            return Ok(());
        };
        let letter = Letter::from_json(&stored.body)?;
        let sentence = match courier.show(&stored, &letter).await {
            Ok(()) => return Ok(outbox.store.settle_letter(&stored, None).await?),
            Err(RouteError::Refused(sentence)) => sentence,
            Err(error) => return Err(error),
        };
        tracing::error!(run.id = %subject, destination = self.destination, "delivery was refused: {sentence}");
        courier.retract(&stored).await?;
        // It goes to the one who asked, and delivery there checks its audience again.
        match outbox.store.reach_of_caller(subject).await?.filter(|reach| *reach != stored.envelope.destination) {
            Some(reach) => {
                outbox.store.redirect_letter(stored.id, &reach, &letter.with_note(sentence).to_json()).await?;
                outbox.enqueue(&reach, subject, None);
            }
            None => outbox.store.settle_letter(&stored, Some(&sentence)).await?,
        }
        Ok(())
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        matins_host::locked(&self.waiting)
    }
}
