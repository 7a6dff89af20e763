//! The Llama architecture with weights cut to eight bits while loading. candle's own quantised Llama reads only
//! GGUF files, and its plain one holds weights four times the size.

use std::path::Path;

use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Module, Result, Tensor};
use candle_nn::RmsNorm;
use candle_nn::kv_cache::KvCache;
use candle_nn::ops::softmax_last_dim;
use candle_nn::rotary_emb::rope;
use serde::Deserialize;

const CPU: &Device = &Device::Cpu;

/// The part of `config.json` that the weights do not show.
#[derive(Clone, Copy, Deserialize)]
pub struct Shape {
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    num_key_value_heads: usize,
    rms_norm_eps: f64,
    rope_theta: f32,
}

pub struct Network {
    shape: Shape,
    /// Serves both ends: SmolLM2 ties its output to its embeddings.
    vocabulary: QMatMul,
    layers: Vec<Layer>,
    norm: RmsNorm,
}

struct Layer {
    attention_norm: RmsNorm,
    query: QMatMul,
    key: QMatMul,
    value: QMatMul,
    output: QMatMul,
    feed_norm: RmsNorm,
    gate: QMatMul,
    up: QMatMul,
    down: QMatMul,
}

/// What the network has read so far of one text.
pub struct Context {
    caches: Vec<KvCache>,
    length: usize,
}

/// Where the tokens being read stand in the text.
struct Positions {
    cos: Tensor,
    sin: Tensor,
    /// Hides later tokens from earlier ones.
    mask: Tensor,
}

impl Network {
    pub fn load(weights: &Path, shape: Shape) -> Result<Self> {
        #[allow(unsafe_code)]
        // SAFETY: the file must not change while it is mapped, and a finished file in the hub's cache never does.
        let file = unsafe { MmapedSafetensors::new(weights)? };
        let tensor = |name: &str| file.load(&format!("model.{name}.weight"), CPU)?.to_dtype(DType::F32);
        let matrix = |name: &str| QMatMul::from_qtensor(QTensor::quantize(&tensor(name)?, GgmlDType::Q8_0)?);
        let norm = |name: &str| tensor(name).map(|weight| RmsNorm::new(weight, shape.rms_norm_eps));
        let layer = |at| {
            let matrix = |name| matrix(&format!("layers.{at}.{name}_proj"));
            Ok(Layer {
                attention_norm: norm(&format!("layers.{at}.input_layernorm"))?,
                query: matrix("self_attn.q")?,
                key: matrix("self_attn.k")?,
                value: matrix("self_attn.v")?,
                output: matrix("self_attn.o")?,
                feed_norm: norm(&format!("layers.{at}.post_attention_layernorm"))?,
                gate: matrix("mlp.gate")?,
                up: matrix("mlp.up")?,
                down: matrix("mlp.down")?,
            })
        };
        let vocabulary = matrix("embed_tokens")?;
        let layers = (0..shape.num_hidden_layers).map(layer).collect::<Result<_>>()?;
        Ok(Self { shape, vocabulary, layers, norm: norm("norm")? })
    }

    pub fn context(&self, tokens: usize) -> Context {
        Context { caches: self.layers.iter().map(|_| KvCache::new(2, tokens)).collect(), length: 0 }
    }

    /// Reads on, and returns the likeliest next token.
    pub fn read(&self, tokens: &[u32], context: &mut Context) -> Result<u32> {
        let positions = Positions::new(&self.shape, context.length, tokens.len())?;
        let mut state = self.vocabulary.embedding(&Tensor::new(tokens, CPU)?)?;
        for (layer, cache) in self.layers.iter().zip(&mut context.caches) {
            state = (layer.attend(&state, &self.shape, &positions, cache)? + state)?;
            state = (layer.feed(&state)? + state)?;
        }
        context.length += tokens.len();
        let last = self.norm.forward(&state.narrow(0, tokens.len() - 1, 1)?)?;
        self.vocabulary.forward(&last)?.squeeze(0)?.argmax(0)?.to_scalar()
    }
}

impl Shape {
    fn head_size(&self) -> usize {
        self.hidden_size / self.num_attention_heads
    }
}

impl Layer {
    fn attend(&self, state: &Tensor, shape: &Shape, positions: &Positions, cache: &mut KvCache) -> Result<Tensor> {
        let state = self.attention_norm.forward(state)?;
        let (count, size) = (state.dim(0)?, shape.head_size());
        let heads =
            |matrix: &QMatMul| matrix.forward(&state)?.reshape((1, count, (), size))?.transpose(1, 2)?.contiguous();
        let rotated = |matrix| rope(&heads(matrix)?, &positions.cos, &positions.sin);
        let (keys, values) = cache.append(&rotated(&self.key)?, &heads(&self.value)?)?;

        // Query heads that share a key head are stacked, which saves copying the cache for each of them.
        let queries = (rotated(&self.query)? / (size as f64).sqrt())?.reshape((shape.num_key_value_heads, (), size))?;
        let scores = queries.matmul(&keys.squeeze(0)?.t()?)?;
        let masked = scores.reshape((shape.num_attention_heads, count, ()))?.broadcast_add(&positions.mask)?;
        let mixed = softmax_last_dim(&masked)?.reshape(scores.shape())?.matmul(&values.squeeze(0)?)?;
        self.output.forward(&mixed.reshape(((), count, size))?.transpose(0, 1)?.reshape((count, shape.hidden_size))?)
    }

    fn feed(&self, state: &Tensor) -> Result<Tensor> {
        let state = self.feed_norm.forward(state)?;
        self.down.forward(&(self.gate.forward(&state)?.silu()? * self.up.forward(&state)?)?)
    }
}

impl Positions {
    fn new(shape: &Shape, start: usize, count: usize) -> Result<Self> {
        let (size, end) = (shape.head_size(), start + count);
        let rates = (0..size).step_by(2).map(|at| shape.rope_theta.powf(-(at as f32) / size as f32));
        let places = Tensor::arange(start as f32, end as f32, CPU)?.unsqueeze(1)?;
        let angles = places.broadcast_mul(&Tensor::from_iter(rates, CPU)?.unsqueeze(0)?)?;
        let mut mask = vec![0.0; count * end];
        for (row, cells) in mask.chunks_mut(end).enumerate() {
            cells[start + row + 1..].fill(f32::NEG_INFINITY);
        }
        Ok(Self { cos: angles.cos()?, sin: angles.sin()?, mask: Tensor::from_vec(mask, (count, end), CPU)? })
    }
}
