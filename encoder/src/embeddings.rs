//! Turns tokens into the first layer's input.

use anyhow::Result;

use crate::config::Config;
use crate::math::{LayerNorm, add};
use crate::tokenizer::Tokens;
use crate::weights::{Tensor, Weights};

/// The tables stay in the file: the words alone outweigh all the layers, and a text needs few of them.
pub struct Embeddings {
    width: usize,
    words: Tensor,
    positions: Tensor,
    segments: Tensor,
    norm: LayerNorm,
}

impl Embeddings {
    pub fn load(weights: &Weights, config: &Config) -> Result<Self> {
        let width = config.hidden_size;
        let table = |name, rows| weights.tensor(&format!("embeddings.{name}_embeddings.weight"), &[rows, width]);
        Ok(Self {
            width,
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?,
            segments: table("token_type", config.type_vocab_size)?,
            norm: LayerNorm::load(weights, "embeddings", config)?,
        })
    }

    /// Appends a row to `states` for each token of `text`.
    pub fn append(&self, weights: &Weights, text: &Tokens, states: &mut Vec<f32>) -> Result<()> {
        let start = states.len();
        weights.read_rows(&self.positions, 0..text.len(), states)?;
        let (mut segments, mut word) = (Vec::new(), Vec::new());
        let last_segment = text.iter().map(|token| token.segment).max().unwrap_or(0);
        weights.read_rows(&self.segments, 0..last_segment + 1, &mut segments)?;
        for (row, token) in states[start..].chunks_exact_mut(self.width).zip(text) {
            word.clear();
            weights.read_rows(&self.words, token.id..token.id + 1, &mut word)?;
            add(&mut word, &segments[token.segment * self.width..][..self.width]);
            self.norm.add_and_normalise(row, &word);
        }
        Ok(())
    }
}
