//! The supervisor's restarts become incidents.

use anyhow::Result;
use matins_config::{Severity, say};
use matins_ops::Alert;
use matins_outbox::Letter;
use matins_store::PersonId;

use crate::Assistant;

impl Assistant {
    /// What ended the last worker may be keeping the database out of use, so this waits for it.
    pub async fn note_restart(&self, cause: &str) {
        while let Err(error) = self.report_restart(cause).await {
            tracing::error!("the restart could not be recorded: {error:#}");
            self.store.note_fault(&error);
            if self.store.fault().is_none() {
                return;
            }
            self.store.until_fault(false).await;
        }
    }

    async fn report_restart(&self, cause: &str) -> Result<()> {
        const SUBJECT: &str = "worker Matins";
        let (headline, letter) = (say!("worker-restarted"), Letter::plain(cause));
        self.ops
            .raise(SUBJECT, Alert::new(PersonId::OWNER, Severity::Warning, &say!("author-matins"), headline, letter))
            .await?;
        self.ops.resolve(SUBJECT, true).await.map(drop)
    }
}
