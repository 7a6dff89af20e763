//! Who may read a text, where it came from, and what it was made of.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sqlx::query::{Query, QueryScalar};
use sqlx::sqlite::{Sqlite, SqliteArguments};
use sqlx::types::Json;

use crate::{ChunkId, MessageId, PersonId};

const EVERYONE: &str = "everyone";

/// A set of readers. Its stored form is canonical: sorted, and separated by spaces.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, sqlx::Type)]
#[sqlx(transparent)]
pub struct Audience(String);

impl Audience {
    pub fn person(person: PersonId) -> Self {
        Self(format!("person:{person}"))
    }

    /// For what its owner has shared: it may be used wherever Matins answers.
    pub fn everyone() -> Self {
        Self(EVERYONE.to_owned())
    }

    /// Adds whoever can see a channel whose people are not all known.
    pub fn with_channel(&self, channel: u64) -> Self {
        let channel = format!("channel:{channel}");
        Self::of(self.readers().chain([channel.as_str()]))
    }

    /// Whether text with this audience may be shown to all of `readers`.
    pub fn admits(&self, readers: &Self) -> bool {
        readers.readers().all(|reader| self.has(reader))
    }

    pub fn intersection(&self, other: &Self) -> Self {
        Self::of(self.readers().chain(other.readers()).filter(|reader| self.has(reader) && other.has(reader)))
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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Message(MessageId),
    Chunk(ChunkId),
    Note(i64),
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

    /// Records that this text was made from another: it keeps only the readers that they share.
    pub fn derive_from(&mut self, source: Source, other: &Self) {
        self.audience = self.audience.intersection(&other.audience);
        self.origin = self.origin.max(other.origin);
        self.sources.insert(source);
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

    #[test]
    fn derived_text_reaches_exactly_those_who_may_read_all_its_sources() {
        let audience = |channels: u64| {
            // Channels 1, 11 and 111 would be confused by a comparison of prefixes.
            let ids = [1, 11, 111].into_iter().enumerate().filter(|(bit, _)| channels >> bit & 1 == 1);
            ids.fold(Audience::person(PersonId::OWNER), |audience, (_, id)| audience.with_channel(id))
        };
        for (first, second, readers) in (0..512).map(|n| (n & 7, n >> 3 & 7, n >> 6)) {
            let mut derived = Provenance::household(audience(first));
            derived.derive_from(Source::Note(1), &Provenance::household(audience(second)));
            assert_eq!(derived.audience.admits(&audience(readers)), readers & first & second == readers);
        }
    }
}
