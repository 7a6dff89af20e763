//! The right to change facts and pages, which one task has at a time. Taking it picks up hand edits first.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;
use matins_config::say;
use matins_store::{Audience, Fact, FactId, FactKind, FactState, Person, PersonId};
use tokio::sync::MutexGuard;

use crate::markup::leads_to;
use crate::schema::{self, INDEX, JOURNAL, LOG};
use crate::{HOUSEHOLD, Topic, Wiki};

const FACTS_PER_TRANSACTION: usize = 200;

pub(crate) struct Desk<'a> {
    pub wiki: &'a Wiki,
    pub stamps: MutexGuard<'a, HashMap<String, String>>,
    /// The owner first.
    pub people: Vec<Person>,
}

impl<'a> Desk<'a> {
    pub(crate) async fn open(wiki: &'a Wiki) -> Result<Self> {
        let stamps = wiki.stamps.lock().await;
        let mut desk = Self { wiki, stamps, people: wiki.store.people().await? };
        desk.pick_up_edits().await?;
        Ok(desk)
    }

    pub(crate) fn person(&self, id: PersonId) -> Result<&Person> {
        self.people.iter().find(|person| person.id == id).context("no such person")
    }

    pub(crate) fn household(&self) -> Audience {
        Audience::people(self.people.iter().filter(|person| person.is_household()).map(|person| person.id))
    }

    /// Whose the lines are that are written on a page by hand. Any page outside a person's folder is the owner's.
    pub(crate) fn keeper(&self, page: &str) -> &Person {
        self.people.iter().find(|person| within(&person.folder, page).is_some()).unwrap_or(&self.people[0])
    }

    pub(crate) fn folder_of(&self, page: &str) -> &str {
        if within(HOUSEHOLD, page).is_some() { HOUSEHOLD } else { &self.keeper(page).folder }
    }

    /// Its path within its folder.
    pub(crate) fn local<'p>(&self, page: &'p str) -> &'p str {
        within(self.folder_of(page), page).unwrap_or(page)
    }

    /// The index and the log hold no facts.
    pub(crate) fn is_page(&self, path: &str) -> bool {
        path != schema::FILE && ![INDEX, LOG].contains(&self.local(path))
    }

    /// Whether the page is about one thing, as opposed to being a topic's own.
    pub(crate) fn is_subject(&self, page: &str) -> bool {
        !self.wiki.schema.get().filing_of(self.local(page)).1.is_empty()
    }

    /// In order.
    pub(crate) fn pages_in(&self, folder: &str) -> Vec<String> {
        let mut pages: Vec<_> =
            self.stamps.keys().filter(|page| self.is_page(page) && self.folder_of(page) == folder).cloned().collect();
        pages.sort();
        pages
    }

    pub(crate) fn has_page(&self, link: &str) -> bool {
        self.stamps.keys().any(|page| leads_to(link, page))
    }

    pub(crate) fn zone(&self, page: &str) -> TimeZone {
        self.wiki.zone(self.keeper(page))
    }

    /// Gives it a topic if it has none, and the page and readers that follow from its topic and from being shared.
    pub(crate) fn file(&self, fact: &mut Fact) -> Result<()> {
        let schema = self.wiki.schema.get();
        if fact.kind != FactKind::Digest && fact.kind != FactKind::Written {
            let topic =
                schema.topic(&fact.topic).unwrap_or_else(|| schema.guess(&fact.text, self.wiki.memory.chunker()));
            fact.topic = topic.name.clone();
            fact.subject = if topic.named { schema::file_name(&fact.subject) } else { String::new() };
        }
        let person = self.person(fact.person)?;
        if fact.shared {
            fact.provenance.audience = self.household();
        }
        let folder = if fact.shared { HOUSEHOLD } else { &person.folder };
        let page = format!("{folder}/{}", schema.page(&fact.topic, &fact.subject));
        let (exact, lower) = (self.stamps.get_key_value(&page).map(|(known, _)| known), page.to_lowercase());
        let known = exact.or_else(|| self.stamps.keys().find(|known| known.to_lowercase() == lower));
        fact.page = known.cloned().unwrap_or(page);
        Ok(())
    }

    /// Gives a sensitive topic to each shared fact that seems to be on one. No model has filed these, and a channel may
    /// ask at any moment.
    pub(crate) async fn guard(&self, facts: &mut [Fact]) {
        let (schema, config, memory) = (self.wiki.schema.get(), self.wiki.config.get(), &self.wiki.memory);
        let is_sensitive = |topic: &String| config.settings.memory.sensitive_topics.contains(topic);
        let exposed: Vec<_> = facts.iter_mut().filter(|fact| fact.shared && !is_sensitive(&fact.topic)).collect();
        if exposed.is_empty() {
            return;
        }
        let (texts, labels): (Vec<_>, Vec<_>) = (
            exposed.iter().map(|fact| wording(fact)).collect(),
            schema.topics.iter().map(Topic::description).collect(),
        );
        let [text_views, label_views] = [&texts, &labels].map(|all| all.iter().map(String::as_str).collect::<Vec<_>>());
        let closest = memory.closest(&text_views, &label_views).await.unwrap_or_default();
        for (at, (fact, text)) in exposed.into_iter().zip(&texts).enumerate() {
            let guesses =
                [Some(schema.guess(text, memory.chunker())), closest.get(at).map(|topic| &schema.topics[*topic])];
            if let Some(topic) = guesses.into_iter().flatten().find(|topic| is_sensitive(&topic.name)) {
                fact.topic.clone_from(&topic.name);
            }
        }
    }

    pub(crate) async fn save(&self, facts: Vec<Fact>) -> Result<Vec<Option<FactId>>> {
        let (memory, mut ids) = (&self.wiki.memory, Vec::new());
        for facts in facts.chunks(FACTS_PER_TRANSACTION) {
            let (chunker, facts) = (memory.chunker(), facts.to_vec());
            let with_chunks = move |fact: Fact| {
                let chunks = if fact.state == FactState::Kept { chunker.said("", &wording(&fact)) } else { Vec::new() };
                (fact, chunks)
            };
            let rows: Vec<_> =
                tokio::task::spawn_blocking(move || facts.into_iter().map(with_chunks).collect()).await?;
            ids.extend(memory.mending(|| self.wiki.store.save_facts(&rows)).await?);
            memory.notice_changes();
        }
        Ok(ids)
    }

    /// As stored.
    pub(crate) async fn add(&self, mut fact: Fact) -> Result<Fact> {
        self.guard(std::slice::from_mut(&mut fact)).await;
        self.file(&mut fact)?;
        let id = self.save(vec![fact.clone()]).await?[0].with_context(|| say!("control-question-deleted"))?;
        Ok(Fact { id, ..fact })
    }

    /// An error unless it is that person's.
    pub(crate) async fn own_fact(&self, person: PersonId, id: FactId) -> Result<Fact> {
        let fact = self.wiki.store.fact(id).await?.with_context(|| say!("fact-unknown", id = id))?;
        ensure!(fact.person == person, say!("fact-unknown", id = id));
        Ok(fact)
    }
}

pub(crate) fn within<'p>(folder: &str, page: &'p str) -> Option<&'p str> {
    page.strip_prefix(folder)?.strip_prefix('/')
}

/// The fact as it is searched and recalled: away from its page, it has to name its subject.
pub(crate) fn wording(fact: &Fact) -> String {
    let is_named = fact.topic == JOURNAL || fact.text.to_lowercase().contains(&fact.subject.to_lowercase());
    if is_named { fact.text.clone() } else { format!("{}: {}", fact.subject, fact.text) }
}
