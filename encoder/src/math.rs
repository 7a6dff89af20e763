//! Arithmetic on single rows.

use anyhow::Result;
use rten_simd::{Isa, SimdOp};
use rten_vecmath::{Normalize, NormalizeOptions, Sum, SumSquare, SumSquareSub};

use crate::config::Config;
use crate::weights::Weights;

/// Runs plain loops compiled for the widest vectors this processor has. The closure must be `#[inline(always)]`.
pub fn vectorised<T>(body: impl FnOnce() -> T) -> T {
    struct Body<F>(F);
    impl<T, F: FnOnce() -> T> SimdOp for Body<F> {
        type Output = T;

        #[inline(always)]
        fn eval<I: Isa>(self, _: I) -> T {
            self.0()
        }
    }
    Body(body).dispatch()
}

pub fn add_scaled(sum: &mut [f32], factor: f32, row: &[f32]) {
    vectorised(
        #[inline(always)]
        move || sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += factor * value),
    );
}

pub fn add(sum: &mut [f32], row: &[f32]) {
    add_scaled(sum, 1.0, row);
}

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The mean of the rows, scaled to unit length.
pub fn unit_mean(rows: &[f32], width: usize) -> Vec<f32> {
    let mut sum = vec![0.0; width];
    rows.chunks_exact(width).for_each(|row| add(&mut sum, row));
    let length = SumSquare::new(&sum).dispatch().sqrt().max(f32::MIN_POSITIVE);
    sum.iter_mut().for_each(|value| *value /= length);
    sum
}

pub struct LayerNorm {
    gain: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    pub fn load(weights: &Weights, parent: &str, config: &Config) -> Result<Self> {
        let read = |part| weights.read(&format!("{parent}.LayerNorm.{part}"), &[config.hidden_size]);
        Ok(Self { gain: read("weight")?, bias: read("bias")?, epsilon: config.layer_norm_eps })
    }

    /// Replaces `row` with the normalised sum of it and `addend`.
    pub fn add_and_normalise(&self, row: &mut [f32], addend: &[f32]) {
        add(row, addend);
        let mean = Sum::new(row).dispatch() / row.len() as f32;
        let variance = SumSquareSub::new(row, mean).dispatch() / row.len() as f32;
        let options = NormalizeOptions {
            pre_scale_bias: mean,
            scale: (variance + self.epsilon).sqrt().recip(),
            element_scale: Some(&self.gain),
            bias: 0.0,
            element_bias: Some(&self.bias),
        };
        Normalize::new_mut(row, options).dispatch();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, random};

    #[test]
    fn layer_norm_matches_plain_arithmetic() {
        let norm = LayerNorm { gain: random(1, 37), bias: random(2, 37), epsilon: 1e-12 };
        let (mut row, addend) = (random(3, 37), random(4, 37));
        let sum: Vec<f32> = row.iter().zip(&addend).map(|(a, b)| a + b).collect();
        let mean = sum.iter().sum::<f32>() / 37.0;
        let deviation = (sum.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / 37.0).sqrt();
        let expected: Vec<f32> = (0..37).map(|i| (sum[i] - mean) / deviation * norm.gain[i] + norm.bias[i]).collect();
        norm.add_and_normalise(&mut row, &addend);
        assert_close(&row, &expected, 1e-5);
    }

    #[test]
    fn the_mean_has_unit_length() {
        assert_close(&unit_mean(&[1.0, 5.0, 2.0, -1.0], 2), &[0.6, 0.8], 1e-6);
    }
}
