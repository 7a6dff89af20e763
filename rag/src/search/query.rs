//! What a query asks: its words, the people whom it names, and the time that it is about.

use std::collections::HashSet;

use anyhow::Result;
use jiff::ZonedDateTime;
use matins_store::Store;

use super::keywords::any_of;
use super::when::When;
use crate::text::language::Language;
use crate::text::terms::{author_term, hash, words};

/// The embedder reads no further, and neither do the keywords.
const LONGEST: usize = 2000;
/// More than this, and a long paste would match everything, slowly.
const MAX_WORDS: usize = 64;

/// With these, "what did Ada say yesterday?" still asks only who and when.
const WORDS_FOR_TALKING: [&str; 20] = [
    "say",
    "said",
    "tell",
    "told",
    "talk",
    "talked",
    "talking",
    "discuss",
    "discussed",
    "write",
    "wrote",
    "mention",
    "mentioned",
    "ask",
    "asked",
    "message",
    "messages",
    "happen",
    "happened",
    "conversation",
];

pub(super) struct Query<'a> {
    pub text: &'a str,
    /// Distinct, and without function words unless there are no others.
    pub words: Vec<Word>,
    /// The hashes of the author terms that it names.
    pub authors: Vec<u32>,
    /// People rarely say their own name, so in a search of what they said it only misleads the embedder.
    pub without_authors: Option<String>,
    pub when: Option<When>,
    /// It has no subject: any message of that author or time answers it.
    pub is_only_circumstances: bool,
    /// Matches the messages of the authors whom it names.
    pub by_authors: Option<String>,
    pub is_english: bool,
}

pub(super) struct Word {
    pub folded: String,
    /// It says who or when, which a message shows by its author and time and not in its text.
    pub is_circumstance: bool,
}

impl<'a> Query<'a> {
    pub(super) async fn read(store: &Store, text: &'a str, usual: Language, now: &ZonedDateTime) -> Result<Self> {
        let text = &text[..text.floor_char_boundary(LONGEST)];
        let all = words(text);
        let language = Language::of_words(all.iter().map(String::as_str), usual);
        let says_something = all.iter().any(|word| !language.is_function_word(word));
        let mut seen = HashSet::new();
        let kept: Vec<_> = all
            .into_iter()
            .filter(|word| !(says_something && language.is_function_word(word)) && seen.insert(word.clone()))
            .take(MAX_WORDS)
            .collect();

        let terms: Vec<_> = kept.iter().map(|word| quoted_author(word)).collect();
        let counts = store.count_matches(&terms, 1).await?;
        let authors: Vec<_> =
            kept.iter().zip(counts).filter(|(_, (count, _))| *count > 0).map(|(word, _)| word.clone()).collect();
        let is_author = |token: &&str| words(token).first().is_some_and(|word| authors.contains(word));
        let rest = text.split_whitespace().filter(|token| !is_author(token)).collect::<Vec<_>>().join(" ");

        let when = When::find(text, now);
        let dated = when.as_ref().map(|when| words(&when.phrase)).unwrap_or_default();
        let (letters, foreign) = text
            .chars()
            .filter(|character| character.is_alphabetic())
            .fold((0, 0), |(all, foreign), letter| (all + 1, foreign + usize::from(!letter.is_ascii())));
        Ok(Self {
            text,
            is_only_circumstances: kept.iter().all(|word| {
                authors.contains(word) || dated.contains(word) || WORDS_FOR_TALKING.contains(&word.as_str())
            }),
            by_authors: (!authors.is_empty()).then(|| any_of(authors.iter().map(|word| quoted_author(word)))),
            words: kept
                .into_iter()
                .map(|folded| Word { is_circumstance: authors.contains(&folded) || dated.contains(&folded), folded })
                .collect(),
            without_authors: Some(rest).filter(|rest| !authors.is_empty() && !rest.is_empty()),
            authors: authors.iter().map(|word| hash(&author_term(word))).collect(),
            when,
            is_english: language == Language::ENGLISH && 4 * foreign <= letters,
        })
    }
}

fn quoted_author(word: &str) -> String {
    format!("\"{}\"", author_term(word))
}
