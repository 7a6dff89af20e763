//! A person's own turns, and what went into each.

use anyhow::{Context, Result};
use jiff::Timestamp;
use matins_config::say;
use matins_store::{LedgerEntry, Message, Millis, Person, Run, RunId, Source, TracedCall};
use serde::Serialize;

use crate::{Assistant, Found, terminal};

const LISTED: u32 = 40;

#[derive(Clone, Debug, Serialize)]
pub struct Exchange {
    pub turn: RunId,
    pub time: Timestamp,
    pub asked: String,
    pub reply: Option<String>,
    /// Set once the turn has ended.
    pub outcome: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Trace {
    #[serde(flatten)]
    pub exchange: Exchange,
    /// What is still in memory of that which the reply was made from.
    pub recalled: Vec<Found>,
    pub millis: Option<u64>,
    pub calls: Vec<TracedCall>,
    pub actions: Vec<LedgerEntry>,
}

impl Assistant {
    /// The latest first, without their replies.
    pub async fn latest_turns(&self, person: &Person) -> Result<Vec<Exchange>> {
        let mut messages = self.store.latest_messages(person.id, Millis::default(), LISTED).await?;
        messages.dedup_by_key(|message| message.turn);
        let asked = |it: Message| Exchange {
            turn: it.turn,
            time: it.sent_at.timestamp(),
            asked: it.content.text,
            reply: None,
            outcome: None,
        };
        Ok(messages.into_iter().map(asked).collect())
    }

    /// The end of one that is held through [`crate::Request::Ask`], oldest first.
    pub async fn conversation(&self, person: &Person, name: &str) -> Result<Vec<Exchange>> {
        let history = self.store.history(&terminal::address_for(person, name), RunId(i64::MAX), LISTED).await?;
        let mut exchanges = Vec::new();
        for messages in
            history.chunk_by(|one, other| one.turn == other.turn).filter(|it| it[0].person == Some(person.id))
        {
            exchanges.push(exchange(person, &self.store.run(messages[0].turn).await?, messages));
        }
        Ok(exchanges)
    }

    pub async fn trace(&self, person: &Person, id: RunId) -> Result<Trace> {
        let run = self.store.run(id).await.ok().filter(|run| run.caller == person.id);
        let (run, store) = (run.with_context(|| say!("trace-unknown", id = id))?, &self.store);
        let (messages, millis, calls, actions) = tokio::try_join!(
            store.turn_messages(id),
            store.run_length(id),
            store.model_calls_of(id),
            store.ledger_of(id)
        )?;
        let sources = reply(person, &messages).into_iter().flat_map(|reply| &reply.provenance.sources);
        let chunks =
            Vec::from_iter(sources.filter_map(|source| if let Source::Chunk(id) = source { Some(*id) } else { None }));
        let mut passages = store.passages(&chunks, None, &[]).await?;
        passages.retain(|passage| passage.provenance.audience.admits(&person.alone()));
        let recalled = passages.into_iter().map(|passage| Found::of(passage, 0.0, &self.zone(person))).collect();
        Ok(Trace { exchange: exchange(person, &run, &messages), recalled, millis, calls, actions })
    }
}

fn reply<'a>(person: &Person, messages: &'a [Message]) -> Option<&'a Message> {
    messages.last().filter(|last| last.person.is_none() && last.provenance.audience.admits(&person.alone()))
}

fn exchange(person: &Person, run: &Run, messages: &[Message]) -> Exchange {
    let asked = messages.iter().filter(|message| message.person == Some(person.id));
    Exchange {
        turn: run.id,
        time: run.created_at.timestamp(),
        asked: Vec::from_iter(asked.map(|message| message.content.text.as_str())).join("\n"),
        reply: reply(person, messages).map(|reply| reply.content.text.clone()),
        outcome: run.outcome.clone(),
    }
}
