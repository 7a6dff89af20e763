//! Text to unit vectors, by a model in this process or on a server.

use anyhow::Result;
use matins_config::{EmbedderProvider, EmbedderSettings, Secrets, Settings};
use matins_host::Hub;
use matins_models::EmbeddingServer;

use super::arithmetic::unit;
use super::local::LocalModel;

const ENGLISH: &str = "sentence-transformers/all-MiniLM-L6-v2";
const MULTILINGUAL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
/// Twice what a chunk is cut to, so that no text is lost where its size was underestimated.
const MAX_TOKENS: usize = 512;

pub(crate) struct Embedder {
    pub name: String,
    backend: Backend,
    /// Some models are trained to be told which side a text is on.
    prefixes: [&'static str; 2],
    /// The share of a score that it is trusted with, for a query in English and in any other language.
    pub trust: [f32; 2],
}

enum Backend {
    Local(LocalModel),
    Server(EmbeddingServer),
}

/// With the built-in model that suits the language, if none is named.
pub(super) fn completed(settings: &Settings) -> EmbedderSettings {
    let mut embedder = settings.embedder.clone();
    if embedder.provider == EmbedderProvider::Builtin && embedder.model.is_none() {
        embedder.model = Some(if settings.language.language == "en" { ENGLISH } else { MULTILINGUAL }.to_owned());
    }
    embedder
}

impl Embedder {
    /// `None` if the settings ask for none.
    pub(super) fn new(settings: &EmbedderSettings, secrets: &Secrets, hub: &Hub) -> Result<Option<Self>> {
        let model = settings.model.as_deref().unwrap_or_default();
        let (name, backend) = match settings.provider {
            EmbedderProvider::None => return Ok(None),
            EmbedderProvider::Builtin => {
                (format!("builtin/{model}"), Backend::Local(LocalModel::new(model, hub.clone())))
            }
            EmbedderProvider::Ollama | EmbedderProvider::Openai => {
                let server = EmbeddingServer::new(settings, secrets)?;
                (server.name(), Backend::Server(server))
            }
        };
        let prefixes = match model.to_lowercase() {
            model if model.contains("e5-") => ["query: ", "passage: "],
            model if model.contains("nomic-embed") => ["search_query: ", "search_document: "],
            _ => ["", ""],
        };
        let trust = match model {
            ENGLISH => [0.6, 0.0],
            MULTILINGUAL => [0.4, 0.2],
            _ => [0.5, 0.2],
        };
        Ok(Some(Self { name, backend, prefixes, trust }))
    }

    pub(crate) fn is_ready(&self) -> bool {
        !matches!(&self.backend, Backend::Local(model) if !model.is_downloaded())
    }

    pub(crate) fn is_local(&self) -> bool {
        matches!(self.backend, Backend::Local(_))
    }

    pub(super) async fn download(&self) -> Result<()> {
        let Backend::Local(model) = &self.backend else { return Ok(()) };
        model.download().await
    }

    pub(super) async fn queries(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.embed(self.prefixes[0], texts).await
    }

    pub(super) async fn passages(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.embed(self.prefixes[1], texts).await
    }

    async fn embed(&self, prefix: &str, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let texts: Vec<_> = texts.iter().map(|text| format!("{prefix}{text}")).collect();
        match &self.backend {
            _ if texts.is_empty() => Ok(Vec::new()),
            Backend::Local(model) => model.run(move |encoder| encoder.embed(&texts, MAX_TOKENS)).await,
            Backend::Server(server) => Ok(server.embed(&texts).await?.into_iter().map(unit).collect()),
        }
    }
}
