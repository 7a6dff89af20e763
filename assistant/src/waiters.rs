//! Those who wait within this process for what a run gives. The run carries its waiter's key.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;
use matins_config::text::unique_key;
use matins_host::locked;
use tokio::sync::oneshot;

pub(crate) struct Waiters<T>(Mutex<HashMap<String, oneshot::Sender<Result<T>>>>);

impl<T> Default for Waiters<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Waiters<T> {
    pub(crate) fn add(&self) -> (String, oneshot::Receiver<Result<T>>) {
        let (key, (sender, result)) = (unique_key(), oneshot::channel());
        locked(&self.0).insert(key.clone(), sender);
        (key, result)
    }

    /// `None` if they have been answered, or went away with an earlier process.
    pub(crate) fn take(&self, key: &str) -> Option<oneshot::Sender<Result<T>>> {
        locked(&self.0).remove(key)
    }
}
