//! Whether the database is out of use, as noticed by whoever was using it.

use std::time::Duration;

use crate::{Millis, Store};

const PROBE_EVERY: Duration = Duration::from_secs(1);

impl Store {
    /// True if the database itself is what failed, and that is news.
    pub fn note_fault(&self, error: &anyhow::Error) -> bool {
        let is_ours = error.chain().any(|cause| {
            matches!(
                cause.downcast_ref(),
                Some(sqlx::Error::Database(_) | sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut)
            )
        });
        let is_news =
            is_ours && self.fault.send_if_modified(|fault| fault.replace(error.root_cause().to_string()).is_none());
        if is_news {
            tokio::spawn(self.clone().probe());
        }
        is_news
    }

    /// The process is leaving.
    pub fn is_closed(&self) -> bool {
        self.readers.is_closed()
    }

    pub fn fault(&self) -> Option<String> {
        self.fault.borrow().clone()
    }

    /// Resolves with the fault once there is one, or with `present` false once there is none.
    pub async fn until_fault(&self, present: bool) -> Option<String> {
        self.fault.subscribe().wait_for(|fault| fault.is_some() == present).await.ok()?.clone()
    }

    async fn probe(self) {
        tokio::time::sleep(PROBE_EVERY).await;
        while !self.is_closed() && self.set_mark("written-after-a-fault", &Millis::now()).await.is_err() {
            tokio::time::sleep(PROBE_EVERY).await;
        }
        self.fault.send_replace(None);
    }
}
