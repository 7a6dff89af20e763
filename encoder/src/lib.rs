//! Runs BERT-family models on the CPU, in 8-bit arithmetic: sentence embeddings and cross-encoder scores.
//!
//! It never knows where a model came from, what the texts are or what becomes of the numbers.

mod attention;
mod bert;
mod config;
mod embeddings;
mod lanes;
mod layer;
mod linear;
mod math;
mod outliers;
mod pieces;
#[cfg(test)]
mod testing;
mod tokenizer;
mod vocabulary;
mod weights;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::bert::Bert;
use crate::config::Config;
use crate::lanes::Lanes;
use crate::layer::Scratch;
use crate::tokenizer::{Tokenizer, Tokens};
use crate::weights::Weights;

/// Short texts are packed until they hold this many tokens, so that they share one pass over the weights.
const PACKED_TOKENS: usize = 64;

/// A model's `config.json`, `tokenizer.json` and `model.safetensors`.
#[derive(Clone, Debug)]
pub struct Files {
    pub config: PathBuf,
    pub tokenizer: PathBuf,
    pub weights: PathBuf,
}

/// A loaded model. Calls block, and calls from several threads never queue behind one another.
///
/// The result for a text does not depend on the texts passed with it.
pub struct Encoder {
    tokenizer: Tokenizer,
    bert: Bert,
    config: Config,
    lanes: Lanes,
}

impl Encoder {
    /// The weights file stays open, because words are looked up in it as they are met.
    pub fn load(files: &Files) -> Result<Self> {
        let cannot_load = |path: &PathBuf| format!("cannot load {}", path.display());
        let lanes = Lanes::one_per_core();
        let config = Config::read(&files.config).with_context(|| cannot_load(&files.config))?;
        let tokenizer = Tokenizer::read(&files.tokenizer).with_context(|| cannot_load(&files.tokenizer))?;
        let bert = Weights::open(&files.weights)
            .and_then(|weights| Bert::load(weights, &config, lanes))
            .with_context(|| cannot_load(&files.weights))?;
        Ok(Self { tokenizer, bert, config, lanes })
    }

    /// The length of an embedding.
    pub fn dimensions(&self) -> usize {
        self.config.hidden_size
    }

    /// One mean-pooled vector of unit length for each text. `max_tokens` is capped by the model's positions.
    pub fn embed(&self, texts: &[String], max_tokens: usize) -> Result<Vec<Vec<f32>>> {
        let vectors = self.run(texts, None, max_tokens, Bert::embed)?;
        ensure_finite(vectors.iter().flatten())?;
        Ok(vectors)
    }

    /// The cross-encoder's logit for each passage: higher is more relevant.
    ///
    /// The passage is cut to fit `max_tokens`. Only a query that would leave it no room is cut too, to half.
    pub fn score(&self, query: &str, passages: &[String], max_tokens: usize) -> Result<Vec<f32>> {
        let logits = self.run(passages, Some(query), max_tokens, Bert::score)?;
        ensure_finite(logits.iter())?;
        Ok(logits)
    }

    fn run<T: Send>(
        &self,
        texts: &[String],
        query: Option<&str>,
        max_tokens: usize,
        forward: fn(&Bert, &[Tokens], &mut Scratch) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let template = self.tokenizer.template(query, max_tokens.min(self.config.max_position_embeddings))?;
        self.lanes.share(texts.len(), |indices| {
            let mut scratch = Scratch::default();
            let mut results = Vec::new();
            loop {
                let (mut pack, mut tokens) = (Vec::new(), 0);
                while tokens < PACKED_TOKENS
                    && let Some(index) = indices.next()
                {
                    let text = template.fill(&texts[index])?;
                    tokens += text.len();
                    pack.push(text);
                }
                if pack.is_empty() {
                    return Ok(results);
                }
                results.extend(forward(&self.bert, &pack, &mut scratch)?);
            }
        })
    }
}

fn ensure_finite<'a>(mut values: impl Iterator<Item = &'a f32>) -> Result<()> {
    ensure!(values.all(|value| value.is_finite()), "the model's output is not a number, so its weights are damaged");
    Ok(())
}
