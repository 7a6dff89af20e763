//! Heavy things that load when needed and leave when idle.

use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

use tokio::time::{Instant, sleep};

pub struct OnDemand<T> {
    slot: Arc<Slot<T>>,
    loading: Arc<tokio::sync::Mutex<()>>,
    idle: Duration,
}

struct Slot<T>(Mutex<Option<Held<T>>>);

struct Held<T> {
    value: Arc<T>,
    used: Instant,
}

impl<T: Send + Sync + 'static> OnDemand<T> {
    /// The value is dropped once nobody has asked for it or held it for `idle`.
    pub fn new(idle: Duration) -> Self {
        Self { slot: Arc::new(Slot(Mutex::new(None))), loading: Arc::default(), idle }
    }

    /// The value, loaded first if need be. One load runs at a time, and it outlives a caller that gives up.
    pub async fn get<F, Fut>(&self, load: F) -> anyhow::Result<Arc<T>>
    where
        F: FnOnce() -> Fut,
        Fut: Future<Output = anyhow::Result<T>> + Send + 'static,
    {
        let turn = self.loading.clone().lock_owned().await;
        if let Some(held) = self.slot.lock().as_mut() {
            held.used = Instant::now();
            return Ok(held.value.clone());
        }
        let (load, slot, idle) = (load(), self.slot.clone(), self.idle);
        tokio::spawn(async move {
            let value = Arc::new(load.await?);
            *slot.lock() = Some(Held { value: value.clone(), used: Instant::now() });
            drop(turn);
            tokio::spawn(unload_when_idle(Arc::downgrade(&slot), idle));
            Ok(value)
        })
        .await?
    }

    /// The next caller loads it anew.
    pub fn discard(&self) {
        self.slot.lock().take();
    }

    pub fn loaded(&self) -> bool {
        self.slot.lock().is_some()
    }
}

impl<T> Slot<T> {
    fn lock(&self) -> MutexGuard<'_, Option<Held<T>>> {
        crate::locked(&self.0)
    }

    fn take_if_idle(&self, idle: Duration) -> Option<Held<T>> {
        self.lock().take_if(|held| {
            if Arc::strong_count(&held.value) > 1 {
                held.used = Instant::now();
                return false;
            }
            held.used.elapsed() >= idle
        })
    }
}

async fn unload_when_idle<T: Send + Sync + 'static>(slot: Weak<Slot<T>>, idle: Duration) {
    loop {
        // Nothing announces that a caller has let go of the value, so look several times in each period.
        sleep(idle / 8).await;
        let Some(slot) = slot.upgrade().filter(|slot| slot.lock().is_some()) else { return };
        if let Some(held) = slot.take_if_idle(idle) {
            tokio::task::spawn_blocking(move || {
                drop(held);
                crate::release_memory();
            });
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot;
    use tokio::time::timeout;

    use super::*;

    const IDLE: Duration = Duration::from_millis(20);

    #[tokio::test]
    async fn a_load_outlives_its_caller() {
        let number = OnDemand::new(Duration::from_secs(60));
        let (finish, finished) = oneshot::channel();
        assert!(timeout(IDLE, number.get(|| async { Ok(finished.await?) })).await.is_err());
        finish.send(1).unwrap();
        assert_eq!(*number.get(|| async { Ok(2) }).await.unwrap(), 1);
    }

    #[tokio::test]
    async fn a_failed_load_is_tried_again() {
        let number = OnDemand::new(IDLE);
        assert!(number.get(|| async { anyhow::bail!("no") }).await.is_err());
        assert_eq!(*number.get(|| async { Ok(2) }).await.unwrap(), 2);
    }

    #[tokio::test]
    async fn the_value_leaves_only_after_its_last_user() {
        let number = OnDemand::new(IDLE);
        let held = number.get(|| async { Ok(1) }).await.unwrap();
        sleep(IDLE * 3).await;
        assert!(number.loaded());
        drop(held);
        let unloaded = async {
            while number.loaded() {
                sleep(IDLE).await;
            }
        };
        timeout(Duration::from_secs(10), unloaded).await.unwrap();
    }
}
