//! Splits a word into pieces of the vocabulary, by the WordPiece or the Unigram rule.
//!
//! The library's own models allocate for every piece, which for a multilingual one comes to hundreds of megabytes.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use tokenizers::models::TrainerWrapper;
use tokenizers::models::unigram::UnigramTrainer;
use tokenizers::models::wordpiece::WordPieceTrainer;
use tokenizers::{Model, Token};

use crate::vocabulary::Vocabulary;

/// How far below the worst piece SentencePiece scores an unknown character.
const UNKNOWN_PENALTY: f64 = 10.0;

#[derive(Deserialize)]
#[serde(try_from = "Stored")]
pub struct Pieces {
    vocabulary: Vocabulary,
    unknown: u32,
    rule: Rule,
}

enum Rule {
    WordPiece { continuation: String, longest_word: usize },
    Unigram { unknown_score: f64, longest_piece: usize },
}

/// The `model` of a `tokenizer.json`.
#[derive(Deserialize)]
struct Stored {
    r#type: Option<String>,
    vocab: Vocabulary,
    unk_token: Option<String>,
    continuing_subword_prefix: Option<String>,
    max_input_chars_per_word: Option<usize>,
    unk_id: Option<u32>,
    #[serde(default)]
    byte_fallback: bool,
}

impl TryFrom<Stored> for Pieces {
    type Error = anyhow::Error;

    fn try_from(stored: Stored) -> Result<Self> {
        let vocabulary = stored.vocab;
        ensure!(!stored.byte_fallback, "byte_fallback is not supported");
        // Older files do not name their type.
        let implied = if vocabulary.scores.is_empty() { "WordPiece" } else { "Unigram" };
        let (unknown, rule) = match stored.r#type.as_deref().unwrap_or(implied) {
            "WordPiece" => (
                stored.unk_token.and_then(|token| vocabulary.id(&token)),
                Rule::WordPiece {
                    continuation: stored.continuing_subword_prefix.context("it has no continuing_subword_prefix")?,
                    longest_word: stored.max_input_chars_per_word.context("it has no max_input_chars_per_word")?,
                },
            ),
            "Unigram" => (
                stored.unk_id.filter(|&id| (id as usize) < vocabulary.scores.len()),
                Rule::Unigram {
                    unknown_score: vocabulary.scores.iter().copied().fold(f64::INFINITY, f64::min) - UNKNOWN_PENALTY,
                    longest_piece: vocabulary.pieces().map(|(piece, _)| piece.chars().count()).fold(1, usize::max),
                },
            ),
            other => bail!("it is a {other} tokenizer, and only WordPiece and Unigram are supported"),
        };
        Ok(Self { unknown: unknown.context("its vocabulary has no piece for unknown words")?, vocabulary, rule })
    }
}

/// A piece's id and the bytes of the word that it covers.
type Span = (u32, Range<usize>);

/// The last piece of the best split of a word up to some byte.
#[derive(Clone, Copy)]
struct Step {
    start: usize,
    id: u32,
    total: f64,
}

impl Pieces {
    /// Takes the longest piece again and again. `None` if that does not use up the word.
    fn longest_first(&self, word: &str, continuation: &str) -> Option<Vec<Span>> {
        let (mut spans, mut start, mut piece) = (Vec::new(), 0, String::new());
        while start < word.len() {
            piece.clear();
            piece.extend([if start == 0 { "" } else { continuation }, &word[start..]]);
            let mut end = word.len();
            let id = loop {
                if let Some(id) = self.vocabulary.id(&piece) {
                    break id;
                }
                end -= piece.pop()?.len_utf8();
                if end == start {
                    return None;
                }
            };
            spans.push((id, start..end));
            start = end;
        }
        Some(spans)
    }

    /// Finds the pieces whose scores sum highest.
    fn most_likely(&self, word: &str, unknown_score: f64, longest_piece: usize) -> Vec<Span> {
        let mut best: Vec<Option<Step>> = vec![None; word.len() + 1];
        for (start, _) in word.char_indices() {
            let before = best[start].map_or(0.0, |step| step.total);
            for (offset, last) in word[start..].char_indices().take(longest_piece) {
                let end = start + offset + last.len_utf8();
                let (id, score) = match self.vocabulary.id(&word[start..end]) {
                    Some(id) => (id, self.vocabulary.scores[id as usize]),
                    None if offset == 0 => (self.unknown, unknown_score),
                    None => continue,
                };
                if best[end].is_none_or(|step| before + score > step.total) {
                    best[end] = Some(Step { start, id, total: before + score });
                }
            }
        }
        let (mut spans, mut end) = (Vec::<Span>::new(), word.len());
        while let Some(Step { start, id, .. }) = best[end] {
            match spans.last_mut() {
                // A run of unknown characters is one token.
                Some((next, bytes)) if id == self.unknown && *next == id => bytes.start = start,
                _ => spans.push((id, start..end)),
            }
            end = start;
        }
        spans.reverse();
        spans
    }
}

impl Model for Pieces {
    type Trainer = TrainerWrapper;

    fn tokenize(&self, word: &str) -> tokenizers::Result<Vec<Token>> {
        let spans = match &self.rule {
            Rule::WordPiece { continuation, longest_word } => (word.chars().count() <= *longest_word)
                .then(|| self.longest_first(word, continuation))
                .flatten()
                .unwrap_or_else(|| vec![(self.unknown, 0..word.len())]),
            Rule::Unigram { unknown_score, longest_piece } => self.most_likely(word, *unknown_score, *longest_piece),
        };
        // Only ids are read from here on, so the pieces are not spelt out.
        Ok(spans.into_iter().map(|(id, bytes)| Token::new(id, String::new(), (bytes.start, bytes.end))).collect())
    }

    fn token_to_id(&self, token: &str) -> Option<u32> {
        self.vocabulary.id(token)
    }

    fn id_to_token(&self, id: u32) -> Option<String> {
        self.vocabulary.pieces().find(|&(_, other)| other == id).map(|(piece, _)| piece.into())
    }

    fn get_vocab(&self) -> HashMap<String, u32> {
        self.vocabulary.pieces().map(|(piece, id)| (piece.into(), id)).collect()
    }

    fn get_vocab_size(&self) -> usize {
        self.vocabulary.pieces().len()
    }

    fn save(&self, _: &Path, _: Option<&str>) -> tokenizers::Result<Vec<PathBuf>> {
        Err("this vocabulary is read-only".into())
    }

    fn get_trainer(&self) -> TrainerWrapper {
        match self.rule {
            Rule::WordPiece { .. } => WordPieceTrainer::default().into(),
            Rule::Unigram { .. } => UnigramTrainer::default().into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use tokenizers::ModelWrapper;

    use super::*;

    fn words(seed: u64, letters: &[char], longest: usize) -> impl Iterator<Item = String> {
        let mut rng = fastrand::Rng::with_seed(seed);
        std::iter::repeat_with(move || {
            (0..rng.usize(1..=longest)).map(|_| letters[rng.usize(..letters.len())]).collect()
        })
    }

    fn pieces() -> impl Iterator<Item = (String, u32)> {
        words(1, &['a', 'b', 'é', '语'], 3).zip(1..60)
    }

    fn assert_splits_as_the_library_does(model: Value) {
        let ours: Pieces = serde_json::from_str(&model.to_string()).unwrap();
        let library: ModelWrapper = serde_json::from_str(&model.to_string()).unwrap();
        let ids = |tokens: Vec<Token>| Vec::from_iter(tokens.iter().map(|token| (token.id, token.offsets)));
        for word in words(2, &['a', 'b', 'é', '语', '🙂'], 8).take(500).chain([String::new()]) {
            assert_eq!(ids(ours.tokenize(&word).unwrap()), ids(library.tokenize(&word).unwrap()), "{word}");
        }
    }

    #[test]
    fn word_piece() {
        let marked = pieces().map(|(piece, id)| (if id % 2 == 0 { format!("##{piece}") } else { piece }, id));
        let vocab: HashMap<_, _> = marked.chain([("?".into(), 0)]).collect();
        assert_splits_as_the_library_does(json!({
            "type": "WordPiece", "vocab": vocab, "unk_token": "?",
            "continuing_subword_prefix": "##", "max_input_chars_per_word": 6,
        }));
    }

    #[test]
    fn unigram() {
        let mut vocab = vec![("?".to_owned(), 0.0)];
        vocab.extend(pieces().map(|(piece, id)| (piece, -1.0 - f64::from(id % 7))));
        assert_splits_as_the_library_does(json!({"type": "Unigram", "vocab": vocab, "unk_id": 0}));
    }
}
