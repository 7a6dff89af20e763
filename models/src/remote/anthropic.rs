//! Anthropic's Messages API.

use std::sync::Arc;

use async_trait::async_trait;
use matins_config::{ModelSettings, Secrets};
use rig_core::completion::adapt;
use rig_core::message::Message;
use rig_core::providers::anthropic::completion::CLAUDE_SONNET_5_5;
use rig_core::providers::anthropic::wire::{AnthropicConfig, Messages, ToolInputStreaming};
use serde_json::{Value, json};

use super::exchange::Exchange;
use super::server::{Server, Vendor};
use super::translation;
use crate::Reply;
use crate::overview::Endpoint;
use crate::provider::{Abilities, Call, Failure, Offer, Provider, Terms};

pub static ANTHROPIC: Vendor = Vendor {
    name: "anthropic",
    url: "https://api.anthropic.com",
    url_env: "ANTHROPIC_BASE_URL",
    key_env: Some("ANTHROPIC_API_KEY"),
    bare_port: None,
};

const WINDOW: usize = 200_000;
const UNKNOWN_MODELS_OUTPUT: u64 = 8192;

pub struct Anthropic {
    server: Server,
    model: String,
}

impl Anthropic {
    pub fn new(settings: &ModelSettings, secrets: &Secrets) -> anyhow::Result<Self> {
        let model = settings.model.clone().unwrap_or_else(|| CLAUDE_SONNET_5_5.to_owned());
        Ok(Self { server: Server::new(&ANTHROPIC, settings, secrets)?, model })
    }

    fn wire(&self) -> Messages {
        let provider = AnthropicConfig::new(self.server.key()).with_base_url(self.server.base());
        let facts = Default::default();
        let limit = provider.dialect.default_max_tokens(&facts, &self.model).unwrap_or(UNKNOWN_MODELS_OUTPUT);
        Messages {
            provider,
            facts,
            model: self.model.clone(),
            default_max_tokens: Some(limit.min(crate::budget::FULL_OUTPUT)),
            // rig cannot mark a message in the middle, so `mark_for_caching` places every marker.
            prompt_caching: false,
            static_prefix_cache_ttl: None,
            strict_tools: false,
            // Arguments are of no use until they are whole, and this way the server checks them.
            tool_input_streaming: ToolInputStreaming::Off,
        }
    }

    /// Where the stable messages end once rig has merged neighbours: a message, and a count of its blocks.
    fn end_of_stable(&self, offer: Offer<'_>, wire: &Messages) -> Option<(usize, usize)> {
        let stable = offer.request.messages.get(..offer.request.stable)?;
        let merged = adapt(&translation::history(stable, offer.images, &self.name()), wire);
        let blocks = match merged.last()? {
            Message::User { content } => content.len(),
            _ => usize::MAX,
        };
        Some((merged.len() - 1, blocks))
    }
}

#[async_trait]
impl Provider for Anthropic {
    fn endpoint(&self) -> Endpoint {
        self.server.endpoint()
    }

    fn name(&self) -> String {
        self.server.label(&self.model)
    }

    async fn abilities(&self) -> Abilities {
        Abilities { window: self.server.context.unwrap_or(WINDOW), tools: true, images: true }
    }

    fn terms(&self) -> Terms {
        self.server.terms(ANTHROPIC.name, &self.model)
    }

    fn can_search(&self) -> bool {
        self.model.starts_with("claude")
    }

    async fn respond(&self, mut call: Call<'_>) -> Result<Reply, Failure> {
        super::warm_up().await;
        if call.offer.request.searches {
            return super::search::anthropic(&self.server, &self.model, call).await;
        }
        let wire = self.wire();
        call.offer.most_output = call.offer.most_output.filter(|most| Some(*most) < wire.default_max_tokens);
        let stable = self.end_of_stable(call.offer, &wire);
        let amend = Arc::new(move |body: &mut Value| mark_for_caching(body, stable));
        let request = translation::request(call.offer, &self.name());
        Exchange { server: &self.server, model: &self.model, request, amend: Some(amend) }.over(wire, call).await
    }
}

/// Three prefixes get read again: the system prompt by every conversation, the stable messages by the next turn,
/// and the whole request by the next step of a tool loop.
fn mark_for_caching(body: &mut Value, stable: Option<(usize, usize)>) {
    mark(body.get_mut("system"), usize::MAX);
    let Some(messages) = body.get_mut("messages").and_then(Value::as_array_mut) else { return };
    let last = messages.len().checked_sub(1).map(|at| (at, usize::MAX));
    for (at, blocks) in stable.into_iter().chain(last) {
        mark(messages.get_mut(at).and_then(|message| message.get_mut("content")), blocks);
    }
}

/// Marks the last of the first `count` blocks that may carry a marker, which thinking may not.
fn mark(blocks: Option<&mut Value>, count: usize) {
    let Some(blocks) = blocks.and_then(Value::as_array_mut) else { return };
    let markable = |block: &&mut Value| block["type"].as_str().is_some_and(|kind| !kind.ends_with("thinking"));
    if let Some(block) = blocks.iter_mut().take(count).rfind(markable) {
        block["cache_control"] = json!({ "type": "ephemeral" });
    }
}
