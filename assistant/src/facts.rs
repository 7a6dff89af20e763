//! What Matins believes about a person and why, and their changes to it.

use std::collections::HashSet;

use anyhow::{Context, Result};
use jiff::tz::TimeZone;
use matins_config::say;
use matins_ops::Retraction;
use matins_outbox::Block;
use matins_rag::{Asker, Depth, Search};
use matins_store::{Fact, FactId, FactKind, FactState, Facts, Person, Provenance};
use matins_wiki::{Change, Ruling};
use serde_json::{Value, json};

use crate::questions::{Asking, Matter, choice};
use crate::{Assistant, Command, Report, excerpt};

const PER_PAGE: usize = 10;
const LISTED: usize = 150;
const SHOWN: usize = 600;

impl Assistant {
    pub(crate) async fn remember(&self, person: &Person, text: &str, shared: bool) -> Result<Report> {
        let fact = Fact::stated(person.id, FactKind::Note, text, Provenance::household(person.alone()));
        let kept = self.wiki.keep(Fact { shared, ..fact }).await?;
        self.notice_learnable();
        let mut report = Report::saying(match (kept.is_new, shared) {
            (true, true) => say!("remember-shared"),
            (true, false) => say!("remember-done"),
            (false, _) => say!("remember-known"),
        });
        report.data["id"] = json!(kept.fact.id);
        Ok(report)
    }

    pub(crate) async fn browse_facts(&self, person: &Person, page: usize) -> Result<Report> {
        self.wiki.tend().await?;
        let page = page.clamp(1, u32::MAX as usize);
        let (facts, count) = self.store.browse_facts(person.id, (page - 1) * PER_PAGE, PER_PAGE).await?;
        let pages = (count as usize).div_ceil(PER_PAGE);
        if page > pages.max(1) {
            return Box::pin(self.browse_facts(person, pages)).await;
        }
        let heading = if count == 0 {
            say!("facts-none")
        } else {
            say!("facts-heading", count = count, page = page, pages = pages)
        };
        let mut report = self.listing(person, heading, &facts);
        for (label, other) in [(say!("button-previous"), page - 1), (say!("button-next"), page + 1)] {
            if (1..=pages).contains(&other) {
                report.offer(label, Command::Facts(other));
            }
        }
        report.offer(say!("button-export"), Command::Export);
        Ok(report)
    }

    /// Those on a topic of that name, or else those that a search finds.
    pub(crate) async fn find_facts(&self, person: &Person, query: &str) -> Result<Report> {
        self.wiki.tend().await?;
        let (alone, zone) = (person.alone(), self.zone(person));
        let mut passages = self.memory.facts_about(Some(query.trim()), &alone, 4 * PER_PAGE).await?;
        let asker = Asker { person: person.id, readers: &alone, zone: &zone };
        let hits = self
            .memory
            .search(Search { query, asker, except: &HashSet::new(), limit: 60, depth: Depth::Quick })
            .await?;
        passages.extend(hits.into_iter().map(|hit| hit.passage));
        let mut seen = HashSet::new();
        let own = passages.into_iter().filter_map(|passage| passage.fact).filter(|fact| fact.person == person.id);
        let ids: Vec<_> = own.map(|fact| fact.id).filter(|id| seen.insert(*id)).take(2 * PER_PAGE).collect();
        let mut facts = self.store.facts(Facts::Ids(&ids)).await?;
        facts.sort_by_key(|fact| ids.iter().position(|id| *id == fact.id));
        Ok(self.listing(person, if facts.is_empty() { say!("search-nothing") } else { say!("facts-found") }, &facts))
    }

    fn listing(&self, person: &Person, heading: String, facts: &[Fact]) -> Report {
        let mut report = Report::of(vec![Block::Sentence(heading)], facts.iter().map(data).collect());
        for fact in facts {
            let marks = [Some(fact.topic.clone())].into_iter().chain(marks(fact, &self.zone(person))).flatten();
            let marks = marks.collect::<Vec<_>>().join(", ");
            report.blocks.push(Block::Quote(format!("{} · {} ({marks})", fact.id, excerpt(&fact.text, LISTED))));
            report.offer(fact.id.to_string(), Command::Fact(fact.id));
        }
        report
    }

    pub async fn fact_of(&self, person: &Person, id: FactId) -> Result<Fact> {
        self.store
            .fact(id)
            .await?
            .filter(|fact| fact.person == person.id)
            .with_context(|| say!("fact-unknown", id = id))
    }

    pub(crate) async fn show_fact(&self, person: &Person, id: FactId) -> Result<Report> {
        let (fact, zone) = (self.fact_of(person, id).await?, self.zone(person));
        let (confidence, since) = ((100.0 * fact.confidence).round(), fact.since.date(&zone));
        let about =
            say!("fact-about", id = id, topic = fact.topic, since = since, confidence = confidence, score = fact.score);
        let about = [Some(about)].into_iter().chain(marks(&fact, &zone)).flatten().collect::<Vec<_>>().join(", ");
        let mut report =
            Report::of(vec![Block::Quote(excerpt(&fact.text, SHOWN)), Block::Sentence(about)], data(&fact));

        let (date, source) = (fact.created_at.date(&zone), self.store.messages(fact.message.as_slice()).await?.pop());
        report.blocks.push(Block::Sentence(match (&source, fact.message, fact.kind) {
            (Some(_), ..) => say!("fact-source-message", date = date),
            (None, Some(_), _) => say!("fact-source-gone", date = date),
            (None, None, FactKind::Written) => say!("fact-source-page", date = date),
            (None, None, _) => say!("fact-source-direct", date = date),
        }));
        report.blocks.extend(source.as_ref().map(|message| Block::Quote(excerpt(&message.content.text, SHOWN))));
        report.data["source"] = json!(source.map(|message| message.content.text));

        let earlier = self.store.facts(Facts::Before(id)).await?;
        report.blocks.extend((!earlier.is_empty()).then(|| Block::Sentence(say!("fact-earlier"))));
        for old in earlier.iter().rev().take(3) {
            let marks = marks(old, &zone).into_iter().flatten().collect::<Vec<_>>().join(", ");
            report.blocks.push(Block::Quote(format!("{} ({marks})", excerpt(&old.text, LISTED))));
        }
        report.data["earlier"] = earlier.iter().map(data).collect();

        if fact.is_current() {
            report.offer(say!("button-edit"), Command::Edit(id, String::new()));
            report.offer(
                if fact.pinned { say!("button-unpin") } else { say!("button-pin") },
                Command::Pin(id, !fact.pinned),
            );
        }
        if fact.shared || fact.is_current() && person.is_household() {
            report.offer(
                if fact.shared { say!("button-unshare") } else { say!("button-share") },
                Command::Share(id, !fact.shared),
            );
        }
        report.offer(say!("button-forget"), Command::ForgetFact(id));
        report.offer(say!("button-back"), Command::Facts(1));
        Ok(report)
    }

    pub(crate) async fn change_fact(&self, person: &Person, id: FactId, change: Change) -> Result<Report> {
        self.show_fact(person, self.alter_fact(person, id, change).await?.id).await
    }

    pub(crate) async fn alter_fact(&self, person: &Person, id: FactId, change: Change) -> Result<Fact> {
        if matches!(change, Change::Share(false)) {
            self.ops.retract(Retraction::Unshare(person.id, self.fact_of(person, id).await?.id)).await?;
        }
        self.wiki.change(person.id, id, change).await
    }

    pub(crate) async fn settle_sharing(&self, person: &Person, id: FactId) -> Result<String> {
        if !self.store.fact(id).await?.is_some_and(|fact| fact.is_current()) || !person.is_household() {
            return Ok(say!("question-withdrawn"));
        }
        self.wiki.change(person.id, id, Change::Share(true)).await.map(|_| say!("fact-now-shared"))
    }

    /// Asks about each contradiction once.
    pub(crate) async fn raise_disputes(&self, person: &Person) -> Result<()> {
        for (old, new) in self.wiki.disputes(person.id).await? {
            let asking = Asking {
                key: format!("contradiction {} {}", old.id, new.id),
                matter: Matter::Contradiction(new.id),
                blocks: vec![
                    Block::Sentence(say!("contradiction-old", date = old.created_at.date(&self.zone(person)))),
                    Block::Quote(excerpt(&old.text, SHOWN)),
                    Block::Sentence(say!("contradiction-new")),
                    Block::Quote(excerpt(&new.text, SHOWN)),
                ],
                choices: vec![
                    choice("replace", say!("button-replace")),
                    choice("both", say!("button-keep-both")),
                    choice("discard", say!("button-discard")),
                ],
                lasts: None,
                destination: person.reach.clone(),
                parent: None,
            };
            // A later review may find again what the person has ruled on.
            if self.put_question(person, asking).await?.choices.is_empty() {
                self.wiki.rule(new.id, Ruling::KeepBoth).await?;
            }
        }
        Ok(())
    }

    pub(crate) async fn settle_contradiction(&self, new: FactId, answer: &str) -> Result<String> {
        let (ruling, sentence) = match answer {
            "replace" => (Ruling::Replace, say!("contradiction-replaced")),
            "both" => (Ruling::KeepBoth, say!("contradiction-kept")),
            _ => (Ruling::Discard, say!("contradiction-discarded")),
        };
        self.wiki.rule(new, ruling).await.map(|()| sentence)
    }
}

/// What sets a fact apart from an ordinary one.
fn marks(fact: &Fact, zone: &TimeZone) -> [Option<String>; 4] {
    let state = match fact.state {
        FactState::Kept => None,
        FactState::Held => Some(say!("fact-held")),
        FactState::Struck => Some(say!("fact-struck")),
        FactState::Wrong => Some(say!("fact-wrong")),
    };
    let until = fact.until.map(|until| say!("fact-until", until = until.date(zone)));
    [fact.pinned.then(|| say!("fact-pinned")), fact.shared.then(|| say!("fact-shared")), until, state]
}

pub(crate) fn data(fact: &Fact) -> Value {
    json!({
        "id": fact.id, "text": fact.text, "kind": fact.kind, "topic": fact.topic, "subject": fact.subject,
        "score": fact.score, "confidence": fact.confidence, "since": fact.since.timestamp(),
        "until": fact.until.map(|until| until.timestamp()), "replaced_by": fact.replaced_by, "state": fact.state,
        "pinned": fact.pinned, "shared": fact.shared, "message": fact.message, "link": fact.link,
    })
}
