//! What Matins looks at unasked: mail that matters, and mail that is new.

use std::time::Duration;

use anyhow::Result;
use futures::FutureExt;
use matins_config::{Account, MailSettings, say};
use matins_store::{Millis, Person, PersonId};

use super::message::{Importance, MailId, text_of};
use super::session::{INBOX, bare};
use crate::errands::usable;
use crate::{Errands, Heading};

const RECENT: Duration = Duration::from_hours(3 * 24);
const MOST_LOOKED_AT: usize = 200;
/// At one look. The rest waits for the next.
const MOST_NEW: usize = 20;
const LONGEST_TEXT: usize = 20_000;

/// A message that has come since the last look.
pub struct Arrival {
    pub person: PersonId,
    /// The same however often it is seen.
    pub key: String,
    pub text: String,
    cursor: (String, (u32, u32)),
}

/// In IMAP's form.
pub(super) fn since(span: Duration) -> String {
    format!("SINCE {}", Millis::now().minus(span).timestamp().strftime("%-d-%b-%Y"))
}

fn seen_mark(account: &MailSettings) -> String {
    format!("mail seen of {} at {}", bare(&account.address), account.imap)
}

impl Errands {
    /// Unread, of the last days, and flagged or personal. With what kept each other mailbox from being read.
    pub async fn important_mail(&self, person: &Person) -> (Vec<Heading>, Vec<String>) {
        let (config, mut all, mut failures) = (self.config.get(), Vec::new(), Vec::new());
        let looks = usable(&config.settings.mail, person).into_iter().map(|account| {
            self.with_mailbox(account, |mut mailbox| {
                async move {
                    let (validity, numbers) = mailbox.search(INBOX, &format!("UNSEEN {}", since(RECENT))).await?;
                    mailbox.headings(INBOX, validity, &numbers[numbers.len().saturating_sub(MOST_LOOKED_AT)..]).await
                }
                .boxed()
            })
        });
        for found in futures::future::join_all(Vec::from_iter(looks)).await {
            match found {
                Ok(found) => all.extend(found.into_iter().filter(|heading| heading.importance <= Importance::Personal)),
                Err(error) => failures.push(format!("{error:#}")),
            }
        }
        all.sort_by_key(|heading| (heading.importance, std::cmp::Reverse(heading.time)));
        (all, failures)
    }

    /// The next look is a first one.
    pub async fn stop_following(&self, account: &MailSettings) -> Result<()> {
        self.store.set_mark(&seen_mark(account), &None::<(u32, u32)>).await
    }

    /// They come again until each is [passed](Self::pass). What was there at the first look is not new.
    pub async fn new_mail(&self, account: &MailSettings) -> Result<Vec<Arrival>> {
        let (mark, person) = (seen_mark(account), PersonId(account.person()));
        let seen = self.store.mark::<Option<(u32, u32)>>(&mark).await?.flatten();
        self.with_mailbox(account, move |mut mailbox| {
            async move {
                // A range that ends in a star always holds the last message.
                let (validity, numbers) = mailbox
                    .search(INBOX, &seen.map_or("UID *".to_owned(), |(_, last)| format!("UID {}:*", last + 1)))
                    .await?;
                let Some((_, last)) = seen.filter(|(known, _)| *known == validity) else {
                    return self
                        .store
                        .set_mark(&mark, &(validity, numbers.last().copied().unwrap_or(0)))
                        .await
                        .map(|()| Vec::new());
                };
                let mut arrivals = Vec::new();
                for uid in Vec::from_iter(numbers.into_iter().filter(|uid| *uid > last).take(MOST_NEW)) {
                    let id = MailId { account: bare(&account.address), folder: INBOX.to_owned(), validity, uid };
                    let text: String = text_of(&mailbox.read(&id).await?).chars().take(LONGEST_TEXT).collect();
                    let key = format!("{:.8}/{id}", matins_store::digest(&mark));
                    arrivals.push(Arrival {
                        person,
                        key,
                        text: format!("Id: {id}\n{text}"),
                        cursor: (mark.clone(), (validity, uid)),
                    });
                }
                Ok(arrivals)
            }
            .boxed()
        })
        .await
    }

    pub async fn pass(&self, arrival: &Arrival) -> Result<()> {
        self.store.set_mark(&arrival.cursor.0, &arrival.cursor.1).await
    }

    pub(crate) async fn examine_mail(&self, account: &MailSettings) -> Result<String> {
        let (_, unread) = self
            .with_mailbox(account, |mut mailbox| async move { mailbox.search(INBOX, "UNSEEN").await }.boxed())
            .await?;
        if account.smtp.is_some() {
            let server = self.smtp(account)?;
            self.breakers
                .guard(&super::compose::service(account), async { Ok(server.test_connection().await?) }.boxed())
                .await?;
        }
        Ok(say!("check-mail", address = bare(&account.address), count = unread.len()))
    }
}
