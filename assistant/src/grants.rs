//! What a person has allowed for good.

use anyhow::{Result, ensure};
use matins_config::say;
use matins_ops::Retraction;
use matins_outbox::Block;
use matins_store::Person;
use serde_json::json;

use crate::{Assistant, Caller, Command, Report};

impl Assistant {
    pub(crate) async fn list_grants(&self, person: &Person) -> Result<Report> {
        let grants = self.store.grants(person.id).await?;
        let mut report = Report::of(
            Vec::from_iter((!grants.is_empty()).then(|| Block::Sentence(say!("grants-heading")))),
            json!(grants),
        );
        for grant in grants {
            let name = self.person(Caller::Known(grant.person)).map(|person| person.name).unwrap_or_default();
            let holder = match grant.holder.strip_prefix(&format!("{} in ", grant.person)) {
                Some(place) if place == matins_store::Audience::person(grant.person).name() => name,
                Some(_) => say!("grants-in-channel", name = name),
                None => grant.holder,
            };
            report.blocks.push(Block::Sentence(say!(
                "grants-entry",
                id = grant.id,
                tool = grant.tool,
                holder = holder
            )));
            report.blocks.push(Block::Quote(crate::excerpt(&grant.scope, 200)));
            report.offer(say!("button-revoke", name = grant.id), Command::RevokeGrant(grant.id));
        }
        Ok(report)
    }

    pub(crate) async fn revoke_grant(&self, person: &Person, id: i64) -> Result<Report> {
        ensure!(self.store.grants(person.id).await?.iter().any(|grant| grant.id == id), say!("grants-unknown"));
        self.ops.retract(Retraction::Grant(id)).await?;
        self.store.remove_grant(id).await?;
        self.kit.ledger.note(person.id, "revoke", &id.to_string()).await?;
        Ok(Report::saying(say!("grants-revoked")))
    }
}
