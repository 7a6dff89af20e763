//! One connection to an IMAP server. Folders are opened read-only and messages peeked at, so none becomes read.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use async_imap::types::NameAttribute;
use async_imap::{Client, Session};
use futures::future::BoxFuture;
use futures::{FutureExt, TryStreamExt};
use matins_config::{MailSettings, say};
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::task::spawn_blocking;

use super::message::{Heading, MailId};
use crate::Errands;
use crate::breaker::Declined;
use crate::tool::one_line;

pub(super) const INBOX: &str = "INBOX";
/// Of a message. Its text comes before its attachments.
const READ_BYTES: usize = 2 << 20;

trait Stream: AsyncRead + AsyncWrite + Unpin + Send + std::fmt::Debug {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send + std::fmt::Debug> Stream for T {}

pub(super) struct Mailbox {
    session: Session<Box<dyn Stream>>,
    address: String,
}

impl Errands {
    pub(super) fn login(&self, account: &MailSettings) -> Result<(String, String)> {
        Ok((self.filled(account.user.as_ref().unwrap_or(&bare(&account.address)))?, self.filled(&account.password)?))
    }

    pub(super) async fn with_mailbox<'a, T>(
        &'a self,
        account: &'a MailSettings,
        work: impl FnOnce(Mailbox) -> BoxFuture<'a, Result<T>> + Send + 'a,
    ) -> Result<T> {
        let whole = async move { work(Mailbox::open(account, self.login(account)?).await?).await };
        self.breakers.guard(&say!("service-mail", address = bare(&account.address)), whole.boxed()).await
    }
}

/// Without the name before it.
pub(crate) fn bare(address: &str) -> String {
    address.rsplit('<').next().unwrap_or_default().trim_end_matches('>').trim().to_owned()
}

/// As one string of a command.
pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", one_line(text, 200).replace('\\', r"\\").replace('"', "\\\""))
}

fn declined(error: async_imap::error::Error) -> anyhow::Error {
    match error {
        async_imap::error::Error::No(_) | async_imap::error::Error::Bad(_) => Declined(error.to_string()).into(),
        error => error.into(),
    }
}

impl Mailbox {
    async fn open(account: &MailSettings, (user, password): (String, String)) -> Result<Self> {
        let (url, is_secure) = (&account.imap, account.imap.scheme() == "imaps");
        let host = url
            .host_str()
            .filter(|_| is_secure || url.scheme() == "imap")
            .with_context(|| say!("route-bad-url", plain = "imap", secure = "imaps"))?;
        let host = host.trim_matches(['[', ']']).to_owned();
        let mut stream: Box<dyn Stream> =
            Box::new(TcpStream::connect((&*host, url.port().unwrap_or(if is_secure { 993 } else { 143 }))).await?);
        let upgrades = !is_secure && !matins_host::is_loopback(url);
        if upgrades {
            let mut client = Client::new(stream);
            client.read_response().await?;
            client.run_command_and_check_ok("STARTTLS", None).await?;
            stream = client.into_inner();
        }
        if is_secure || upgrades {
            // It installs the TLS provider.
            matins_host::http();
            let tls = tokio_rustls::TlsConnector::from(Arc::new(
                spawn_blocking(rustls::ClientConfig::with_platform_verifier).await??,
            ));
            stream = Box::new(tls.connect(host.try_into()?, stream).await?);
        }
        let session = Client::new(stream).login(user, password).await.map_err(|(error, _)| match error {
            async_imap::error::Error::No(_) => anyhow!(say!("mail-bad-login")),
            error => error.into(),
        });
        Ok(Self { session: session?, address: bare(&account.address) })
    }

    /// Gives what its numbers are valid under, and those of the messages that match, in order.
    pub async fn search(&mut self, folder: &str, criteria: &str) -> Result<(u32, Vec<u32>)> {
        let validity = self.session.examine(encoded(folder)).await.map_err(declined)?.uid_validity.unwrap_or_default();
        let charset = if criteria.is_ascii() { "" } else { "CHARSET UTF-8 " };
        let mut numbers =
            Vec::from_iter(self.session.uid_search(format!("{charset}{criteria}")).await.map_err(declined)?);
        numbers.sort_unstable();
        Ok((validity, numbers))
    }

    /// Of the folder that was last searched, the newest first.
    pub async fn headings(&mut self, folder: &str, validity: u32, numbers: &[u32]) -> Result<Vec<Heading>> {
        if numbers.is_empty() {
            return Ok(Vec::new());
        }
        let set = Vec::from_iter(numbers.iter().map(u32::to_string)).join(",");
        let mut found: Vec<_> =
            self.session.uid_fetch(set, "(UID FLAGS BODY.PEEK[HEADER])").await?.try_collect().await?;
        found.sort_by_key(|it| std::cmp::Reverse(it.uid));
        let id = |uid| MailId { account: self.address.clone(), folder: folder.to_owned(), validity, uid };
        Ok(found.iter().filter_map(|it| Heading::of(id(it.uid?), it, &self.address)).collect())
    }

    pub async fn read(&mut self, id: &MailId) -> Result<Vec<u8>> {
        let is_valid =
            self.session.examine(encoded(&id.folder)).await.map_err(declined)?.uid_validity == Some(id.validity);
        let found: Vec<_> = self
            .session
            .uid_fetch(id.uid.to_string(), format!("BODY.PEEK[]<0.{READ_BYTES}>"))
            .await?
            .try_collect()
            .await?;
        Ok(found.iter().find_map(|it| it.body()).filter(|_| is_valid).ok_or_else(gone)?.to_vec())
    }

    pub async fn sort(&mut self, id: &MailId, flag: Option<bool>, folder: Option<&str>) -> Result<()> {
        let (is_valid, uid) = (
            self.session.select(encoded(&id.folder)).await.map_err(declined)?.uid_validity == Some(id.validity),
            id.uid.to_string(),
        );
        ensure!(is_valid && !self.session.uid_search(format!("UID {uid}")).await?.is_empty(), gone());
        if let Some(flag) = flag {
            let _: Vec<_> = self
                .session
                .uid_store(&uid, format!("{}FLAGS (\\Flagged)", if flag { '+' } else { '-' }))
                .await?
                .try_collect()
                .await?;
        }
        if let Some(folder) = folder {
            self.session.uid_mv(&uid, encoded(folder)).await.map_err(declined)?;
        }
        Ok(())
    }

    /// Into the folder for drafts, or else that for sent mail.
    pub async fn keep(&mut self, message: &[u8], is_draft: bool) -> Result<()> {
        let (role, usual, flags) = if is_draft {
            (NameAttribute::Drafts, "Drafts", r"(\Draft \Seen)")
        } else {
            (NameAttribute::Sent, "Sent", r"(\Seen)")
        };
        let folders: Vec<_> = self.session.list(None, Some("*")).await?.try_collect().await?;
        let folder = folders
            .iter()
            .find(|it| it.attributes().contains(&role))
            .or_else(|| folders.iter().find(|it| it.name().ends_with(usual)));
        if folder.is_none() {
            self.session.create(usual).await.map_err(declined)?;
        }
        self.session.append(folder.map_or(usual, |it| it.name()), Some(flags), None, message).await.map_err(declined)
    }
}

fn gone() -> Declined {
    Declined("That message is no longer there. Search again.".to_owned())
}

fn encoded(folder: &str) -> String {
    utf7_imap::encode_utf7_imap(folder.to_owned())
}
