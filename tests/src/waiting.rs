//! Waiting for events. Tests never sleep to let something happen, and never assert on speed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;

/// Long enough for an unoptimised binary on a busy machine. `MATINS_TEST_DEADLINE` (seconds) replaces it.
pub(crate) fn deadline() -> Duration {
    let seconds = std::env::var("MATINS_TEST_DEADLINE").ok().and_then(|seconds| seconds.parse().ok());
    Duration::from_secs(seconds.unwrap_or(90))
}

pub(crate) async fn in_time<T>(what: &str, work: impl Future<Output = T>) -> T {
    tokio::time::timeout(deadline(), work).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// Polls for a change that the product does not announce.
pub async fn eventually(what: &str, mut check: impl AsyncFnMut() -> bool) {
    in_time(what, async {
        while !check().await {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    })
    .await;
}

/// Shared state whose changes can be awaited.
#[derive(Default)]
pub(crate) struct Watched<T>(Arc<(Mutex<T>, Notify)>);

impl<T> Clone for Watched<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Watched<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new((Mutex::new(value), Notify::new())))
    }

    /// A failed assertion must not keep the transcript from being printed, so poisoning is ignored.
    fn lock(&self) -> MutexGuard<'_, T> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn read<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        look(&self.lock())
    }

    pub fn change<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut self.lock());
        self.0.1.notify_waiters();
        result
    }

    /// Waits without a deadline, as a stand-in does on the test's behalf.
    pub async fn when<R>(&self, mut find: impl FnMut(&T) -> Option<R>) -> R {
        loop {
            let changed = self.0.1.notified();
            if let Some(found) = self.read(&mut find) {
                return found;
            }
            changed.await;
        }
    }

    pub async fn until<R>(&self, what: &str, find: impl FnMut(&T) -> Option<R>) -> R {
        in_time(what, self.when(find)).await
    }
}

/// A point at which a stand-in stops until the test lets it go on.
#[derive(Clone, Default)]
pub struct Gate(Watched<GateState>);

#[derive(Default)]
struct GateState {
    reached: bool,
    open: bool,
}

impl Gate {
    pub fn open(&self) {
        self.0.change(|gate| gate.open = true);
    }

    pub async fn reached(&self) {
        self.0.until("a request to reach the gate", |gate| gate.reached.then_some(())).await;
    }

    pub(crate) async fn pass(&self) {
        self.0.change(|gate| gate.reached = true);
        self.0.when(|gate| gate.open.then_some(())).await;
    }
}
