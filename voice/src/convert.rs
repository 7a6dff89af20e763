//! A Hugging Face Whisper checkpoint as one file in whisper.cpp's format, with its matrices in 8 bits.

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use candle_core::pickle::PthTensors;
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Tensor};
use matins_config::say;
use matins_host::Hub;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const MAGIC: i32 = 0x6767_6d6c;
/// Q8_0, in the second version of its layout.
const FILE_TYPE: i32 = 2007;
const SHAPE: [&str; 10] = [
    "vocab_size",
    "max_source_positions",
    "d_model",
    "encoder_attention_heads",
    "encoder_layers",
    "max_target_positions",
    "d_model",
    "decoder_attention_heads",
    "decoder_layers",
    "num_mel_bins",
];
const FREQUENCIES: usize = 201;
/// In this order.
const RENAMED: [(&str, &str); 17] = [
    ("model.", ""),
    ("layers", "blocks"),
    ("self_attn_layer_norm", "attn_ln"),
    ("encoder_attn_layer_norm", "cross_attn_ln"),
    ("final_layer_norm", "mlp_ln"),
    ("self_attn", "attn"),
    ("encoder_attn", "cross_attn"),
    ("q_proj", "query"),
    ("k_proj", "key"),
    ("v_proj", "value"),
    ("out_proj", "out"),
    ("fc1", "mlp.0"),
    ("fc2", "mlp.2"),
    ("encoder.layer_norm", "encoder.ln_post"),
    ("decoder.layer_norm", "decoder.ln"),
    ("embed_positions.weight", "positional_embedding"),
    ("embed_tokens", "token_embedding"),
];

#[derive(Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    config: PathBuf,
    vocabulary: PathBuf,
    weights: Vec<PathBuf>,
}

impl Checkpoint {
    pub async fn fetch(hub: &Hub, repo: &str) -> Result<Self> {
        let config = hub.file(repo, "config.json").await?;
        anyhow::ensure!(json_at(&config)?["model_type"] == "whisper", say!("voice-not-whisper", repo = repo));
        let vocabulary = first_of(hub, repo, &["vocab.json", "tokenizer.json"]).await?;
        let found =
            first_of(hub, repo, &["model.safetensors", "model.safetensors.index.json", "pytorch_model.bin"]).await?;
        let mut weights = vec![found.clone()];
        if found.extension().is_some_and(|end| end == "json") {
            let shards: HashMap<String, String> = serde_json::from_value(json_at(&found)?["weight_map"].take())?;
            weights.clear();
            for shard in std::collections::BTreeSet::from_iter(shards.into_values()) {
                weights.push(hub.file(repo, &shard).await?);
            }
        }
        Ok(Self { config, vocabulary, weights })
    }

    /// The file appears whole or not at all.
    pub fn convert(&self, to: &Path) -> Result<()> {
        let folder = to.parent().context("a folder")?;
        std::fs::create_dir_all(folder)?;
        let (config, mut file) = (json_at(&self.config)?, BufWriter::new(tempfile::NamedTempFile::new_in(folder)?));
        let shape =
            SHAPE.iter().map(|key| Ok(config[key].as_i64().context(*key)? as i32)).collect::<Result<Vec<_>>>()?;
        numbers(&mut file, &[&[MAGIC], &shape[..], &[FILE_TYPE, shape[9], FREQUENCIES as i32]].concat())?;
        mel_filters(shape[9] as usize).try_for_each(|weight| file.write_all(&weight.to_le_bytes()))?;
        let words = vocabulary(&json_at(&self.vocabulary)?)?;
        numbers(&mut file, &[words.len() as i32])?;
        for word in words {
            numbers(&mut file, &[word.len() as i32]).and_then(|()| file.write_all(&word))?;
        }
        self.each_tensor(&mut |name, tensor| write_tensor(&mut file, name, tensor))?;
        let file = file.into_inner()?;
        file.as_file().sync_all()?;
        Ok(file.persist(to).map(drop)?)
    }

    fn each_tensor(&self, each: &mut dyn FnMut(&str, Tensor) -> Result<()>) -> Result<()> {
        if self.weights[0].extension().is_some_and(|end| end == "bin") {
            let all = PthTensors::new(&self.weights[0], None)?;
            return all
                .tensor_infos()
                .keys()
                .try_for_each(|name| each(name, all.get(name)?.context("a listed tensor")?));
        }
        #[allow(unsafe_code)]
        // SAFETY: a file in the hub's cache is named by its content, and never written again.
        let all = unsafe { MmapedSafetensors::multi(&self.weights)? };
        all.tensors().iter().try_for_each(|(name, _)| each(name, all.load(name, &Device::Cpu)?))
    }
}

/// The error is that of the first.
async fn first_of(hub: &Hub, repo: &str, names: &[&str]) -> Result<PathBuf> {
    let mut failure = None;
    for name in names {
        match hub.file(repo, name).await {
            Ok(path) => return Ok(path),
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    Err(failure.context("no name")?)
}

pub(crate) fn json_at(path: &Path) -> Result<Value> {
    let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
    read().with_context(|| path.display().to_string())
}

fn numbers(file: &mut impl Write, numbers: &[i32]) -> std::io::Result<()> {
    numbers.iter().try_for_each(|number| file.write_all(&number.to_le_bytes()))
}

fn write_tensor(file: &mut impl Write, name: &str, tensor: Tensor) -> Result<()> {
    // It is the token embedding again.
    if name == "proj_out.weight" {
        return Ok(());
    }
    let name = RENAMED.iter().fold(name.to_owned(), |name, (from, to)| name.replace(from, to));
    let (kind, code) = match tensor.rank() {
        3 => (GgmlDType::F16, 1),
        2 if name.ends_with(".weight") => (GgmlDType::Q8_0, 8),
        _ => (GgmlDType::F32, 0),
    };
    let is_column = name.contains("conv") && tensor.rank() == 1;
    let sizes: Vec<_> =
        is_column.then_some(1).into_iter().chain(tensor.dims().iter().rev().map(|size| *size as i32)).collect();
    numbers(file, &[&[sizes.len() as i32, name.len() as i32, code], &sizes[..]].concat())?;
    file.write_all(name.as_bytes())?;
    Ok(file.write_all(&QTensor::quantize(&tensor.to_dtype(DType::F32)?, kind)?.data()?)?)
}

/// Triangles of equal area, evenly spaced on Slaney's scale up to 8 kHz. Newer checkpoints do not carry them.
fn mel_filters(bands: usize) -> impl Iterator<Item = f32> {
    let step = 6.4_f64.ln() / 27.0;
    let edge = move |at: usize| match (15.0 + 8.0_f64.ln() / step) * at as f64 / (bands + 1) as f64 {
        mel @ ..15.0 => mel * 200.0 / 3.0,
        mel => 1000.0 * ((mel - 15.0) * step).exp(),
    };
    (0..bands * FREQUENCIES).map(move |at| {
        let ([low, middle, high], hertz) =
            ([0, 1, 2].map(|it| edge(at / FREQUENCIES + it)), (at % FREQUENCIES) as f64 * 40.0);
        (((hertz - low) / (middle - low)).min((high - hertz) / (high - middle)).max(0.0) * 2.0 / (high - low)) as f32
    })
}

/// Each token's bytes. GPT-2's alphabet writes the bytes that do not print as the characters from 256 on.
fn vocabulary(file: &Value) -> Result<Vec<Vec<u8>>> {
    let tokens = file["model"]["vocab"].as_object().or(file.as_object()).context("the vocabulary")?;
    let hidden: Vec<u8> = (0..=32).chain(127..=160).chain([173]).collect();
    let byte = |it: char| u8::try_from(it).ok().or_else(|| hidden.get(it as usize - 256).copied());
    let mut words: Vec<_> = tokens.iter().filter(|(word, _)| !word.starts_with("<|")).collect();
    words.sort_by_key(|(_, id)| id.as_u64());
    Ok(words.into_iter().map(|(word, _)| word.chars().filter_map(byte).collect()).collect())
}
