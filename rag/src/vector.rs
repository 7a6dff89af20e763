//! Unit vectors, and their stored form.

use half::f16;
use half::slice::HalfFloatSliceExt;

pub(crate) const DIMENSIONS: usize = 384;

pub(crate) fn encode(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|value| f16::from_f32(*value).to_le_bytes()).collect()
}

pub(crate) fn decode(bytes: &[u8]) -> Vec<f32> {
    let halves: Vec<f16> = bytes.as_chunks().0.iter().map(|pair| f16::from_le_bytes(*pair)).collect();
    halves.to_f32_vec()
}

/// The cosine, since both have length one.
pub(crate) fn similarity(query: &[f32], stored: &[u8]) -> f32 {
    query.iter().zip(decode(stored)).map(|(a, b)| a * b).sum()
}
