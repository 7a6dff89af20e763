//! What marks a text as holding the thing that is to be forgotten.

use std::collections::HashSet;

use matins_rag::{Chunker, is_code};

/// Words with which people say what to forget, and which are no part of it.
const FILLERS: [&str; 9] = ["forget", "everything", "anything", "said", "told", "know", "please", "mentioned", "stuff"];

#[derive(Clone)]
pub struct Needle {
    chunker: Chunker,
    /// A text with all the words of one of these is about it.
    pub(super) phrases: Vec<Vec<String>>,
    /// A code is also found inside a longer word.
    literal: Option<String>,
    /// A name such as Will, which search takes for a word that says nothing. It is matched exactly.
    name: Option<String>,
    /// Text that was made from what goes, and has one of these words, repeats it.
    pub(super) echoes: HashSet<String>,
}

impl Needle {
    pub(super) fn new(chunker: Chunker, query: &str) -> Self {
        let mut words = chunker.telling_words(query);
        words.retain(|word| !FILLERS.contains(&word.as_str()));
        let literal = Some(query.trim().to_lowercase()).filter(|query| is_code(query));
        let echoes = words.iter().cloned().collect();
        let is_name = words.is_empty()
            && query.trim().len() > 1
            && query.trim().starts_with(char::is_uppercase)
            && query.trim().chars().all(char::is_alphabetic);
        Self {
            chunker,
            name: is_name.then(|| query.trim().to_owned()),
            phrases: Some(words).filter(|words| !words.is_empty()).into_iter().collect(),
            literal,
            echoes,
        }
    }

    /// A code in a fact that goes, such as a phone number, gives the fact away wherever it stands.
    pub(super) fn add_fact(&mut self, text: &str, names: &HashSet<String>) {
        let is_year = |word: &str| word.parse().is_ok_and(|year: u16| (1900..2100).contains(&year));
        let is_date = |word: &str| word.get(..4).is_some_and(is_year) && word.bytes().all(|byte| byte.is_ascii_digit());
        let is_measure = |word: &str| word.len() < 6 && word.ends_with(char::is_alphabetic) || word.ends_with("00");
        let words = self.chunker.telling_words(text);
        let codes = words.iter().filter(|word| is_code(word) && !is_date(word) && !is_measure(word));
        self.phrases.extend(codes.map(|code| vec![code.clone()]));
        self.echoes.extend(
            words
                .into_iter()
                .filter(|word| !names.contains(word) && !word.chars().all(|it| it.is_ascii_digit()) || is_code(word)),
        );
    }

    /// For a fact that was not found by its words: any text that has them all says the same.
    pub(super) fn add_restatement(&mut self, text: &str, names: &HashSet<String>) {
        self.phrases.extend(
            Some(self.chunker.telling_words(text).into_iter().filter(|word| !names.contains(word)).collect::<Vec<_>>())
                .filter(|words| !words.is_empty()),
        );
    }

    pub(super) fn add_message(&mut self, text: &str, names: &HashSet<String>) {
        self.echoes.extend(self.chunker.marks(text).into_iter().filter(|word| !names.contains(word)));
    }

    /// What a scan of raw text has to look for.
    pub(super) fn scans(&self) -> Vec<&str> {
        let longest = self.phrases.iter().filter_map(|words| words.iter().max_by_key(|word| word.len()));
        longest.chain(&self.literal).chain(&self.name).map(String::as_str).collect()
    }

    pub fn is_in(&self, text: &str) -> bool {
        let stems = self.chunker.stems(text);
        self.phrases.iter().any(|words| words.iter().all(|word| stems.contains(&self.chunker.stem(word))))
            || self
                .name
                .as_ref()
                .is_some_and(|name| text.split(|it: char| !it.is_alphanumeric()).any(|word| word == name))
            || self.literal.as_ref().is_some_and(|literal| text.to_lowercase().contains(literal))
    }

    pub(super) fn is_echoed_in(&self, text: &str) -> bool {
        let stems = self.chunker.stems(text);
        self.echoes.iter().any(|word| stems.contains(&self.chunker.stem(word))) || self.is_in(text)
    }

    /// The same, for text that is stored as JSON.
    pub fn is_in_json(&self, json: &str) -> bool {
        self.is_in(&json.replace("\\n", " ").replace("\\t", " "))
    }
}
