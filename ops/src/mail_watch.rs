//! New mail sets off the jobs that wait for it. With no such job, no mailbox is looked at.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use matins_config::{Account, MailSettings};
use matins_store::PersonId;

use crate::Ops;

const EVENT: &str = "mail";
const BETWEEN_FETCHES: Duration = Duration::from_secs(60);

impl Ops {
    pub(crate) async fn watch_mail(&self) -> ! {
        // Nothing, for an account that no job listens to.
        let mut looked = HashMap::<String, Option<Instant>>::new();
        // Until the jobs are read, none seems to listen.
        let _ = self.reload_jobs().await;
        loop {
            for account in self.config.get().settings.mail.iter().filter(|_| !self.kit.is_locked()) {
                let (last, is_wanted) =
                    (looked.get(&account.address), !self.listeners(PersonId(account.person()), EVENT).is_empty());
                let pause = account.every.map_or(BETWEEN_FETCHES, |every| every.0);
                let done = match last {
                    Some(Some(last)) if is_wanted && last.elapsed() < pause => continue,
                    _ if is_wanted => Box::pin(self.announce_mail(account)).await,
                    Some(None) => continue,
                    _ => self.errands.stop_following(account).await,
                };
                // The health check raises an incident for a mailbox that stays out of reach.
                if let Err(error) = done {
                    tracing::warn!("{}", self.redacted(&format!("{error:#}")));
                }
                looked.insert(account.address.clone(), is_wanted.then(Instant::now));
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
