//! Finds the channels of the hidden state that 8 bits would serve badly.
//!
//! A trained BERT carries a few channels through all its layers at tens of times the size of the rest. They coarsen
//! a token's scale and magnify the rounding of their weights, most of all in short texts. They show as the largest
//! gains of the normalisation after attention, so no sample text is needed to find them.

use anyhow::Result;

use crate::config::Config;
use crate::weights::Weights;

const COUNT: usize = 6;

pub fn find(weights: &Weights, config: &Config) -> Result<Vec<usize>> {
    let mut totals = Vec::new();
    for layer in 0..config.num_hidden_layers {
        let name = format!("encoder.layer.{layer}.attention.output.LayerNorm.weight");
        let gains = weights.read(&name, &[config.hidden_size])?;
        totals.resize(gains.len(), 0.0);
        totals.iter_mut().zip(gains).for_each(|(total, gain)| *total += gain.abs());
    }
    let mut channels = Vec::from_iter(0..totals.len());
    channels.sort_by(|&a, &b| f32::total_cmp(&totals[b], &totals[a]));
    channels.truncate(COUNT);
    Ok(channels)
}
