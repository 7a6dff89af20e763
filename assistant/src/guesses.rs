//! A limit on guessing a code or a passphrase.

use std::time::Duration;

use anyhow::{Result, ensure};
use matins_config::say;
use matins_store::Millis;

use crate::Assistant;

const WRONG_GUESSES: usize = 5;
const WITHIN: Duration = Duration::from_secs(10 * 60);

impl Assistant {
    /// `check` gives `None` for a wrong guess. After too many, it is not even run.
    pub(crate) async fn guess<T>(&self, at: &str, check: impl Future<Output = Result<Option<T>>>) -> Result<Option<T>> {
        let (_administering, mark) = (self.administering.lock().await, format!("wrong guesses at {at}"));
        let mut wrong: Vec<Millis> = self.store.mark(&mark).await?.unwrap_or_default();
        wrong.retain(|at| Millis::now().since(*at) < WITHIN);
        ensure!(wrong.len() < WRONG_GUESSES, say!("guesses-locked"));
        // Counted first, so that hanging up before the verdict saves no try.
        self.store.set_mark(&mark, &[&wrong[..], &[Millis::now()]].concat()).await?;
        let found = check.await?;
        if found.is_some() {
            self.store.set_mark(&mark, &wrong).await?;
        }
        Ok(found)
    }
}
