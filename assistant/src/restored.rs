//! After a restore, whatever was forgotten or revoked since the backup is so again.

use anyhow::Result;
use matins_ops::{Restored, Retraction};
use matins_store::{Erasure, PersonId};
use matins_wiki::Change;

use crate::Assistant;

impl Assistant {
    /// Safe to repeat after a crash.
    pub(crate) async fn complete_restore(&self) -> Result<()> {
        let Some(Restored { at, retractions }) = self.store.mark(Restored::MARK).await? else { return Ok(()) };
        self.restored_at.set(at);
        if retractions.is_empty() {
            return Ok(());
        }
        self.call_for_scrub().await?;
        for retraction in retractions {
            self.ops.retract_again(&retraction).await?;
            self.retract_again(retraction).await?;
        }
        self.scrub_if_due().await?;
        self.store.set_mark(Restored::MARK, &Restored { at, retractions: Vec::new() }).await
    }

    async fn retract_again(&self, retraction: Retraction) -> Result<()> {
        let known = |id: PersonId| self.people.get().iter().find(|person| person.id == id).cloned();
        match retraction {
            Retraction::Forget { person, facts, messages, chunks, .. } => {
                self.store.erase(&Erasure { chunks, ..Erasure::default() }).await?;
                let Some(person) = known(person) else { return Ok(()) };
                self.erase(&person, &self.wiki.plan_again(&person, &facts, &messages).await?).await?;
            }
            Retraction::Deleted { conversation, id } => self.deleted(&conversation, &[id]).await?,
            Retraction::Unshare(person, fact) if self.store.fact(fact).await?.is_some_and(|fact| fact.shared) => {
                self.wiki.change(person, fact, Change::Share(false)).await?;
            }
            Retraction::Role(id, role)
                if known(id).and_then(|person| person.role).is_some_and(|old| role.is_none_or(|role| role > old)) =>
            {
                self.store.set_role(id, role).await?;
                self.people_changed().await?;
            }
            Retraction::Grant(id) => self.store.remove_grant(id).await?,
            // The backup may not have it.
            Retraction::Skill(name) => drop(self.kit.remove_skill(&name).await),
            Retraction::Lockdown(locked) => self.agent.tools.set_lockdown(locked).await?,
            _ => {}
        }
        Ok(())
    }
}
