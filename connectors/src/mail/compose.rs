//! A message of the person's own: kept as a draft, or sent once.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures::FutureExt;
use lettre::message::Mailboxes;
use lettre::message::header::ContentType;
use lettre::{AsyncSmtpTransport, AsyncTransport, Tokio1Executor};
use matins_config::text::unique_key;
use matins_config::{MailSettings, say};
use matins_store::Millis;
use serde::Deserialize;

use super::message::{MailId, parsed};
use super::session::bare;
use crate::Errands;
use crate::tool::one_line;

const SENT_MARK: &str = "mail sent";
/// For how long the very same message is not sent again.
const REMEMBERED: Duration = Duration::from_hours(24);

#[derive(Deserialize)]
pub(super) struct Draft {
    pub to: String,
    #[serde(default)]
    cc: String,
    subject: String,
    body: String,
    reply_to: Option<String>,
}

pub(super) fn service(account: &MailSettings) -> String {
    say!("service-smtp", address = bare(&account.address))
}

fn mailboxes(text: &str) -> Result<Mailboxes> {
    if text.trim().is_empty() {
        Ok(Mailboxes::new())
    } else {
        text.parse().ok().with_context(|| format!("{text:?} is no list of mail addresses."))
    }
}

impl Draft {
    /// All that will be sent.
    pub fn shown(&self, account: &MailSettings) -> Result<String> {
        let (to, cc) = (mailboxes(&self.to)?, mailboxes(&self.cc)?);
        ensure!(to.iter().next().is_some(), "Give a recipient.");
        self.reply_to.as_deref().map(MailId::read).transpose()?;
        let copy = if cc.iter().next().is_some() { format!("Cc: {cc}\n") } else { String::new() };
        Ok(format!(
            "From: {}\nTo: {to}\n{copy}Subject: {}\n\n{}",
            account.address,
            one_line(&self.subject, 300),
            self.body
        ))
    }
}

impl Errands {
    pub(super) fn smtp(&self, account: &MailSettings) -> Result<AsyncSmtpTransport<Tokio1Executor>> {
        let (url, (user, password)) = (
            account.smtp.as_ref().context("This account has no smtp server, so it can only keep drafts.")?,
            self.login(account)?,
        );
        // A relay on this machine takes no login.
        matins_outbox::smtp_server(
            url,
            (url.scheme() != "smtp" || !matins_host::is_loopback(url)).then_some((&user, &password)),
        )
    }

    async fn compose(&self, account: &MailSettings, draft: &Draft) -> Result<lettre::Message> {
        let from: lettre::message::Mailbox = account.address.parse()?;
        let id = format!("<{}@{}>", unique_key(), from.email.domain());
        let mut builder =
            lettre::Message::builder().from(from).subject(one_line(&draft.subject, 300)).message_id(Some(id));
        builder = mailboxes(&draft.to)?.into_iter().fold(builder, |builder, to| builder.to(to));
        builder = mailboxes(&draft.cc)?.into_iter().fold(builder, |builder, cc| builder.cc(cc));
        if let Some(id) = draft.reply_to.as_deref().map(MailId::read).transpose()? {
            let raw = self.with_mailbox(account, |mut mailbox| async move { mailbox.read(&id).await }.boxed()).await?;
            let (original, bracketed) = (parsed(&raw), |id: &str| format!("<{}>", one_line(id, 250)));
            if let Some(parent) = original.message_id() {
                let earlier = original.references().into_iter().flat_map(|ids| ids.iter()).map(bracketed);
                builder = builder
                    .in_reply_to(bracketed(parent))
                    .references(Vec::from_iter(earlier.chain([bracketed(parent)])).join(" "));
            }
        }
        Ok(builder.header(ContentType::TEXT_PLAIN).body(draft.body.clone())?)
    }

    async fn keep(&self, account: &MailSettings, message: &lettre::Message, is_draft: bool) -> Result<()> {
        self.with_mailbox(account, |mut mailbox| {
            async move { mailbox.keep(&message.formatted(), is_draft).await }.boxed()
        })
        .await
    }

    pub(super) async fn keep_draft(&self, account: &MailSettings, draft: &Draft) -> Result<()> {
        self.keep(account, &self.compose(account, draft).await?, true).await
    }

    /// Gives the digests of what has gone out lately. An error if this is among it.
    pub(super) async fn ensure_unsent(&self, shown: &str) -> Result<BTreeMap<String, Millis>> {
        let mut sent: BTreeMap<String, Millis> = self.store.mark(SENT_MARK).await?.unwrap_or_default();
        sent.retain(|_, time| Millis::now().since(*time) < REMEMBERED);
        ensure!(
            !sent.contains_key(&matins_store::digest(shown)),
            "This very message has been sent already, or may have been. It is not sent twice."
        );
        Ok(sent)
    }

    /// Gives a remark for the model.
    pub(super) async fn send_mail(&self, account: &MailSettings, draft: &Draft) -> Result<&'static str> {
        let (shown, server, message) =
            (draft.shown(account)?, self.smtp(account)?, self.compose(account, draft).await?);
        let _one_at_a_time = self.sending.lock().await;
        // Until the server is known to answer, nothing can have gone out.
        self.breakers.guard(&service(account), async { Ok(server.test_connection().await?) }.boxed()).await?;
        let before = self.ensure_unsent(&shown).await?;
        let with_this: BTreeMap<_, _> =
            before.clone().into_iter().chain([(matins_store::digest(&shown), Millis::now())]).collect();
        self.store.set_mark(SENT_MARK, &with_this).await?;
        match self.breakers.guard(&service(account), async { Ok(server.send(message.clone()).await) }.boxed()).await {
            Ok(Ok(_)) => {}
            Ok(Err(error)) if error.is_permanent() || error.is_transient() => {
                self.store.set_mark(SENT_MARK, &before).await?;
                bail!("The server refused it: {error}")
            }
            _ => bail!("The connection broke, so the message may or may not have gone out."),
        }
        // Gmail keeps a copy by itself.
        let is_kept =
            account.imap.host_str() == Some("imap.gmail.com") || self.keep(account, &message, false).await.is_ok();
        Ok(if is_kept { "Sent." } else { "Sent, but no copy could be put among the sent mail." })
    }
}
