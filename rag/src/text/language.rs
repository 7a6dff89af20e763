//! The languages that have a stemmer, and which of them a text is in.

use std::collections::HashMap;
use std::sync::LazyLock;

use frostem::Algorithm;

use super::terms::fold;

/// Those in Latin script. The others are told apart by their script, word by word.
const LATIN: [(&str, Algorithm); 14] = [
    ("en", Algorithm::English),
    ("da", Algorithm::Danish),
    ("de", Algorithm::German),
    ("es", Algorithm::Spanish),
    ("fi", Algorithm::Finnish),
    ("fr", Algorithm::French),
    ("hu", Algorithm::Hungarian),
    ("it", Algorithm::Italian),
    ("nl", Algorithm::Dutch),
    ("no", Algorithm::Norwegian),
    ("pt", Algorithm::Portuguese),
    ("ro", Algorithm::Romanian),
    ("sv", Algorithm::Swedish),
    ("tr", Algorithm::Turkish),
];
const OTHER_SCRIPTS: [&str; 3] = ["ru", "el", "ar"];
/// Every language's bit is set for a word in a script of its own.
const ALL: u16 = u16::MAX;

/// Each function word, with a bit for each language that has it.
static FUNCTION_WORDS: LazyLock<HashMap<String, u16>> = LazyLock::new(|| {
    let latin = LATIN.iter().enumerate().map(|(at, (code, _))| (*code, 1 << at));
    let mut words = HashMap::new();
    for (code, bit) in latin.chain(OTHER_SCRIPTS.map(|code| (code, ALL))) {
        for word in stop_words::lookup(code).unwrap_or_default() {
            *words.entry(fold(word)).or_default() |= bit;
        }
    }
    words
});

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Language(usize);

impl Language {
    pub(crate) const ENGLISH: Self = Self(0);

    /// English for any other: its words turn up in every language's texts.
    pub(crate) fn of_code(code: &str) -> Self {
        let code = if matches!(code, "nb" | "nn") { "no" } else { code };
        Self(LATIN.iter().position(|(known, _)| *known == code).unwrap_or_default())
    }

    /// By its function words, and `usual` unless another language clearly has more of them. The words are folded.
    pub(crate) fn of_words<'a>(words: impl Iterator<Item = &'a str>, usual: Self) -> Self {
        let mut hits = [0usize; LATIN.len()];
        for bits in
            words.filter(|word| word.len() > 1).filter_map(|word| FUNCTION_WORDS.get(word)).filter(|bits| **bits != ALL)
        {
            hits.iter_mut().enumerate().for_each(|(at, hits)| *hits += usize::from(bits >> at & 1));
        }
        let best = (0..LATIN.len()).rev().max_by_key(|at| hits[*at]).unwrap_or_default();
        if hits[best] >= hits[usual.0] + 2 { Self(best) } else { usual }
    }

    pub(crate) fn code(self) -> &'static str {
        LATIN[self.0].0
    }

    pub(crate) fn is_function_word(self, word: &str) -> bool {
        FUNCTION_WORDS.get(word).is_some_and(|bits| bits >> self.0 & 1 == 1)
    }

    pub(crate) fn stemmer_for(self, word: &str) -> Option<Algorithm> {
        match word.chars().next()? {
            'a'..='z' => Some(LATIN[self.0].1),
            '\u{0370}'..='\u{03FF}' => Some(Algorithm::Greek),
            '\u{0400}'..='\u{04FF}' => Some(Algorithm::Russian),
            '\u{0600}'..='\u{06FF}' => Some(Algorithm::Arabic),
            '\u{0B80}'..='\u{0BFF}' => Some(Algorithm::Tamil),
            _ => None,
        }
    }
}
