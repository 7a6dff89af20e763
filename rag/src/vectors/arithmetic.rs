//! Unit vectors, and their stored form.

use half::f16;
use half::slice::HalfFloatSliceExt;

const LANES: usize = 8;

pub(crate) fn encode(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|value| f16::from_f32(*value).to_le_bytes()).collect()
}

pub(crate) fn halves(bytes: &[u8]) -> impl Iterator<Item = f16> {
    bytes.as_chunks().0.iter().map(|pair| f16::from_le_bytes(*pair))
}

pub(crate) fn decode(bytes: &[u8]) -> Vec<f32> {
    halves(bytes).collect::<Vec<_>>().to_f32_vec()
}

/// The cosine, for vectors of length one. It keeps several sums, which lets the compiler use SIMD.
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let sums =
        a.iter().zip(b).fold([0.0; LANES], |sums, (a, b)| std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]));
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

pub(crate) fn unit(mut vector: Vec<f32>) -> Vec<f32> {
    let length = dot(&vector, &vector).sqrt().max(f32::EPSILON);
    vector.iter_mut().for_each(|value| *value /= length);
    vector
}
