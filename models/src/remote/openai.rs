//! OpenAI's chat completions, and the many servers that copy them.

use std::sync::Arc;

use anyhow::Context;
use async_trait::async_trait;
use matins_config::{ModelSettings, Secrets, say};
use rig_core::catalog::ChatTools;
use rig_core::completion::ReplayTarget;
use rig_core::providers::openai::completion::GPT_5_6_TERRA;
use rig_core::providers::openai::wire;
use rig_core::providers::openai::wire::{Auth, Chat, Dialect, OpenAIConfig};
use serde_json::{Value, json};
use url::Url;

use super::exchange::Exchange;
use super::server::{Server, Vendor};
use super::translation;
use crate::Reply;
use crate::overview::Endpoint;
use crate::provider::{Abilities, Call, Failure, Provider, Terms};

pub static OPENAI: Vendor = Vendor {
    name: "openai",
    url: "https://api.openai.com/v1",
    url_env: "OPENAI_BASE_URL",
    key_env: Some("OPENAI_API_KEY"),
    bare_port: None,
};

const COMPATIBLE: &str = "openai-compatible";
const ROUTE: &str = "/chat/completions";
const HOSTED_WINDOW: usize = 128_000;
const LOCAL_WINDOW: usize = 32_768;

pub struct OpenAi {
    server: Server,
    wire: Chat,
    /// Whose prices apply.
    seller: &'static str,
}

impl OpenAi {
    pub fn new(settings: &ModelSettings, secrets: &Secrets) -> anyhow::Result<Self> {
        let server = Server::new(&OPENAI, settings, secrets)?;
        let dialect = dialect(&server.url);
        // The generation after this one calls tools on this route only with its reasoning off, or not at all.
        let default = (settings.url.is_none() || dialect.name == OPENAI.name).then_some(GPT_5_6_TERRA);
        let model = settings.model.as_deref().or(default).with_context(|| say!("model-name-needed"))?;
        let base = versioned(server.base(), server.url.path());
        let config = OpenAIConfig::with_key(&dialect, server.key()).with_auth(Auth::OptionalBearer).with_base_url(base);
        let seller = if dialect.name == COMPATIBLE { OPENAI.name } else { dialect.name };
        Ok(Self { wire: config.chat(model), server, seller })
    }

    fn needs_reasoning_off_for_tools(&self) -> bool {
        let spec = self.wire.facts.for_model(OPENAI.name, &self.wire.model);
        spec.is_some_and(|spec| {
            spec.compat.chat_tools == Some(ChatTools::ReasoningOff) && spec.reasoning.can_disable() == Some(true)
        })
    }
}

#[async_trait]
impl Provider for OpenAi {
    fn endpoint(&self) -> Endpoint {
        self.server.endpoint()
    }

    fn name(&self) -> String {
        self.server.label(&self.wire.model)
    }

    async fn abilities(&self) -> Abilities {
        super::warm_up().await;
        // rig leaves out, without a word, whatever it knows that a model cannot take.
        let accepts = self.wire.accepts(&self.wire.model);
        let usual = if self.server.is_local() { LOCAL_WINDOW } else { HOSTED_WINDOW };
        Abilities { window: self.server.context.unwrap_or(usual), tools: accepts.tools, images: accepts.user_images }
    }

    fn terms(&self) -> Terms {
        self.server.terms(self.seller, &self.wire.model)
    }

    /// Servers that copy the protocol do not copy the search.
    fn can_search(&self) -> bool {
        self.seller == OPENAI.name && self.terms().price.is_some()
    }

    async fn respond(&self, call: Call<'_>) -> Result<Reply, Failure> {
        if call.offer.request.searches {
            return super::search::openai(&self.server, &self.wire.model, call).await;
        }
        // No output limit is sent unless a cap is near: servers disagree on the field's name, and some count it against
        // the window.
        let mut request = translation::request(call.offer, &self.name());
        if call.offer.tools && self.needs_reasoning_off_for_tools() {
            request = request.additional_params(json!({ "reasoning_effort": "none" }));
        }
        let amend = Arc::new(plain_system_prompt);
        let exchange = Exchange { server: &self.server, model: &self.wire.model, request, amend: Some(amend) };
        exchange.over(self.wire.clone(), call).await
    }
}

/// The quirks that rig knows for this host, or none.
fn dialect(url: &Url) -> Dialect {
    let at_host = |known: &&Dialect| Url::parse(known.base_url).is_ok_and(|known| known.origin() == url.origin());
    let known = wire::all().find(at_host).filter(|_| url.scheme() == "https");
    let mut dialect = known.copied().unwrap_or(Dialect::gateway(COMPATIBLE, "", ""));
    dialect.quirks.completion_path = ROUTE;
    // `[DONE]` is an ending in its own right, which a cut stream lacks.
    dialect.quirks.done_without_finish_reason = true;
    dialect
}

/// Adds `/v1` unless the path names a version or the whole route.
pub(super) fn versioned(base: &str, path: &str) -> String {
    let is_version =
        |step: &str| step.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    match base.strip_suffix(ROUTE) {
        Some(exact) => exact.to_owned(),
        None if path.split('/').any(is_version) => base.to_owned(),
        None => format!("{base}/v1"),
    }
}

/// rig sends the system prompt as a list of parts, which not every server's chat template reads.
fn plain_system_prompt(body: &mut Value) {
    if let Some(first) = body.pointer_mut("/messages/0").filter(|first| first["role"] == "system")
        && let Some(text) = first.pointer_mut("/content/0/text").map(Value::take)
    {
        first["content"] = text;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_gets_a_version_only_when_it_lacks_one() {
        let check = |path: &str, expected: &str| {
            assert_eq!(versioned(&format!("http://v2{path}"), path), format!("http://v2{expected}"));
        };
        check("", "/v1");
        check("/v1", "/v1");
        check("/api", "/api/v1");
        check("/v1beta/openai", "/v1beta/openai");
        check("/api/chat/completions", "/api");
    }
}
