//! Who is reading, and what they have asked to see.

use std::sync::Arc;

use anyhow::Result;
use axum::http::HeaderMap;
use jiff::Timestamp;
use matins_assistant::{Assistant, Caller, Command, PassKind, Report};
use matins_store::{Person, Standing, digest};
use serde::Deserialize;
use serde_json::Value;

use crate::Console;
use crate::desk::Desk;

/// All that an address can say. None of it is ever taken for a place to connect or go to.
#[derive(Clone, Default, Deserialize)]
pub(crate) struct Wanted {
    pub q: Option<String>,
    pub name: Option<String>,
    pub id: Option<i64>,
    pub page: Option<usize>,
}

#[derive(Clone)]
pub(crate) struct Visit {
    pub assistant: Arc<Assistant>,
    pub person: Person,
    pub wanted: Wanted,
    /// The name of the page that a form leads back to.
    pub page: &'static str,
    /// Every form carries it. No other site can know it, since it is drawn from the session.
    pub key: String,
    pub desk: Desk,
}

impl Console {
    pub(crate) fn session<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        let cookies =
            headers.get_all("cookie").iter().filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(';'));
        cookies
            .filter_map(|cookie| cookie.trim().split_once('='))
            .find(|(name, _)| *name == self.cookie)
            .map(|(_, value)| value)
    }

    /// By its cookie.
    pub(crate) async fn browser(&self, headers: &HeaderMap, wanted: Wanted) -> Option<Visit> {
        self.visit(PassKind::Session, self.session(headers), wanted).await
    }

    /// `None` for a stranger.
    pub(crate) async fn visit(&self, kind: PassKind, secret: Option<&str>, wanted: Wanted) -> Option<Visit> {
        let (person, key) = (self.assistant.bearer_of(kind, secret?).await.ok()??, digest(format!("form {}", secret?)));
        Some(Visit { assistant: self.assistant.clone(), person, wanted, page: "today", desk: self.desks.of(&key), key })
    }
}

impl Visit {
    pub fn caller(&self) -> Caller {
        Caller::Known(self.person.id)
    }

    pub fn is_owner(&self) -> bool {
        self.person.role == Some(Standing::Owner)
    }

    pub async fn command(&self, command: Command) -> Result<Report> {
        Box::pin(self.assistant.command(self.caller(), command)).await
    }

    /// On their own clock.
    pub fn time(&self, time: Timestamp) -> String {
        time.to_zoned_datetime(self.assistant.zone(&self.person)).strftime("%Y-%m-%d %H:%M").to_string()
    }

    /// Nothing, if it is no time.
    pub fn time_in(&self, value: &Value) -> String {
        Timestamp::deserialize(value).map(|time| self.time(time)).unwrap_or_default()
    }
}
