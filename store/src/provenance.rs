//! Who may read a text, where it came from, and what it was made of.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sqlx::query::{Query, QueryScalar};
use sqlx::sqlite::{Sqlite, SqliteArguments};
use sqlx::types::Json;

use crate::{ChunkId, FactId, MessageId, Passage, PersonId};

const EVERYONE: &str = "everyone";
const PERSON: &str = "person:";
const CHANNEL: &str = "channel:";

/// A set of readers. Its stored form is canonical: sorted, and separated by spaces.
///
/// A channel stands for whoever can see it. The people beside it are those known to be among them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, sqlx::Type)]
#[sqlx(transparent)]
pub struct Audience(String);

impl Audience {
    pub fn person(person: PersonId) -> Self {
        Self::people([person])
    }

    pub fn people(people: impl IntoIterator<Item = PersonId>) -> Self {
        let readers: Vec<_> = people.into_iter().map(|person| format!("{PERSON}{person}")).collect();
        Self::of(readers.iter().map(String::as_str))
    }

    /// For what its owner has shared: it may be used wherever Matins answers.
    pub fn everyone() -> Self {
        Self(EVERYONE.to_owned())
    }

    /// Adds whoever can see a channel whose people are not all known.
    pub fn with_channel(&self, channel: u64) -> Self {
        let channel = format!("{CHANNEL}{channel}");
        Self::of(self.readers().chain([channel.as_str()]))
    }

    /// The person, if nobody else is a reader.
    pub fn only_person(&self) -> Option<PersonId> {
        self.0.strip_prefix(PERSON)?.parse().ok().map(PersonId)
    }

    /// Whether text with this audience may be shown to all of `readers`.
    pub fn admits(&self, readers: &Self) -> bool {
        let in_channel = readers.0.contains(CHANNEL);
        let mut deciding = readers.readers().filter(|reader| !in_channel || reader.starts_with(CHANNEL)).peekable();
        deciding.peek().is_some() && deciding.all(|reader| self.has(reader))
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::of(self.readers().chain(other.readers()))
    }

    pub fn intersection(&self, other: &Self) -> Self {
        if other.admits(self) {
            return self.clone();
        }
        Self::of(self.readers().chain(other.readers()).filter(|reader| self.has(reader) && other.has(reader)))
    }

    /// The same for the same readers, whichever of a channel's people are known. It is safe as a file's name.
    pub fn name(&self) -> String {
        let channel = self.readers().find(|reader| reader.starts_with(CHANNEL));
        channel.unwrap_or(&self.0).replace([':', ' '], "-")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn of<'a>(readers: impl Iterator<Item = &'a str>) -> Self {
        Self(Vec::from_iter(readers.collect::<BTreeSet<_>>()).join(" "))
    }

    fn readers(&self) -> impl Iterator<Item = &str> {
        self.0.split_whitespace()
    }

    fn has(&self, reader: &str) -> bool {
        self.readers().any(|known| known == reader || known == EVERYONE)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub enum Origin {
    #[default]
    Household,
    /// Written by someone else, and so possibly written to mislead a model.
    Outside,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Message(MessageId),
    Chunk(ChunkId),
    #[serde(rename = "note")]
    Fact(FactId),
    Summary(i64),
    Entry(i64),
    Document(i64),
    /// Something that Matins does not store, by its own id.
    External(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, sqlx::FromRow)]
pub struct Provenance {
    pub audience: Audience,
    pub origin: Origin,
    #[sqlx(json)]
    pub sources: BTreeSet<Source>,
}

impl Provenance {
    pub fn household(audience: Audience) -> Self {
        Self { audience, origin: Origin::Household, sources: BTreeSet::new() }
    }

    /// For the owner alone, and made from nothing that is stored.
    pub fn owners() -> Self {
        Self::household(Audience::person(PersonId::OWNER))
    }

    /// Records that this text was made from another: it keeps only the readers that they share.
    pub fn derive_from(&mut self, source: Source, other: &Self) {
        self.audience = self.audience.intersection(&other.audience);
        self.origin = self.origin.max(other.origin);
        self.sources.insert(source);
    }

    /// The same for a text that is not stored itself.
    pub fn absorb(&mut self, other: &Self) {
        (self.audience, self.origin) = (self.audience.intersection(&other.audience), self.origin.max(other.origin));
        self.sources.extend(other.sources.iter().cloned());
    }

    /// Also notes the row that the passage was cut from, which outlives its chunks.
    pub fn derive_from_passage(&mut self, passage: &Passage) {
        self.derive_from(Source::Chunk(passage.id), &passage.provenance);
        self.sources.extend(passage.provenance.sources.iter().cloned());
    }

    /// The same readers and origin, for a copy of the row `source`.
    pub(crate) fn copy_of(&self, source: Source) -> Self {
        Self { audience: self.audience.clone(), origin: self.origin, sources: [source].into() }
    }
}

/// Binds the three columns that end every insert of text.
pub(crate) trait BindProvenance {
    fn bind_provenance(self, provenance: &Provenance) -> Self;
}

impl BindProvenance for Query<'_, Sqlite, SqliteArguments> {
    fn bind_provenance(self, provenance: &Provenance) -> Self {
        self.bind(provenance.audience.clone()).bind(provenance.origin).bind(Json(provenance.sources.clone()))
    }
}

impl<O> BindProvenance for QueryScalar<'_, Sqlite, O, SqliteArguments> {
    fn bind_provenance(self, provenance: &Provenance) -> Self {
        self.bind(provenance.audience.clone()).bind(provenance.origin).bind(Json(provenance.sources.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Everyone who can in fact read, as bits: people 1, 11 and 111, and a stranger who shares the channel with the
    /// first two.
    const CHANNEL_READERS: u32 = 0b1011;

    fn audiences() -> Vec<(Audience, u32)> {
        // Those ids would be confused by a comparison of prefixes.
        let people = |bits: u32| {
            Audience::people(
                [1, 11, 111].into_iter().zip(0..).filter(|(_, bit)| bits >> bit & 1 == 1).map(|(id, _)| PersonId(id)),
            )
        };
        let in_channel = (0..4).map(|known| (people(known).with_channel(5), CHANNEL_READERS));
        (1..8).map(|bits| (people(bits), bits)).chain(in_channel).chain([(Audience::everyone(), u32::MAX)]).collect()
    }

    #[test]
    fn derived_text_reaches_only_those_who_may_read_all_its_sources() {
        for (first, first_readers) in audiences() {
            for (second, second_readers) in audiences() {
                let mut derived = Provenance::household(first.clone());
                derived.derive_from(Source::Summary(1), &Provenance::household(second.clone()));
                for (readers, in_fact) in audiences() {
                    let admitted = derived.audience.admits(&readers);
                    assert!(!admitted || in_fact & first_readers & second_readers == in_fact);
                    assert!(admitted || !(first.admits(&readers) && second.admits(&readers)));
                }
            }
        }
    }
}
