//! A scripted model server that speaks Anthropic's, OpenAI's and Ollama's protocols, and refuses what they refuse.

mod contract;
mod embeddings;
mod prompt;
mod routes;
mod script;
mod stream;

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::Value;

pub use prompt::{Prompt, Role, Turn};
pub use script::Step;

use crate::waiting::{Gate, Watched};

pub const KEY: &str = "stand-in-model-key-5f1c";
pub const KEY_VARIABLE: &str = "SCRIPTED_MODEL_KEY";
pub const NAME: &str = "scripted";

/// The usage reported for every finished call. Only Anthropic's protocol reports the cache.
pub const INPUT_TOKENS: u64 = 100;
pub const OUTPUT_TOKENS: u64 = 20;
pub const CACHE_READ_TOKENS: u64 = 30;
pub const CACHE_WRITE_TOKENS: u64 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Anthropic,
    OpenAi,
    Ollama,
}

type Rule = Arc<dyn Fn(&Prompt) -> Step + Send + Sync>;

#[derive(Default)]
struct State {
    embeddings: embeddings::Embeddings,
    script: VecDeque<Step>,
    rule: Option<Rule>,
    prompts: Vec<Prompt>,
    hang_ups: usize,
    installed: Vec<String>,
    violations: Vec<String>,
}

#[derive(Clone)]
pub struct Model {
    origin: String,
    state: Watched<State>,
}

impl Model {
    pub(crate) async fn start() -> Self {
        let state = Watched::default();
        Self { origin: crate::server::serve(routes::routes(state.clone())).await, state }
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// This server's table for `matins.toml`. Lines added after it belong to the same table.
    pub fn entry(&self, protocol: Protocol) -> String {
        let key = format!("key_env = \"{KEY_VARIABLE}\"\n");
        let (provider, path, key) = match protocol {
            Protocol::Anthropic => ("anthropic", "", key),
            Protocol::OpenAi => ("openai", "/v1", key),
            Protocol::Ollama => ("ollama", "", String::new()),
        };
        format!("[[models]]\nprovider = \"{provider}\"\nmodel = \"{NAME}\"\nurl = \"{}{path}\"\n{key}", self.origin)
    }

    /// Adds a model to those that Ollama lists, which are none at first.
    pub fn installs(&self, name: &str) {
        self.state.change(|state| state.installed.push(name.to_owned()));
    }

    /// Scripts the next call that has no step yet.
    pub fn then(&self, step: Step) {
        self.state.change(|state| state.script.push_back(step));
    }

    /// Decides every call that the script does not cover. Without a rule, such a call fails the test.
    pub fn always(&self, rule: impl Fn(&Prompt) -> Step + Send + Sync + 'static) {
        self.state.change(|state| state.rule = Some(Arc::new(rule)));
    }

    pub fn says(&self, text: &str) {
        self.then(Step::says(text));
    }

    pub fn calls(&self, tool: &str, arguments: Value) {
        self.then(Step::calls(tool, arguments));
    }

    /// Streams `first`, which may be empty, and holds `rest` back until the gate opens.
    pub fn begins(&self, first: &str, rest: &str) -> Gate {
        let gate = Gate::default();
        self.then(Step::says(first).waits_at(&gate).goes_on(rest));
        gate
    }

    pub fn prompts(&self) -> Vec<Prompt> {
        self.state.read(|state| state.prompts.clone())
    }

    pub fn call_count(&self) -> usize {
        self.state.read(|state| state.prompts.len())
    }

    pub fn last_prompt(&self) -> Prompt {
        self.state.read(|state| state.prompts.last().cloned()).expect("the model was called")
    }

    pub async fn called(&self, times: usize) {
        self.state.until(&format!("model call {times}"), |state| (state.prompts.len() >= times).then_some(())).await;
    }

    /// Waits until the product has closed a stream before its end.
    pub async fn hung_up_on(&self) {
        self.state.until("matins to hang up on the model", |state| (state.hang_ups > 0).then_some(())).await;
    }

    pub(crate) fn problems(&self) -> Vec<String> {
        self.state.read(|state| {
            let unused = (!state.script.is_empty()).then(|| format!("{} model step(s) unused", state.script.len()));
            state.violations.iter().cloned().chain(unused).collect()
        })
    }

    /// Earlier calls are cut to their last message, since the last call repeats the history.
    pub(crate) fn transcript(&self) -> String {
        let mut lines = Vec::new();
        let prompts = self.prompts();
        for (at, prompt) in prompts.iter().enumerate() {
            lines.push(format!("call {} ({:?}, {} bytes)", at + 1, prompt.protocol, prompt.size));
            let skipped = if at + 1 == prompts.len() { 0 } else { prompt.turns.len().saturating_sub(1) };
            lines.extend(prompt.turns[skipped..].iter().map(|turn| format!("  {turn}")));
        }
        lines.join("\n")
    }
}
