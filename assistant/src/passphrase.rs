//! The passphrase that overrides a refusal.

use anyhow::{Context, Result, ensure};
use matins_config::say;

use crate::{Assistant, Caller};

const SHORTEST_PASSPHRASE: usize = 8;

impl Assistant {
    pub(crate) async fn check_passphrase(&self, typed: Option<String>) -> Result<()> {
        let check = async { Ok(self.kit.is_passphrase(typed.unwrap_or_default()).await?.then_some(())) };
        self.guess("the passphrase", check).await?.with_context(|| say!("passphrase-wrong"))
    }

    pub(crate) async fn set_passphrase(&self, caller: Caller, old: Option<String>, new: String) -> Result<String> {
        let owner = self.owner(caller)?;
        ensure!(new.chars().count() >= SHORTEST_PASSPHRASE, say!("passphrase-short", limit = SHORTEST_PASSPHRASE));
        if self.kit.has_passphrase().await? {
            self.check_passphrase(old).await?;
        }
        self.kit.set_passphrase(new).await?;
        self.kit.ledger.note(owner.id, "set_passphrase", "").await.map(|()| say!("passphrase-set"))
    }
}
