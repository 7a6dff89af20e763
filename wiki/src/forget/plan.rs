//! All that one act of forgetting removes, and what it has to leave.

use std::collections::{BTreeSet, HashSet};

use matins_store::{Audience, Fact, Message, Passage, Provenance, Source};

use super::Needle;

pub struct Plan {
    pub needle: Needle,
    pub facts: Vec<Fact>,
    /// The person's own.
    pub messages: Vec<Message>,
    /// Matins', to anyone.
    pub replies: Vec<Message>,
    pub imported: Vec<Passage>,
    /// Other people's messages that hold it only in what they quote.
    pub quoting: Vec<Message>,
    /// What the person can see of it and cannot have removed: indexed files, and a count of what others said.
    pub files: BTreeSet<String>,
    pub by_others: usize,
    /// Words of the facts that go which other text of the person's still has, the rarest first.
    pub lingering: Vec<String>,
    /// It is somewhere that is not listed above, such as a page's title or an earlier version of it.
    pub is_elsewhere: bool,
    /// All of the above that goes, as other text would name it.
    pub sources: HashSet<Source>,
}

impl Plan {
    /// With no words to look for.
    pub(super) fn of_sources(chunker: matins_rag::Chunker, sources: HashSet<Source>) -> Self {
        let (facts, messages, replies, imported, quoting, files, lingering) = Default::default();
        let needle = Needle::new(chunker, "");
        Self {
            needle,
            facts,
            messages,
            replies,
            imported,
            quoting,
            files,
            by_others: 0,
            lingering,
            is_elsewhere: false,
            sources,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.facts.is_empty()
            && self.messages.is_empty()
            && self.replies.is_empty()
            && self.imported.is_empty()
            && !self.is_elsewhere
    }

    /// Whether Matins' own text holds the thing: it has its words, or it was made from what goes and repeats some of
    /// that.
    pub fn reaches(&self, text: &str, provenance: &Provenance, asker: &Audience) -> bool {
        let is_derived = provenance.sources.iter().any(|source| self.sources.contains(source));
        if is_derived {
            self.needle.is_echoed_in(text)
        } else {
            provenance.audience.admits(asker) && self.needle.is_in(text)
        }
    }
}
