//! Has a model compare a person's facts with one another: to file them, and to find changes and contradictions.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use matins_models::Role;
use matins_rag::Asker;
use matins_store::{Fact, FactId, FactKind, Facts, Provenance, Source};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::desk::Desk;
use crate::extract::{brief, brief_size};
use crate::thinking::{Task, lots};
use crate::{Wiki, Working};

const PROMPT: (&str, &str) = ("review.md", include_str!("../prompts/review.md"));

#[derive(Deserialize)]
struct Review {
    #[serde(default)]
    filing: Vec<Filing>,
    changes: Vec<Pair>,
    contradictions: Vec<Pair>,
}

#[derive(Deserialize)]
struct Filing {
    id: FactId,
    topic: String,
    subject: Option<String>,
}

#[derive(Deserialize)]
struct Pair {
    old: FactId,
    new: FactId,
}

impl Wiki {
    /// Reviews the facts that were stated outright or in a shared channel, each beside those that it may bear on.
    pub async fn review_new(&self, working: Working<'_>) -> Result<()> {
        let (person, room) = (working.person, self.room(Role::Fast).await);
        let mut new = self.store.facts(Facts::Unreviewed).await?;
        new.retain(|fact| fact.person == person.id);
        for lot in lots(new, room / 2, brief_size) {
            let (alone, zone) = (person.alone(), self.zone(person));
            let texts: Vec<_> = lot.iter().map(|fact| fact.text.as_str()).collect();
            let mut facts =
                self.related(&texts, Asker { person: person.id, readers: &alone, zone: &zone }, room).await?;
            facts.extend(lot.iter().filter(|fact| fact.is_current()).cloned());
            self.review(working, facts).await?;
            self.store.mark_reviewed(&lot.iter().map(|fact| fact.id).collect::<Vec<_>>()).await?;
        }
        Ok(())
    }

    /// Reviews, topic by topic, every topic that has gained a fact since the last time.
    pub async fn review_all(&self, working: Working<'_>) -> Result<()> {
        self.tend().await?;
        let mark = format!("facts of {} linted through", working.person.id);
        let (seen, room) = (self.store.mark::<FactId>(&mark).await?.unwrap_or_default(), self.room(Role::Fast).await);
        let facts = self.store.facts(Facts::Of(working.person.id)).await?;
        let newest = facts.last().map_or(seen, |fact| fact.id);
        let mut topics = BTreeMap::<_, Vec<_>>::new();
        for fact in facts.into_iter().filter(|fact| fact.is_current() && fact.kind != FactKind::Digest) {
            topics.entry((fact.topic.clone(), fact.subject.to_lowercase())).or_default().push(fact);
        }
        let is_changed = |facts: &[Fact]| facts.iter().any(|fact| fact.id > seen);
        let changed = topics.into_values().filter(|facts| is_changed(facts)).flatten().collect();
        for lot in lots(changed, 2 * room, brief_size).into_iter().filter(|lot| is_changed(lot)) {
            self.review(working, lot).await?;
        }
        self.store.set_mark(&mark, &newest).await
    }

    async fn review(&self, working: Working<'_>, facts: Vec<Fact>) -> Result<()> {
        let (person, config) = (working.person, self.config.get());
        let mut facts: BTreeMap<_, _> = facts.into_iter().map(|fact| (fact.id, fact)).collect();
        // Someone who has left the household no longer sees what they shared with it.
        facts.retain(|_, fact| fact.provenance.audience.admits(&person.alone()));
        let is_unfiled = |fact: &Fact| !fact.reviewed && fact.kind == FactKind::Note;
        if facts.len() < 2 && !facts.values().any(is_unfiled) {
            return Ok(());
        }
        let entry = |fact: &Fact| {
            let mut entry = brief(fact, &self.zone(person));
            if is_unfiled(fact) {
                entry["unfiled"] = true.into();
            }
            entry
        };
        let entries: Value = facts.values().map(entry).collect();
        let input = json!({ "person": person.name, "topics": self.topics(), "facts": entries });
        let provenance = Provenance {
            sources: facts.keys().map(|id| Source::Fact(*id)).collect(),
            ..Provenance::household(person.alone())
        };
        let step = format!("review {:?} {:?} {}", facts.keys().next(), facts.keys().next_back(), facts.len());
        let task = Task { role: Role::Fast, prompt: PROMPT, step, input, provenance: &provenance };
        let Review { filing, changes, contradictions } = self.ask(working.run, task, matins_models::json_in).await?;

        let mut desk = Desk::open(self).await?;
        let current = async |id| {
            anyhow::Ok(self.store.fact(id).await?.filter(|fact| facts.contains_key(&id) && fact.is_current()))
        };
        for Filing { id, topic, subject } in filing {
            let may_move =
                |fact: &Fact| is_unfiled(fact) && !config.settings.memory.sensitive_topics.contains(&fact.topic);
            if let Some(mut fact) = current(id).await?.filter(may_move) {
                // A name from another fact could be private, and this one may be shared.
                fact.subject = subject.filter(|subject| fact.text.contains(subject.as_str())).unwrap_or_default();
                fact.topic = topic;
                desk.file(&mut fact)?;
                desk.save(vec![fact]).await?;
            }
        }
        let mut touched = HashSet::new();
        for (pair, is_change) in
            contradictions.into_iter().map(|pair| (pair, false)).chain(changes.into_iter().map(|pair| (pair, true)))
        {
            let (Some(old), Some(new)) = (current(pair.old).await?, current(pair.new).await?) else { continue };
            if old.id == new.id || !touched.insert((old.id.min(new.id), old.id.max(new.id))) {
                continue;
            }
            if is_change && old.since <= new.since {
                desk.succeed(old, &new, false).await?;
            } else {
                let (old, new) = if old.id < new.id { (old, new) } else { (new, old) };
                desk.save(vec![Fact { disputes: Some(old.id), ..new }]).await?;
            }
        }
        desk.publish().await
    }
}
