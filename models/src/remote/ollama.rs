//! Ollama's own API, the only one of its two that can set the context size.

use std::time::Duration;

use anyhow::Context;
use async_trait::async_trait;
use matins_config::{ModelSettings, Secrets, say};
use reqwest::{Method, RequestBuilder};
use rig_core::providers::ollama::{Chat, OllamaConfig};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tokio::sync::OnceCell;

use super::exchange::Exchange;
use super::server::{Server, Vendor};
use super::translation;
use crate::Reply;
use crate::overview::Endpoint;
use crate::provider::{Abilities, Call, Failure, Load, Provider, Terms};

pub(super) static OLLAMA: Vendor = Vendor {
    name: "ollama",
    url: "http://127.0.0.1:11434",
    url_env: "OLLAMA_HOST",
    key_env: None,
    bare_port: Some(11434),
};

const WINDOW: usize = 8192;
/// Long enough that a pause in a conversation does not cost a reload.
const KEEP_ALIVE: &str = "30m";
const LIST_TIMEOUT: Duration = Duration::from_secs(1);
const SHOW_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Ollama {
    server: Server,
    model: String,
    card: OnceCell<Card>,
}

/// What `/api/show` says of a model. Old servers list no capabilities.
#[derive(Default, Deserialize)]
struct Card {
    capabilities: Option<Vec<String>>,
    model_info: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
struct Installed {
    models: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    #[serde(default)]
    size: u64,
    /// Of a loaded model.
    #[serde(default)]
    size_vram: u64,
    /// Set for a model that runs in Ollama's cloud.
    remote_host: Option<String>,
}

impl Ollama {
    pub fn new(settings: &ModelSettings, secrets: &Secrets) -> anyhow::Result<Self> {
        let model = settings.model.clone().with_context(|| say!("model-name-needed"))?;
        Ok(Self { server: Server::new(&OLLAMA, settings, secrets)?, model, card: OnceCell::new() })
    }

    /// The newest chat model that runs on the server itself, with those that call tools first.
    pub async fn discover(settings: &ModelSettings, secrets: &Secrets) -> Option<String> {
        let server = Server::new(&OLLAMA, settings, secrets).ok()?;
        tokio::task::spawn_blocking(matins_host::http).await.ok()?;
        let installed: Installed = fetch(request(&server, Method::GET, "tags").timeout(LIST_TIMEOUT)).await?;
        let mut without_tools = None;
        for Entry { name, .. } in installed.models.into_iter().filter(|entry| entry.remote_host.is_none()) {
            let card = Card::fetch(&server, &name).await.unwrap_or_default();
            if name.contains("embed") || !card.may("completion") {
                continue;
            }
            if card.may("tools") {
                return Some(name);
            }
            without_tools.get_or_insert(name);
        }
        without_tools
    }

    fn abilities_from(&self, card: Option<&Card>) -> Abilities {
        let most = card.and_then(Card::context_length).unwrap_or(usize::MAX);
        let may = |capability| card.is_none_or(|card| card.may(capability));
        Abilities {
            window: self.server.context.unwrap_or(WINDOW).min(most),
            tools: may("tools"),
            images: may("vision"),
        }
    }
}

#[async_trait]
impl Provider for Ollama {
    fn endpoint(&self) -> Endpoint {
        self.server.endpoint()
    }

    fn name(&self) -> String {
        self.server.label(&self.model)
    }

    async fn abilities(&self) -> Abilities {
        super::warm_up().await;
        // A failure is not kept: the server may be started, or the model pulled, later.
        let fetched = self.card.get_or_try_init(async || Card::fetch(&self.server, &self.model).await.ok_or(())).await;
        self.abilities_from(fetched.ok())
    }

    fn terms(&self) -> Terms {
        let local = self.server.is_local() && !self.model.ends_with(":cloud") && !self.model.ends_with("-cloud");
        Terms { local, price: local.then(Default::default) }
    }

    /// Weights that a graphics card can hold take no room here.
    async fn load(&self) -> Option<Load> {
        let list =
            async |route| fetch::<Installed>(request(&self.server, Method::GET, route).timeout(LIST_TIMEOUT)).await;
        let is_it = |entry: &&Entry| {
            entry.name.eq_ignore_ascii_case(&self.model) || entry.name == format!("{}:latest", self.model)
        };
        let loaded = if self.server.is_on_this_machine() { list("ps").await?.models } else { return None };
        if loaded.iter().any(|entry| is_it(&entry)) {
            return None;
        }
        let size = list("tags").await?.models.iter().find(is_it)?.size;
        let freed = loaded.iter().map(|entry| entry.size.saturating_sub(entry.size_vram)).sum();
        Some(Load { bytes: (size + size / 5).saturating_sub(matins_host::graphics_memory().await), freed })
    }

    async fn respond(&self, call: Call<'_>) -> Result<Reply, Failure> {
        let request = translation::request(call.offer, &self.name()).additional_params(json!({
            "options": { "num_ctx": self.abilities_from(self.card.get()).window },
            "keep_alive": KEEP_ALIVE,
            // Left on, these drop the oldest messages without telling anyone.
            "truncate": false,
            "shift": false,
        }));
        let config = OllamaConfig::new().with_base_url(root(&self.server)).with_api_key(self.server.key());
        let exchange = Exchange { server: &self.server, model: &self.model, request, amend: None };
        exchange.over(Chat::new(config, &self.model), call).await
    }
}

impl Card {
    async fn fetch(server: &Server, model: &str) -> Option<Self> {
        fetch(request(server, Method::POST, "show").json(&json!({ "model": model })).timeout(SHOW_TIMEOUT)).await
    }

    fn may(&self, capability: &str) -> bool {
        self.capabilities.as_ref().is_none_or(|listed| listed.iter().any(|listed| listed == capability))
    }

    fn context_length(&self) -> Option<usize> {
        let (_, tokens) = self.model_info.as_ref()?.iter().find(|(key, _)| key.ends_with(".context_length"))?;
        tokens.as_u64().and_then(|tokens| usize::try_from(tokens).ok()).filter(|tokens| *tokens > 0)
    }
}

pub(super) fn root(server: &Server) -> &str {
    server.base().trim_end_matches("/v1").trim_end_matches("/api")
}

fn request(server: &Server, method: Method, route: &str) -> RequestBuilder {
    let request = matins_host::http().request(method, format!("{}/api/{route}", root(server)));
    if server.key.is_some() { request.bearer_auth(server.key()) } else { request }
}

async fn fetch<T: DeserializeOwned>(request: RequestBuilder) -> Option<T> {
    request.send().await.ok()?.error_for_status().ok()?.json().await.ok()
}
