//! When the database and the vector index are written anew, so that no free page or old version keeps removed text.

use std::time::Duration;

use anyhow::Result;
use matins_config::Live;
use matins_store::Millis;
use tokio::sync::Mutex;

use crate::Assistant;

const DUE_MARK: &str = "scrub-due";
/// Nothing is answered during a rewrite. Above this size that takes seconds, so a server waits for a quiet time.
const LARGE_BYTES: u64 = 128 << 20;

#[derive(Default)]
pub(crate) struct Scrubbing {
    alone: Mutex<()>,
    put_off_at: Live<Option<Millis>>,
}

impl Assistant {
    /// It is noted first, so that the next start does it if this one cannot.
    pub(crate) async fn call_for_scrub(&self) -> Result<()> {
        let _alone = self.scrubbing.alone.lock().await;
        self.store.set_mark(DUE_MARK, &true).await
    }

    pub(crate) async fn scrubs_later(&self) -> Result<bool> {
        Ok(self.presence().serving && self.store.bytes().await? > LARGE_BYTES)
    }

    pub(crate) async fn scrub_if_due(&self) -> Result<()> {
        let _alone = self.scrubbing.alone.lock().await;
        if self.store.mark(DUE_MARK).await? != Some(true) {
            return Ok(());
        } else if !self.scrubs_later().await? {
            return self.scrub().await;
        }
        self.scrubbing.put_off_at.set(Some(Millis::now()));
        // A backup that is made meanwhile copies no free page, but it would copy these.
        self.memory.drop_remains().await
    }

    /// A rewrite that fails is tried again after another quiet time.
    pub(crate) async fn scrub_if_quiet(&self) -> Result<()> {
        let Some(put_off_at) = *self.scrubbing.put_off_at.get() else { return Ok(()) };
        let quiet = Duration::from_secs(self.config.get().settings.memory.learn_after.into());
        let last_active = put_off_at.max(self.store.last_active().await?);
        if Millis::now().since(last_active) < quiet || !self.turns.is_idle() {
            return Ok(());
        }
        let _alone = self.scrubbing.alone.lock().await;
        self.scrubbing.put_off_at.set(Some(Millis::now()));
        self.scrub().await.inspect(|()| tracing::info!("the database and the vector index were written anew"))
    }

    async fn scrub(&self) -> Result<()> {
        self.memory.scrub().await?;
        self.store.set_mark(DUE_MARK, &false).await?;
        self.scrubbing.put_off_at.set(None);
        Ok(())
    }
}
