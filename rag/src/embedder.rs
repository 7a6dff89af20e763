//! Text to vectors, in this process: MiniLM with 8-bit weights.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use matins_host::{Hub, OnDemand};
use rten::Model;
use rten_tensor::NdTensor;
use tokenizers::{Tokenizer, TruncationParams};
use tokio::task::spawn_blocking;

use crate::vector::DIMENSIONS;

const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
const WEIGHTS: &str = "onnx/model_quantized.onnx";
const TOKENIZER: &str = "tokenizer.json";
const WINDOW: usize = 256;
const IDLE: Duration = Duration::from_secs(15 * 60);

pub(crate) struct Embedder {
    hub: Hub,
    loaded: OnDemand<Loaded>,
}

struct Loaded {
    model: Model,
    tokenizer: Tokenizer,
}

impl Embedder {
    pub(crate) fn new(hub: Hub) -> Self {
        Self { hub, loaded: OnDemand::new(IDLE) }
    }

    pub(crate) fn is_downloaded(&self) -> bool {
        self.loaded.loaded() || [WEIGHTS, TOKENIZER].iter().all(|name| self.hub.cached(REPOSITORY, name).is_some())
    }

    pub(crate) async fn download(&self) -> Result<[PathBuf; 2]> {
        download(&self.hub).await
    }

    pub(crate) async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        let loaded = self.load().await?;
        // One at a time: the model quantises its activations per batch, so a vector would depend on its neighbours.
        spawn_blocking(move || texts.iter().map(|text| loaded.embed(text)).collect()).await?
    }

    async fn load(&self) -> Result<Arc<Loaded>> {
        let hub = self.hub.clone();
        let load = async move {
            let [weights, tokenizer] = download(&hub).await?;
            let (model, tokenizer) =
                (spawn_blocking(|| Model::load_file(weights)), spawn_blocking(|| Tokenizer::from_file(tokenizer)));
            let mut tokenizer = tokenizer.await?.map_err(anyhow::Error::from_boxed)?;
            let truncation = TruncationParams { max_length: WINDOW, ..TruncationParams::default() };
            tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(anyhow::Error::from_boxed)?;
            Ok(Loaded { model: model.await??, tokenizer })
        };
        self.loaded.get(|| load).await
    }
}

async fn download(hub: &Hub) -> Result<[PathBuf; 2]> {
    Ok([hub.file(REPOSITORY, WEIGHTS).await?, hub.file(REPOSITORY, TOKENIZER).await?])
}

impl Loaded {
    fn embed(&self, text: &str) -> Result<Vec<f32>> {
        let encoding = self.tokenizer.encode_fast(text, true).map_err(anyhow::Error::from_boxed)?;
        let shape = [1, encoding.len()];
        let ids: Vec<i32> = encoding.get_ids().iter().map(|id| id.cast_signed()).collect();
        let inputs = vec![
            (self.model.node_id("input_ids")?, NdTensor::from_data(shape, ids).into()),
            (self.model.node_id("attention_mask")?, NdTensor::full(shape, 1i32).into()),
            (self.model.node_id("token_type_ids")?, NdTensor::full(shape, 0i32).into()),
        ];
        let [states] = self.model.run_n(inputs, [self.model.node_id("last_hidden_state")?], None)?;
        let states: NdTensor<f32, 3> = states.try_into().map_err(|error| anyhow!("{error}"))?;
        let mut sum = vec![0.0f32; DIMENSIONS];
        for token in states.into_data().chunks_exact(DIMENSIONS) {
            sum.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
        }
        let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::EPSILON);
        Ok(sum.into_iter().map(|value| value / length).collect())
    }
}
