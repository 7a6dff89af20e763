//! The short prompt that a very small model can follow.

use anyhow::{Context, anyhow};
use tokenizers::Tokenizer;

use crate::Brief;

const SYSTEM: &str = "You are Matins, a helpful assistant. Answer briefly.";
const TASK: &str = "Based on the text, answer the question.";
/// Left to begin its own answer, the model often repeats the question or copies out a passage.
const OPENING: &str = "According to the text,";
/// More than this slows the first word and distracts the model.
const PASSAGE_TOKENS: usize = 400;
const MOST_PASSAGES: usize = 3;
const QUESTION_TOKENS: usize = 256;
/// Spares the tokeniser most of a long paste.
const CHARACTERS_PER_TOKEN: usize = 8;

pub struct Prompt {
    pub tokens: Vec<u32>,
    /// The answer's first words, which the tokens already end with.
    pub opening: &'static str,
    pub passages_read: usize,
}

pub struct Template {
    pub tokenizer: Tokenizer,
    start: u32,
    pub end: u32,
}

impl Template {
    pub fn new(mut tokenizer: Tokenizer) -> anyhow::Result<Self> {
        let marker = |name| tokenizer.token_to_id(name).with_context(|| format!("the tokeniser has no {name}"));
        let (start, end) = (marker("<|im_start|>")?, marker("<|im_end|>")?);
        // Markers are placed by id alone, so text that spells one out stays text.
        tokenizer.set_encode_special_tokens(true);
        Ok(Self { tokenizer, start, end })
    }

    pub fn prompt(&self, brief: &Brief) -> anyhow::Result<Prompt> {
        let mut passages = self.passages(&brief.passages)?;
        // The model heeds most what stands nearest to the question.
        passages.reverse();
        let (question, _) = self.clip(brief.question.trim(), QUESTION_TOKENS)?;
        let (user, opening) = match passages.as_slice() {
            [] => (question.to_owned(), ""),
            passages => (format!("Text:\n{}\n\n{TASK}\nQuestion: {question}", passages.join("\n\n")), OPENING),
        };
        let mut tokens = Vec::new();
        for (role, text) in [("system", SYSTEM), ("user", &user)] {
            tokens.push(self.start);
            tokens.extend(self.encode(&format!("{role}\n{text}"))?);
            tokens.push(self.end);
            tokens.extend(self.encode("\n")?);
        }
        tokens.push(self.start);
        tokens.extend(self.encode(&format!("assistant\n{opening}"))?);
        Ok(Prompt { tokens, opening, passages_read: passages.len() })
    }

    /// The best passage, clipped if need be, and those after it for as long as they fit whole.
    fn passages<'a>(&self, offered: &'a [String]) -> anyhow::Result<Vec<&'a str>> {
        let (mut passages, mut room) = (Vec::new(), PASSAGE_TOKENS);
        for passage in offered.iter().take(MOST_PASSAGES).map(|passage| passage.trim()) {
            let (clipped, tokens) = self.clip(passage, room)?;
            if clipped.len() < passage.len() && !passages.is_empty() {
                break;
            }
            passages.push(clipped);
            room -= tokens;
        }
        Ok(passages)
    }

    /// The start of the text, up to `most` tokens long, and its length in tokens.
    fn clip<'a>(&self, text: &'a str, most: usize) -> anyhow::Result<(&'a str, usize)> {
        let text = &text[..text.floor_char_boundary(most * CHARACTERS_PER_TOKEN)];
        let encoding = self.tokenizer.encode(text, false).map_err(|error| anyhow!(error))?;
        let end = encoding.get_offsets().get(most).map_or(text.len(), |(start, _)| text.floor_char_boundary(*start));
        Ok((&text[..end], encoding.len().min(most)))
    }

    fn encode(&self, text: &str) -> anyhow::Result<Vec<u32>> {
        Ok(self.tokenizer.encode_fast(text, false).map_err(|error| anyhow!(error))?.get_ids().to_vec())
    }
}
