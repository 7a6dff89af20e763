//! Reads rows of tensors from a safetensors file.
//!
//! The file is read, not mapped: mapped pages would count as resident, a whole run of them for each word looked up,
//! and a file cut short while in use would kill the process.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

/// A BERT's header takes some tens of kilobytes. The bound keeps a damaged length from being allocated.
const MAX_HEADER_BYTES: u64 = 16 << 20;

pub struct Weights {
    file: File,
    header: Metadata,
    data_start: u64,
}

/// Where a tensor of checked shape lies in the file.
pub struct Tensor {
    start: u64,
    rows: usize,
    row_bytes: usize,
    decode: fn(&[u8], &mut Vec<f32>),
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        const NOT_SAFETENSORS: &str = "it is damaged or not a safetensors file";
        let file = File::open(path)?;
        let mut length = [0; 8];
        file.read_exact_at(&mut length, 0).context(NOT_SAFETENSORS)?;
        let length = u64::from_le_bytes(length);
        ensure!(length <= MAX_HEADER_BYTES, NOT_SAFETENSORS);
        let mut header = vec![0; length as usize];
        file.read_exact_at(&mut header, 8).context(NOT_SAFETENSORS)?;
        let header: Metadata = serde_json::from_slice(&header).context(NOT_SAFETENSORS)?;
        let data_start = 8 + length;
        let (size, expected) = (file.metadata()?.len(), data_start.saturating_add(header.data_len() as u64));
        ensure!(size >= expected, "it is cut short: {size} of {expected} bytes");
        Ok(Self { file, header, data_start })
    }

    /// A model with a head keeps its body under `bert.`.
    fn info(&self, name: &str) -> Option<&TensorInfo> {
        self.header.info(name).or_else(|| self.header.info(&format!("bert.{name}")))
    }

    pub fn has_shape(&self, name: &str, shape: &[usize]) -> bool {
        self.info(name).is_some_and(|info| info.shape == shape)
    }

    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        let info = self.info(name).with_context(|| format!("it has no tensor {name}, so it is not this BERT model"))?;
        ensure!(info.shape == shape, "{name} has the shape {:?}, but the configuration says {shape:?}", info.shape);
        let decode: fn(&[u8], &mut Vec<f32>) = match info.dtype {
            Dtype::F32 => |bytes, out| decode(bytes, out, f32::from_le_bytes),
            Dtype::F16 => |bytes, out| decode(bytes, out, |value| f16::from_le_bytes(value).to_f32()),
            Dtype::BF16 => |bytes, out| decode(bytes, out, |value| bf16::from_le_bytes(value).to_f32()),
            other => bail!("{name} holds {other:?}, and only F32, F16 and BF16 are supported"),
        };
        let row_bytes = shape[1..].iter().product::<usize>() * info.dtype.bitsize() / 8;
        Ok(Tensor { start: self.data_start + info.data_offsets.0 as u64, rows: shape[0], row_bytes, decode })
    }

    /// Appends `rows` of the tensor to `out`.
    pub fn read_rows(&self, tensor: &Tensor, rows: Range<usize>, out: &mut Vec<f32>) -> Result<()> {
        ensure!(
            rows.end <= tensor.rows,
            "the tokenizer does not belong to these weights: they lack row {}",
            rows.end - 1
        );
        let mut bytes = vec![0; rows.len() * tensor.row_bytes];
        let start = tensor.start + (rows.start * tensor.row_bytes) as u64;
        self.file.read_exact_at(&mut bytes, start).context("cannot read the model's weights")?;
        (tensor.decode)(&bytes, out);
        Ok(())
    }

    pub fn read(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let mut values = Vec::new();
        self.read_rows(&self.tensor(name, shape)?, 0..shape[0], &mut values)?;
        Ok(values)
    }
}

fn decode<const WIDTH: usize>(bytes: &[u8], out: &mut Vec<f32>, value: impl Fn([u8; WIDTH]) -> f32) {
    out.extend(bytes.as_chunks().0.iter().copied().map(value));
}
