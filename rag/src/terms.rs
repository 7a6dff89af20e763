//! The words that keyword search matches on. SQLite stems them and folds their accents.

use std::collections::HashSet;
use std::sync::LazyLock;

/// More than this, and a long paste would match everything, slowly.
const MAX_QUERY_TERMS: usize = 32;

static STOP_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("stop_words.txt").split_whitespace().collect());

/// Scripts written without spaces, or with particles attached, become overlapping pairs of characters.
pub(crate) fn terms(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.to_lowercase().chars().collect();
    let class = |character: &char| character.is_alphanumeric().then(|| is_unspaced(*character));
    let mut terms = Vec::new();
    for run in characters.chunk_by(|a, b| class(a) == class(b)) {
        match class(&run[0]) {
            Some(true) if run.len() > 1 => terms.extend(run.windows(2).map(String::from_iter)),
            Some(_) => terms.push(String::from_iter(run)),
            None => {}
        }
    }
    terms
}

/// The distinct terms that say something.
pub(crate) fn query_terms(query: &str) -> Vec<String> {
    let mut seen = HashSet::new();
    terms(query)
        .into_iter()
        .filter(|term| !STOP_WORDS.contains(term.as_str()) && seen.insert(term.clone()))
        .take(MAX_QUERY_TERMS)
        .collect()
}

/// Thai and Lao, kana, Han and Hangul.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{0E00}'..='\u{0EFF}' | '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}')
}
