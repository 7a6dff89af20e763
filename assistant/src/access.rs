//! Who may come in over HTTP. Only the digests of links, sessions and tokens are stored.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_outbox::Block;
use matins_store::{Millis, Person, PersonId, digest};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Assistant, Caller, Report};

const MARK: &str = "console-passes";
const LINK_LASTS: Duration = Duration::from_secs(10 * 60);
pub const SESSION_LASTS: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// For a console that is just starting.
const PATIENCE: Duration = Duration::from_secs(2);

/// A person is named as for a change of role. Nobody means the owner.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Link(Option<String>),
    Token(Option<String>),
    /// Every link, session and token.
    Revoke,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PassKind {
    Link,
    Session,
    Token,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Pass {
    digest: String,
    kind: PassKind,
    pub person: PersonId,
    issued: Millis,
}

impl Assistant {
    pub fn set_console(&self, url: String) {
        self.console.send_replace(Some(url));
    }

    pub(crate) async fn grant_access(&self, caller: Caller, access: Access) -> Result<Report> {
        let owner = self.owner(caller)?;
        let person =
            |named: Option<String>| named.map_or(Ok(owner.id), |named| self.person_named(&named).map(|it| it.id));
        match access {
            Access::Revoke => self.change_passes(Vec::clear).await.map(|()| Report::saying(say!("console-revoked"))),
            Access::Token(named) => {
                let token = self.issue(PassKind::Token, person(named)?).await?;
                Ok(Report::of(vec![Block::Code(token.clone())], json!({ "token": token })))
            }
            Access::Link(named) => {
                ensure!(self.presence().serving, say!("console-not-serving"));
                let _ =
                    tokio::time::timeout(PATIENCE, self.console.subscribe().wait_for(Option::is_some)).await.map(drop);
                let base = self.console.borrow().clone().with_context(|| say!("console-unbound"))?;
                let link = format!("{base}/login?ticket={}", self.issue(PassKind::Link, person(named)?).await?);
                Ok(Report::of(vec![Block::Code(link.clone())], json!({ "url": link })))
            }
        }
    }

    /// Uses the link up, and gives the secret of a session.
    pub async fn sign_in(&self, ticket: &str) -> Result<Option<String>> {
        if self.bearer_of(PassKind::Link, ticket).await?.is_none() {
            return Ok(None);
        }
        match self.end_pass(ticket).await? {
            Some(person) => self.issue(PassKind::Session, person).await.map(Some),
            None => Ok(None),
        }
    }

    /// Gives whose it was.
    pub async fn end_pass(&self, secret: &str) -> Result<Option<PersonId>> {
        let hashed = digest(secret);
        self.change_passes(|all| Some(all.remove(all.iter().position(|pass| pass.digest == hashed)?).person)).await
    }

    pub async fn bearer_of(&self, kind: PassKind, secret: &str) -> Result<Option<Person>> {
        let hashed = digest(secret);
        let pass = self.passes().await?.into_iter().find(|pass| pass.kind == kind && pass.digest == hashed);
        Ok(pass.and_then(|pass| self.person(Caller::Known(pass.person)).ok()))
    }

    async fn issue(&self, kind: PassKind, person: PersonId) -> Result<String> {
        let mut random = [0; 32];
        getrandom::fill(&mut random)?;
        let secret = digest(random);
        let pass = Pass { digest: digest(&secret), kind, person, issued: Millis::now() };
        self.change_passes(|all| all.push(pass)).await.map(|()| secret)
    }

    /// None outlasts a restore, which could bring back one that has been revoked.
    async fn passes(&self) -> Result<Vec<Pass>> {
        let mut all: Vec<Pass> = self.store.mark(MARK).await?.unwrap_or_default();
        all.retain(|pass| {
            let lasts = match pass.kind {
                PassKind::Link => LINK_LASTS,
                PassKind::Session => SESSION_LASTS,
                PassKind::Token => Duration::MAX,
            };
            pass.issued >= *self.restored_at.get() && Millis::now().since(pass.issued) < lasts
        });
        Ok(all)
    }

    pub(crate) async fn change_passes<T>(&self, change: impl FnOnce(&mut Vec<Pass>) -> T) -> Result<T> {
        let _administering = self.administering.lock().await;
        let mut all = self.passes().await?;
        let result = change(&mut all);
        self.store.set_mark(MARK, &all).await.map(|()| result)
    }
}
