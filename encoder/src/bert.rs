//! The whole network, and the two ways of reading its output.

use anyhow::{Context, Result};

use crate::config::Config;
use crate::embeddings::Embeddings;
use crate::lanes::Lanes;
use crate::layer::{Keep, Layer, Scratch};
use crate::math::{dot, unit_mean};
use crate::outliers;
use crate::tokenizer::Tokens;
use crate::weights::Weights;

pub struct Bert {
    width: usize,
    weights: Weights,
    embeddings: Embeddings,
    layers: Vec<Layer>,
    classifier: Option<Classifier>,
}

impl Bert {
    pub fn load(weights: Weights, config: &Config, lanes: Lanes) -> Result<Self> {
        let width = config.hidden_size;
        let embeddings = Embeddings::load(&weights, config)?;
        let outliers = outliers::find(&weights, config)?;
        let layers = lanes.share(config.num_hidden_layers, |indices| {
            indices.map(|index| Layer::load(&weights, index, config, &outliers)).collect()
        })?;
        let classifier = Classifier::load(&weights, width)?;
        Ok(Self { width, weights, embeddings, layers, classifier })
    }

    pub fn embed(&self, texts: &[Tokens], scratch: &mut Scratch) -> Result<Vec<Vec<f32>>> {
        let states = self.forward(texts, Keep::All, scratch)?;
        let mut rest = &states[..];
        let pool = |text: &Tokens| {
            let rows;
            (rows, rest) = rest.split_at(text.len() * self.width);
            unit_mean(rows, self.width)
        };
        Ok(texts.iter().map(pool).collect())
    }

    pub fn score(&self, pairs: &[Tokens], scratch: &mut Scratch) -> Result<Vec<f32>> {
        let classifier = self
            .classifier
            .as_ref()
            .context("this model is not a cross-encoder: it has no classifier with one output")?;
        let states = self.forward(pairs, Keep::First, scratch)?;
        Ok(states.chunks_exact(self.width).map(|first| classifier.logit(first)).collect())
    }

    fn forward(&self, texts: &[Tokens], keep: Keep, scratch: &mut Scratch) -> Result<Vec<f32>> {
        let lengths: Vec<usize> = texts.iter().map(Vec::len).collect();
        let mut states = Vec::with_capacity(lengths.iter().sum::<usize>() * self.width);
        for text in texts {
            self.embeddings.append(&self.weights, text, &mut states)?;
        }
        for (index, layer) in self.layers.iter().enumerate() {
            let keep = if index + 1 == self.layers.len() { keep } else { Keep::All };
            layer.apply(&mut states, &lengths, keep, scratch)?;
        }
        Ok(states)
    }
}

/// A cross-encoder's head. It stays in f32, because it sees one token per passage.
struct Classifier {
    pooler: Vec<f32>,
    pooler_bias: Vec<f32>,
    output: Vec<f32>,
    output_bias: f32,
}

impl Classifier {
    fn load(weights: &Weights, width: usize) -> Result<Option<Self>> {
        if !weights.has_shape("classifier.weight", &[1, width]) {
            return Ok(None);
        }
        Ok(Some(Self {
            pooler: weights.read("pooler.dense.weight", &[width, width])?,
            pooler_bias: weights.read("pooler.dense.bias", &[width])?,
            output: weights.read("classifier.weight", &[1, width])?,
            output_bias: weights.read("classifier.bias", &[1])?[0],
        }))
    }

    fn logit(&self, state: &[f32]) -> f32 {
        let rows = self.pooler.chunks_exact(state.len()).zip(&self.pooler_bias);
        let pooled: Vec<f32> = rows.map(|(row, bias)| (dot(row, state) + bias).tanh()).collect();
        dot(&pooled, &self.output) + self.output_bias
    }
}
