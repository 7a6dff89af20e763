//! What the built-in tools work with, and the owner's two master switches: the lockdown and the passphrase.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use matins_config::{Config, Live};
use matins_models::Models;
use matins_reader::Reader;
use matins_store::Store;
use tokio::sync::watch;
use tokio::task::spawn_blocking;

use crate::ledger::Ledger;

const LOCKDOWN_MARK: &str = "lockdown";
const PASSPHRASE_MARK: &str = "passphrase-verifier";
const COMMAND_SECONDS: u64 = 60;

pub struct Kit {
    pub ledger: Ledger,
    pub(crate) config: Live<Config>,
    pub(crate) store: Store,
    pub(crate) models: Models,
    pub(crate) reader: Reader,
    pub(crate) recordings: tokio_util::task::TaskTracker,
    locked: watch::Sender<bool>,
}

impl Kit {
    pub async fn open(config: Live<Config>, store: Store, models: Models, reader: Reader) -> Result<Arc<Self>> {
        let home = config.get().home.clone();
        let _ = std::fs::remove_dir_all(home.scratch());
        let locked = watch::Sender::new(store.mark(LOCKDOWN_MARK).await?.unwrap_or_default());
        Ok(Arc::new(Self {
            ledger: Ledger::open(store.clone(), home.ledger_head()),
            config,
            store,
            models,
            reader,
            recordings: Default::default(),
            locked,
        }))
    }

    /// Waits until what stopped commands have changed is kept for undo.
    pub async fn close(&self) {
        self.recordings.close();
        self.recordings.wait().await;
    }

    pub fn is_locked(&self) -> bool {
        *self.locked.borrow()
    }

    /// Resolves once there is a lockdown.
    pub async fn lockdown(&self) {
        let _ = self.locked.subscribe().wait_for(|locked| *locked).await;
    }

    /// It holds even if it cannot be stored.
    pub(crate) async fn set_locked(&self, locked: bool) -> Result<()> {
        self.locked.send_replace(locked);
        self.store.set_mark(LOCKDOWN_MARK, &locked).await
    }

    pub async fn has_passphrase(&self) -> Result<bool> {
        Ok(self.store.mark::<String>(PASSPHRASE_MARK).await?.is_some())
    }

    pub async fn set_passphrase(&self, passphrase: String) -> Result<()> {
        let hash = move || Argon2::default().hash_password(passphrase.as_bytes()).map(|hash| hash.to_string());
        let verifier = spawn_blocking(hash).await?.map_err(|error| anyhow!("{error}"))?;
        self.store.set_mark(PASSPHRASE_MARK, &verifier).await
    }

    pub async fn is_passphrase(&self, typed: String) -> Result<bool> {
        let verifier: String = self.store.mark(PASSPHRASE_MARK).await?.unwrap_or_default();
        let verify = move || {
            PasswordHash::new(&verifier)
                .is_ok_and(|hash| Argon2::default().verify_password(typed.as_bytes(), &hash).is_ok())
        };
        Ok(spawn_blocking(verify).await?)
    }

    pub(crate) fn command_time(&self) -> Duration {
        Duration::from_secs(self.config.get().settings.tools.seconds.map_or(COMMAND_SECONDS, u64::from))
    }
}
