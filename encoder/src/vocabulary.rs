//! A tokenizer's pieces, in a few flat arrays.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

const VACANT: u32 = u32::MAX;

#[derive(Default)]
pub struct Vocabulary {
    /// Every piece, end to end.
    text: String,
    entries: Vec<Entry>,
    /// A hash table of indices into `entries`, with linear probing and at most half full.
    slots: Vec<u32>,
    hasher: RandomState,
    /// By id. Only a Unigram vocabulary has them.
    pub scores: Vec<f64>,
}

struct Entry {
    span: Range<u32>,
    id: u32,
}

impl Vocabulary {
    pub fn pieces(&self) -> impl ExactSizeIterator<Item = (&str, u32)> {
        self.entries.iter().map(|entry| (self.piece(entry), entry.id))
    }

    pub fn id(&self, piece: &str) -> Option<u32> {
        self.entry(self.slot(piece)).map(|entry| entry.id)
    }

    fn piece(&self, entry: &Entry) -> &str {
        &self.text[entry.span.start as usize..entry.span.end as usize]
    }

    fn entry(&self, slot: usize) -> Option<&Entry> {
        self.entries.get(self.slots[slot] as usize)
    }

    /// The slot that holds `piece`, or the vacant one where it belongs.
    fn slot(&self, piece: &str) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = self.hasher.hash_one(piece) as usize & mask;
        while self.entry(slot).is_some_and(|entry| self.piece(entry) != piece) {
            slot = (slot + 1) & mask;
        }
        slot
    }

    fn push<E: Error>(&mut self, piece: &str, id: u32) -> Result<(), E> {
        let start = self.text.len() as u32;
        self.text.push_str(piece);
        let end = u32::try_from(self.text.len()).map_err(|_| E::custom("the vocabulary is too large"))?;
        self.entries.push(Entry { span: start..end, id });
        Ok(())
    }

    fn indexed(mut self) -> Self {
        self.slots = vec![VACANT; (2 * self.entries.len()).next_power_of_two()];
        for (index, entry) in (0..).zip(&self.entries) {
            let slot = self.slot(self.piece(entry));
            self.slots[slot] = index;
        }
        self
    }
}

impl<'de> Deserialize<'de> for Vocabulary {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default()).map(Self::indexed)
    }
}

/// Takes the pieces one at a time, so that no string is kept for each.
impl<'de> Visitor<'de> for Vocabulary {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("pieces with their ids or their scores")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut pieces: A) -> Result<Self, A::Error> {
        while let Some((piece, id)) = pieces.next_entry::<String, u32>()? {
            self.push(&piece, id)?;
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut pieces: A) -> Result<Self, A::Error> {
        while let Some((piece, score)) = pieces.next_element::<(String, f64)>()? {
            self.push(&piece, self.scores.len() as u32)?;
            self.scores.push(score);
        }
        Ok(self)
    }
}
