//! Linear layers in 8-bit arithmetic.
//!
//! Weights have one scale per output and activations one per token, so no token's result depends on another's.
//! A few outlying inputs can be left out of that and multiplied in f32.

use std::mem;

use anyhow::{Result, ensure};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::{MinMax, Sum};

use crate::math::{add_scaled, vectorised};
use crate::weights::Weights;

/// Weights are read this many rows at a time, so that no matrix is ever held as f32.
const ROWS_PER_READ: usize = 32;

thread_local! {
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

/// The largest quantised values. Activations start at zero, and weights lie on both sides of it.
#[derive(Clone, Copy)]
struct Limits {
    activation: u8,
    weight: u8,
}

impl Limits {
    const FULL: Self = Self { activation: 255, weight: 127 };
    /// Without VNNI, x86 adds pairs of products in 16 bits, which 2 * 160 * 102 just fits.
    const UNSATURATED: Self = Self { activation: 160, weight: 102 };

    fn of_this_processor() -> Self {
        if GEMM.with(GemmExecutor::may_saturate) { Self::UNSATURATED } else { Self::FULL }
    }
}

/// Rows of activations, each value standing for `scale * (byte - zero)`.
#[derive(Default)]
pub struct Quantised {
    bytes: Vec<u8>,
    scales_and_zeros: Vec<(f32, u8)>,
    /// Row by row, the values that were set aside.
    outliers: Vec<f32>,
}

impl Quantised {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.scales_and_zeros.clear();
        self.outliers.clear();
    }

    fn push(&mut self, row: &[f32], limit: u8) {
        let (min, max) = MinMax::new(row).dispatch();
        // Zero must be exact: most of what GELU returns is close to it, and those errors would all lean one way.
        let (min, max) = (min.min(0.0), max.max(0.0));
        let scale = ((max - min) / f32::from(limit)).max(f32::MIN_POSITIVE);
        let zero = (-min / scale).round() as u8;
        quantise(row, scale, zero, limit, &mut self.bytes);
        self.scales_and_zeros.push((scale, zero));
    }
}

/// Several times as fast as rten-vecmath's `Quantize`, whose vector instructions are not inlined.
fn quantise(row: &[f32], scale: f32, zero: u8, limit: u8, out: &mut Vec<u8>) {
    /// Adding 2^23 rounds a small number and leaves it in the lowest bits. Unlike a cast, that vectorises.
    const ROUNDER: f32 = 8_388_608.0;
    let start = out.len();
    out.resize(start + row.len(), 0);
    let (out, factor, offset) = (&mut out[start..], scale.recip(), ROUNDER + f32::from(zero));
    vectorised(
        #[inline(always)]
        move || {
            for (byte, value) in out.iter_mut().zip(row) {
                *byte = (value * factor + offset).clamp(ROUNDER, ROUNDER + f32::from(limit)).to_bits() as u8;
            }
        },
    );
}

/// Buffers that [`Linear::apply`] reuses.
#[derive(Default)]
pub struct Products {
    sums: Vec<i32>,
    row: Vec<f32>,
}

pub struct Linear {
    limits: Limits,
    packed: PackedBMatrix<i8>,
    scales: Vec<f32>,
    /// The sum of each output's quantised weights, which takes the activations' zero point out of a product.
    totals: Vec<i32>,
    bias: Vec<f32>,
    outliers: Vec<Outlier>,
}

/// An input that stays in f32, with its weight in each output.
struct Outlier {
    input: usize,
    weights: Vec<f32>,
}

impl Linear {
    /// Loads the named layers, each of `outputs` by `inputs`, as one whose outputs follow one another.
    pub fn load(
        weights: &Weights,
        names: &[String],
        outputs: usize,
        inputs: usize,
        outliers: &[usize],
    ) -> Result<Self> {
        let mut builder = Builder::new(inputs, outliers, Limits::of_this_processor());
        let (mut rows, mut bias) = (Vec::new(), Vec::new());
        for name in names {
            let tensor = weights.tensor(&format!("{name}.weight"), &[outputs, inputs])?;
            builder.weights.reserve_exact(outputs * inputs);
            for start in (0..outputs).step_by(ROWS_PER_READ) {
                rows.clear();
                weights.read_rows(&tensor, start..outputs.min(start + ROWS_PER_READ), &mut rows)?;
                ensure!(
                    Sum::new(&rows).dispatch().is_finite(),
                    "{name} is damaged: it holds values that are not numbers"
                );
                builder.extend(&mut rows);
            }
            bias.extend(weights.read(&format!("{name}.bias"), &[outputs])?);
        }
        Ok(builder.finish(bias))
    }

    /// Makes `input` hold `rows`, in the form this layer takes.
    pub fn prepare(&self, rows: &[f32], input: &mut Quantised) {
        input.clear();
        let mut copy = vec![0.0; self.packed.rows()];
        for row in rows.chunks_exact(copy.len()) {
            copy.copy_from_slice(row);
            self.prepare_row(&mut copy, input);
        }
    }

    /// Moves one more row into `input`.
    pub fn prepare_row(&self, row: &mut [f32], input: &mut Quantised) {
        input.outliers.extend(self.outliers.iter().map(|outlier| mem::take(&mut row[outlier.input])));
        input.push(row, self.limits.activation);
    }

    /// Hands `each` the index and the output of every row of `input`, while that output is still in the nearest cache.
    pub fn apply(
        &self,
        input: &Quantised,
        products: &mut Products,
        mut each: impl FnMut(usize, &mut [f32]),
    ) -> Result<()> {
        let (rows, outputs) = (input.scales_and_zeros.len(), self.bias.len());
        if products.sums.len() < rows * outputs {
            products.sums.resize(rows * outputs, 0);
        }
        products.row.resize(outputs, 0.0);
        let sums = &mut products.sums[..rows * outputs];
        let left = GemmInputA::Unpacked(NdTensorView::from_data([rows, self.packed.rows()], &input.bytes[..]));
        GEMM.with(|gemm| gemm.gemm(sums, left, GemmInputB::Packed(&self.packed), GemmOptions::default()))?;
        for (index, (sums, &(scale, zero))) in sums.chunks_exact(outputs).zip(&input.scales_and_zeros).enumerate() {
            self.dequantise(sums, scale, zero.into(), &mut products.row);
            for (outlier, &value) in self.outliers.iter().zip(&input.outliers[index * self.outliers.len()..]) {
                add_scaled(&mut products.row, value, &outlier.weights);
            }
            each(index, &mut products.row);
        }
        Ok(())
    }

    fn dequantise(&self, sums: &[i32], scale: f32, zero: i32, row: &mut [f32]) {
        let columns = self.totals.iter().zip(&self.scales).zip(&self.bias);
        vectorised(
            #[inline(always)]
            move || {
                for ((out, sum), ((total, weight_scale), bias)) in row.iter_mut().zip(sums).zip(columns) {
                    *out = sum.wrapping_sub(zero.wrapping_mul(*total)) as f32 * (scale * weight_scale) + bias;
                }
            },
        );
    }
}

/// Quantises a layer's weights as they arrive.
struct Builder {
    inputs: usize,
    limits: Limits,
    weights: Vec<i8>,
    scales: Vec<f32>,
    totals: Vec<i32>,
    outliers: Vec<Outlier>,
}

impl Builder {
    fn new(inputs: usize, outliers: &[usize], limits: Limits) -> Self {
        let outliers = outliers.iter().map(|&input| Outlier { input, weights: Vec::new() }).collect();
        Self { inputs, limits, weights: Vec::new(), scales: Vec::new(), totals: Vec::new(), outliers }
    }

    fn extend(&mut self, rows: &mut [f32]) {
        let mut bytes = Vec::new();
        for row in rows.chunks_exact_mut(self.inputs) {
            for outlier in &mut self.outliers {
                outlier.weights.push(mem::take(&mut row[outlier.input]));
            }
            let (min, max) = MinMax::new(row).dispatch();
            let scale = (max.max(-min) / f32::from(self.limits.weight)).max(f32::MIN_POSITIVE);
            bytes.clear();
            quantise(row, scale, 128, u8::MAX, &mut bytes);
            let signed = bytes.iter().map(|byte| byte.wrapping_sub(128).cast_signed());
            self.totals.push(signed.clone().map(i32::from).fold(0, i32::wrapping_add));
            self.weights.extend(signed);
            self.scales.push(scale);
        }
    }

    fn finish(self, bias: Vec<f32>) -> Linear {
        let matrix = NdTensorView::from_data([bias.len(), self.inputs], &self.weights[..]);
        let packed = GEMM.with(|gemm| gemm.prepack_b(matrix.transposed()));
        Linear { limits: self.limits, packed, scales: self.scales, totals: self.totals, bias, outliers: self.outliers }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::dot;
    use crate::testing::{assert_close, random};

    fn product(weights: &[f32], bias: &[f32], rows: &[f32], limits: Limits) -> Vec<f32> {
        let inputs = weights.len() / bias.len();
        let mut builder = Builder::new(inputs, &[2, 5], limits);
        builder.extend(&mut weights.to_vec());
        let (mut input, mut out) = (Quantised::default(), Vec::new());
        let linear = builder.finish(bias.to_vec());
        linear.prepare(rows, &mut input);
        linear.apply(&input, &mut Products::default(), |_, row| out.extend_from_slice(row)).unwrap();
        out
    }

    #[test]
    fn matches_plain_arithmetic() {
        for (rows, inputs, outputs) in [(1, 7, 3), (19, 70, 45), (9, 1536, 33)] {
            let (weights, bias, mut input) =
                (random(1, outputs * inputs), random(2, outputs), random(3, rows * inputs));
            input.chunks_mut(inputs).for_each(|row| row[5] *= 100.0);
            let expected: Vec<f32> = input
                .chunks(inputs)
                .flat_map(|row| weights.chunks(inputs).zip(&bias).map(move |(weights, bias)| dot(row, weights) + bias))
                .collect();
            for limits in [Limits::of_this_processor(), Limits::UNSATURATED] {
                assert_close(&product(&weights, &bias, &input, limits), &expected, 0.012 * (inputs as f32).sqrt());
            }
        }
    }

    #[test]
    fn the_largest_products_do_not_saturate_and_zeros_stay_zero() {
        let (weights, rows) = ([[1.0; 64], [-1.0; 64], [0.0; 64]].concat(), [[1.0; 64], [0.0; 64]].concat());
        assert_close(
            &product(&weights, &[0.0; 3], &rows, Limits::of_this_processor()),
            &[64.0, -64.0, 0.0, 0.0, 0.0, 0.0],
            1e-3,
        );
    }

    #[test]
    fn a_row_does_not_depend_on_its_neighbours() {
        let (weights, bias, rows) = (random(1, 40 * 48), random(2, 40), random(3, 11 * 48));
        assert_eq!(
            product(&weights, &bias, &rows, Limits::of_this_processor())[..40],
            product(&weights, &bias, &rows[..48], Limits::of_this_processor())
        );
    }
}
