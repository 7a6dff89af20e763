//! Forgetting: finding all that holds something or was made from it, and removing that from the pages.

mod needle;
mod pages;
mod plan;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::{Result, ensure};
use matins_config::say;
use matins_rag::{Asker, Depth, Search};
use matins_store::{
    Audience, Erasure, Fact, FactId, FactKind, FactState, Facts, Message, MessageId, Millis, Passage, PassageKind,
    Person, Source,
};
use serde::{Deserialize, Serialize};

pub use needle::Needle;
pub use plan::Plan;

use crate::desk::wording;
use crate::{HOUSEHOLD, Wiki};

const LONGEST_QUERY: usize = 500;
const EXPIRED_AT_ONCE: u32 = 2000;
const MOST_LINGERING: usize = 5;
const MOST_MENTIONS: usize = 200_000;
/// How near to the best a fact must come to be meant as well, when it is found by meaning alone.
const AS_LIKELY: f32 = 0.85;

/// What a person wants forgotten.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Wish {
    pub query: String,
    pub facts: Vec<FactId>,
}

impl Wiki {
    /// Adds the facts that the query means, if none has its words.
    pub async fn wish(&self, person: &Person, query: &str) -> Result<Wish> {
        ensure!(query.chars().count() <= LONGEST_QUERY, say!("forget-too-long", limit = LONGEST_QUERY));
        let needle = Needle::new(self.memory.chunker(), query);
        ensure!(!needle.scans().is_empty(), say!("forget-empty"));
        let mut wish = Wish { query: query.trim().to_owned(), facts: Vec::new() };
        let alone = person.alone();
        let mut mentions = self.memory.mentions(&needle.phrases, MOST_MENTIONS).await?;
        mentions.retain(|passage| passage.provenance.audience.admits(&alone));
        let is_own_fact = |passage: &Passage| passage.fact.as_ref().is_some_and(|fact| fact.person == person.id);
        let is_code = needle.phrases.iter().flatten().any(|word| matins_rag::is_code(word));
        if !is_code && !needle.phrases.is_empty() && !mentions.iter().any(is_own_fact) {
            let zone = person.zone(&self.config.get().settings.timezone);
            let asker = Asker { person: person.id, readers: &alone, zone: &zone };
            let mut hits = self
                .memory
                .search(Search { query, asker, except: &HashSet::new(), limit: 20, depth: Depth::Quick })
                .await?;
            hits.retain(|hit| is_own_fact(&hit.passage));
            let best = hits.first().map_or(0.0, |hit| hit.score);
            let meant = hits.into_iter().filter(|hit| hit.score >= AS_LIKELY * best).take(3);
            wish.facts = meant.filter_map(|hit| Some(hit.passage.fact?.id)).collect();
        }
        Ok(wish)
    }

    pub async fn plan(&self, person: &Person, wish: &Wish) -> Result<Plan> {
        self.tend().await?;
        let (chunker, alone) = (self.memory.chunker(), person.alone());
        let names: HashSet<_> = chunker.telling_words(&person.name).into_iter().collect();
        let (mut needle, own) = (Needle::new(chunker, &wish.query), self.store.facts(Facts::Of(person.id)).await?);
        let mut facts = facts_with(&own, &needle, &wish.facts).await?;
        let phrases = needle.phrases.len();
        facts
            .values()
            .filter(|fact| fact.kind != FactKind::Digest)
            .for_each(|fact| needle.add_fact(&fact.text, &names));
        wish.facts.iter().filter_map(|id| facts.get(id)).for_each(|fact| needle.add_restatement(&fact.text, &names));
        if needle.phrases.len() > phrases {
            facts = facts_with(&own, &needle, &wish.facts).await?;
        }

        let mentions = self.memory.mentions(&needle.phrases, MOST_MENTIONS).await?;
        let mut scanned = BTreeSet::new();
        for text in BTreeSet::from_iter(needle.scans()) {
            scanned.extend(self.store.messages_containing(text).await?);
        }
        let (said, uploads) = self.messages_with(&needle, &mentions, &scanned).await?;
        let (mut messages, by_others): (Vec<_>, Vec<_>) = said
            .into_iter()
            .filter(|message| message.person.is_some())
            .partition(|message| message.person == Some(person.id));
        // A message that holds it may have given a fact in other words.
        for message in &messages {
            let drawn = own.iter().filter(|fact| fact.message == Some(message.id) && fact.kind != FactKind::Digest);
            let is_accounted_for = drawn.clone().any(|fact| facts.contains_key(&fact.id));
            facts.extend(drawn.filter(|_| !is_accounted_for).map(|fact| (fact.id, fact.clone())));
        }
        let is_new = |id: &MessageId| messages.iter().all(|message| message.id != *id);
        let sources = facts.values().filter(|fact| fact.kind != FactKind::Digest).filter_map(|fact| fact.message);
        messages.extend(self.store.messages(&sources.filter(is_new).collect::<Vec<_>>()).await?);
        messages.iter().for_each(|message| needle.add_message(&message.content.text, &names));
        let ids: Vec<_> = messages.iter().map(|message| message.id).collect();
        let mut sources: HashSet<_> = ids.iter().map(|id| Source::Message(*id)).collect();
        facts.extend(own.iter().filter(|fact| is_digest_of(fact, &sources)).map(|fact| (fact.id, fact.clone())));

        let readable = mentions.iter().filter(|passage| passage.provenance.audience.admits(&alone));
        let of_document = |passage: &&Passage| {
            passage
                .provenance
                .sources
                .iter()
                .any(|source| matches!(source, Source::Document(id) if !uploads.contains(id)))
        };
        let (files, imported): (Vec<_>, Vec<_>) =
            readable.clone().filter(of_document).cloned().partition(|passage| passage.kind == PassageKind::File);
        let others_facts =
            readable.filter(|passage| passage.fact.as_ref().is_some_and(|fact| fact.person != person.id));
        let by_others = by_others.into_iter().filter(|message| message.provenance.audience.admits(&alone));
        let quotes_it = |message: &Message| {
            message.content.quotes.iter().any(|quote| quote.of.is_some() && needle.is_in(&quote.text))
        };
        let (quoting, by_others): (Vec<_>, Vec<_>) = by_others.partition(quotes_it);
        let by_others = by_others.len() + others_facts.count();
        sources.extend(
            facts.keys().map(|id| Source::Fact(*id)).chain(imported.iter().map(|passage| Source::Chunk(passage.id))),
        );
        sources.extend(
            self.store
                .uploaders(&Vec::from_iter(uploads))
                .await?
                .into_iter()
                .filter(|(_, by)| ids.contains(by))
                .map(|(id, _)| Source::Document(id)),
        );

        let (facts, replies) = (facts.into_values().collect(), self.store.replies_to(&ids).await?);
        let files = files.into_iter().map(|passage| passage.source).collect();
        let mut plan = Plan {
            needle,
            facts,
            messages,
            replies,
            imported,
            quoting,
            files,
            by_others,
            sources,
            lingering: Vec::new(),
            is_elsewhere: false,
        };
        self.follow_into_replies(&mut plan, &alone, scanned).await?;
        plan.lingering = self.lingering(&plan, wish, person).await?;
        plan.is_elsewhere = plan.is_empty() && self.tended().await?.has_written(person, &plan.needle).await?;
        Ok(plan)
    }

    /// The person's oldest turns from before that time, with their digests. Their facts stay.
    pub async fn plan_expiry(&self, person: &Person, before: Millis) -> Result<Plan> {
        let ids = self.store.sent_before(person.id, before, EXPIRED_AT_ONCE).await?;
        let mut sources: HashSet<_> = ids.iter().map(|id| Source::Message(*id)).collect();
        let mut facts = if ids.is_empty() { Vec::new() } else { self.store.facts(Facts::Of(person.id)).await? };
        facts.retain(|fact| is_digest_of(fact, &sources));
        sources.extend(facts.iter().map(|fact| Source::Fact(fact.id)));
        let messages = self.store.messages(&ids).await?;
        Ok(Plan { messages, facts, ..Plan::of_sources(self.memory.chunker(), sources) })
    }

    /// For a restored backup: what was removed since it was made, as far as it has that.
    pub async fn plan_again(&self, person: &Person, facts: &[FactId], messages: &[MessageId]) -> Result<Plan> {
        let sources = facts.iter().map(|id| Source::Fact(*id)).chain(messages.iter().map(|id| Source::Message(*id)));
        let mut plan = Plan::of_sources(self.memory.chunker(), sources.collect());
        let names = self.memory.chunker().telling_words(&person.name).into_iter().collect();
        plan.facts = self.store.facts(Facts::Ids(facts)).await?;
        (plan.messages, plan.replies) =
            self.store.messages(messages).await?.into_iter().partition(|it| it.person.is_some());
        plan.facts
            .iter()
            .filter(|fact| fact.kind != FactKind::Digest)
            .for_each(|fact| plan.needle.add_fact(&fact.text, &names));
        plan.messages.iter().for_each(|message| plan.needle.add_message(&message.content.text, &names));
        Ok(plan)
    }

    /// The messages that hold it themselves or in an upload, whoever wrote them; and those uploads.
    async fn messages_with(
        &self,
        needle: &Needle,
        mentions: &[Passage],
        scanned: &BTreeSet<MessageId>,
    ) -> Result<(Vec<Message>, HashSet<i64>)> {
        let parents = || mentions.iter().flat_map(|passage| &passage.provenance.sources);
        let documents: Vec<_> =
            parents().filter_map(|source| if let Source::Document(id) = source { Some(*id) } else { None }).collect();
        let uploads = self.store.uploaders(&documents).await?;
        let mut sure: BTreeSet<_> = parents().filter_map(message_id).collect();
        sure.extend(uploads.iter().map(|(_, message)| *message));
        let mut messages = self.store.messages(&Vec::from_iter(&sure | scanned)).await?;
        messages.retain(|message| sure.contains(&message.id) || needle.is_in(&whole_text(message)));
        Ok((messages, uploads.into_iter().map(|(id, _)| id).collect()))
    }

    /// Removing all that shares one word with a fact would lose too much, so the person is told instead.
    async fn lingering(&self, plan: &Plan, wish: &Wish, person: &Person) -> Result<Vec<String>> {
        let meant = plan.facts.iter().filter(|fact| wish.facts.contains(&fact.id));
        let words: BTreeSet<_> = meant.flat_map(|fact| self.memory.chunker().telling_words(&fact.text)).collect();
        let mut counted = Vec::new();
        for word in words.into_iter().filter(|word| !person.name.to_lowercase().contains(word)).take(4 * MOST_LINGERING)
        {
            let stays = |it: &&Passage| {
                it.provenance.audience.admits(&person.alone())
                    && !it.provenance.sources.iter().any(|source| plan.sources.contains(source))
            };
            counted.push((self.memory.mentions(&[vec![word.clone()]], 1000).await?.iter().filter(stays).count(), word));
        }
        counted.sort();
        Ok(counted.into_iter().filter(|(count, _)| *count > 0).take(MOST_LINGERING).map(|(_, word)| word).collect())
    }

    /// Adds the replies that repeat it, and those that repeat them. `ids` are the messages that a scan has found.
    async fn follow_into_replies(&self, plan: &mut Plan, asker: &Audience, mut ids: BTreeSet<MessageId>) -> Result<()> {
        let echoes =
            plan.needle.echoes.iter().map(|word| vec![word.clone()]).chain(plan.needle.phrases.iter().cloned());
        let mentions = self.memory.mentions(&echoes.collect::<Vec<_>>(), MOST_MENTIONS).await?;
        let replies = mentions.iter().filter(|passage| passage.kind == PassageKind::Reply);
        ids.extend(replies.flat_map(|passage| &passage.provenance.sources).filter_map(message_id));
        plan.sources.extend(plan.replies.iter().map(|reply| Source::Message(reply.id)));
        // Oldest first, so that each is judged after all that it can have been made from.
        for reply in
            self.store.messages(&Vec::from_iter(ids)).await?.into_iter().filter(|message| message.person.is_none())
        {
            if plan.reaches(&reply.content.text, &reply.provenance, asker)
                && plan.sources.insert(Source::Message(reply.id))
            {
                plan.replies.push(reply);
            }
        }
        Ok(())
    }

    /// Removes it from the pages and then from the database, so that a crash in between can be planned again.
    pub async fn forget(&self, person: &Person, plan: &Plan) -> Result<()> {
        let mut desk = self.tended().await?;
        for folder in [&person.folder, HOUSEHOLD] {
            desk.scrub_pages(folder, person, plan).await?;
        }
        let (summaries, letters) = (self.store.all_summaries().await?, self.store.letters_with_text().await?);
        let summaries =
            summaries.iter().filter(|summary| plan.reaches(&summary.text, &summary.provenance, &person.alone()));
        let letters = letters.iter().filter(|letter| {
            plan.reaches(&letter.body.replace("\\n", " "), &letter.envelope.provenance, &person.alone())
        });
        let erasure = Erasure {
            facts: plan.facts.iter().map(|fact| fact.id).collect(),
            messages: plan.messages.iter().chain(&plan.replies).map(|message| message.id).collect(),
            chunks: plan.imported.iter().map(|passage| passage.id).collect(),
            summaries: summaries.map(|summary| summary.id).collect(),
            letters: letters.map(|letter| letter.id).collect(),
        };
        self.memory.mending(|| self.store.erase(&erasure)).await?;
        desk.publish().await?;
        desk.drop_empty_pages(&person.folder, &plan.needle).await?;
        desk.drop_empty_pages(HOUSEHOLD, &plan.needle).await
    }
}

/// Those that are `named` or have its words, and the wordings that they corrected.
async fn facts_with(own: &[Fact], needle: &Needle, named: &[FactId]) -> Result<BTreeMap<FactId, Fact>> {
    let (own, needle, named) = (own.to_vec(), needle.clone(), named.to_vec());
    let find = move || {
        let mut found = BTreeMap::new();
        for fact in own.into_iter().rev() {
            let was_corrected =
                fact.state != FactState::Kept && fact.replaced_by.is_some_and(|id| found.contains_key(&id));
            if named.contains(&fact.id) || was_corrected || needle.is_in(&wording(&fact)) {
                found.insert(fact.id, fact);
            }
        }
        found
    };
    Ok(tokio::task::spawn_blocking(find).await?)
}

fn is_digest_of(fact: &Fact, sources: &HashSet<Source>) -> bool {
    fact.kind == FactKind::Digest && fact.provenance.sources.iter().any(|source| sources.contains(source))
}

fn message_id(source: &Source) -> Option<MessageId> {
    if let Source::Message(id) = source { Some(*id) } else { None }
}

fn whole_text(message: &Message) -> String {
    let content = &message.content;
    let files = content.attachments.iter().flat_map(|attachment| [Some(&attachment.name), attachment.text.as_ref()]);
    let texts =
        [&content.text].into_iter().chain(content.quotes.iter().map(|quote| &quote.text)).chain(files.flatten());
    texts.map(String::as_str).collect::<Vec<_>>().join("\n")
}
