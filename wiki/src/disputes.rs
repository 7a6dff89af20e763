//! Two facts that cannot both be true, and what their person rules.

use anyhow::Result;
use matins_store::{Fact, FactId, FactState, Facts, PersonId};

use crate::Wiki;
use crate::desk::Desk;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    Replace,
    KeepBoth,
    Discard,
}

impl Wiki {
    /// Each as the old fact and the new. One whose rival has gone meanwhile is simply kept.
    pub async fn disputes(&self, person: PersonId) -> Result<Vec<(Fact, Fact)>> {
        let mut disputes = Vec::new();
        for new in self.store.facts(Facts::Disputed(person)).await? {
            let old = self.store.facts(Facts::Ids(new.disputes.as_slice())).await?.pop();
            match old.filter(Fact::is_current) {
                Some(old) => disputes.push((old, new)),
                None => self.rule(new.id, Ruling::KeepBoth).await?,
            }
        }
        Ok(disputes)
    }

    /// Safe to repeat.
    pub async fn rule(&self, new: FactId, ruling: Ruling) -> Result<()> {
        let mut desk = Desk::open(self).await?;
        let Some(mut new) = self.store.fact(new).await? else { return Ok(()) };
        let old = self.store.facts(Facts::Ids(new.disputes.take().as_slice())).await?.pop();
        new.state = match (ruling, new.state) {
            (Ruling::Discard, _) => FactState::Wrong,
            (_, FactState::Held) => FactState::Kept,
            (_, state) => state,
        };
        if let Some(old) = old.filter(|_| ruling == Ruling::Replace) {
            new.pinned |= old.pinned;
            // The household did believe it, so there it stays as history.
            let was_wrong = !old.shared;
            desk.supersede(old, &new, was_wrong).await?;
        }
        desk.save(vec![new]).await?;
        desk.publish().await
    }
}
