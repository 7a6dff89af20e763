//! An embedder behind Ollama's API or an OpenAI-compatible one.

use anyhow::{Context, Result, anyhow, bail, ensure};
use matins_config::{EmbedderProvider, EmbedderSettings, ModelSettings, Provider, Secrets, say};
use serde::Deserialize;
use serde_json::json;

use super::server::Server;
use super::{OPENAI, ollama, openai};

pub struct EmbeddingServer {
    server: Server,
    model: String,
    url: String,
}

/// Ollama's form, or OpenAI's.
#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    embeddings: Vec<Vec<f32>>,
    #[serde(default)]
    data: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl EmbeddingServer {
    pub fn is_local(&self) -> bool {
        self.server.is_local()
    }

    pub fn new(settings: &EmbedderSettings, secrets: &Secrets) -> Result<Self> {
        let model = settings.model.clone().with_context(|| say!("model-embedder-name-needed"))?;
        let address = ModelSettings {
            url: settings.url.clone(),
            key_env: Vec::from_iter(settings.key_env.clone()),
            ..crate::lineup::defaults(Provider::Openai)
        };
        let is_ollama = settings.provider == EmbedderProvider::Ollama;
        let server = Server::new(if is_ollama { &ollama::OLLAMA } else { &OPENAI }, &address, secrets)?;
        let url = match is_ollama {
            true => format!("{}/api/embed", ollama::root(&server)),
            false => format!(
                "{}/embeddings",
                openai::versioned(server.base().trim_end_matches("/embeddings"), server.url.path())
            ),
        };
        Ok(Self { server, model, url })
    }

    pub fn name(&self) -> String {
        self.server.label(&self.model)
    }

    /// One vector for each text, in order. The error is a sentence that names the cause and the fix.
    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let (model, address) = (self.name(), self.server.address());
        let request = matins_host::http()
            .post(&self.url)
            .timeout(self.server.idle)
            .json(&json!({ "model": self.model, "input": texts }));
        let request = if self.server.key.is_some() { request.bearer_auth(self.server.key()) } else { request };
        let response = request
            .send()
            .await
            .map_err(|_| anyhow!(say!("model-embedder-unreachable", model = model, address = address)))?;
        if !response.status().is_success() {
            bail!(say!("model-embedder-refused", model = model, address = address, status = response.status()));
        }
        let confused = || say!("model-embedder-confused", model = model, address = address);
        let Answer { mut embeddings, mut data } = response.json().await.map_err(|_| anyhow!(confused()))?;
        data.sort_by_key(|entry| entry.index);
        embeddings.extend(data.into_iter().map(|entry| entry.embedding));
        ensure!(
            embeddings.len() == texts.len()
                && embeddings.iter().all(|vector| !vector.is_empty() && vector.len() == embeddings[0].len()),
            confused()
        );
        Ok(embeddings)
    }
}
