//! New mail sets off the jobs that wait for it. With no such job, no mailbox is looked at.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use anyhow::Result;
use matins_config::{Account, MailSettings};
use matins_store::PersonId;

use crate::Ops;

const EVENT: &str = "mail";
const BETWEEN_FETCHES: Duration = Duration::from_secs(60);

impl Ops {
    pub(crate) async fn watch_mail(&self) -> Infallible {
        let mut looked = HashMap::<String, Instant>::new();
        loop {
            for account in &self.config.get().settings.mail {
                let is_due = looked
                    .get(&account.address)
                    .is_none_or(|last| last.elapsed() >= account.every.map_or(BETWEEN_FETCHES, |every| every.0));
                if is_due && !self.kit.is_locked() && !self.listeners(PersonId(account.person()), EVENT).is_empty() {
                    // The health check raises an incident for a mailbox that stays out of reach.
                    if let Err(error) = Box::pin(self.announce_mail(account)).await {
                        tracing::warn!("{}", self.redacted(&format!("{error:#}")));
                    }
                    looked.insert(account.address.clone(), Instant::now());
                }
            }
            tokio::time::sleep(crate::BETWEEN_LOOKS).await;
        }
    }

    async fn announce_mail(&self, account: &MailSettings) -> Result<()> {
        for arrival in self.errands.new_mail(account).await? {
            self.emit_once(arrival.person, EVENT, &arrival.key, &arrival.text).await?;
            self.errands.pass(&arrival).await?;
        }
        Ok(())
    }
}
