//! Keeping a fact, and the changes that its person can make to it.

use anyhow::{Result, ensure};
use matins_config::say;
use matins_store::{Fact, FactId, FactKind, FactState, Facts, Millis, PersonId, Provenance};
use serde::{Deserialize, Serialize};

use crate::Wiki;
use crate::desk::Desk;
use crate::secrets::holds_secret;

const LONGEST_FACT: usize = 20_000;

pub struct Kept {
    pub fact: Fact,
    /// False if it was known already.
    pub is_new: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// New words, and what they were made from. The old ones stay in its history.
    Edit(String, Option<Provenance>),
    /// It no longer holds, as of now.
    End,
    Pin(bool),
    Share(bool),
    Move(String),
}

impl Wiki {
    /// It is on its page when this returns.
    pub async fn keep(&self, fact: Fact) -> Result<Kept> {
        self.check(&fact.text)?;
        let mut desk = Desk::open(self).await?;
        ensure!(!fact.shared || desk.person(fact.person)?.is_household(), say!("fact-not-household"));
        let kept = match desk.known(&fact).await?.filter(|known| known.state == FactState::Kept) {
            Some(known) if fact.shared && !known.shared => {
                Kept { fact: desk.change(known, Change::Share(true)).await?, is_new: true }
            }
            Some(known) if known.provenance.audience.admits(&fact.provenance.audience) => {
                Kept { fact: known, is_new: false }
            }
            _ => Kept { fact: desk.add(fact).await?, is_new: true },
        };
        desk.publish().await?;
        Ok(kept)
    }

    /// Gives the fact as it then is, which after an edit has another id.
    pub async fn change(&self, person: PersonId, id: FactId, change: Change) -> Result<Fact> {
        let mut desk = Desk::open(self).await?;
        let fact = desk.own_fact(person, id).await?;
        ensure!(fact.is_current() || change == Change::Share(false), say!("fact-not-current", id = id));
        let was_shared = fact.shared;
        let changed = desk.change(fact.clone(), change).await?;
        desk.publish().await?;
        if was_shared && !changed.shared && changed.id == id {
            desk.withdraw(&fact).await?;
        }
        Ok(changed)
    }

    /// Call when someone has joined or left the household.
    pub async fn follow_household(&self) -> Result<()> {
        let desk = Desk::open(self).await?;
        let mut facts = self.store.facts(Facts::SharedOutside(&desk.household())).await?;
        facts.iter_mut().for_each(|fact| fact.provenance.audience = desk.household());
        desk.save(facts).await.map(drop)
    }

    pub fn check(&self, text: &str) -> Result<()> {
        ensure!(!text.trim().is_empty(), say!("remember-empty"));
        ensure!(text.chars().count() <= LONGEST_FACT, say!("remember-too-long", limit = LONGEST_FACT));
        ensure!(!holds_secret(text, &self.config.get().secrets), say!("remember-secret"));
        Ok(())
    }
}

impl Desk<'_> {
    /// The person's latest fact in the same words, if it still holds or awaits their ruling.
    pub(crate) async fn known(&self, fact: &Fact) -> Result<Option<Fact>> {
        let same = |text: &str| text.trim_end_matches('.').to_lowercase();
        let mut alike = self.wiki.store.facts(Facts::Like(fact.text.trim_end_matches('.'))).await?;
        alike.extend(self.wiki.store.facts(Facts::Like(&format!("{}.", fact.text.trim_end_matches('.')))).await?);
        let is_live =
            |known: &Fact| known.until == fact.until && matches!(known.state, FactState::Kept | FactState::Held);
        alike.retain(|known| known.person == fact.person && is_live(known) && same(&known.text) == same(&fact.text));
        Ok(alike.into_iter().max_by_key(|known| known.id))
    }

    /// `new` takes the place of `old`, which either held until then or `was_wrong`.
    pub(crate) async fn supersede(&self, mut old: Fact, new: &Fact, was_wrong: bool) -> Result<()> {
        old.replaced_by = Some(new.id);
        if was_wrong {
            old.state = FactState::Wrong;
        } else {
            // The time from which a fact holds is often only when it was said.
            old.until = Some(new.since);
            old.since = old.since.min(Millis(new.since.0 - 1));
        }
        let heir = Fact { pinned: true, ..new.clone() };
        let pin_passes = old.pinned && !new.pinned;
        self.save([old].into_iter().chain(pin_passes.then_some(heir)).collect()).await.map(drop)
    }

    /// The same, unless the household would learn of something private from it. Then the person is asked.
    pub(crate) async fn succeed(&self, old: Fact, new: &Fact, was_wrong: bool) -> Result<()> {
        if old.shared && !new.shared {
            return self.save(vec![Fact { disputes: Some(old.id), ..new.clone() }]).await.map(drop);
        }
        self.supersede(old, new, was_wrong).await
    }

    /// Ends the facts whose time was known beforehand and has come.
    pub(crate) async fn end_what_is_due(&self) -> Result<()> {
        for (id, until, successor) in self.wiki.store.due_endings(Millis::now()).await? {
            let successor = self.wiki.store.facts(Facts::Ids(successor.as_slice())).await?.pop();
            match (self.wiki.store.fact(id).await?.filter(Fact::is_current), successor) {
                (Some(old), Some(new)) if new.is_current() => self.succeed(old, &new, false).await?,
                (Some(old), None) => drop(self.save(vec![Fact { until: Some(until), ..old }]).await?),
                _ => {}
            }
            self.wiki.store.remove_ending(id).await?;
        }
        Ok(())
    }

    async fn change(&self, mut fact: Fact, change: Change) -> Result<Fact> {
        match change {
            Change::Edit(text, _) if text.trim() == fact.text => return Ok(fact),
            Change::Edit(text, provenance) => return self.edit(fact, &text, provenance).await,
            Change::End => fact.until = Some(Millis::now().max(fact.since)),
            Change::Pin(pinned) => fact.pinned = pinned,
            Change::Share(shared) if shared == fact.shared => return Ok(fact),
            Change::Share(shared) => {
                let person = self.person(fact.person)?;
                ensure!(!shared || person.is_household(), say!("fact-not-household"));
                (fact.shared, fact.provenance.audience) = (shared, person.alone());
                if !fact.reviewed || fact.kind == FactKind::Written {
                    self.guard(std::slice::from_mut(&mut fact)).await;
                }
                self.file(&mut fact)?;
            }
            Change::Move(topic) => {
                let schema = self.wiki.schema.get();
                let topics = || schema.topics.iter().map(|topic| topic.name.as_str()).collect::<Vec<_>>().join(", ");
                let known = schema.topic(&topic);
                ensure!(known.is_some(), say!("fact-bad-topic", topics = topics()));
                (fact.topic, fact.reviewed) = (topic.trim().to_lowercase(), true);
                self.file(&mut fact)?;
            }
        }
        self.save(vec![fact.clone()]).await?;
        Ok(fact)
    }

    /// Words that were made from other text have that text's readers, and so are not shared.
    async fn edit(&self, old: Fact, text: &str, provenance: Option<Provenance>) -> Result<Fact> {
        self.wiki.check(text)?;
        let shared = old.shared && provenance.is_none();
        let provenance = provenance.unwrap_or(Provenance::household(self.person(old.person)?.alone()));
        let stated = Fact::stated(old.person, FactKind::Correction, text, provenance);
        let Fact { topic, subject, score, since, pinned, .. } = old.clone();
        let new = self.add(Fact { topic, subject, score, since, pinned, shared, reviewed: true, ..stated }).await?;
        self.supersede(old, &new, true).await?;
        Ok(new)
    }
}
