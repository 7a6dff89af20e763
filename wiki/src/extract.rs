//! Draws facts and a digest from what a person said.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, ensure};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use matins_models::{Role, shorten, tokens};
use matins_rag::{Asker, Depth, Search};
use matins_store::{
    Audience, Fact, FactId, FactKind, FactState, Facts, Message, Millis, Origin, Person, Provenance, Source,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::desk::{Desk, wording};
use crate::schema::JOURNAL;
use crate::thinking::{Task, json_object, lots};
use crate::{Wiki, Working};

const PROMPT: (&str, &str) = ("extract.md", include_str!("../prompts/extract.md"));
const LOWEST_KEPT: f64 = 3.0;
const MESSAGES_AT_ONCE: u32 = 60;
/// A reply is there only to make sense of what the person says next.
const REPLY_BYTES: usize = 400;
const NEWEST_KNOWN: usize = 15;
const KNOWN_BYTES: usize = 400;
const SEARCHES: usize = 20;

#[derive(Deserialize)]
struct Extraction {
    facts: Vec<Found>,
    digest: Option<String>,
}

#[derive(Deserialize)]
struct Found {
    text: String,
    kind: Option<String>,
    topic: Option<String>,
    subject: Option<String>,
    score: f64,
    confidence: Option<f64>,
    message: Option<usize>,
    since: Option<String>,
    until: Option<String>,
    replaces: Option<FactId>,
    contradicts: Option<FactId>,
}

/// A fact, and the known one that it takes the place of.
type Learned = (Fact, Option<FactId>);

impl Wiki {
    /// Works through the person's unlearned messages there. A message counts as learned only once its facts are stored.
    pub async fn learn(&self, working: Working<'_>, conversation: &str) -> Result<()> {
        let room = self.room(Role::Fast).await;
        loop {
            let mut messages = self.store.unlearned_turns(conversation, working.person.id, MESSAGES_AT_ONCE).await?;
            let Some(readers) = messages.first().map(|first| first.provenance.audience.clone()) else { return Ok(()) };
            // What the model reads together may end up in any one fact, so it must all have the same readers.
            let differs = |message: &Message| message.person.is_some() && message.provenance.audience != readers;
            messages.truncate(messages.iter().position(differs).unwrap_or(messages.len()));
            messages.retain(|message| {
                let Provenance { audience, origin, .. } = &message.provenance;
                message.person.is_some() || *origin == Origin::Household && audience.admits(&readers)
            });
            for message in &mut messages {
                shorten(&mut message.content.text, if message.person.is_some() { room } else { REPLY_BYTES });
            }
            let lot = lots(messages, room, |message| tokens(&message.content.text) + 30).swap_remove(0);
            if lot.iter().any(|message| message.person.is_some() && !message.content.text.is_empty()) {
                self.learn_from(working, &lot, &readers, room).await?;
            }
            self.store.mark_learned(&lot).await?;
        }
    }

    async fn learn_from(&self, working: Working<'_>, lot: &[Message], readers: &Audience, room: usize) -> Result<()> {
        let (person, zone) = (working.person, working.person.zone(&self.config.get().settings.timezone));
        let said: Vec<_> = lot.iter().filter(|message| message.person.is_some()).collect();
        let texts: Vec<_> = said.iter().map(|message| message.content.text.as_str()).collect();
        let known = self.related(&texts, Asker { person: person.id, readers, zone: &zone }, room / 2).await?;

        let mut provenance = Provenance::household(readers.clone());
        provenance.sources.extend(lot.iter().map(|message| Source::Message(message.id)));
        // Quotes, forwards and files are left out, so only a guest's own words are from outside.
        provenance.origin = if person.is_household() { Origin::Household } else { Origin::Outside };
        let mut number = 0;
        let entry = |message: &Message| match message.person {
            Some(_) => {
                number += 1;
                json!({ "message": number, "date": message.sent_at.date(&zone), "text": message.content.text })
            }
            None => json!({ "assistant": message.content.text }),
        };
        let input = json!({
            "person": person.name,
            "topics": self.topics(),
            "known": known.iter().map(|fact| brief(fact, &zone)).collect::<Value>(),
            "conversation": lot.iter().map(entry).collect::<Value>(),
        });
        let last = said[said.len() - 1];
        let step =
            format!("extract {} {} {:?}", said[0].id, last.id, said.iter().map(|message| message.edited_at).max());
        let task = Task { role: Role::Fast, prompt: PROMPT, step, input, provenance: &provenance };
        let reading = Reading { person, said: &said, known: &known, zone: &zone, provenance: &provenance };
        let (learned, digest) = self.ask(working.run, task, |text| reading.read(text)).await?;

        let digest = Fact {
            topic: JOURNAL.to_owned(),
            subject: last.sent_at.date(&zone).strftime("%Y-%m").to_string(),
            score: 3,
            reviewed: true,
            ..from_message(last, Fact::stated(person.id, FactKind::Digest, &digest, provenance.clone()))
        };
        let mut desk = Desk::open(self).await?;
        for (fact, replaces) in
            learned.into_iter().chain([(digest, None)]).filter(|(fact, _)| self.check(&fact.text).is_ok())
        {
            desk.take(fact, replaces).await?;
        }
        desk.publish().await
    }

    /// The person's current facts that may bear on the texts and that the readers may see, within `room` tokens.
    pub(crate) async fn related(&self, texts: &[&str], asker: Asker<'_>, room: usize) -> Result<Vec<Fact>> {
        let mut ranked = Vec::new();
        for texts in texts.chunks(texts.len().div_ceil(SEARCHES).max(1)) {
            let search =
                Search { query: &texts.join("\n"), asker, except: &HashSet::new(), limit: 30, depth: Depth::Quick };
            ranked.extend(self.memory.search(search).await?.into_iter().filter_map(|hit| hit.passage.fact).enumerate());
        }
        let newest = self.memory.facts_about(None, asker.readers, NEWEST_KNOWN).await?;
        ranked.extend((3..).zip(newest.into_iter().filter_map(|passage| passage.fact)));
        ranked.sort_by_key(|(rank, _)| *rank);
        let ids: Vec<_> = ranked.iter().map(|(_, fact)| fact.id).collect();
        let mut facts: BTreeMap<_, _> =
            self.store.facts(Facts::Ids(&ids)).await?.into_iter().map(|fact| (fact.id, fact)).collect();
        let is_own = |fact: &Fact| fact.person == asker.person && fact.is_current() && fact.kind != FactKind::Digest;
        let facts = ids.iter().filter_map(|id| facts.remove(id)).filter(is_own).collect();
        Ok(lots(facts, room, brief_size).into_iter().next().unwrap_or_default())
    }
}

pub(crate) fn brief(fact: &Fact, zone: &TimeZone) -> Value {
    let mut text = wording(fact);
    shorten(&mut text, KNOWN_BYTES);
    json!({ "id": fact.id, "text": text, "since": fact.since.date(zone) })
}

pub(crate) fn brief_size(fact: &Fact) -> usize {
    tokens(&brief(fact, &TimeZone::UTC).to_string())
}

/// What the model's answer is read against.
struct Reading<'a> {
    person: &'a Person,
    said: &'a [&'a Message],
    known: &'a [Fact],
    zone: &'a TimeZone,
    provenance: &'a Provenance,
}

impl Reading<'_> {
    fn read(&self, text: &str) -> Result<(Vec<Learned>, String)> {
        let Extraction { facts, digest } = json_object(text)?;
        ensure!(facts.iter().all(|found| (1.0..=5.0).contains(&found.score)), "a score is not from 1 to 5");
        let kept = facts.into_iter().filter(|found| found.score >= LOWEST_KEPT);
        Ok((kept.map(|found| self.fact(found)).collect::<Result<_>>()?, digest.unwrap_or_default()))
    }

    fn fact(&self, found: Found) -> Result<Learned> {
        let number = found.message.or((self.said.len() == 1).then_some(1)).context("a fact has no message number")?;
        let message = self.said.get(number.wrapping_sub(1)).with_context(|| format!("there is no message {number}"))?;
        let kind = match found.kind.unwrap_or_default().to_lowercase().as_str() {
            "preference" => FactKind::Preference,
            "correction" => FactKind::Correction,
            "plan" => FactKind::Plan,
            _ => FactKind::Fact,
        };
        let provenance = Provenance { sources: [Source::Message(message.id)].into(), ..self.provenance.clone() };
        let stated = from_message(message, Fact::stated(self.person.id, kind, &found.text, provenance));
        let since = self.time(found.since.as_deref())?.unwrap_or(stated.since);
        let until = self.time(found.until.as_deref())?.filter(|until| *until <= stated.since);
        // What is over, or still to come, says nothing about what holds now.
        let known = |id: Option<FactId>| {
            id.filter(|id| until.is_none() && since <= stated.since && self.known.iter().any(|fact| fact.id == *id))
        };
        let (replaces, disputes) = (known(found.replaces), known(found.contradicts));
        let fact = Fact {
            topic: found.topic.unwrap_or_default(),
            subject: found.subject.unwrap_or_default(),
            score: found.score.round() as u8,
            confidence: found.confidence.filter(|it| (0.0..=1.0).contains(it)).unwrap_or(0.8),
            since: until.map_or(since, |until| since.min(Millis(until.0 - 1))),
            until,
            disputes,
            state: if disputes.is_some() { FactState::Held } else { FactState::Kept },
            // In a shared channel, the model was not shown the person's private facts.
            reviewed: self.provenance.audience.only_person().is_some(),
            ..stated
        };
        Ok((fact, replaces.filter(|_| disputes.is_none())))
    }

    /// A year or a month stands for its first day.
    fn time(&self, date: Option<&str>) -> Result<Option<Millis>> {
        let Some(date) = date.map(str::trim).filter(|date| !date.is_empty()) else { return Ok(None) };
        let day = ["", "-01", "-01-01"].iter().find_map(|rest| format!("{date}{rest}").parse::<Date>().ok());
        let start = day.context("a date is not YYYY-MM-DD")?.to_zoned(self.zone.clone())?;
        Ok(Some(Millis(start.timestamp().as_millisecond())))
    }
}

fn from_message(message: &Message, fact: Fact) -> Fact {
    let sent_at = message.sent_at;
    Fact { message: Some(message.id), link: message.link.clone(), since: sent_at, created_at: sent_at, ..fact }
}

impl Desk<'_> {
    async fn take(&self, fact: Fact, replaces: Option<FactId>) -> Result<()> {
        let was_wrong = fact.kind == FactKind::Correction;
        let new = match self.known(&fact).await? {
            Some(known) => known,
            None => {
                let mut fact = fact;
                self.file(&mut fact)?;
                let Some(id) = self.save(vec![fact.clone()]).await?[0] else { return Ok(()) };
                Fact { id, ..fact }
            }
        };
        match self.wiki.store.facts(Facts::Ids(replaces.as_slice())).await?.pop() {
            Some(old) if old.is_current() && old.id != new.id => self.supersede(old, &new, was_wrong).await,
            _ => Ok(()),
        }
    }
}
