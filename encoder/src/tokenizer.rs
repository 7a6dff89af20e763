//! Turns a text, or a query and a passage, into tokens that fit the model.

use std::path::Path;

use anyhow::{Error, Result, bail, ensure};
use tokenizers::{
    DecoderWrapper, Encoding, NormalizerWrapper, PostProcessor, PostProcessorWrapper, PreTokenizerWrapper,
    TokenizerImpl, TruncationDirection,
};

use crate::pieces::Pieces;

pub struct Token {
    pub id: usize,
    /// 0 in a lone text or a query, and usually 1 in a passage.
    pub segment: usize,
}

pub type Tokens = Vec<Token>;

type Pipeline = TokenizerImpl<Pieces, NormalizerWrapper, PreTokenizerWrapper, PostProcessorWrapper, DecoderWrapper>;

pub struct Tokenizer {
    pipeline: Pipeline,
    special_tokens: PostProcessorWrapper,
}

impl Tokenizer {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&std::fs::read_to_string(path)?)
    }

    fn parse(json: &str) -> Result<Self> {
        // The library panics on some damaged normalisers.
        let Ok(pipeline) = std::panic::catch_unwind(|| serde_json::from_str::<Pipeline>(json)) else {
            bail!("it is damaged");
        };
        let mut pipeline = pipeline?;
        pipeline.with_padding(None).with_truncation(None).map_err(Error::from_boxed)?;
        // Special tokens also ensure that no text is empty.
        let Some(special_tokens) = pipeline.get_post_processor().filter(|adds| adds.added_tokens(false) > 0).cloned()
        else {
            bail!("it adds no special tokens, so it is not a BERT model's");
        };
        pipeline.with_post_processor(None::<PostProcessorWrapper>);
        Ok(Self { pipeline, special_tokens })
    }

    fn split(&self, text: &str) -> Result<Encoding> {
        self.pipeline.encode_fast(text, false).map_err(Error::from_boxed)
    }

    pub fn template(&self, query: Option<&str>, max_tokens: usize) -> Result<Template<'_>> {
        let special = self.special_tokens.added_tokens(query.is_some());
        ensure!(max_tokens > special, "a limit of {max_tokens} tokens leaves no room for text");
        let mut room = max_tokens - special;
        let mut query = query.map(|query| self.split(query)).transpose()?;
        if let Some(query) = &mut query {
            if query.len() >= room {
                cut(query, room / 2);
            }
            room -= query.len();
        }
        Ok(Template { tokenizer: self, query, room })
    }
}

/// What surrounds each text of one call: the special tokens and perhaps a query.
pub struct Template<'a> {
    tokenizer: &'a Tokenizer,
    query: Option<Encoding>,
    room: usize,
}

impl Template<'_> {
    pub fn fill(&self, text: &str) -> Result<Tokens> {
        let mut text = self.tokenizer.split(text)?;
        cut(&mut text, self.room);
        let (first, second) = match self.query.clone() {
            Some(query) => (query, Some(text)),
            None => (text, None),
        };
        let whole = self.tokenizer.special_tokens.process(first, second, true).map_err(Error::from_boxed)?;
        let tokens = whole.get_ids().iter().zip(whole.get_type_ids());
        Ok(tokens.map(|(&id, &segment)| Token { id: id as usize, segment: segment as usize }).collect())
    }
}

fn cut(tokens: &mut Encoding, length: usize) {
    tokens.truncate(length, 0, TruncationDirection::Right);
    tokens.take_overflowing();
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(query: Option<&str>, text: &str, max_tokens: usize) -> Result<Vec<(usize, usize)>> {
        let tokenizer = Tokenizer::parse(
            r###"{"pre_tokenizer": {"type": "Whitespace"},
                "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
                "model": {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
                    "vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "q": 3, "p": 4}}}"###,
        )?;
        let tokens = tokenizer.template(query, max_tokens)?.fill(text)?;
        Ok(tokens.iter().map(|token| (token.id, token.segment)).collect())
    }

    #[test]
    fn a_text_is_cut_inside_its_special_tokens() {
        assert_eq!(filled(None, "p q p", 4).unwrap(), [(1, 0), (4, 0), (3, 0), (2, 0)]);
        assert_eq!(filled(None, "", 4).unwrap(), [(1, 0), (2, 0)]);
        assert!(filled(None, "p", 2).is_err());
    }

    #[test]
    fn the_query_is_cut_only_when_it_leaves_no_room() {
        assert_eq!(filled(Some("q q"), "p p p", 6).unwrap(), [(1, 0), (3, 0), (3, 0), (2, 0), (4, 1), (2, 1)]);
        assert_eq!(filled(Some("q q q"), "p p p", 6).unwrap(), [(1, 0), (3, 0), (2, 0), (4, 1), (4, 1), (2, 1)]);
    }
}
