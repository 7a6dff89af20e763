//! One transformer layer, over the tokens of several texts laid end to end.

use anyhow::Result;
use rten_simd::SimdUnaryOp;
use rten_vecmath::Gelu;

use crate::attention::Attention;
use crate::config::Config;
use crate::linear::{Linear, Products, Quantised};
use crate::math::LayerNorm;
use crate::weights::Weights;

/// Tokens go through the linear layers this many at a time, so that their products stay in the core's own cache.
const BLOCK_TOKENS: usize = 64;

/// The tokens of each text that a layer returns.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    All,
    First,
}

/// One thread's buffers.
#[derive(Default)]
pub struct Scratch {
    narrow: Quantised,
    wide: Quantised,
    products: Products,
    attention: Attention,
    qkv: Vec<f32>,
    context: Vec<f32>,
}

pub struct Layer {
    width: usize,
    heads: usize,
    qkv: Linear,
    merge: Linear,
    merge_norm: LayerNorm,
    expand: Linear,
    contract: Linear,
    contract_norm: LayerNorm,
}

impl Layer {
    pub fn load(weights: &Weights, index: usize, config: &Config, outliers: &[usize]) -> Result<Self> {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        let qkv = ["attention.self.query", "attention.self.key", "attention.self.value"].map(name);
        Ok(Self {
            width,
            heads: config.num_attention_heads,
            qkv: Linear::load(weights, &qkv, width, width, outliers)?,
            merge: Linear::load(weights, &[name("attention.output.dense")], width, width, &[])?,
            merge_norm: LayerNorm::load(weights, &name("attention.output"), config)?,
            expand: Linear::load(weights, &[name("intermediate.dense")], inner, width, outliers)?,
            contract: Linear::load(weights, &[name("output.dense")], width, inner, &[])?,
            contract_norm: LayerNorm::load(weights, &name("output"), config)?,
        })
    }

    /// Updates `states`, which holds a row for each token of texts of the given `lengths`.
    pub fn apply(&self, states: &mut Vec<f32>, lengths: &[usize], keep: Keep, scratch: &mut Scratch) -> Result<()> {
        self.attend(states, lengths, keep, scratch)?;
        let Scratch { narrow, wide, products, context, .. } = scratch;
        let (width, block) = (self.width, BLOCK_TOKENS * self.width);
        for (states, context) in states.chunks_mut(block).zip(context.chunks(block)) {
            self.merge.prepare(context, narrow);
            self.merge.apply(narrow, products, |token, row| {
                self.merge_norm.add_and_normalise(&mut states[token * width..][..width], row);
            })?;
            self.expand.prepare(states, narrow);
            wide.clear();
            self.expand.apply(narrow, products, |_, row| {
                Gelu {}.map_mut(row);
                self.contract.prepare_row(row, wide);
            })?;
            self.contract.apply(wide, products, |token, row| {
                self.contract_norm.add_and_normalise(&mut states[token * width..][..width], row);
            })?;
        }
        Ok(())
    }

    /// Fills `scratch.context` for the tokens to keep, and drops the others from `states`.
    fn attend(&self, states: &mut Vec<f32>, lengths: &[usize], keep: Keep, scratch: &mut Scratch) -> Result<()> {
        let Scratch { narrow, products, attention, qkv, context, .. } = scratch;
        let width = self.width;
        qkv.clear();
        qkv.reserve_exact(3 * states.len());
        for states in states.chunks(BLOCK_TOKENS * width) {
            self.qkv.prepare(states, narrow);
            self.qkv.apply(narrow, products, |_, row| qkv.extend_from_slice(row))?;
        }
        context.resize(states.len(), 0.0);
        let (mut from, mut to) = (0, 0);
        for length in lengths {
            let all = length * width;
            let kept = if keep == Keep::All { all } else { width };
            attention.apply(&qkv[3 * from..][..3 * all], width, self.heads, &mut context[to..][..kept])?;
            if from != to {
                states.copy_within(from..from + kept, to);
            }
            (from, to) = (from + all, to + kept);
        }
        states.truncate(to);
        context.truncate(to);
        Ok(())
    }
}
