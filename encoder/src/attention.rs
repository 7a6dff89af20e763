//! Multi-head self-attention within one text, in f32.

use anyhow::Result;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::Softmax;

/// Holds the buffers that attention reuses.
#[derive(Default)]
pub struct Attention {
    gemm: GemmExecutor,
    scores: Vec<f32>,
    mixed: Vec<f32>,
}

impl Attention {
    /// `qkv` has a row for each token: its query, key and value, each `width` long. `out` gets a row for each of the
    /// first tokens, as many as it has room for.
    pub fn apply(&mut self, qkv: &[f32], width: usize, heads: usize, out: &mut [f32]) -> Result<()> {
        let (tokens, wanted, size) = (qkv.len() / (3 * width), out.len() / width, width / heads);
        self.scores.resize(wanted * tokens, 0.0);
        self.mixed.resize(wanted * size, 0.0);
        for head in (0..width).step_by(size) {
            let part = |index: usize, rows| {
                NdTensorView::from_slice_with_strides([rows, size], &qkv[index * width + head..], [3 * width, 1])
            };
            let (queries, keys, values) = (part(0, wanted)?, part(1, tokens)?.transposed(), part(2, tokens)?);
            let scaled = GemmOptions { alpha: (size as f32).sqrt().recip(), ..GemmOptions::default() };
            self.gemm.gemm(&mut self.scores, GemmInputA::Unpacked(queries), GemmInputB::Unpacked(keys), scaled)?;
            for row in self.scores.chunks_exact_mut(tokens) {
                Softmax::new_mut(row).dispatch();
            }
            let shares = GemmInputA::Unpacked(NdTensorView::from_data([wanted, tokens], &self.scores[..]));
            self.gemm.gemm(&mut self.mixed, shares, GemmInputB::Unpacked(values), GemmOptions::default())?;
            for (out, mixed) in out.chunks_exact_mut(width).zip(self.mixed.chunks_exact(size)) {
                out[head..head + size].copy_from_slice(mixed);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::dot;
    use crate::testing::{assert_close, random};

    #[test]
    fn matches_plain_arithmetic() {
        let mut attention = Attention::default();
        for (tokens, wanted, heads, size) in [(70, 70, 2, 32), (1, 1, 1, 64), (13, 13, 3, 5), (35, 1, 2, 26)] {
            let width = heads * size;
            let qkv = random(1, tokens * 3 * width);
            let part =
                |token: usize, index: usize, head: usize| &qkv[(token * 3 + index) * width + head * size..][..size];
            let mut expected = Vec::new();
            for (token, head) in (0..wanted).flat_map(|token| (0..heads).map(move |head| (token, head))) {
                let score = |other| dot(part(token, 0, head), part(other, 1, head)) / (size as f32).sqrt();
                let shares: Vec<f32> = (0..tokens).map(|other| score(other).exp()).collect();
                let mix = |i: usize| (0..tokens).map(|other| shares[other] * part(other, 2, head)[i]).sum::<f32>();
                expected.extend((0..size).map(|i| mix(i) / shares.iter().sum::<f32>()));
            }
            let mut out = vec![0.0; wanted * width];
            attention.apply(&qkv, width, heads, &mut out).unwrap();
            assert_close(&out, &expected, 1e-4);
        }
    }
}
