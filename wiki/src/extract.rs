//! Draws facts and a digest from what a person said.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, ensure};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use matins_config::DAY;
use matins_models::{Role, shorten, tokens};
use matins_rag::{Asker, Depth, Search};
use matins_store::{
    Audience, Fact, FactId, FactKind, FactState, Facts, Message, Millis, Origin, Person, Provenance, Source,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::commitments::Undertakings;
use crate::desk::{Desk, wording};
use crate::schema::JOURNAL;
use crate::thinking::{Task, lots};
use crate::{Lesson, Wiki, Working};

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

/// Small models put text for numbers and words for nothing, so a field that makes no sense counts as left out.
#[derive(Deserialize)]
struct Found {
    text: String,
    #[serde(flatten)]
    fields: Value,
}

impl Found {
    fn word(&self, name: &str) -> String {
        self.fields[name].as_str().unwrap_or_default().trim().to_owned()
    }

    fn number(&self, name: &str) -> Option<f64> {
        let value = self.fields[name].get(0).unwrap_or(&self.fields[name]);
        value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
    }
}

struct Learned {
    fact: Fact,
    /// The known one that it takes the place of, when it begins.
    replaces: Option<FactId>,
    /// When it will be over.
    ends: Option<Millis>,
}

impl Wiki {
    /// Works through the person's unlearned messages there. A message counts as learned only once its facts are stored.
    pub async fn learn(&self, working: Working<'_>, conversation: &str) -> Result<Vec<Lesson>> {
        let (room, mut lessons) = (self.room(Role::Fast).await, Vec::new());
        loop {
            let mut messages = self.store.unlearned_turns(conversation, working.person.id, MESSAGES_AT_ONCE).await?;
            let Some(readers) = messages.first().map(|first| first.provenance.audience.clone()) else {
                return Ok(lessons);
            };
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
                lessons.extend(self.learn_from(working, &lot, &readers, room).await?);
            }
            self.store.mark_learned(&lot).await?;
        }
    }

    async fn learn_from(
        &self,
        working: Working<'_>,
        lot: &[Message],
        readers: &Audience,
        room: usize,
    ) -> Result<Vec<Lesson>> {
        let (person, zone) = (working.person, self.zone(working.person));
        let said: Vec<_> = lot.iter().filter(|message| message.person.is_some()).collect();
        let texts: Vec<_> = said.iter().map(|message| message.content.text.as_str()).collect();
        let known = self.related(&texts, Asker { person: person.id, readers, zone: &zone }, room / 2).await?;

        let mut provenance = Provenance::household(readers.clone());
        provenance.sources.extend(lot.iter().map(|message| Source::Message(message.id)));
        // Quotes, forwards and files are left out, so only a guest's own words are from outside.
        provenance.origin = if person.is_household() { Origin::Household } else { Origin::Outside };
        let owed = self.commitments(person, readers).await?;
        let mut number = 0;
        let entry = |message: &Message| match message.person {
            Some(_) => {
                number += 1;
                json!({ "message": number, "date": message.sent_at.date(&zone), "text": message.content.text })
            }
            None => json!({ "assistant": message.content.text }),
        };
        let owed: Value =
            owed.iter().rev().take(NEWEST_KNOWN).map(|it| json!({ "id": it.id, "text": it.text })).collect();
        let input = json!({
            "person": person.name,
            "topics": self.topics(),
            "known": known.iter().map(|fact| brief(fact, &zone)).collect::<Value>(),
            "open_commitments": owed,
            "conversation": lot.iter().map(entry).collect::<Value>(),
        });
        let last = said[said.len() - 1];
        let step =
            format!("extract {} {} {:?}", said[0].id, last.id, said.iter().map(|message| message.edited_at).max());
        let task = Task { role: Role::Fast, prompt: PROMPT, step, input, provenance: &provenance };
        let reading = Reading { person, said: &said, known: &known, zone: &zone, provenance: &provenance };
        let read = |text: &str| Ok((reading.read(text)?, matins_models::json_in::<Undertakings>(text)?));
        let ((learned, digest), undertakings) = self.ask(working.run, task, read).await?;
        let lessons = self.take_undertakings(person, &undertakings, &said, &provenance).await?;

        let digest = Fact {
            topic: JOURNAL.to_owned(),
            subject: last.sent_at.date(&zone).strftime("%Y-%m").to_string(),
            score: 3,
            reviewed: true,
            ..from_message(last, Fact::stated(person.id, FactKind::Digest, &digest, provenance.clone()))
        };
        let mut desk = Desk::open(self).await?;
        let digest = Learned { fact: digest, replaces: None, ends: None };
        for learned in learned.into_iter().chain([digest]).filter(|learned| self.check(&learned.fact.text).is_ok()) {
            desk.take(learned).await?;
        }
        desk.publish().await.map(|()| lessons)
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
        let Extraction { facts, digest } = matins_models::json_in(text)?;
        let is_scored = |found: &Found| found.number("score").is_some_and(|score| (1.0..=5.0).contains(&score));
        ensure!(facts.iter().all(is_scored), "a score is not from 1 to 5");
        let kept = facts.iter().filter(|found| found.number("score") >= Some(LOWEST_KEPT));
        Ok((kept.map(|found| self.fact(found)).collect::<Result<_>>()?, digest.unwrap_or_default()))
    }

    fn fact(&self, found: &Found) -> Result<Learned> {
        let numbered = found.number("message").and_then(|number| self.said.get((number as usize).wrapping_sub(1)));
        let message = numbered
            .or(self.said.first().filter(|_| self.said.len() == 1))
            .context("a fact has no valid message number")?;
        let kind = match found.word("kind").to_lowercase().as_str() {
            "preference" => FactKind::Preference,
            "correction" => FactKind::Correction,
            "plan" => FactKind::Plan,
            _ => FactKind::Fact,
        };
        let provenance = Provenance { sources: [Source::Message(message.id)].into(), ..self.provenance.clone() };
        let stated = from_message(message, Fact::stated(self.person.id, kind, &found.text, provenance));
        let (since, end) = (self.time(&found.word("since")).unwrap_or(stated.since), self.time(&found.word("until")));
        // Its last day is still part of it.
        let (until, ends) = match end {
            Some(end) if end.plus(DAY) > stated.since => (None, Some(end.plus(DAY))),
            end => (end, None),
        };
        // What is over, or will be, takes the place of nothing.
        let known = |name| {
            found
                .number(name)
                .map(|id| FactId(id as i64))
                .filter(|id| end.is_none() && self.known.iter().any(|fact| fact.id == *id))
        };
        let disputes = known("contradicts").filter(|_| since <= stated.since);
        let fact = Fact {
            topic: found.word("topic"),
            subject: found.word("subject"),
            score: found.number("score").unwrap_or_default().round() as u8,
            confidence: found.number("confidence").filter(|it| (0.0..=1.0).contains(it)).unwrap_or(0.8),
            since: until.map_or(since, |until| since.min(Millis(until.0 - 1))),
            until,
            disputes,
            state: if disputes.is_some() { FactState::Held } else { FactState::Kept },
            // In a shared channel, the model was not shown the person's private facts.
            reviewed: self.provenance.audience.only_person().is_some(),
            ..stated
        };
        Ok(Learned { fact, replaces: known("replaces").filter(|_| disputes.is_none()), ends })
    }

    /// A year or a month stands for its first day.
    fn time(&self, date: &str) -> Option<Millis> {
        let day = ["", "-01", "-01-01"].iter().find_map(|rest| format!("{date}{rest}").parse::<Date>().ok())?;
        Some(Millis(day.to_zoned_datetime(self.zone.clone()).ok()?.timestamp().as_millisecond()))
    }
}

fn from_message(message: &Message, fact: Fact) -> Fact {
    let sent_at = message.sent_at;
    Fact { message: Some(message.id), link: message.link.clone(), since: sent_at, created_at: sent_at, ..fact }
}

impl Desk<'_> {
    async fn take(&self, Learned { fact, replaces, ends }: Learned) -> Result<()> {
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
        let store = &self.wiki.store;
        if let Some(ends) = ends {
            store.plan_ending(new.id, ends, None).await?;
        }
        match store
            .facts(Facts::Ids(replaces.as_slice()))
            .await?
            .pop()
            .filter(|old| old.is_current() && old.id != new.id)
        {
            Some(old) if new.since > Millis::now() => store.plan_ending(old.id, new.since, Some(new.id)).await,
            Some(old) => self.succeed(old, &new, was_wrong).await,
            None => Ok(()),
        }
    }
}
