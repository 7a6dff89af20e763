//! A message as a line in a list, and as text.

use anyhow::{Context, Result};
use async_imap::types::{Fetch, Flag};
use mail_parser::{AddressList, Mailbox, Message, MessageParser};
use matins_store::Millis;
use serde::Serialize;

use crate::tool::one_line;

/// Written as `ACCOUNT/FOLDER/VALIDITY/UID`.
#[derive(Clone, Debug)]
pub(super) struct MailId {
    pub account: String,
    pub folder: String,
    pub validity: u32,
    pub uid: u32,
}

impl std::fmt::Display for MailId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}/{}/{}/{}", self.account, self.folder, self.validity, self.uid)
    }
}

impl MailId {
    pub fn read(text: &str) -> Result<Self> {
        let read = || {
            let (account, text) = text.split_once('/')?;
            let [uid, validity, folder] = Vec::from_iter(text.rsplitn(3, '/')).try_into().ok()?;
            Some(Self {
                account: account.to_owned(),
                folder: folder.to_owned(),
                validity: validity.parse().ok()?,
                uid: uid.parse().ok()?,
            })
        };
        read().context("Give an id from mail_search.")
    }
}

/// The most important first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Importance {
    Flagged,
    /// From a person, to this very address.
    Personal,
    Ordinary,
    /// From a list or a machine.
    Bulk,
}

#[derive(Clone, Debug)]
pub struct Heading {
    pub(super) id: MailId,
    pub from: String,
    pub subject: String,
    pub time: Millis,
    pub is_unread: bool,
    pub importance: Importance,
}

impl Heading {
    pub(super) fn of(id: MailId, fetched: &Fetch, own_address: &str) -> Option<Self> {
        let message = MessageParser::new().parse_headers(fetched.header()?).unwrap_or_default();
        let (from, has) = (people(message.from()), |flag| fetched.flags().any(|it| it == flag));
        let header =
            |name: &str| Some(String::from_utf8_lossy(message.headers().get(name)?.raw_value()).trim().to_lowercase());
        let is_bulk = header("List-Unsubscribe").or(header("List-Id")).is_some()
            || header("Precedence").is_some_and(|it| ["bulk", "list", "junk"].contains(&&*it))
            || header("Auto-Submitted").is_some_and(|it| it != "no")
            || from.to_lowercase().replace(['-', '_'], "").contains("noreply@");
        let importance = match () {
            () if has(Flag::Flagged) => Importance::Flagged,
            () if is_bulk => Importance::Bulk,
            () if message.to().is_some_and(|to| to.contains(own_address)) => Importance::Personal,
            () => Importance::Ordinary,
        };
        let (subject, time) = (
            one_line(message.subject().unwrap_or_default(), 200),
            message.date().map_or(0, |date| date.to_timestamp()),
        );
        Some(Self {
            id,
            from,
            subject,
            time: Millis(time.saturating_mul(1000)),
            is_unread: !has(Flag::Seen),
            importance,
        })
    }
}

fn people(addresses: Option<AddressList<'_>>) -> String {
    let one = |it: Mailbox<'_>| format!("{} <{}>", it.name().unwrap_or_default(), it.address().unwrap_or_default());
    one_line(&Vec::from_iter(addresses.into_iter().flat_map(|list| list.mailboxes()).map(one)).join(", "), 300)
}

pub(super) fn parsed(raw: &[u8]) -> Message<'_> {
    MessageParser::new().parse(raw).unwrap_or_default()
}

pub(super) fn text_of(raw: &[u8]) -> String {
    let message = parsed(raw);
    let headers = [
        ("From", people(message.from())),
        ("Reply-To", people(message.reply_to())),
        ("To", people(message.to())),
        ("Cc", people(message.cc())),
        ("Date", message.date().map(|date| date.to_rfc3339()).unwrap_or_default()),
        ("Subject", one_line(message.subject().unwrap_or_default(), 300)),
        ("Attached", Vec::from_iter(message.attachments().filter_map(|part| part.attachment_name())).join(", ")),
    ];
    let headers: String = headers
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!("{name}: {value}\n"))
        .collect();
    format!("{headers}\n{}", Vec::from_iter(message.text_bodies()).join("\n").trim())
}
