//! The sizes in `config.json`, and the check that they describe a model this crate can run.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Config {
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_attention_heads: usize,
    pub num_hidden_layers: usize,
    pub max_position_embeddings: usize,
    pub type_vocab_size: usize,
    pub vocab_size: usize,
    #[serde(default = "usual_epsilon")]
    pub layer_norm_eps: f32,
}

fn usual_epsilon() -> f32 {
    1e-12
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let json: Value = serde_json::from_slice(&std::fs::read(path)?)?;
        // Checked before the sizes, which other architectures name differently.
        for (key, supported) in
            [("model_type", "bert"), ("hidden_act", "gelu"), ("position_embedding_type", "absolute")]
        {
            let found = &json[key];
            ensure!(
                found.is_null() || found == supported,
                "its {key} is {found}, and only \"{supported}\" is supported"
            );
        }
        let config: Self = serde_json::from_value(json)?;
        let sizes = [config.hidden_size, config.intermediate_size, config.num_hidden_layers];
        ensure!(!sizes.contains(&0), "one of its sizes is zero");
        ensure!(
            config.hidden_size.is_multiple_of(config.num_attention_heads),
            "its hidden_size is not a multiple of num_attention_heads"
        );
        Ok(config)
    }
}
